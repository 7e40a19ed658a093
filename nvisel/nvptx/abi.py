"""The PTX calling convention: names, widths and alignments of parameters.

Lowering reads and writes parameters by these rules and the printer declares them by the same ones, so
the two always agree. An `index` counts arguments from zero; `RESULT` stands for the return value.
Variadic functions have been given a pointer to their extra arguments before any of this.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from nvisel import ir
from nvisel.context import ModuleContext
from nvisel.diagnostics import error
from nvisel.nvptx.release import release_of

VARIADIC_ALIGN = 8
RESULT = -1
_LARGEST_ALIGN = 128
_LOCAL_FUNCTION_ALIGN = 16


def is_local(value: ir.GlobalValue) -> bool:
    return value.linkage in ("internal", "private")


def is_opencl(context: ModuleContext) -> bool:
    """Whether the triple asks for the OpenCL driver's conventions rather than CUDA's."""
    return "nvcl" in (context.options.mtriple or context.module.triple).split("-")


def assign_valid_names(module: ir.Module) -> None:
    """Rename, before lowering, the unnamed globals and the local ones whose names PTX cannot spell."""
    values = [*module.variables.values(), *module.functions.values(), *module.aliases.values()]
    taken = {value.name for value in values}
    unnamed = clashes = 0
    for value in values:
        if value.name.isascii() and value.name.isdigit():
            unnamed += 1
            wanted = f"__unnamed_{unnamed}"
        elif is_local(value) and not value.name.startswith("llvm."):
            wanted = re.sub(rb"[^\w$]", b"_$_", value.name.encode(errors="surrogateescape")).decode()
        else:
            continue
        if wanted != value.name:
            value.name = wanted
            while value.name in taken:
                clashes += 1
                value.name = f"{wanted}{clashes}"
            taken.add(value.name)
    module.variables = {value.name: value for value in module.variables.values()}
    module.functions = {value.name: value for value in module.functions.values()}
    module.aliases = {value.name: value for value in module.aliases.values()}


def symbol(value: ir.GlobalValue) -> str:
    """A global's name in PTX."""
    name = value.name.removeprefix("\1")
    if not (name.isascii() and name.isidentifier()) and not re.fullmatch(r"[\w$.@]+", name, re.ASCII):
        raise error(f"the name {value.name!r} has characters that PTX does not allow", value.span)
    return name


def parameter_symbols(function: ir.Function) -> list[str]:
    name = symbol(function) if function.arguments else ""
    return [f"{name}_param_{index}" for index in range(len(function.arguments))]


def keeps_variadics(context: ModuleContext) -> bool:
    """Whether `...` is passed as one array parameter, as llc does if only -march names the target."""
    options = context.options
    has_triple = options.mtriple or context.module.triple.startswith("nvptx") or not options.march
    return not has_triple and release_of(context.description).has_variadic_arrays


def variadic_symbol(function: ir.Function) -> str:
    return f"{symbol(function)}_vararg"


def passed_as_array(type: ir.Type) -> bool:
    """Whether a parameter is declared as bytes rather than as a scalar."""
    if type.kind == "float":
        return type.bits in (16, 128)
    return type.kind in ("struct", "array", "vector") or type.bits == 128


def promoted_bits(bits: int) -> int:
    """The width at which a scalar is passed to or from a device function."""
    return 32 if bits <= 32 else max(bits, 64)


def is_noreturn(callee: ir.Function | ir.Instruction, context: ModuleContext) -> bool:
    """Whether a function or an indirect call is marked `.noreturn`."""
    if isinstance(callee, ir.Function):
        eligible = callee.result_type is ir.VOID and not callee.is_kernel
    else:
        eligible = callee.type is ir.VOID
    return eligible and "noreturn" in callee.attributes and bool(context.subtarget.has("hasNoReturn"))


def argument_align(function: ir.Function, type: ir.Type, index: int, context: ModuleContext) -> int:
    """The alignment of a parameter or result that is passed by value."""
    attributes = function.result_attributes if index == RESULT else function.arguments[index].attributes
    stated: int | None = attributes.get("alignstack")
    return stated or optimised_align(function, type, context)


def optimised_align(function: ir.Function, type: ir.Type, context: ModuleContext) -> int:
    """A parameter's alignment: the natural one, or at least 16 if all callers are known."""
    natural = min(context.layout.alignment(type), _LARGEST_ALIGN)
    if is_local(function) and function not in _address_taken(context.module):
        return max(natural, _LOCAL_FUNCTION_ALIGN)
    return natural


def byval_align(function: ir.Function | None, type: ir.Type, stated: int, context: ModuleContext) -> int:
    """The alignment of a device function's `byval(type) align stated`. An indirect call has no function."""
    least = 4 if context.options.nvptx_force_min_byval_param_align else 1
    return max(stated, least, optimised_align(function, type, context) if function else 1)


def byval_parameter_align(function: ir.Function, index: int, context: ModuleContext) -> int:
    """The alignment with which a kernel or a device function declares a `byval` parameter."""
    attributes = function.arguments[index].attributes
    type, stated = attributes["byval"], attributes.get("align", 1)
    if not function.is_kernel:
        return byval_align(function, type, stated, context)
    return int(attributes.get("alignstack") or max(stated, optimised_align(function, type, context)))


def call_argument_align(call: ir.Instruction, type: ir.Type, index: int, context: ModuleContext) -> int:
    """The alignment of an argument or result at a call."""
    callee = call.callee
    is_direct = isinstance(callee, ir.Function) and callee.value_type is call.signature
    if not is_direct and (stated := _stated_at_call(call, index)):
        return stated
    while isinstance(callee, ir.ConstantExpression) and callee.opcode in ("bitcast", "addrspacecast"):
        callee = callee.operands[0]
    if not isinstance(callee, ir.Function):
        return context.layout.alignment(type)
    if index >= len(callee.arguments):
        return optimised_align(callee, type, context)
    return argument_align(callee, type, index, context)


def _stated_at_call(call: ir.Instruction, index: int) -> int | None:
    attributes = call.result_attributes if index == RESULT else call.argument_attributes[index]
    if "alignstack" in attributes or "callalign" not in call.metadata:
        return attributes.get("alignstack")
    entries = [each.value for each in call.metadata["callalign"].operands if isinstance(each, ir.ConstantInt)]
    return next((entry & 0xFFFF for entry in entries if entry >> 16 == index + 1), None)


def call_prototype(call: ir.Instruction, number: int, context: ModuleContext) -> str:
    """The `.callprototype` line for the indirect call with that call-sequence number."""
    layout = context.layout

    def declare(type: ir.Type, index: int) -> str:
        attributes = {} if index == RESULT else call.argument_attributes[index]
        if "byval" in attributes:
            type = attributes["byval"]
            stated = attributes.get("alignstack") or attributes.get("align") or layout.alignment(type)
            return f".param .align {byval_align(None, type, stated, context)} .b8 _[{layout.size(type)}]"
        if passed_as_array(type):
            align = call_argument_align(call, type, index, context)
            return f".param .align {align} .b8 _[{layout.size(type)}]"
        return f".param .b{promoted_bits(layout.bits(type))} _"

    result = "()" if call.type is ir.VOID else f"({declare(call.type, RESULT)}) "
    parameters = ", ".join(declare(type, index) for index, type in enumerate(call.signature.fields))
    if len(call.operands) > len(call.signature.fields):
        parameters += f"{',' if parameters else ''} .param .align {VARIADIC_ALIGN} .b8 _[]"
    ending = " .noreturn" if is_noreturn(call, context) else ""
    return f"prototype_{number} : .callprototype {result}_ ({parameters}){ending};"


def globals_in(value: ir.Value | None) -> Iterator[ir.GlobalValue]:
    """The globals that a constant mentions, from left to right."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, ir.GlobalValue):
            yield value
        elif isinstance(value, ir.ConstantExpression):
            pending += reversed(value.operands)
        elif isinstance(value, ir.ConstantAggregate):
            pending += reversed(value.elements)


@lru_cache(maxsize=1)
def _address_taken(module: ir.Module) -> frozenset[ir.GlobalValue]:
    """The globals that are used otherwise than as the callee of a call of their own type."""
    uses: list[ir.Value | None] = [alias.aliasee for alias in module.aliases.values()]
    for name, variable in module.variables.items():
        if name not in ("llvm.used", "llvm.compiler.used"):
            uses.append(variable.initializer)
    for function in module.functions.values():
        for instruction in function.instructions():
            uses += instruction.operands
            callee = instruction.callee
            if not (isinstance(callee, ir.Function) and callee.value_type is instruction.signature):
                uses.append(callee)
    return frozenset(found for use in uses if isinstance(use, ir.Constant) for found in globals_in(use))
