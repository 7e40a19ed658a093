"""The playground's Python: a request from the page in, what a pane shows out, both as JSON.

A request has the whole of the user's work and a `kind`, so the page can restart the worker at any time.
"""

from __future__ import annotations

import json
import os
import traceback
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nvisel.course.exercise import ANSWER, GIVEN, INPUT, read_exercise
from nvisel.device.kernels import ptx_origins
from nvisel.diagnostics import Diagnostic, NviselError, Source, error
from nvisel.ir.reader import read_module
from nvisel.options import Options
from nvisel.pipeline import Compilation, compile_module
from nvisel.select.trace import Observer
from nvisel.target.description import Description
from nvisel.target.extending import Extender
from nvisel.target.loading import builtin_target
from nvisel.tools.explain.model import Decision
from nvisel.tools.explain.narrowing import written_functions
from nvisel.tools.explain.recorder import Detail, Focus, Recorder
from nvisel.tools.explain.render import interest, why_later
from nvisel.tools.views.excerpts import Excerpts

if TYPE_CHECKING:
    from nvisel.course.marking import Marker

Json = dict[str, Any]
_CANDIDATES = 24


def _problem(diagnostic: Diagnostic) -> Json:
    """Files go by their own names, as on the page's tabs."""
    span = diagnostic.span
    return diagnostic.as_json() | {
        "file": span and os.path.basename(span.source.name),
        "length": span and span.end - span.start,
        "notes": [_problem(each) for each in diagnostic.notes],
    }


def _ptx_lines(compilation: Compilation) -> list[tuple[str, int | None]]:
    """Each line, with the line of IR that it came from."""
    ptx = Source("<PTX>", compilation.ptx())
    origins = {
        line: origin.line
        for printed, origin in ptx_origins(compilation, ptx)
        for line in range(printed.line + 1, printed.last_line + 1)
    }
    return [(text, origins.get(number)) for number, text in enumerate(ptx.text.split("\n"), 1)]


def _opcode_lines(compilation: Compilation) -> Iterator[tuple[str, int | None]]:
    for name, context in compilation.functions.items():
        yield f"// {' '.join(name.splitlines())}", None
        yield from (
            (f"  {each.opcode}", each.span and each.span.line) for each in context.machine.instructions()
        )


def _patterns_used(decisions: list[Decision]) -> list[tuple[int, str, int, int]]:
    """A line of IR, and the file and lines of a pattern that one of its nodes got."""
    excerpts = Excerpts()
    return [
        (each.span.line, os.path.basename(span.source.name), *excerpts.quote(span, is_statement=True)[1:])
        for each in decisions
        if each.span and each.winner and (span := each.winner.pattern.span)
    ]


def _reasons(decision: Decision) -> Json:
    nearest = decision.nearest_first()
    candidates = [
        {
            "name": each.label,
            "outcome": each.outcome,
            "why": {
                "chosen": f"complexity {each.pattern.complexity}",
                "outranked": why_later(each, decision.winner),
                "rejected": "".join(each.reasons[:1]) + ("; ..." if each.reasons[1:] else ""),
            }[each.outcome],
            "reasons": each.reasons,
            "file": os.path.basename(each.pattern.span.source.name),
            "line": each.pattern.span.line,
        }
        for each in nearest[:_CANDIDATES]
    ]
    return {
        "node": decision.node,
        "flags": decision.flags,
        "standIn": decision.stand_in,
        "ptx": [each.ptx for each in decision.emitted if each.ptx],
        "dropped": decision.dropped,
        "candidates": candidates,
        "further": len(nearest) - len(candidates),
    }


class Bench:
    def __init__(self, exercises: Path, read_flags: Callable[[str], Options]) -> None:
        self._exercises, self._read_flags = exercises, read_flags
        self._extender = Extender(builtin_target())
        self._problems: list[Diagnostic] = []

    def answer(self, request: str) -> str:
        """With `problems` in any case, and nothing else if one of them was fatal."""
        work, self._problems, found = json.loads(request), [], {}
        kinds = {"compile": self._compile, "why": self._why, "dag": self._dag, "run": self._run}
        try:
            found = (kinds | {"mark": self._mark})[work["kind"]](work)
        except NviselError as problem:
            self._problems.append(problem.diagnostic)
        except Exception:
            message = f"this is a fault in nvisel, not in your input\n{traceback.format_exc(-4)}"
            self._problems.append(error(message).diagnostic)
        return json.dumps(found | {"problems": [_problem(each) for each in self._problems]})

    def _description(self, work: Json) -> Description:
        files, folder = work["files"], os.path.dirname(builtin_target())
        own = {name: files[name] for name in (GIVEN, ANSWER) if name in files}
        edits = {os.path.join(folder, name): text for name, text in files.items() if name not in own}
        return self._extender.load(own, edits)

    def _compiled(self, work: Json, observer: Observer, line: int | None = None) -> tuple[Compilation, Json]:
        """Of the function that holds a line, or else of all. Also gives where each instruction starts."""
        options, module = self._read_flags(work["flags"]), read_module(Source(INPUT, work["ir"]))
        places = {name: spans for name, (_, spans) in written_functions(module, module.functions).items()}
        chosen = [
            name for name, spans in places.items() if spans[0].line <= (line or 0) <= spans[-1].last_line
        ]
        starts = {
            str(number): span.line
            for spans in places.values()
            for span in spans
            for number in range(span.line, span.last_line + 1)
        }
        compilation = compile_module(
            module,
            self._description(work),
            options,
            self._problems.append,
            observer=observer,
            only=None if line is None else chosen,
            keep_going=True,
        )
        self._problems += [each.diagnostic for each in compilation.failures.values()]
        return compilation, starts

    def _compile(self, work: Json) -> Json:
        recorder = Recorder(detail=Detail.NONE)
        compilation, starts = self._compiled(work, recorder)
        explanation = recorder.explanation()
        decisions = [each for trace in explanation.functions for each in trace.decisions if each.span]
        used = _patterns_used(decisions)
        shown = {line for line, file, *_ in used if file == work["open"]}
        preferred = [each for each in decisions if each.has_failed or (each.span and each.span.line in shown)]
        telling = max(preferred or decisions, key=_telling, default=None)
        return {
            "target": explanation.target,
            "ptx": _ptx_lines(compilation),
            "opcodes": list(_opcode_lines(compilation)),
            "starts": starts,
            "patterns": used,
            "telling": telling and telling.span and telling.span.line,
        }

    def _why(self, work: Json) -> Json:
        recorder = Recorder(Focus((range(work["line"], work["line"] + 1),)))
        self._compiled(work, recorder, work["line"])
        traces = recorder.explanation().functions
        decisions = sorted([each for trace in traces for each in trace.decisions], key=_telling, reverse=True)
        return {
            "nodes": [_reasons(each) for each in decisions],
            "steps": [f"{each.kind} {each.rule}: {each.detail}" for trace in traces for each in trace.steps],
        }

    def _dag(self, work: Json) -> Json:
        """The block that has the line at some stage, or else the first of the line's function."""
        from nvisel.tools.views.capture import Capture
        from nvisel.tools.views.listing import block_title
        from nvisel.tools.views.pictures import picture

        capture = Capture()
        self._compiled(work, capture, work["line"])
        blocks = [block for each in capture.blocks.values() for block in each if block.graphs]
        holding = [
            block
            for block in blocks
            if any(
                each.nodes[node]["line"] == work["line"] for each in block.graphs.values() for node in each
            )
        ]
        graph = (holding or blocks)[0].graphs.get(work["stage"]) if blocks else None
        return {} if graph is None else {"title": block_title(graph), "picture": picture(graph)}

    def _run(self, work: Json) -> Json:
        from nvisel.course.playground.launch import run_launch

        program, launch = Source(INPUT, work["ir"]), Source("launch.toml", work["launch"])
        return run_launch(program, launch, self._description(work), self._read_flags(work["flags"]))

    @cached_property
    def _marker(self) -> Marker:
        from nvisel.course.marking import Marker

        return Marker()

    def _mark(self, work: Json) -> Json:
        exercise = read_exercise(self._exercises / work["exercise"])
        mark = self._marker.mark(exercise, Source(ANSWER, work["files"][ANSWER]))
        self._problems += mark.diagnostics
        return {"verdict": mark.verdict, "summary": mark.summary}


def _telling(decision: Decision) -> tuple[object, ...]:
    """As `explain` ranks nodes, but by what is known without trying the patterns that lost."""
    is_plumbing = decision.root in ("load", "store") or "::" in decision.root
    size = decision.winner.pattern.complexity if decision.winner else 0
    return decision.has_failed, bool(decision.flags), interest(decision)[2], not is_plumbing, size
