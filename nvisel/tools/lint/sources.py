"""Relations between the source trees of patterns: whether one takes all that another does, or any of it.

C++ predicates are opaque here: two are the same if their text is, and nothing else is known about them.
So `covers` errs towards no and `meet` towards a narrower tree, and neither invents a finding.
"""

from __future__ import annotations

from attrs import frozen

from nvisel.semantics.valuetypes import POINTER
from nvisel.target.description import Description
from nvisel.target.model import Path, Pattern, Position


@frozen
class Demand:
    """What is asked of one node."""

    opcode: str
    value: int | str | None
    types: tuple[str, ...]
    """Those that any matching node has; an empty string where that is not known."""
    checked: tuple[str, ...]
    tests: frozenset[object]


SourceDemands = dict[Path, Demand]


def constant_opcode(description: Description, pattern: Pattern, path: Path) -> str | None:
    """The opcode that a constant has as an intrinsic's argument; None for any other position."""
    identity = (*path[:-1], 0)
    found = [each for each in pattern.positions if each.path == identity and each.opcode == "IntrinsicID"]
    intrinsic = description.intrinsic(str(found[0].value)) if found and path[-1:] > (0,) else None
    if intrinsic is None:
        return None
    return "TargetConstant" if path[-1] - 1 in intrinsic.immargs else "Constant"


def source_of(description: Description, pattern: Pattern) -> SourceDemands:
    return {each.path: _demand(description, pattern, each) for each in pattern.positions}


def _demand(description: Description, pattern: Pattern, position: Position) -> Demand:
    opcode = position.opcode
    if not opcode and isinstance(position.value, int):
        opcode = constant_opcode(description, pattern, position.path) or "Constant"
    tests: set[object] = {" ".join(each.code.split()) for each in position.predicates}
    tests.update(position.memory, filter(None, [position.complex_pattern]))
    if position.same_as is not None:
        tests.add(("same", position.same_as))
    pairs = zip(position.inferred, position.types, strict=True)
    types = tuple("" if vt == POINTER and not checked else vt for vt, checked in pairs)
    return Demand(opcode, position.value, types, position.types, frozenset(tests))


def covers(general: SourceDemands, special: SourceDemands) -> bool:
    """Whether `general` matches every node that `special` does."""
    for path, wide in general.items():
        narrow = special.get(path)
        if narrow is None or wide.opcode not in ("", narrow.opcode) or wide.value not in (None, narrow.value):
            return False
        if not wide.tests <= narrow.tests:
            return False
        if any(vt and (vt,) != narrow.types[index : index + 1] for index, vt in enumerate(wide.checked)):
            return False
    return True


def meet(first: SourceDemands, second: SourceDemands) -> SourceDemands | None:
    """The demands of a node that both match. None if there is none, or if their C++ tests differ."""
    both = first | second
    for path, left in first.items():
        right = both[path]
        if not _agree(left.opcode or None, right.opcode or None) or not _agree(left.value, right.value):
            return None
        if not (left.tests <= right.tests or right.tests <= left.tests):
            return None
        if not all(_agree(a or None, b or None) for a, b in zip(left.types, right.types, strict=False)):
            return None
        types = tuple(a or b for a, b in zip(left.types, right.types, strict=False))
        value = right.value if left.value is None else left.value
        both[path] = Demand(left.opcode or right.opcode, value, types, types, left.tests | right.tests)
    return both


def _agree(first: object, second: object) -> bool:
    return first is None or second is None or first == second
