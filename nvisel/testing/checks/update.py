"""A test and a compiler in; the test with fresh CHECK lines out, laid out as LLVM's own script does it.

A function's checks go under a prefix only if every RUN line with that prefix prints the same for it, and each
RUN line sees one set of them at most. A prefix that any other kind of RUN line uses is left alone.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from nvisel import ir
from nvisel.diagnostics import (
    Diagnostic,
    NotModelledError,
    NviselError,
    Source,
    Span,
    error,
    not_modelled,
    note,
    warning,
)
from nvisel.ir.reader import read_module
from nvisel.testing import filecheck
from nvisel.testing.checks.bodies import Checks, function_checks, plain_name
from nvisel.testing.checks.layout import rewrite
from nvisel.testing.checks.runs import FileCheckRun, read_runs

Warn = Callable[[Diagnostic], None]

_NARROWING_OPTION = re.compile(r"[^\n]*UTC_ARGS:[^\n]*?(--(?:function|filter|include-generated)[\w-]*)")


def updated(
    path: str, compile_with: Callable[[FileCheckRun], str], warn: Warn, refused: Container[str] = ()
) -> bytes | None:
    """The new content of a test, or None if all its functions are refused.

    `compile_with` returns llc's output for the test. It may add to `refused`, whose checks stay as they are.
    """
    source = Source.read(path)
    if not path.endswith(".ll"):
        raise error(f"'{path}' is not a .ll file, the only kind whose checks can be written")
    if option := _NARROWING_OPTION.match(source.text):
        raise not_modelled(f"{option[1]} in UTC_ARGS", Span(source, *option.span(1)))
    runs = read_runs(source)
    outputs = {run: compile_with(run) for run in runs if run.llc_arguments is not None}
    if not outputs:
        raise error(f"'{path}' has no RUN line of the form `llc < %s FLAGS | FileCheck %s`")
    reserved = {prefix for run in runs if run not in outputs for prefix in run.prefixes}
    prefixes = [
        each for each in dict.fromkeys(p for run in outputs for p in run.prefixes) if each not in reserved
    ]
    if not prefixes:
        raise error(
            "every prefix is also used by a RUN line that checks something else", next(iter(outputs)).span
        )

    printed = {run: function_checks(output) for run, output in outputs.items()}
    checks: dict[ir.Function, list[str]] = {}
    unused = set(prefixes)
    emitted = [each for each in read_module(source).functions.values() if each.is_emitted]
    if emitted and all(each.name in refused for each in emitted):
        return None
    for function in emitted:
        if function.name not in refused:
            bodies = {run: functions.get(plain_name(function.name)) for run, functions in printed.items()}
            chosen = _choose(bodies, prefixes)
            for run in _unserved(bodies, chosen):
                message = f"no prefix of this RUN line can hold the checks for '{function.name}'"
                warn(warning(message, run.span, [note("give it a prefix that no other RUN line has")]))
            blocks = [[";", *(f"; {prefix}{line}" for line in body)] for prefix, body in chosen.items()]
            checks[function] = [line for block in blocks for line in block][1:]
            unused -= chosen.keys()

    stored = Path(path).read_bytes().decode(errors="surrogateescape")
    written = partial(rewrite, stored, source, checks, prefixes, sorted(unused))
    text = written(clear_above=False)
    if failures := list(_failures(path, text, outputs)):
        # The cause is usually that a function's label was written by hand above it, and now comes twice.
        cleared = written(clear_above=True)
        if not any(_failures(path, cleared, outputs)):
            text, failures = cleared, []
    for failure in failures:
        warn(failure)
    return text.encode(errors="surrogateescape")


def _choose(bodies: Mapping[FileCheckRun, Checks | None], prefixes: Sequence[str]) -> dict[str, Checks]:
    """Each RUN line's first prefix that will do, unless the most shared ones serve more of them."""
    users = {prefix: {run for run in bodies if prefix in run.prefixes} for prefix in prefixes}

    def in_order(candidates: Iterable[str]) -> dict[str, Checks]:
        chosen: dict[str, Checks] = {}
        for prefix in candidates:
            body, *others = {bodies[run] for run in users[prefix]}
            if body and not others and not any(users[prefix] & users[each] for each in chosen):
                chosen[prefix] = body
        return chosen

    most_shared = sorted(prefixes, key=lambda prefix: -len(users[prefix]))
    return min(in_order(prefixes), in_order(most_shared), key=lambda chosen: len(_unserved(bodies, chosen)))


def _unserved(runs: Iterable[FileCheckRun], chosen: Mapping[str, Checks]) -> list[FileCheckRun]:
    return [run for run in runs if chosen.keys().isdisjoint(run.prefixes)]


def _failures(path: str, text: str, outputs: Mapping[FileCheckRun, str]) -> Iterator[Diagnostic]:
    """Directives that were written by hand, outside the functions, may not agree with the new ones."""
    test = Source(path, re.sub(r"\r\n?", "\n", text))
    for run, output in outputs.items():
        files = {"%s": test, "-": Source("<stdin>", output)}
        try:
            failures = filecheck.check(run.filecheck_arguments, files.__getitem__)
        except NviselError as problem:
            failures = [] if isinstance(problem, NotModelledError) else [problem]
        for failure in failures[:1]:
            yield warning(
                "this RUN line still fails", run.span, [failure.diagnostic._replace(severity="note")]
            )
