"""From the target triple and flags to the data layout. As in llc, a module's own layout is overridden."""

from __future__ import annotations

from nvisel import ir
from nvisel.diagnostics import error, note
from nvisel.options import Options
from nvisel.semantics import spaces


def data_layout(module: ir.Module, options: Options) -> ir.DataLayout:
    architecture = options.march or (options.mtriple or module.triple or "nvptx64").split("-")[0]
    if architecture not in ("nvptx", "nvptx64"):
        advice = note("-mtriple=nvptx64 overrides the module's triple")
        raise error(
            f"the target is '{architecture}', and nvisel knows only nvptx and nvptx64", notes=[advice]
        )
    short = [spaces.TENSOR]
    if architecture == "nvptx":
        short.append(spaces.GENERIC)
    elif options.nvptx_short_ptr:
        short += spaces.SHORTENED
    pointers = "".join(f"-p{space}:32:32" for space in short)
    return ir.DataLayout(f"e{pointers}-i64:64-i128:128-v16:16-v32:32-n16:32:64")
