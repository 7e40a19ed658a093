"""The edits to two descriptions' C++ in; what they change in the parts that are interpreted out.

Subtarget methods, operand printers and the table of legal operations are run on both sides, so respelling one
is no change. Any other edit is listed as one whose effect nvisel cannot see.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property

from nvisel.diagnostics import NviselError, Source, Span
from nvisel.target.code.changes import Change
from nvisel.target.code.drift import changes_between
from nvisel.target.code.files import outline_of
from nvisel.target.description import Description
from nvisel.target.lowering.actions import legality_summary
from nvisel.target.lowering.legality import Legality
from nvisel.target.subtarget import Subtarget
from nvisel.tools.diff.edits import CPP_SUFFIXES, Edits, tokens, without_comments
from nvisel.tools.findings import Finding

Pair = tuple[Subtarget, Subtarget]
"""One processor and PTX version, in the old description and in the new."""
Question = Callable[[Subtarget], object]
Operation = tuple[str, ...]
"""An opcode and a type; or a load's extension or else `truncate`, a type, and the type in memory."""

_CONSTRUCTOR = "NVPTXTargetLowering"
_CLASSES = {_CONSTRUCTOR, "NVPTXSubtarget", "NVPTXDAGToDAGISel", "NVPTXInstPrinter"}
"""Code that names one of these uses the class, and does not run its constructor."""
_PRINTED_BY_HAND = ("printOperand", "printRegName")
_NUMBERS = (-1, *range(80), *(base << shift for shift in range(7, 33, 5) for base in (1, 3)))
_SHAPES: dict[int, list[Sequence[int | str]]] = {
    1: [(each,) for each in (*_NUMBERS, "register", "no register", "expression")],
    2: [(base, offset) for base in ("register", "expression") for offset in (0, 8, -8)],
}
"""What a printer is tried on, by the number of its operands."""


def as_set(verdicts: Iterable[object]) -> int:
    """A set of targets is an int, with one bit for each pair."""
    return sum(1 << index for index, verdict in enumerate(verdicts) if verdict)


def _declarations(source: Source) -> dict[str, tuple[str, Span]]:
    """The text and place of each, by qualified name. All that is left over is under the file's name."""
    found: dict[str, tuple[str, Span]] = {}
    rest = list(without_comments(source.text))
    for name, declared in outline_of(source)[0].items():
        for kind, start, at, end in declared:
            rest[start:end] = " " * (end - start)
            if kind not in ("prototype", "enumerator"):
                text, span = found.get(name, ("", Span(source, at, at + 1)))
                found[name] = text + tokens(source.text[start:end]), span
    leftover = tokens(re.sub(r"(?m)^\s*#\s*include.*|;|\b(public|private|protected):", "", "".join(rest)))
    return found | {os.path.basename(source.name): (leftover, Span(source, 0, 0))}


def _last(name: str) -> str:
    return name.rpartition("::")[2]


def _answer(method: str, *arguments: int) -> Question:
    def ask(target: Subtarget) -> object:
        with suppress(NviselError):
            return target.has(method, *arguments)
        return None

    return ask


def _legality_changes(pair: Pair) -> dict[Operation, Span | None]:
    """Each entry that differs, with its statement. Changes that are not about one operation have one word."""
    sides = []
    for legality in map(Legality, pair):
        tables = legality.tables
        entries = {
            (opcode, vt): each for opcode, row in tables.operations.items() for vt, each in row.items()
        }
        actions = {key: legality.placed(each) for key, each in [*entries.items(), *tables.accesses.items()]}
        values: dict[Operation, object] = {
            key: (each.name, tables.promotions.get((key[0], key[-1])))
            for key, each in actions.items()
            if each.name != "Legal"
        }
        values |= {("the legal types",): legality.types, ("the combined nodes",): tables.combined}
        sides.append((values, {key: each.span for key, each in actions.items()}))
    (old, old_spans), (new, new_spans) = sides
    return {
        key: new_spans.get(key) or old_spans.get(key) for key in old | new if old.get(key) != new.get(key)
    }


class CodeChanges:
    def __init__(self, old: Description, new: Description, edits: Edits, pairs: Sequence[Pair]) -> None:
        self._descriptions, self._pairs = (old, new), pairs
        sides: tuple[dict[str, tuple[str, Span]], ...] = ({}, {})
        for file in edits.files:
            for side, source in zip(sides, file.sources, strict=True):
                if source.name.endswith(CPP_SUFFIXES):
                    for name, (text, span) in _declarations(source).items():
                        side[name] = side.get(name, ("",))[0] + text, span
        texts = [{name: text for name, (text, _) in side.items() if text} for side in sides]
        self.edited = {
            name: span
            for name, (_, span) in (sides[0] | sides[1]).items()
            if texts[0].get(name) != texts[1].get(name)
        }
        """The place of each declaration that was added, removed or changed, by qualified name."""
        self._removed = texts[0].keys() - texts[1].keys()
        self.affected = self._users(self.edited)
        """Their last names, and those of all that uses them."""
        self.printed_alike = cache(self._printed_alike)
        self._printers_tried: dict[str, bool] = {}

    @cached_property
    def _mentions(self) -> dict[str, set[str]]:
        """The words in each declaration of the files that are read."""
        words: dict[str, set[str]] = {}
        for unit in (
            unit for each in self._descriptions for layer in each.code.program.layers[:-1] for unit in layer
        ):
            for name, declared in unit.declarations.items():
                for kind, start, _, end in declared:
                    own = words.setdefault(name, set())
                    own.update(re.findall(r"\w+", unit.text[start:end]) if kind != "prototype" else ())
        return words

    def _users(self, names: Iterable[str]) -> set[str]:
        found = latest = set(map(_last, names))
        while latest := latest - _CLASSES:
            latest = {
                _last(name) for name, words in self._mentions.items() if not latest.isdisjoint(words)
            } - found
            found = found | latest
        return found

    def reaches(self, code: str) -> bool:
        """Whether a snippet may run edited C++."""
        return bool(self.affected) and not self.affected.isdisjoint({*re.findall(r"\w+", code)} - _CLASSES)

    @cached_property
    def methods(self) -> dict[str, tuple[Question, int]]:
        """The subtarget's affected methods, each with the targets on which it answers differently.

        One that takes an argument is given 1, which is the global address space.
        """
        found = {}
        for name in self._mentions if self.affected else ():
            if name.startswith("NVPTXSubtarget::") and _last(name) in self.affected:
                for ask in (_answer(_last(name)), _answer(_last(name), 1)):
                    if any(ask(target) is not None for pair in self._pairs[-1:] for target in pair):
                        is_in_both = all(ask(target) is not None for target in self._pairs[-1])
                        found[_last(name)] = (
                            ask,
                            as_set(is_in_both and ask(a) != ask(b) for a, b in self._pairs),
                        )
                        break
        return found

    def is_asked_by_lowering(self, method: str) -> bool:
        """Whether hand-modelled lowering may call a subtarget method. Without its C++, assume so."""
        if not self._descriptions[1].code.modelled:
            return True
        askers = [name for name, words in self._mentions.items() if method in words]
        return any(not name.startswith("NVPTXSubtarget::") and _last(name) != _CONSTRUCTOR for name in askers)

    @cached_property
    def legality(self) -> dict[Operation, tuple[int, Span | None]]:
        """Each entry of the table that differs, with the targets on which it does and its statement."""
        if _CONSTRUCTOR not in self.affected and "initActions" not in self.affected:
            return {}
        alike: dict[object, list[int]] = {}
        for index, pair in enumerate(self._pairs):
            alike.setdefault(tuple(map(legality_summary, pair)), []).append(index)
        found: dict[Operation, tuple[int, Span | None]] = {}
        for indices in alike.values():
            for key, span in _legality_changes(self._pairs[indices[0]]).items():
                found[key] = found.get(key, (0,))[0] | sum(1 << each for each in indices), span
        return found

    def _printed_alike(self, method: str, modifier: str, width: int) -> frozenset[object] | None:
        """The operands that an edited printer still prints the same; None if that is all of them."""

        def printed(description: Description, shapes: Sequence[int | str]) -> object:
            with suppress(NviselError):
                pieces, is_particular = description.code.printed(method, modifier, "", shapes, range(width))
                return object() if is_particular else "".join(map(str, pieces))
            return None

        if method not in self.affected or (method in _PRINTED_BY_HAND and not modifier):
            return None
        answers = {
            shapes: [printed(each, shapes) for each in self._descriptions]
            for shapes in _SHAPES.get(width, ())
        }
        alike = frozenset(shapes for shapes, (old, new) in answers.items() if old == new is not None)
        differs = not alike or any(old != new for old, new in answers.values())
        self._printers_tried[method] = self._printers_tried.get(method, False) or differs
        return alike if differs else None

    @cached_property
    def _cases(self) -> list[Change]:
        """The edits to a checkout's C++, with each case of a dispatcher on its own."""
        return changes_between(self._descriptions[0].code, self._descriptions[1].code)

    def _has_other_settings(self) -> bool:
        """Whether one of the constructor's settings changed that is not about legality."""
        return any(each.name.isidentifier() and each.name not in self.edited for each in self._cases)

    def _is_idle(self, name: str, selected: Container[str], seen: tuple[str, ...] = ()) -> bool:
        """Whether an edit only deletes cases that patterns replace, or a function that only they called."""
        if name in self._removed:
            callers = [
                each
                for each, words in self._mentions.items()
                if _last(name) in words and each not in (name, *seen)
            ]
            return bool(callers) and all(
                each in self.edited and self._is_idle(each, selected, (name, *seen)) for each in callers
            )
        cases = [each for each in self._cases if each.name.partition(" ")[0] == name]
        return bool(cases) and all(
            each.status == "removed" and f"int_{_last(each.name)}" in selected for each in cases
        )

    def unseen(self, has_differences: bool, selected: Container[str]) -> Iterator[Finding]:
        """The edits whose effect is unknown. `selected` has the intrinsics that have patterns, by record.

        Ask when every instruction's printers have been compared.
        """
        for name, span in self.edited.items():
            users = self._users([name])
            printers = [differs for method, differs in self._printers_tried.items() if method in users]
            if name.startswith("NVPTXSubtarget::") and _last(name) in self.methods:
                differs = any(where for method, (_, where) in self.methods.items() if method in users)
                if not differs and re.search(rf"{_last(name)}\s*\(\s*[^\s)]", span.line_text):
                    differs = _CONSTRUCTOR not in users or bool(self.legality)  # Its argument may matter.
            elif "InstPrinter" in span.source.name and printers and _last(name) not in _PRINTED_BY_HAND:
                differs = any(printers)
            elif _last(name) in (_CONSTRUCTOR, "initActions") and not self._has_other_settings():
                differs = bool(self.legality)
            elif self._is_idle(name, selected):
                continue
            else:
                message = f"{name} changed, and nvisel models it by hand or not at all"
                yield Finding("cpp", name, message, span)
                continue
            if differs and not has_differences:
                yield Finding("cpp", name, f"{name} behaves differently, and no witness shows it", span)
        for key, (_, place) in self.legality.items():
            if len(key) == 1:
                yield Finding(
                    "cpp",
                    key[0],
                    f"the lowering's constructor changes {key[0]}, which no witness is for",
                    place,
                )
