"""The Python API for the commands that report: each returns plain data that also knows how to show itself."""

from __future__ import annotations

import html
import io
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from nvisel.api import public, read_text
from nvisel.diagnostics import Diagnostic, Severity, Source, error, listed, note
from nvisel.options import Options
from nvisel.pipeline import compile_module
from nvisel.target.description import Description
from nvisel.target.inventory import pattern_records
from nvisel.target.loading import load_description
from nvisel.tools import findings
from nvisel.tools import lint as linter
from nvisel.tools import prove as prover
from nvisel.tools.explain import render
from nvisel.tools.explain.narrowing import chosen_functions, explained, written_functions
from nvisel.tools.explain.recorder import Detail, Focus
from nvisel.tools.matrix.render import table
from nvisel.tools.matrix.rows import find_intrinsic, rows
from nvisel.tools.prove.results import VERDICTS
from nvisel.tools.terminal import Screen, plain
from nvisel.tools.witness.subjects import is_chosen

_WIDTH = 120
_FAULTS: tuple[Severity, ...] = ("error", "warning")
_PREFORMATTED = '<pre style="line-height: 1.3; white-space: pre; overflow-x: auto">{code}</pre>'


class Report(dict[str, Any]):
    """The command's JSON. It is shown as the command's text, and is copied or pickled as a plain dict."""

    def __init__(
        self, data: Mapping[str, object], parts: Callable[[Screen], Iterable[RenderableType]]
    ) -> None:
        super().__init__(data)
        text = io.StringIO()
        screen = Screen(text, _WIDTH)
        shown = list(parts(screen))
        screen.show(shown)
        self._text = text.getvalue().rstrip()
        screen.console.record = True
        for part in shown:
            screen.console.print(part)
        self._html = screen.console.export_html(code_format=_PREFORMATTED, inline_styles=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def __str__(self) -> str:
        return self._text

    def _repr_pretty_(self, printer: Any, is_cyclic: bool) -> None:
        printer.text(self._text)

    def _repr_html_(self) -> str:
        return self._html


class Page(str):
    """A whole HTML page. A notebook shows it in a frame that cannot reach the notebook."""

    def _repr_pretty_(self, printer: Any, is_cyclic: bool) -> None:
        printer.text(f"<an HTML page of {len(self):,} characters>")

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 680px; border: 1px solid #8884"
        attributes = f'title="DAG" sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self)}"'
        return f"<iframe {attributes}></iframe>"


def _lines(diagnostics: Iterable[Diagnostic]) -> list[Text]:
    return [
        plain(line, "bold red" if each.severity == "error" and not at else "")
        for each in diagnostics
        for at, line in enumerate(str(each).split("\n"))
    ]


def _checked(counts: Mapping[str, int], groups: list[findings.Group], more: Mapping[str, object]) -> Report:
    tally = plain(", ".join(f"{name}: {count}" for name, count in counts.items()), "bold")
    data = {**counts, **more, "findings": [each.as_json() for each in groups]}
    return Report(data, lambda _: [*_lines(each.diagnostic for each in groups), tally])


@public
def explain(
    text: str,
    description: Description | None = None,
    options: Options | None = None,
    *,
    function: str | None = None,
    line: int | None = None,
    intrinsic: str | None = None,
    verbose: bool = False,
) -> Report:
    """Which pattern each node of some IR got, and why the others lost."""
    focus = Focus(() if line is None else (range(line, line + 1),), (intrinsic,) if intrinsic else ())
    module, names = read_text(text), [function] if function else []
    found = explained(
        module, description or load_description(), options or Options(), names, focus, Detail.ALL
    )
    return Report(
        found.as_json(),
        lambda screen: [
            *(render.everything(found) if verbose else render.screenful(found, screen)),
            *_lines(found.diagnostics),
        ],
    )


@public
def matrix(intrinsic: str, description: Description | None = None, options: Options | None = None) -> Report:
    """An intrinsic's flags and pointer widths against opcodes, PTX and targets."""
    description = description or load_description()
    record, name = find_intrinsic(description, intrinsic)
    found = rows(description, record, name, options or Options())
    data = {"intrinsic": record.name, "rows": [row.as_json() for row in found]}
    return Report(data, lambda screen: table(record.name, found, screen.console.width))


@public
def lint(description: Description | None = None, *, checks: Collection[str] | None = None) -> Report:
    """The faults in a description's patterns and instructions."""
    if checks is None:
        checks = [name for name, each in linter.CHECKS.items() if each.is_default]
    chosen = {checks} if isinstance(checks, str) else set(checks)
    if unknown := sorted(chosen - linter.CHECKS.keys()):
        raise error(f"no check '{unknown[0]}'", notes=[note(f"there are {listed(linter.CHECKS)}")])
    found = (each for each in linter.lint(description or load_description()) if each.check in chosen)
    groups = findings.by_line(found, linter.CHECKS)
    severities = [each.diagnostic.severity for each in groups]
    return _checked({f"{kind}s": severities.count(kind) for kind in _FAULTS}, groups, {})


@public
def prove(
    description: Description | None = None, *, only: str | None = None, meanings: str = "", jobs: int = 1
) -> Report:
    """Prove each pattern right, or find the input that breaks it. It needs z3, the extra `prove`."""
    try:
        chosen = re.compile(only) if only else None
    except re.error as problem:
        raise error(f"'{only}' is not a regular expression: {problem}") from None
    description = description or load_description()
    records = {name: each for name, each in pattern_records(description).items() if is_chosen(each, chosen)}
    roots = [root for root in ("", *description.roots) if not (chosen and root) or chosen.search(root)]
    problems = [each for root in roots for each in description.examine(root).errors]
    if not records and not problems:
        raise error(f"no pattern matches '{only or ''}'")
    proofs = prover.prove(description, records, jobs, [Source("<meanings>", meanings)]).values()
    found = [findings.Finding.unreadable(each, "unmodelled") for each in problems]
    groups = findings.by_line([*found, *filter(None, [each.finding() for each in proofs])], prover.CHECKS)
    verdicts = [each.judgement.verdict for each in proofs]
    counts: dict[str, int] = {verdict: verdicts.count(verdict) for verdict in VERDICTS}
    return _checked(counts, groups, {"results": [each.as_json() for each in proofs]})


@public
def dag_page(
    text: str,
    description: Description | None = None,
    options: Options | None = None,
    *,
    function: str | None = None,
) -> Page:
    """The page of `nvisel dag`: the IR, its DAGs, the patterns and the PTX, linked to each other."""
    from nvisel.tools.views.capture import Capture
    from nvisel.tools.views.page import page

    module, capture, warnings = read_text(text), Capture(with_choices=True), list[Diagnostic]()
    functions = written_functions(module, chosen_functions(module, [function] if function else [], Focus()))
    if not functions:
        raise error("the text defines no function")
    description, options = description or load_description(), options or Options()
    compilation = compile_module(
        module, description, options, warnings.append, observer=capture, only=functions, keep_going=True
    )
    return Page(page(capture, compilation, functions, warnings))
