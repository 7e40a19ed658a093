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
from typing import NamedTuple

from nvisel.caching import owned_cache
from nvisel.cpp.outline import Declaration
from nvisel.diagnostics import NviselError, Source, Span
from nvisel.options import Options
from nvisel.target.code.changes import Change
from nvisel.target.code.drift import changes_between
from nvisel.target.code.files import outline_of
from nvisel.target.description import Description
from nvisel.target.subtarget import Subtarget
from nvisel.tools.diff.edits import CPP_SUFFIXES, Edits, tokens, without_comments
from nvisel.tools.diff.legality import ActionChange, Pair, action_changes
from nvisel.tools.findings import Finding

Question = Callable[[Subtarget], object]

_CONSTRUCTOR = "NVPTXTargetLowering"
_TABLE_MAKERS = (_CONSTRUCTOR, "initActions")
_CLASSES = {_CONSTRUCTOR, "NVPTXSubtarget", "NVPTXDAGToDAGISel", "NVPTXInstPrinter"}
"""Code that names one of these uses the class, and does not run its constructor."""
_PRINTED_BY_HAND = ("printOperand", "printRegName")
_NUMBERS = (-1, *range(80), *(base << shift for shift in range(7, 33, 5) for base in (1, 3)))
_SHAPES: dict[int, list[Sequence[int | str]]] = {
    1: [(each,) for each in (*_NUMBERS, "register", "no register", "expression")],
    2: [(base, offset) for base in ("register", "expression") for offset in (0, 8, -8)],
}
"""What a printer is tried on, by the number of its operands."""
STOPS = "C++ that stops llc here"
"""How the interpreter words an `llvm_unreachable`."""
_SWITCHED = Options(nvptx_approx_log2f32=True, nvptx_no_f16_math=True, nvptx_no_f32x2=True)
"""The flags that legality and the subtarget's methods read."""


class Reprint(NamedTuple):
    """An operand that a printer writes otherwise. A text is None where it is unknown."""

    old: str | None
    new: str | None
    is_lost: bool
    """Whether no operand has the old text any more. If one has, they may only be numbered otherwise."""


def as_set(verdicts: Iterable[object]) -> int:
    """A set of targets is an int, with one bit for each pair."""
    return sum(1 << index for index, verdict in enumerate(verdicts) if verdict)


@owned_cache
def _outline(source: Source) -> dict[str, list[Declaration]]:
    return outline_of(source)[0]


def _declarations(source: Source) -> dict[str, tuple[str, Span]]:
    """The text and place of each, by qualified name. All that is left over is under the file's name."""
    found: dict[str, tuple[str, Span]] = {}
    covered = []
    for name, declared in _outline(source).items():
        for kind, start, at, end in declared:
            covered.append((start, end))
            if kind not in ("prototype", "enumerator"):
                text, span = found.get(name, ("", Span(source, at, at + 1)))
                found[name] = f"{text}\n{source.text[start:end]}", span
    rest, done = [], 0
    for start, end in [*sorted(covered), (len(source.text), 0)]:
        rest.append(source.text[done:start])
        done = max(done, end)
    leftover = re.sub(r"#\s*include.*|;|\b(public|private|protected):", "", without_comments("".join(rest)))
    return found | {os.path.basename(source.name): (leftover, Span(source, 0, 0))}


def _enumerators(source: Source, enumerations: Container[str]) -> list[str]:
    declared = [(name, *each[:2]) for name, own in _outline(source).items() for each in own]
    starts = {start for name, kind, start in declared if kind == "enum" and name in enumerations}
    return [name for name, kind, start in declared if kind == "enumerator" and start in starts]


def _last(name: str) -> str:
    return name.rpartition("::")[2]


def _answer(method: str, *arguments: int) -> Question:
    def ask(target: Subtarget) -> object:
        with suppress(NviselError):
            return target.has(method, *arguments)
        return None

    return ask


class CodeChanges:
    def __init__(self, old: Description, new: Description, edits: Edits, pairs: Sequence[Pair]) -> None:
        self._descriptions, self._pairs = (old, new), pairs
        sides: tuple[dict[str, tuple[str, Span]], ...] = ({}, {})
        for file in edits.files:
            for side, source in zip(sides, file.sources, strict=True):
                if source.name.endswith(CPP_SUFFIXES):
                    for name, (text, span) in _declarations(source).items():
                        side[name] = side.get(name, ("",))[0] + text, span
        texts = [{name: text for name, (text, _) in side.items()} for side in sides]
        self.edited = {
            name: span
            for name, (_, span) in (sides[0] | sides[1]).items()
            if len(spellings := {each.get(name, "") for each in texts}) > 1
            and len({*map(tokens, spellings)}) > 1
        }
        """The place of each declaration that was added, removed or changed, by qualified name."""
        self._removed = texts[0].keys() - texts[1].keys()
        self._users = cache(self._find_users)
        enumerators = [
            name
            for file in edits.files
            for source in file.sources
            if source.name.endswith(CPP_SUFFIXES)
            for name in _enumerators(source, self.edited)
        ]
        self.affected = self._users(*self.edited, *enumerators)
        """Their last names, and those of all that uses them."""
        self.printed_alike = cache(self._printed_alike)
        self.reaches = cache(self._reaches)
        self._reprints: dict[str, set[Reprint]] = {}
        """By the method, for each that has been tried."""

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

    def _find_users(self, *names: str) -> set[str]:
        found = latest = set(map(_last, names))
        while latest := latest - _CLASSES:
            latest = {
                _last(name) for name, words in self._mentions.items() if not latest.isdisjoint(words)
            } - found
            found = found | latest
        return found

    def _reaches(self, code: str) -> bool:
        """Whether a snippet may run edited C++."""
        return bool(self.affected) and not self.affected.isdisjoint({*re.findall(r"\w+", code)} - _CLASSES)

    def edits_behind(self, code: str) -> list[Span]:
        """The edited declarations that some C++ may run."""
        words = {*re.findall(r"\w+", code)} - _CLASSES - {*_PRINTED_BY_HAND}
        return [span for name, span in self.edited.items() if not words.isdisjoint(self._users(name))]

    @cached_property
    def instructions_named(self) -> dict[str, Span]:
        """Each `NVPTX::NAME` in the new side's C++, with its first place."""
        code = self._descriptions[1].code
        sources = [code.modelled_source(each) for each in code.modelled if "/NVPTX/" in each]
        return {
            found[1]: Span(source, *found.span())
            for source in sources
            for found in re.finditer(r"NVPTX::(\w+)", source.text)
            if "//" not in source.text[source.text.rfind("\n", 0, found.start()) : found.start()]
        }

    @cached_property
    def _switched(self) -> Pair:
        """The newest target, with flags."""
        old, new = (
            Subtarget(
                each.description, _SWITCHED._replace(mcpu=each.name, mattr=each.options.mattr), lambda _: None
            )
            for each in self._pairs[-1]
        )
        return old, new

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
    def legality(self) -> list[ActionChange]:
        is_affected = self._pairs and not self.affected.isdisjoint(_TABLE_MAKERS)
        return action_changes(self._pairs, self._switched) if is_affected else []

    def _printed_alike(self, method: str, modifier: str, width: int) -> frozenset[object] | None:
        """The operands that an edited printer still prints the same; None if that is all of them."""

        def printed(description: Description, shapes: Sequence[int | str]) -> str | None:
            """None if that is unknown, or depends on more than these operands."""
            try:
                pieces, is_particular = description.code.printed(method, modifier, "", shapes, range(width))
            except NviselError as problem:
                return STOPS if STOPS in problem.diagnostic.message else None
            return None if is_particular else "".join(e if isinstance(e, str) else f"${e}" for e in pieces)

        if method not in self.affected or (method in _PRINTED_BY_HAND and not modifier):
            return None
        answers = {
            shapes: [printed(each, shapes) for each in self._descriptions]
            for shapes in _SHAPES.get(width, ())
        }
        kept = {new for _, new in answers.values()}
        alike = frozenset(shapes for shapes, (old, new) in answers.items() if old == new not in (None, STOPS))
        # Where the old one stopped llc, nothing can have relied on it.
        reprints = {Reprint(a, b, a not in kept) for a, b in answers.values() if b != a != STOPS}
        reprints |= set() if alike else {Reprint(None, None, False)}
        self._reprints.setdefault(method, set()).update(reprints)
        return alike if reprints else None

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

    def _is_interpreted(self, name: str) -> bool:
        if name.startswith("NVPTXSubtarget::"):
            return _last(name) in self.methods
        if _last(name) in _TABLE_MAKERS:
            return not self._has_other_settings()
        is_printer = "InstPrinter" in self.edited[name].source.name and _last(name) not in _PRINTED_BY_HAND
        return is_printer and not self._users(name).isdisjoint(self._reprints)

    def unmodelled(self, selected: Container[str]) -> list[Finding]:
        """The edits that are not interpreted. `selected` has the intrinsics that have patterns, by record.

        Ask when every instruction's printers have been compared.
        """
        return [
            Finding(
                "cpp",
                name,
                f"{name} changed, and nvisel models it by hand or not at all",
                span,
                cause=span.source.name,
            )
            for name, span in self.edited.items()
            if not self._is_interpreted(name) and not self._is_idle(name, selected)
        ]

    def unshown_methods(self, has_differences: bool) -> Iterator[Finding]:
        """The subtarget's edited methods that may answer otherwise than any witness shows."""
        for name, span in self.edited.items():
            if name.startswith("NVPTXSubtarget::") and _last(name) in self.methods:
                users = self._users(name)
                asked = [each for method, each in self.methods.items() if method in users]
                differs = any(where or len({*map(ask, self._switched)}) > 1 for ask, where in asked)
                if not differs and re.search(rf"{_last(name)}\s*\(\s*[^\s)]", span.line_text):
                    differs = _CONSTRUCTOR not in users or bool(self.legality)  # Its argument may matter.
                if differs and not has_differences:
                    yield Finding("cpp", name, f"{name} behaves differently, and no witness shows it", span)

    def unshown_printers(self, differences: Sequence[tuple[str, str]]) -> Iterator[Finding]:
        """What printers write otherwise, unless one of these pairs of old and new PTX shows it."""
        places = {_last(name): span for name, span in self.edited.items()}
        for method, reprints in self._reprints.items():
            span = places.get(method) or next(iter(places.values()))
            for old, new, is_lost in sorted(reprints, key=repr):
                before, after = (
                    re.split(rf"\$\d|{re.escape(STOPS)}", each or "")
                    for each in (old, new if old is not None else "")
                )
                if any(all(x in a for x in before) and all(x in b for x in after) for a, b in differences):
                    continue
                if is_lost and old is not None and new not in (None, STOPS):
                    yield Finding("ptx", method, f"{method} prints '{new}' in place of '{old}'", span)
                else:
                    yield Finding(
                        "cpp", method, f"{method} behaves differently, and no witness shows it", span
                    )

    @property
    def lowered(self) -> set[str]:
        """The words of `LowerOperation`, in upper case."""
        return {each.upper() for each in self._mentions.get(f"{_CONSTRUCTOR}::LowerOperation", ())}
