"""ExpandVariadics: the extra arguments of a call go into a buffer on the stack, and its address is passed.

A `va_list` is a pointer into that buffer, in which each value has its natural alignment.
"""

from __future__ import annotations

from nvisel import ir
from nvisel.diagnostics import error
from nvisel.nvptx.abi import keeps_variadics
from nvisel.passes.editing import REMOVED, Builder, clone, prepend
from nvisel.passes.work import Work

_LIST_INTRINSICS = ("llvm.va_start", "llvm.va_copy", "llvm.va_end")


def _with_buffer(signature: ir.Type) -> ir.Type:
    return ir.function_type(signature.element, (*signature.fields, ir.PTR))


def add_buffer_parameter(function: ir.Function) -> None:
    function.value_type = _with_buffer(function.value_type)
    function.arguments.append(
        ir.Argument(ir.PTR, "varargs", len(function.arguments), {"varargs": True}, function.span)
    )


def run(work: Work) -> None:
    if keeps_variadics(work.context):
        return
    buffers: list[ir.Instruction] = []
    work.rewrite(
        lambda call: (
            call.signature.variadic
            and not (call.callee_name.startswith("llvm.") or isinstance(call.callee, ir.InlineAsm))
        ),
        lambda builder, call: _pass_in_buffer(builder, call, buffers, work.layout),
        "the extra arguments are passed in a buffer on the stack",
    )
    entry = work.function.blocks[0]
    first = next(index for index, each in enumerate(entry.instructions) if each.opcode != "alloca")
    slots, entry.instructions = entry.instructions[:first], entry.instructions[first:]
    prepend(entry, slots + buffers)
    extras = [each for each in work.function.arguments if "varargs" in each.attributes]
    lower_lists(work, extras[0] if extras else None, ir.PTR)


def lower_lists(work: Work, extras: ir.Value | None, pointer: ir.Type) -> None:
    """`extras` is where the function's own extra arguments lie. They are read through a `pointer`."""
    work.rewrite(
        lambda each: each.opcode == "va_arg" or work.intrinsic_name(each) in _LIST_INTRINSICS,
        lambda builder, each: _use_list(builder, each, work, extras, pointer),
        "a va_list is a pointer to the extra arguments",
    )


def _pass_in_buffer(
    builder: Builder, call: ir.Instruction, buffers: list[ir.Instruction], layout: ir.DataLayout
) -> ir.Value:
    fixed = len(call.signature.fields)
    buffer = ir.Instruction("alloca", ir.PTR, [ir.ConstantInt(ir.I32, 1)], call.span)
    buffer.align, end = 1, 0
    buffers.append(buffer)
    for value, attributes in zip(call.operands[fixed:], call.argument_attributes[fixed:], strict=True):
        type = attributes.get("byval", value.type)
        align, size = layout.alignment(type), layout.size(type)
        start = ir.align_to(end, align)
        place = builder.offset(buffer, ir.ConstantInt(layout.index_type(ir.PTR), start))
        if "byval" in attributes:
            builder.copy(place, value, size)
        else:
            builder.store(value, place, align)
        buffer.align, end = max(buffer.align, align), start + size
    buffer.element_type = ir.array_type(ir.I8, end or 1)
    new = clone(call)
    new.operands = [*call.operands[:fixed], buffer]
    new.argument_attributes = [*call.argument_attributes[:fixed], {}]
    new.signature = _with_buffer(call.signature)
    return builder.add(new)


def _use_list(
    builder: Builder, user: ir.Instruction, work: Work, extras: ir.Value | None, pointer: ir.Type
) -> ir.Value:
    name, cursor, layout = work.intrinsic_name(user), user.operands[0], work.layout
    index, align = layout.index_type(ir.PTR), layout.alignment(ir.PTR)
    if name == "llvm.va_start":
        if not extras:
            raise error("'llvm.va_start' is called in a function that has no '...'", user.span)
        builder.store(extras, cursor, align)
    elif name == "llvm.va_copy":
        builder.store(builder.load(ir.PTR, user.operands[1], align), cursor, align)
    elif user.opcode == "va_arg":
        wanted, position = layout.alignment(user.type), builder.load(index, cursor, align)
        start = builder.binary("and", builder.binary("add", position, wanted - 1), -wanted)
        builder.store(builder.binary("add", start, layout.size(user.type)), cursor, align)
        return builder.load(user.type, builder.cast("inttoptr", start, pointer), wanted)
    return REMOVED
