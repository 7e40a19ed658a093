"""Refuses the modules and flags for which llc prints PTX that no ptxas assembles."""

from __future__ import annotations

import re
from collections.abc import Iterable

from nvisel import ir
from nvisel.context import ModuleContext
from nvisel.diagnostics import error, note
from nvisel.nvptx import abi
from nvisel.nvptx.release import release_of
from nvisel.target.architectures import first_ptx, newest_named
from nvisel.target.subtarget import ptx_version_text

_IDENTIFIER = r"[A-Za-z][\w$]*|[_$][\w$]+"


def check_target(context: ModuleContext) -> None:
    """Refuse a `-mattr` that contradicts the processor that `.target` will name."""
    subtarget = context.subtarget
    named = newest_named([subtarget.name])
    if named and named != subtarget.full_sm and "sm_" in context.options.mattr.lower():
        why = note(f"llc would select for that and print .target {subtarget.name}; choose it with -mcpu")
        raise error(
            f"-mattr={context.options.mattr} makes the processor another than {subtarget.name}", notes=[why]
        )
    least = first_ptx(subtarget.full_sm)
    if least and subtarget.ptx < least and "-" in context.options.mattr:
        raise error(f"{subtarget.name} needs PTX {ptx_version_text(least)} or later, which -mattr turns off")


def check_symbols(printed: Iterable[ir.GlobalValue], context: ModuleContext) -> None:
    """Refuse illegal names and kernels with results, unless the description's C++ prints them."""
    for value in printed:
        problem = ""
        if not re.fullmatch(_IDENTIFIER, abi.symbol(value), re.ASCII):
            problem = f"the name {value.name!r} is not one that PTX allows"
        elif isinstance(value, ir.Function) and value.is_kernel and value.result_type is not ir.VOID:
            problem = f"the kernel '{value.name}' must return void"
        if problem and not release_of(context.description).prints_any_symbol:
            raise error(problem, value.span)
