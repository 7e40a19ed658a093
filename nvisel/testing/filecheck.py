"""FileCheck for machines without LLVM's: a check file and an input in, the failures out.

The `filecheck` package reads the directives and turns each into a regular expression. Where they may match is
decided here, because its own matcher fails tests that LLVM's passes: it has no overlapping DAG matches, and
looks for a NOT inside the match that follows.
"""

from __future__ import annotations

import argparse
import difflib
import io
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice

import attrs
from filecheck.compiler import compile_uops
from filecheck.error import CheckError, ParseError
from filecheck.ops import CheckOp, CountOp, Literal, NumSubst
from filecheck.options import Options
from filecheck.parser import Parser

from nvisel.diagnostics import NotModelledError, NviselError, Source, Span, error, not_modelled, note

_SWITCHES = (
    "allow-deprecated-dag-overlap",
    "allow-empty",
    "allow-unused-prefixes",
    "enable-var-scope",
    "match-full-lines",
    "strict-whitespace",
)
_NEWLINES_BEFORE = {"SAME": 0, "NEXT": 1, "EMPTY": 1}
_LINES_COMPARED = 60
_NEEDS_LLVM = "LLVM's FileCheck is used instead when it is on the PATH"


def parse_arguments(arguments: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    """FileCheck's options, and those that are unknown here."""
    parser = argparse.ArgumentParser("FileCheck", add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("file", nargs="?")
    parser.add_argument("-D", dest="defines", action="append", default=[])
    parser.add_argument("--check-prefix", "--check-prefixes", dest="prefixes", action="append", default=[])
    parser.add_argument("--comment-prefixes", default="COM,RUN")
    parser.add_argument("--implicit-check-not", action="append", default=[])
    parser.add_argument("--input-file", default="-")
    parser.add_argument("--dump-input", "--dump-input-context", "--dump-input-filter")
    parser.add_argument("-v", "--vv", "--color", action="store_true")
    for switch in _SWITCHES:
        parser.add_argument(f"--{switch}", action="store_true")
    try:
        given, unknown = parser.parse_known_args(
            [re.sub(r"^-(?=[a-z]{2})", "--", each) for each in arguments]
        )
    except argparse.ArgumentError as problem:
        raise error(f"FileCheck: {problem}") from None
    given.prefixes = ",".join(given.prefixes or ["CHECK"]).split(",")
    return given, unknown


def directive_pattern(prefixes: Sequence[str]) -> re.Pattern[str]:
    """Its groups are those that the package's parser expects."""
    kinds = r"(-(DAG|COUNT-\d+|NOT|EMPTY|NEXT|SAME|LABEL))?(\{LITERAL})?"
    return re.compile(rf"(^|[^\w-])({'|'.join(map(re.escape, prefixes))}){kinds}:(.*)")


def line_start(source: Source, number: int) -> Span:
    start = source.line_starts[min(number, len(source.line_starts)) - 1]
    return Span(source, start, start)


def check(arguments: Sequence[str], read: Callable[[str], Source] = Source.read) -> list[NviselError]:
    """The first failure after each label."""
    given, unknown = parse_arguments(arguments)
    if unknown:
        raise not_modelled(f"FileCheck's option '{unknown[0]}'", notes=[note(_NEEDS_LLVM)])
    if not given.file:
        raise error("FileCheck: name the file that holds the checks")
    checks, subject = read(given.file), read(given.input_file)
    if not given.strict_whitespace:
        checks, subject = (Source(each.name, re.sub(r"[ \t]+", " ", each.text)) for each in (checks, subject))
    if not subject.text and not given.allow_empty:
        raise error(f"FileCheck: '{subject.name}' is empty")
    return list(_Checker(given, checks, subject).failures())


def _distance(newlines: int) -> str:
    return {0: "on the same line", 1: "on the next line"}.get(newlines, f"{newlines} lines further on")


@attrs.define
class _Checker:
    given: argparse.Namespace
    checks: Source
    subject: Source
    options: Options = attrs.field(init=False)
    variables: dict[str, str | int] = attrs.field(init=False)
    excluded: list[CheckOp] = attrs.field(init=False)
    """What may appear between no two matches."""

    def __attrs_post_init__(self) -> None:
        given = self.given
        self.options = Options(
            given.file, strict_whitespace=given.strict_whitespace, match_full_lines=given.match_full_lines
        )
        self.variables = dict(each.partition("=")[::2] for each in given.defines)
        lines = "".join(f"IMPLICIT-CHECK-NOT: {each}\n" for each in given.implicit_check_not)
        self.excluded = self._parse(lines, ["IMPLICIT-CHECK"])

    def _parse(self, text: str, prefixes: Sequence[str]) -> list[CheckOp]:
        def line_number(use: re.Match[str]) -> str:
            return str(text.count("\n", 0, use.start()) + 1 + int(use[1] or 0))

        text = re.sub(r"\[\[#?@LINE([+-]\d+)?]]", line_number, text)
        directive = directive_pattern(prefixes)
        comment_prefixes = "|".join(map(re.escape, self.given.comment_prefixes.split(",")))
        comment = re.compile(rf"^\W*(?:{comment_prefixes}):")
        try:
            return list(Parser(self.options, io.StringIO(text), directive, comment))
        except ParseError as problem:
            place = line_start(self.checks, problem.line_no)
            if "[[#" in problem.offending_line:
                raise not_modelled("this numeric substitution", place, [note(_NEEDS_LLVM)]) from None
            raise error(problem.message, place) from None
        except ValueError as problem:
            raise not_modelled(
                f"a check in '{self.checks.name}': {problem}", notes=[note(_NEEDS_LLVM)]
            ) from None

    def failures(self) -> Iterator[NviselError]:
        directives = self._parse(self.checks.text, self.given.prefixes)
        unused = [each for each in self.given.prefixes if all(op.prefix != each for op in directives)]
        if unused and not (self.given.allow_unused_prefixes if directives else self.excluded):
            raise error(f"no directive has the prefix '{unused[0]}'")
        opening = next((op for op in directives if op.name not in ("NOT", "DAG")), None)
        if opening and opening.name in _NEWLINES_BEFORE:
            message = f"{opening.check_name}: no directive comes before it, so it has no line to follow"
            raise error(message, self._place(opening))
        start, first = 0, 0
        for last in [index for index, op in enumerate(directives) if op.name == "LABEL"] + [len(directives)]:
            end = len(self.subject.text)
            try:
                end = self._expect(directives[last], start, end)[1] if last < len(directives) else end
            except NviselError as problem:
                yield problem
                return
            try:
                self._check_block(directives[first : last + 1], start, end, is_last=last == len(directives))
            except NotModelledError:
                raise
            except NviselError as problem:
                yield problem
            if self.given.enable_var_scope and first:
                self.variables = {name: value for name, value in self.variables.items() if name[0] == "$"}
            start, first = end, last + 1

    def _check_block(self, directives: Sequence[CheckOp], position: int, end: int, is_last: bool) -> None:
        excluded = self.excluded
        for kind, group in groupby(directives, key=lambda op: op.name):
            if kind == "NOT":
                excluded = [*excluded, *group]
                continue
            for ops in [list(group)] if kind == "DAG" else ([op] for op in group):
                match = self._match_unordered if kind == "DAG" else self._match_in_order
                start, after = match(ops, position, end)
                self._exclude(excluded, position, start)
                position, excluded = after, [] if kind == "DAG" else self.excluded
        if is_last:
            self._exclude(excluded, position, end)

    def _match_in_order(self, ops: Sequence[CheckOp], position: int, end: int) -> tuple[int, int]:
        (op,) = ops
        start, after = self._expect(op, position, end)
        for _ in range(op.count - 1 if isinstance(op, CountOp) else 0):
            after = self._expect(op, after, end)[1]
        wanted, newlines = _NEWLINES_BEFORE.get(op.name), self.subject.text.count("\n", position, start)
        if wanted not in (None, newlines):
            notes = [
                note("it matches here", Span(self.subject, start, after)),
                note("the match before it ends here", Span(self.subject, position, position)),
            ]
            message = f"{op.check_name}: it matches {_distance(newlines)}, not {_distance(wanted or 0)}"
            raise error(message, self._place(op), notes)
        return start, after

    def _match_unordered(self, ops: Sequence[CheckOp], position: int, end: int) -> tuple[int, int]:
        taken: list[tuple[int, int]] = []
        for op in ops:
            start, after = self._expect(op, position, end)
            while not self.given.allow_deprecated_dag_overlap and (
                clashes := [other for other in taken if other[0] < after and start < other[1]]
            ):
                start, after = self._expect(op, min(clashes)[1], end)
            taken.append((start, after))
        return min(taken)[0], max(after for _, after in taken)

    def _exclude(self, ops: Sequence[CheckOp], start: int, end: int) -> None:
        for op in ops:
            if found := self._search(op, start, end):
                place = None if op in self.excluded else self._place(op)
                notes = [note("it matches here", Span(self.subject, *found))]
                raise error(f"{op.check_name}: excluded string found in input", place, notes)

    def _expect(self, op: CheckOp, start: int, end: int) -> tuple[int, int]:
        if found := self._search(op, start, end):
            return found
        text = self.subject.text
        start += text.startswith("\n", start)
        notes = [note("the search starts here", Span(self.subject, start, start))]
        nearby = islice(re.compile(r"\S.*").finditer(text, start, end), _LINES_COMPARED)
        lines = {line[0]: line.span() for line in reversed(list(nearby))}
        for line in difflib.get_close_matches(op.arg, lines, n=1, cutoff=0.3):
            notes.append(note("this line comes nearest", Span(self.subject, *lines[line])))
        raise error(f"{op.check_name}: expected string not found in input", self._place(op), notes)

    def _search(self, op: CheckOp, start: int, end: int) -> tuple[int, int] | None:
        """Where a directive first matches. Its variables are then set."""
        text = self.subject.text
        if op.name == "EMPTY":
            empty = re.compile(r"\n$", re.MULTILINE).search(text, start, end)
            return empty and (empty.end(), empty.end())
        literals = [each.content for each in op.uops if isinstance(each, Literal)]
        if len(literals) == len(op.uops) and (op.name == "NOT" or not self.given.match_full_lines):
            # Most directives are plain text, and compiling an expression costs far more than finding it.
            at = text.find("".join(literals), start, end)
            return None if at < 0 else (at, at + sum(map(len, literals)))
        if any(isinstance(each, NumSubst) for each in op.uops):
            raise not_modelled("this numeric substitution", self._place(op), [note(_NEEDS_LLVM)])
        try:
            anywhere = CheckOp(op.prefix, "CHECK", op.arg, op.source_line, op.uops)
            pattern, captures = compile_uops(anywhere, self.variables, self.options)
        except CheckError as problem:
            raise error(problem.message, self._place(op)) from None
        offset = start if "{{^" in op.arg else 0  # To FileCheck, a line also starts where the search does.
        match = pattern.search(text[offset:], start - offset, end - offset)
        if not match:
            return None
        self.variables.update({name: convert(match[group]) for name, (group, convert) in captures.items()})
        return match.start() + offset, match.end() + offset

    def _place(self, op: CheckOp) -> Span:
        line = line_start(self.checks, op.source_line)
        start = line.start + line.line_text.rfind(op.arg)
        return Span(self.checks, start, start + len(op.arg))
