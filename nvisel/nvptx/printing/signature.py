"""An IR function in, its PTX heading out: linkage, result, parameters and kernel directives."""

from __future__ import annotations

from collections.abc import Collection
from functools import lru_cache

from nvisel import ir
from nvisel.context import ModuleContext
from nvisel.diagnostics import Span, error, not_modelled
from nvisel.nvptx import abi
from nvisel.nvptx.release import release_of
from nvisel.semantics.spaces import CONSTANT, GLOBAL, LOCAL, NAMES, SHARED

STATE_SPACES = {space: f".{NAMES[space]}" for space in (GLOBAL, SHARED, CONSTANT, LOCAL)}
_HANDLES = {"sampler": ".samplerref", "rdoimage": ".texref", "wroimage": ".surfref", "rdwrimage": ".surfref"}
_FLOAT_TYPES = {ir.HALF: "b16", ir.BFLOAT: "b16", ir.FLOAT: "f32", ir.DOUBLE: "f64"}


def definition_heading(function: ir.Function, image_handles: Collection[str], context: ModuleContext) -> str:
    text = f"{_opening(function, True, context)}{abi.symbol(function)}"
    text += _parameters(function, image_handles, context)
    if function.is_kernel:
        return "\n".join([text, *_kernel_directives(function, context)])
    return f"{text}\n.noreturn" if abi.is_noreturn(function, context) else text


def declaration(function: ir.Function, name: str, is_defined: bool, context: ModuleContext) -> str:
    ending = ".noreturn" if abi.is_noreturn(function, context) else ""
    return f"{_opening(function, is_defined, context)}{name}\n{_parameters(function, (), context)}\n{ending};"


def scalar_type(type: ir.Type, span: Span | None, context: ModuleContext) -> str:
    """The PTX type of a scalar in memory."""
    if type in _FLOAT_TYPES:
        return _FLOAT_TYPES[type]
    bits = context.layout.bits(type)
    if type.kind not in ("integer", "pointer") or bits > 64:
        raise not_modelled(f"a variable or kernel parameter of type {type}", span)
    if bits > 1 and release_of(context.description).prints_odd_widths:
        return f"u{bits}"
    return f"u{max(8, 1 << (bits - 1).bit_length())}"


def _opening(function: ir.Function, is_defined: bool, context: ModuleContext) -> str:
    if abi.is_opencl(context) or (is_defined and abi.is_local(function)):
        linkage = ""
    elif is_defined:
        linkage = ".visible " if function.linkage == "external" else ".weak "
    else:
        linkage = ".weak " if function.linkage == "extern_weak" else ".extern "
    text = f"{linkage}{'.entry' if function.is_kernel else '.func'} "
    type = function.result_type
    if type is ir.VOID or function.is_kernel:
        return text
    if abi.passed_as_array(type):
        align = abi.argument_align(function, type, abi.RESULT, context)
        return f"{text} (.param .align {align} .b8 func_retval0[{context.layout.size(type)}]) "
    bits = _passed_bits(type, function, context)
    # llc declares even a short pointer at the generic width, which assembles only if nothing calls it.
    if (
        type.kind == "pointer"
        and bits != context.layout.pointer_bits()
        and not _is_called(function, context.module)
    ):
        bits = context.layout.pointer_bits()
    return f"{text} (.param .b{bits} func_retval0) "


def _is_called(function: ir.Function, module: ir.Module) -> bool:
    return any(
        each.callee is function for caller in module.functions.values() for each in caller.instructions()
    )


def _passed_bits(type: ir.Type, function: ir.Function, context: ModuleContext) -> int:
    bits = context.layout.bits(type)
    if not 0 < bits <= 64:
        raise not_modelled(f"passing a value of type {type}", function.span)
    return abi.promoted_bits(bits)


def _parameters(function: ir.Function, image_handles: Collection[str], context: ModuleContext) -> str:
    names = zip(function.arguments, abi.parameter_symbols(function), strict=True)
    entries = [_parameter(function, argument, name, image_handles, context) for argument, name in names]
    if function.value_type.variadic:
        entries.append(f".align {abi.VARIADIC_ALIGN} .b8 {abi.variadic_symbol(function)}[]")
    return "(\n\t.param " + ",\n\t.param ".join(entries) + "\n)" if entries else "()"


def _parameter(
    function: ir.Function,
    argument: ir.Argument,
    name: str,
    image_handles: Collection[str],
    context: ModuleContext,
) -> str:
    type, layout, is_kernel = argument.type, context.layout, function.is_kernel
    if is_kernel and (handle := _handles(context.module).get((function, argument.index))):
        return f"{handle} {name}" if name in image_handles else f".u64 .ptr {handle} {name}"
    if "byval" in argument.attributes:
        align = abi.byval_parameter_align(function, argument.index, context)
        return f".align {align} .b8 {name}[{layout.size(argument.attributes['byval'])}]"
    if abi.passed_as_array(type):
        align = abi.argument_align(function, type, argument.index, context)
        return f".align {align} .b8 {name}[{layout.size(type)}]"
    if not is_kernel:
        return f".b{_passed_bits(type, function, context)} {name}"
    if type.kind != "pointer":
        return f".{scalar_type(type, argument.span, context)} {name}"
    target = f".ptr {STATE_SPACES.get(type.address_space, '')}".rstrip()
    return f".u{layout.bits(type)} {target} .align {argument.attributes.get('align', 1)} {name}"


@lru_cache(maxsize=1)
def _handles(module: ir.Module) -> dict[tuple[object, int], str]:
    """The kernel parameters that `!nvvm.annotations` marks as textures, surfaces or samplers."""
    found: dict[tuple[object, int], str] = {}
    for annotation in module.metadata.get("nvvm.annotations", ()):
        parts = annotation.operands
        for key, value in zip(parts[1::2], parts[2::2], strict=False):
            if isinstance(key, str) and key in _HANDLES and isinstance(value, ir.ConstantInt):
                found[parts[0], value.value] = _HANDLES[key]
    return found


def _kernel_directives(function: ir.Function, context: ModuleContext) -> list[str]:
    def directive(name: str, attribute: str) -> list[str]:
        numbers = _numbers(function, attribute)
        return [f"{name} {', '.join(map(str, numbers))}"] if numbers else []

    lines = directive(".reqntid", "nvvm.reqntid") + directive(".maxntid", "nvvm.maxntid")
    lines += directive(".minnctapersm", "nvvm.minctasm") + directive(".maxnreg", "nvvm.maxnreg")
    if context.subtarget.sm >= 90:
        counts_clusters = "nvvm.blocksareclusters" in function.attributes
        if cluster := _numbers(function, "nvvm.cluster_dim"):
            lines += [] if counts_clusters else [".explicitcluster"]
            lines += directive(".reqnctapercluster", "nvvm.cluster_dim") if cluster[0] else []
        lines += [_blocks_are_clusters(function, context)] if counts_clusters else []
        lines += directive(".maxclusterrank", "nvvm.maxclusterrank")
    return lines


def _blocks_are_clusters(function: ir.Function, context: ModuleContext) -> str:
    if not function.attributes.keys() >= {"nvvm.reqntid", "nvvm.cluster_dim"}:
        raise error('"nvvm.blocksareclusters" needs "nvvm.reqntid" and "nvvm.cluster_dim"', function.span)
    if context.subtarget.ptx < 90:
        raise error('"nvvm.blocksareclusters" needs PTX 9.0 or later', function.span)
    return ".blocksareclusters"


def _numbers(function: ir.Function, attribute: str) -> list[int]:
    text = function.attributes.get(attribute, "")
    try:
        return [int(part, 0) for part in text.split(",")[:3]] if text else []
    except ValueError:
        raise error(
            f'"{attribute}" must be integers with commas between, not "{text}"', function.span
        ) from None
