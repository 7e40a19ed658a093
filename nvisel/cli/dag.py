"""`nvisel dag`: LLVM IR in; each block's DAG after each stage out, as text, DOT, JSON or a page."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence

from nvisel import ir
from nvisel.cli.explain import line_range
from nvisel.cli.parser import Parser, description_from
from nvisel.cli.terminal import report, write_output
from nvisel.diagnostics import Diagnostic, error, note, warning
from nvisel.ir.reader import read_file
from nvisel.pipeline import compile_module
from nvisel.tools.explain.narrowing import chosen_functions, written_functions
from nvisel.tools.explain.recorder import Focus
from nvisel.tools.views.capture import Capture, is_wanted
from nvisel.tools.views.dot import dot
from nvisel.tools.views.graphs import STAGES, Graph, as_json
from nvisel.tools.views.listing import escaped, listing
from nvisel.tools.views.page import page

_FORMATS = ("text", "dot", "json", "html")
_MOST_INSTRUCTIONS, _MOST_BLOCKS = 10_000, 2_000
"""On a page. Making it takes about 30 KB of memory for an instruction, and four times that for a block."""


def _parser() -> Parser:
    parser = Parser("dag", "Show each block's DAG after each stage.")
    parser.add_argument("file", nargs="?", default="-", help="a .ll or .mlir file (default: standard input)")
    parser.add_argument("-o", dest="output", default="-", metavar="FILE", help="default: standard output")
    parser.add_argument("--format", choices=_FORMATS, help="default: what the name after -o ends in, or text")
    group = parser.add_argument_group("narrowing (each may be repeated)")
    group.add_argument("--function", action="append", default=[], metavar="NAME")
    group.add_argument("--block", action="append", default=[], metavar="LABEL")
    group.add_argument("--line", action="append", default=[], type=line_range, metavar="N[-M]")
    group.add_argument("--stage", action="append", default=[], choices=STAGES, help="a page has them all")
    return parser


def _check_page_size(functions: Sequence[ir.Function], blocks: Sequence[str], focus: Focus) -> None:
    wanted = [block for each in functions for block in each.blocks if is_wanted(block, blocks, focus)]
    cases = [len(each.successors) - 1 for each in wanted if each.terminator.opcode == "switch"]
    for size, limit, what in (
        (sum([len(block.instructions) for block in wanted]), _MOST_INSTRUCTIONS, "instructions"),
        (len(wanted) + 2 * sum(cases), _MOST_BLOCKS, "blocks, counting two for each case of a switch"),
    ):
        if size > limit:
            advice = note("narrow it with --function, --block or --line, or choose another --format")
            raise error(f"a page holds {limit:,} {what}, and this has {size:,}", notes=[advice])


def _missing_blocks(blocks: Sequence[str], capture: Capture) -> list[Diagnostic]:
    names = ", ".join(f"'{escaped(name)}'" for name in list(capture.block_names)[:12])
    notes = [note(f"after the passes that merge and split blocks, there are {names}")] if names else []
    return [
        error(f"no block '{escaped(name)}' reaches selection", notes=notes).diagnostic
        for name in blocks
        if name not in capture.block_names
    ]


def _json(graphs: Sequence[Graph], diagnostics: Sequence[Diagnostic]) -> str:
    document = {"graphs": list(map(as_json, graphs)), "diagnostics": [each.as_json() for each in diagnostics]}
    return json.dumps(document) + "\n"


def main(arguments: list[str]) -> int:
    given = _parser().parse_with_llc_flags(arguments)
    suffix = os.path.splitext(given.output)[1][1:].lower()
    form = given.format or (suffix if suffix in _FORMATS else "text")
    is_page, blocks = form == "html", [name.removeprefix("%") for name in given.block]
    module, description = read_file(given.file), description_from(given)
    focus = Focus(tuple(given.line))
    functions = written_functions(module, chosen_functions(module, given.function, focus))
    if given.line and not functions:
        raise error("no instruction is on these lines")
    warnings = [] if functions else [warning(f"'{module.source.name}' defines no function")]
    if is_page:
        _check_page_size([function for function, _ in functions.values()], blocks, focus)
    capture = Capture(STAGES if is_page else given.stage or STAGES, blocks, with_choices=is_page, lines=focus)
    compilation = compile_module(
        module,
        description,
        given.options,
        warnings.append,
        observer=capture,
        only=functions,
        keep_going=True,
        stop_after_selection=not is_page,
    )
    errors = [each.diagnostic for each in compilation.failures.values()] or _missing_blocks(blocks, capture)
    if given.line and not errors and not capture.blocks:
        errors = [error("no instruction on these lines reaches selection").diagnostic]
    shown = {
        name: each
        for name, each in functions.items()
        if each[0] in capture.blocks or name in compilation.failures
    }
    writers = {
        "text": lambda: listing(capture.graphs()),
        "dot": lambda: dot(capture.graphs()),
        "json": lambda: _json(capture.graphs(), warnings + errors),
        "html": lambda: page(capture, compilation, shown, warnings),
    }
    if shown or form == "json" or not (functions or is_page):
        write_output(given.output, writers[form]())
    for diagnostic in warnings + errors:
        report(diagnostic)
    return int(bool(errors))
