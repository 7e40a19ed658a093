"""An IR or PTX file in; the kernel to launch out: its PTX, its parameters and its launch bounds."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator
from functools import partial

from attrs import frozen

from nvisel import ir
from nvisel.device.settings import Setting
from nvisel.diagnostics import Diagnostic, Source, Span, error, note
from nvisel.ir.reader import read_module
from nvisel.nvptx import abi
from nvisel.nvptx.prepare.annotations import upgrade_annotations
from nvisel.nvptx.printing.instruction import InstructionPrinter
from nvisel.options import Options
from nvisel.pipeline import Compilation, compile_module
from nvisel.ptx import syntax
from nvisel.ptx.reader import read_ptx
from nvisel.semantics import spaces
from nvisel.semantics.formats import FORMATS, FloatFormat
from nvisel.target.description import Description

_BOUNDS = {
    "reqntid": "nvvm.reqntid",
    "maxntid": "nvvm.maxntid",
    "reqnctapercluster": "nvvm.cluster_dim",
    "maxclusterrank": "nvvm.maxclusterrank",
}


@frozen
class Formal:
    """A kernel's parameter, and what it can be given. One of PTX's untyped words can be several things."""

    declared: str
    span: Span | None
    size: int
    integer_bits: int = 0
    format: FloatFormat | None = None
    space: int | None = None
    """Of a pointer."""
    block_alignment: int = 0
    """Of a block of bytes that the kernel sees through a pointer, such as a tensor map."""
    is_copied: bool = False
    """Whether the kernel works on a copy of that block, for want of `grid_constant`."""


@frozen
class Bound:
    spelling: str
    sizes: tuple[int, ...]


@frozen
class Kernel:
    name: str
    symbol: str
    span: Span | None
    formals: tuple[Formal, ...]
    bounds: dict[str, Bound]
    """By the name of the PTX directive."""
    ptx: Source
    target: str
    pointer_bits: int
    function: ir.Function | None = None
    """As it was written, before the passes."""
    origins: Callable[[], Iterator[tuple[Span, Span]]] = lambda: iter(())
    """For each machine instruction, its text in the PTX and its place in the IR."""


def _chosen(
    given: Setting, path: str, functions: dict[str, Span | None], kernels: Collection[str], how: str
) -> str:
    if given.given and given.text() in functions and given.text() not in kernels:
        declared = note(f"a kernel is written '{how}'", functions[given.text()])
        raise error(f"'{given.text()}' is not a kernel", given.span, [declared])
    if not kernels:
        raise error(f"'{path}' has no kernel; one is written '{how}'")
    if not given.given and len(kernels) > 1:
        raise given.must_be(f"one of {', '.join(kernels)}")
    return given.otherwise(next(iter(kernels))).name_among(kernels, "kernel")


def compiled_kernel(
    module: ir.Module,
    given: Setting,
    description: Description,
    options: Callable[[], Options],
    warn: Callable[[Diagnostic], None],
) -> Kernel:
    """The options are asked for last, since finding the default processor may start the driver."""
    path = module.source.name
    upgrade_annotations(module, lambda *step: None)
    kernels = [name for name, each in module.functions.items() if each.is_kernel and each.blocks]
    spans = {name: each.span for name, each in module.functions.items()}
    function = module.functions[_chosen(given, path, spans, kernels, "define ptx_kernel void ...")]
    # Compiling rewrites a module, and the checks are about the kernel as it was written.
    rewritten = read_module(module.source)
    entry = rewritten.functions[function.name]
    compilation = compile_module(rewritten, description, options(), warn)
    layout, ptx = compilation.context.layout, Source(f"<PTX of {os.path.basename(path)}>", compilation.ptx())
    stated = {key: function.attributes[name] for key, name in _BOUNDS.items() if name in function.attributes}
    return Kernel(
        function.name,
        abi.symbol(entry),
        function.span,
        tuple(ir_formal(each, layout) for each in function.arguments),
        {
            key: Bound(f'"{_BOUNDS[key]}"', tuple(int(part, 0) for part in text.split(",") if part))
            for key, text in stated.items()
        },
        ptx,
        compilation.context.subtarget.name,
        layout.pointer_bits(),
        function,
        partial(ptx_origins, compilation, ptx),
    )


def ir_formal(parameter: ir.Argument, layout: ir.DataLayout) -> Formal:
    attributes = parameter.attributes
    type = attributes.get("byval", parameter.type)
    formal = partial(Formal, f"{parameter.type} %{parameter.name}", parameter.span, layout.size(type))
    if "byval" in attributes:
        alignment = max(attributes.get("align", 1), layout.alignment(type))
        return formal(block_alignment=alignment, is_copied="nvvm.grid_constant" not in attributes)
    return formal(
        type.bits if type.kind == "integer" else 0,
        type.format,
        type.address_space if type.kind == "pointer" else None,
    )


def ptx_origins(compilation: Compilation, ptx: Source) -> Iterator[tuple[Span, Span]]:
    """Each machine instruction's text, from the line break before it, and its place in the IR."""
    end = 0
    for context in compilation.functions.values():
        printer = InstructionPrinter(context)
        end = ptx.text.index(compilation.texts[context.function].heading, end)
        for instruction in context.machine.instructions():
            text = f"\n\t{printer.text(instruction)}"
            if instruction.opcode != "IMPLICIT_DEF" and (start := ptx.text.find(text, end)) >= 0:
                end = start + len(text)
                if instruction.span:
                    yield Span(ptx, start, end), instruction.span


def written_kernel(path: str, given: Setting) -> Kernel:
    module = read_ptx(Source.read(path))
    kernels = [name for name, each in module.functions.items() if each.is_kernel and each.body]
    spans: dict[str, Span | None] = {name: each.span for name, each in module.functions.items()}
    function = module.functions[_chosen(given, path, spans, kernels, ".entry name(...)")]
    formals = tuple(_ptx_formal(each, module.address_size) for each in function.parameters)
    bounds = {key: Bound(f".{key}", sizes) for key, sizes in function.directives.items() if key in _BOUNDS}
    if "explicitcluster" in function.directives:
        bounds.setdefault("reqnctapercluster", Bound(".explicitcluster", (0,)))
    name, source = function.name, module.source
    return Kernel(name, name, function.span, formals, bounds, source, module.target, module.address_size)


def _ptx_formal(parameter: syntax.Variable, pointer_bits: int) -> Formal:
    type, bits = parameter.type, parameter.size * 8
    length = f"[{parameter.elements}]" if parameter.is_array else ""
    formal = partial(Formal, f".{type} {parameter.name}{length}", parameter.span, parameter.size)
    if parameter.is_array:
        return formal(block_alignment=parameter.alignment)
    if type in FORMATS:
        return formal(format=FORMATS[type])
    space = {name: number for number, name in spaces.NAMES.items()}[parameter.points_to or "generic"]
    return formal(
        bits, FORMATS.get(f"f{bits}") if type[0] == "b" else None, space if bits == pointer_bits else None
    )
