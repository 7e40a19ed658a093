"""A description in; the ways in which its LLVM differs from other releases out, as one value.

Each answer comes from the thing that it is about: the instruction that would be selected, or the C++ that
would run. None comes from a version number, and none is worked out before it is asked for.
"""

from __future__ import annotations

from functools import cached_property

from nvisel.caching import owned_cache
from nvisel.target.description import Description

_RENAMED = {
    **{f"{'I' if size != 16 else ''}MOV{size}r": f"MOV_B{size}_r" for size in (1, 16, 32, 64, 128)},
    "IMOV32i": "MOV_B32_i",
    "BFMOV16i": "MOV_BF16_i",
}


class Release:
    def __init__(self, description: Description) -> None:
        self._description = description

    def move(self, name: str) -> str:
        """What it calls the move that LLVM 21 calls `name`."""
        return name if self._description.instruction(name) else _RENAMED[name]

    def takes(self, name: str, operand: str) -> bool:
        instruction = self._description.instruction(name)
        return instruction is not None and any(each.name == operand for each in instruction.ins)

    def selects_with(self, root: str, operand: str) -> bool:
        """Whether the instructions for a node take this operand, such as an atomic's `scope`."""
        return any(self.takes(str(each.result.value), operand) for each in self._description.patterns(root))

    def selects_by_flag(self, root: str, question: str) -> bool:
        """Whether a pattern for a node asks this of its flags."""
        checks = (each.positions[0].predicates for each in self._description.patterns(root))
        return any(question in predicate.code for own in checks for predicate in own)

    def _has_code(self, identifier: str) -> bool:
        """Whether its C++ has this name outside a comment."""
        for source in self._description.code.sources:
            text, at = source.text, -1
            while (at := text.find(identifier, at + 1)) >= 0:
                is_in_block = text.rfind("/*", 0, at) > text.rfind("*/", 0, at)
                if not is_in_block and "//" not in text[text.rfind("\n", 0, at) + 1 : at]:
                    return True
        return False

    @cached_property
    def has_parameter_instructions(self) -> bool:
        """Without them, a call's arguments and result move by ordinary stores and loads."""
        return self._description.instruction("LoadParamMemI32") is not None

    @cached_property
    def skips_unused_registers(self) -> bool:
        """The printer gives no number to a register that nothing reads or writes."""
        return self._has_code("def_empty")

    # Where LLVM's C++ departs from LangRef. A description without that C++ computes the defined value.

    @cached_property
    def approximates_remainder(self) -> bool:
        return self._has_code("lowerFREM")

    @cached_property
    def widens_halves_inexactly(self) -> bool:
        return self._has_code("LowerINT_TO_FP")

    @cached_property
    def flushes_atomic_sums(self) -> bool:
        return self._has_code("shouldExpandAtomicRMWInIR")

    @cached_property
    def prints_true_as_ones(self) -> bool:
        return self._has_code("printScalarConstant")


@owned_cache
def release_of(description: Description) -> Release:
    return Release(description)
