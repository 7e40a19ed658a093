"""NVPTXLowerArgs: gives `byval` arguments their place, and marks the pointers handed to a kernel as global.

A kernel's `byval` argument lies in parameter space, which is read-only. It is read there if it is only loaded
from, used through a generic pointer if the target has `cvta.param` and nothing can write to it, and otherwise
copied to the stack.
"""

from __future__ import annotations

from nvisel import ir
from nvisel.diagnostics import not_modelled
from nvisel.nvptx import abi
from nvisel.passes import pointers
from nvisel.passes.editing import Builder, prepend, replace, splice, substitute, users
from nvisel.passes.work import Work
from nvisel.semantics.spaces import GLOBAL, PARAM

_Users = dict[ir.Value, list[ir.Instruction]]
_PARAM_POINTER = ir.pointer_type(PARAM)
_LOADED, _CHOSEN, _ESCAPES = range(3)


def run(work: Work) -> None:
    function = work.function
    by_value = [argument for argument in function.arguments if "byval" in argument.attributes]
    if function.is_kernel and not abi.is_opencl(work.context) and (by_value or any(work.each("inttoptr"))):
        _mark_global_pointers(work)
    used_by = users(function) if by_value else {}
    for argument in by_value:
        if function.is_kernel:
            _lower_by_value(work, argument, used_by)
        else:
            _raise_alignment(work, argument, used_by)


def only_reads(argument: ir.Argument) -> bool:
    return "readonly" in argument.attributes or "readnone" in argument.attributes


def is_grid_constant(argument: ir.Argument) -> bool:
    """Whether a kernel's argument may be used where it lies in parameter space, with no copy."""
    attributes = argument.attributes
    is_constant = only_reads(argument) and ("nocapture" in attributes or attributes.get("captures") == "none")
    return "byval" in attributes and ("nvvm.grid_constant" in attributes or is_constant)


def _mark_global_pointers(work: Work) -> None:
    """Under CUDA a pointer that arrives inside a structure, or as an integer, is global too."""
    used_by = users(work.function)
    arrivals: list[ir.Value] = [
        argument for argument in work.function.arguments if argument.type.kind == "integer"
    ]
    for load in work.each("load"):
        origin = pointers.underlying_object(load.operands[0])
        if isinstance(origin, ir.Argument) and "byval" in origin.attributes:
            arrivals.append(load)
    casts: dict[ir.Instruction, list[ir.Instruction]] = {}
    for value in arrivals:
        found = used_by.get(value, [])
        if isinstance(value, ir.Instruction) and value.type is ir.PTR:
            found = [value]
        elif any(user.opcode != "inttoptr" for user in found):
            continue
        for pointer in found:
            if pointer.type is ir.PTR:
                there = ir.Instruction("addrspacecast", ir.pointer_type(GLOBAL), [pointer], pointer.span)
                casts[pointer] = [there, ir.Instruction("addrspacecast", ir.PTR, [there], pointer.span)]
                work.report("this pointer comes from a kernel's argument, so it is global", pointer)
    substitute(work.function.instructions(), {pointer: pair[1] for pointer, pair in casts.items()})
    splice(after=casts)


def _classify(argument: ir.Argument, used_by: _Users) -> tuple[int, list[ir.Instruction]]:
    """The most demanding kind of use, and the pointers derived from the argument."""
    worst, derived = _LOADED, dict[ir.Instruction, None]()
    pending: list[ir.Value] = [argument]
    while pending:
        pointer = pending.pop()
        for user in used_by.get(pointer, ()):
            is_param_cast = user.opcode == "addrspacecast" and user.type is _PARAM_POINTER
            is_copied_from = pointers.is_memory_intrinsic(user) and user.operands[0] is not pointer
            if user.opcode in ("getelementptr", "bitcast", "phi", "select") or is_param_cast:
                worst = _CHOSEN if user.opcode in ("phi", "select") or user.type.kind == "vector" else worst
                if user not in derived:
                    derived[user] = None
                    pending.append(user)
            elif user.opcode != "load" and not is_copied_from:
                return _ESCAPES, []
    return worst, list(derived)


def _lower_by_value(work: Work, argument: ir.Argument, used_by: _Users) -> None:
    use, derived = _classify(argument, used_by)
    if use != _LOADED and argument.type is not ir.PTR:
        raise not_modelled(f"a kernel's byval '{argument.type}' that is not just loaded from", argument.span)
    builder = Builder(work.module, ir.Block(""), argument.span)
    overloads = [_PARAM_POINTER, argument.type]
    replacement: ir.Value
    replacement = in_place = builder.call(
        "llvm.nvvm.internal.addrspace.wrap", _PARAM_POINTER, argument, overloads=overloads
    )
    if use == _LOADED:
        _raise_alignment(work, argument, used_by)
        work.report("this argument is only read, so it is loaded straight from parameter space", argument)
    elif work.context.subtarget.has("hasCvtaParam") and (use == _CHOSEN or is_grid_constant(argument)):
        replacement = builder.cast("addrspacecast", in_place, argument.type)
        work.report("this argument is never written, so its address is converted with cvta.param", argument)
    else:
        type = argument.attributes["byval"]
        align = argument.attributes.get("align") or work.layout.preferred_alignment(type)
        copy = ir.Instruction("alloca", ir.PTR, [ir.ConstantInt(ir.I32, 1)], argument.span)
        copy.element_type, copy.align = type, align
        builder.block.instructions.insert(0, copy)
        transfer = builder.copy(copy, in_place, work.layout.size(type))
        transfer.argument_attributes = [{"align": align}, {"align": align}, {}, {}]
        replacement = copy
        work.report(
            "this argument may be written or its address kept, so it is copied to the stack", argument
        )
    substitute(used_by.get(argument, ()), {argument: replacement})
    prepend(work.function.blocks[0], builder.block.instructions)
    if use == _LOADED:
        for pointer in derived:
            pointer.type = _PARAM_POINTER
        replace(work.function, {each: each.operands[0] for each in derived if each.opcode != "getelementptr"})
        for pointer_user in [user for each in (argument, *derived) for user in used_by.get(each, ())]:
            if pointer_user.opcode == "call":
                pointers.retype_memory_intrinsic(work.module, pointer_user)


def _raise_alignment(work: Work, argument: ir.Argument, used_by: _Users) -> None:
    """The parameter is declared with the best alignment that it may have. Let its loads know."""
    align = abi.optimised_align(work.function, argument.attributes["byval"], work.context)
    if align <= argument.attributes.get("align", 1):
        return
    argument.attributes["align"] = align
    pending: list[tuple[ir.Value, int]] = [(argument, 0)]
    while pending:
        pointer, offset = pending.pop()
        for user in used_by.get(pointer, ()):
            if user.opcode == "load":
                user.align = max(user.align, ir.common_align(align, offset))
            elif user.opcode in ("bitcast", "addrspacecast"):
                pending.append((user, offset))
            elif user.opcode == "getelementptr":
                step = pointers.constant_offset(user, work.layout)
                pending += [] if step is None else [(user, offset + step)]
