"""Two lowering constructors in; the entries of the table of legal operations that differ out."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from nvisel.diagnostics import Span
from nvisel.nvptx.lowering.actions import ALWAYS
from nvisel.nvptx.stand_ins import stand_ins
from nvisel.options import Options
from nvisel.semantics.valuetypes import CHAIN
from nvisel.target.code.answers import remembered
from nvisel.target.description import Description
from nvisel.target.lowering.actions import interpret_constructor
from nvisel.target.lowering.legality import Legality
from nvisel.target.lowering.tables import Entry, Tables
from nvisel.target.store.cache import digest
from nvisel.target.subtarget import Subtarget

Pair = tuple[Subtarget, Subtarget]
"""One processor and PTX version, in the old description and in the new."""
Operation = tuple[str, ...]
"""An opcode and a type; or a load's extension or else `truncate`, a type, and the type in memory.

A change that is not about one operation has one phrase instead.
"""
_NARROW_INTEGERS = ("i8", "i16", "i32")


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
            vt in (CHAIN, position.value) or (vt in position.inferred and self.root != "sign_extend_inreg")
            for each in description.examine(self.root).patterns
            for position in each.positions
        )

    def consequence(self, new: Description, lowered: Container[str]) -> tuple[str, str] | None:
        """A check and a reason, if the table alone shows that code changes.

        `lowered` has the words of `LowerOperation`, and is empty where there is none.
        """
        if len(self.operation) == 3 and self.new == "Legal" and self.operation[2] not in _NARROW_INTEGERS:
            return "lost", "but PTX has no such access"
        if len(self.operation) != 2:
            return None
        is_kept = self.operation[1] == CHAIN or new.register_class(self.operation[1])
        is_selected = self.root in ALWAYS or stand_ins(self.root) or self._has_pattern(new)
        if self.new == "Legal" and is_kept and not is_selected:
            return "lost", "but nothing selects it"
        if self.new == "Custom" and lowered and self.root.upper() not in lowered:
            return "lost", "but LowerOperation has no case for it"
        if self.old == "Custom" != self.new:
            return "ptx", "so its own lowering no longer runs"
        if self.old == "Legal" != self.new and is_kept and self._has_pattern(new):
            return "ptx", "so its patterns no longer see it"
        return None


def _entries(tables: Tables) -> dict[Operation, Entry]:
    stated = {(opcode, vt): each for opcode, row in tables.operations.items() for vt, each in row.items()}
    return dict([*stated.items(), *tables.accesses.items(), *tables.others.items()])


def _meanings(tables: Tables) -> dict[Operation, tuple[str, object]]:
    """Each entry's action and what else belongs to it, wherever it is stated. Legal ones are left out."""
    promotions: dict[Operation, str] = {**tables.promotions}  # type: ignore[dict-item]
    return {
        **{
            key: (each[0], promotions.get(key))
            for key, each in _entries(tables).items()
            if each[0] != "Legal"
        },
        ("the legal types",): ("", sorted(tables.types)),
        ("the combined nodes",): ("", sorted(tables.combined)),
    }


def _digests(targets: Sequence[Subtarget]) -> list[str]:
    """Of each one's table. They are kept, so an unedited side is interpreted only once."""

    def find() -> list[str]:
        runs = [Tables(*interpret_constructor(each)) for each in targets]
        distinct = {id(each.operations): each for each in runs}
        digests = {key: digest(ascii(sorted(_meanings(each).items()))) for key, each in distinct.items()}
        return [digests[id(each.operations)] for each in runs]

    description = targets[0].description
    key = [description.code.digest, ascii(description.register_classes), *(each.identity for each in targets)]
    return remembered(("actions", digest("".join(key))), find)


def _differences(pair: Pair, targets: int) -> Iterator[ActionChange]:
    sides = [*map(Legality, pair)]
    (old, new), options = (
        (_meanings(each.tables) for each in sides),
        pair[1].options._replace(mcpu="", mattr=""),
    )
    places = [(each, _entries(each.tables)) for each in reversed(sides)]
    for key in old | new:
        before, after = (each.get(key, ("Legal", None)) for each in (old, new))
        if before != after:
            spans = (legality.placed(entries[key]).span for legality, entries in places if key in entries)
            yield ActionChange(key, before[0], after[0], next(spans, None), targets, options)


def action_changes(pairs: Sequence[Pair], switched: Pair) -> list[ActionChange]:
    """`switched` is the last pair under other flags."""
    alike: dict[tuple[str, ...], list[int]] = {}
    for index, both in enumerate(zip(*map(_digests, zip(*pairs, strict=True)), strict=True)):
        if both[0] != both[1]:
            alike.setdefault(both, []).append(index)
    found: dict[Operation, ActionChange] = {}
    for indices in alike.values():
        for each in _differences(pairs[indices[0]], sum(1 << index for index in indices)):
            earlier = found.get(each.operation, each)
            found[each.operation] = each._replace(targets=each.targets | earlier.targets)
    for each in _differences(switched, 1 << len(pairs) - 1):
        found.setdefault(each.operation, each)
    return list(found.values())
