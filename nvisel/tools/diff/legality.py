"""Two lowering constructors in; the entries of the table of legal operations that differ out."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from nvisel.diagnostics import Span
from nvisel.nvptx.lowering.actions import ALWAYS
from nvisel.nvptx.stand_ins import stand_ins
from nvisel.options import Options
from nvisel.semantics.valuetypes import CHAIN
from nvisel.target.description import Description
from nvisel.target.lowering.actions import legality_summary
from nvisel.target.lowering.legality import Legality
from nvisel.target.subtarget import Subtarget

Pair = tuple[Subtarget, Subtarget]
"""One processor and PTX version, in the old description and in the new."""
Operation = tuple[str, ...]
"""An opcode and a type; or a load's extension or else `truncate`, a type, and the type in memory.

A change that is not about one operation has one phrase instead.
"""


class ActionChange(NamedTuple):
    operation: Operation
    old: str
    new: str
    span: Span | None
    targets: int
    """As a set of pairs."""
    options: Options
    """The flags under which it shows."""

    @property
    def root(self) -> str:
        opcode = self.operation[0]
        return "load" if self.operation[2:] else "setcc" if opcode.startswith("set") else opcode

    @property
    def name(self) -> str:
        if self.operation[2:]:
            return "the {0} access of {2} as {1}".format(*self.operation)
        return " of ".join(self.operation)

    def _has_pattern(self, description: Description) -> bool:
        vt = self.operation[1]
        return any(
            vt in (CHAIN, position.value, *position.inferred)
            for each in description.examine(self.root).patterns
            for position in each.positions
        )

    def consequence(self, new: Description, lowered: Container[str]) -> tuple[str, str] | None:
        """A check and a reason, if the table alone shows that code changes.

        `lowered` has the words of `LowerOperation`, and is empty where there is none.
        """
        if len(self.operation) != 2:
            return None
        is_kept = self.operation[1] == CHAIN or new.register_class(self.operation[1])
        is_selected = self.root in ALWAYS or stand_ins(self.root) or self._has_pattern(new)
        if self.new == "Legal" and is_kept and not is_selected:
            return "lost", "nothing selects it"
        if self.new == "Custom" and lowered and self.root.upper() not in lowered:
            return "lost", "LowerOperation has no case for it"
        if self.old == "Custom" != self.new:
            return "ptx", "its own lowering no longer runs"
        if self.old == "Legal" != self.new and is_kept and self._has_pattern(new):
            return "ptx", "its patterns no longer see it"
        return None


def _entries(subtarget: Subtarget) -> dict[Operation, tuple[str, object, Span | None]]:
    """Each one's action, what else belongs to it, and its statement."""
    legality = Legality(subtarget)
    tables = legality.tables
    stated = {(opcode, vt): each for opcode, row in tables.operations.items() for vt, each in row.items()}
    found: dict[Operation, tuple[str, object, Span | None]] = {
        key: (entry[0], entry[0] == "Legal" or tables.promotions.get(key), legality.placed(entry).span)  # type: ignore[arg-type]
        for key, entry in [*stated.items(), *tables.accesses.items(), *tables.others.items()]
    }
    found["the legal types",] = "", legality.types, None
    found["the combined nodes",] = "", tables.combined, None
    return found


def _differences(pair: Pair, targets: int) -> Iterator[ActionChange]:
    old, new = map(_entries, pair)
    options = pair[1].options._replace(mcpu="", mattr="")
    for key in old | new:
        before, after = (each.get(key, ("Legal", True, None)) for each in (old, new))
        if before[:2] != after[:2]:
            yield ActionChange(key, before[0], after[0], after[2] or before[2], targets, options)


def action_changes(pairs: Sequence[Pair], switched: Pair) -> list[ActionChange]:
    """`switched` is the last pair under other flags."""
    alike: dict[object, list[int]] = {}
    for index, pair in enumerate(pairs):
        alike.setdefault(tuple(map(legality_summary, pair)), []).append(index)
    found: dict[Operation, ActionChange] = {}
    for indices in alike.values():
        for each in _differences(pairs[indices[0]], sum(1 << index for index in indices)):
            earlier = found.get(each.operation, each)
            found[each.operation] = each._replace(targets=each.targets | earlier.targets)
    for each in _differences(switched, 1 << len(pairs) - 1):
        found.setdefault(each.operation, each)
    return list(found.values())
