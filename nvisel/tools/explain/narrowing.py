"""A module and what is asked about it in; the functions concerned, or their explanation, out."""

from __future__ import annotations

from collections.abc import Container

from nvisel import ir
from nvisel.diagnostics import Diagnostic, Span, error, note, warning
from nvisel.options import Options
from nvisel.pipeline import compile_module
from nvisel.target.description import Description
from nvisel.tools.explain.model import Explanation
from nvisel.tools.explain.recorder import Detail, Focus, Recorder


def chosen_functions(module: ir.Module, names: list[str], focus: Focus) -> set[str]:
    """Those that can hold what was asked for, so that no other is compiled or blamed."""
    defined = {name: function for name, function in module.functions.items() if function.blocks}
    names = [name if name in defined else name.removeprefix("@") for name in names]
    for name in names:
        if name not in defined:
            from difflib import get_close_matches

            near = get_close_matches(name, defined) or list(defined)[:8]
            raise error(
                f"no function '{name}' is defined", notes=[note(f"there is @{each}") for each in near]
            )
    return {
        name
        for name in names or defined
        if any(focus.has_line(each.span) for each in defined[name].instructions())
    }


def written_functions(module: ir.Module, names: Container[str]) -> dict[str, tuple[ir.Function, list[Span]]]:
    """The functions that will be compiled, and where each stands in the file."""
    return {
        name: (
            function,
            list(filter(None, [function.span, *[each.span for each in function.instructions()]])),
        )
        for name, function in module.functions.items()
        if name in names and function.is_emitted
    }


def explained(
    module: ir.Module,
    description: Description,
    options: Options,
    names: list[str],
    focus: Focus,
    detail: Detail,
) -> Explanation:
    """A function that fails is explained as far as it got, and its error is among the diagnostics."""
    recorder = Recorder(focus, detail)
    diagnostics: list[Diagnostic] = []
    compilation = compile_module(
        module,
        description,
        options,
        diagnostics.append,
        observer=recorder,
        only=chosen_functions(module, names, focus),
        keep_going=True,
    )
    explanation = recorder.explanation()
    explanation.diagnostics = diagnostics + [each.diagnostic for each in compilation.failures.values()]
    if not explanation.functions and not compilation.failures and (focus.lines or focus.roots):
        reason = note("an instruction has no node of its own if it is unused, or folded into its user")
        explanation.diagnostics.append(
            error("no node is on these lines or has this name", notes=[reason]).diagnostic
        )
    elif not any(function.blocks for function in module.functions.values()):
        explanation.diagnostics.append(warning(f"'{module.source.name}' defines no function"))
    return explanation
