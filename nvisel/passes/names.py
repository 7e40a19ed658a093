"""The names of what a pass makes. A block's name shows in a comment, which LLVM's tests check.

As in LLVM, a name that the function has already gets a number, and one count serves all its names. So a pass
also takes the names that LLVM gives to its values, though nothing prints those.
"""

from nvisel import ir


class Names:
    def __init__(self, function: ir.Function) -> None:
        self._function = function
        self._taken = {each.name for each in function.instructions()}
        self._taken.update(
            [each.name for each in function.arguments], [each.name for each in function.blocks]
        )

    def take(self, name: str) -> str:
        unique = name
        while name and unique in self._taken:
            self._function.name_clashes += 1
            unique = f"{name}{self._function.name_clashes}"
        self._taken.add(unique)
        return unique
