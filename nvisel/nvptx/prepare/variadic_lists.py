"""LowerVASTART and LowerVAARG: the `va_list` of a function that has kept its `...`.

llc expands variadic functions only in a module with an NVPTX triple. In any other, the extra arguments are
one unsized array parameter, and a `va_list` is an address in it.
"""

from __future__ import annotations

from nvisel import ir
from nvisel.nvptx import abi
from nvisel.nvptx.prepare.variadics import lower_lists
from nvisel.passes.work import Work
from nvisel.semantics.spaces import GENERIC, LOCAL


def run(work: Work) -> None:
    function = work.function
    array = ir.GlobalVariable(abi.variadic_symbol(function), ir.I8, GENERIC, function.span)
    lower_lists(work, array if function.value_type.variadic else None, ir.pointer_type(LOCAL))
