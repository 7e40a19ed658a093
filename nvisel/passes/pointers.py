"""Questions about pointers that several passes ask: what they point into, and at what offset."""

from __future__ import annotations

from collections.abc import Sequence

from nvisel import ir
from nvisel.passes.work import Work

Operation = ir.Instruction | ir.ConstantExpression
ADDRESS_OPERAND = {"load": 0, "store": 1, "atomicrmw": 0, "cmpxchg": 0}
MEMORY_INTRINSICS = ("llvm.memcpy.", "llvm.memmove.", "llvm.memset.")
_SAME_OBJECT = ("getelementptr", "addrspacecast", "bitcast")
_LOOK_THROUGH = 10


def is_memory_intrinsic(instruction: ir.Instruction) -> bool:
    """Whether it calls memcpy, memmove or memset: (destination, source or byte, length, is volatile)."""
    name = instruction.callee_name + "."
    return name.startswith(MEMORY_INTRINSICS) and ".element." not in name


def is_plain_access(user: ir.Instruction, pointer: ir.Value) -> bool:
    """Whether it loads or stores at this address, and is neither volatile nor atomic."""
    is_access = user.opcode == "load" or (user.opcode == "store" and user.operands[0] is not pointer)
    return is_access and not user.flags and not user.ordering


def is_volatile_intrinsic(call: ir.Instruction) -> bool:
    flag = call.operands[3]
    return not isinstance(flag, ir.ConstantInt) or bool(flag.value)


def accessed_type(access: ir.Instruction) -> ir.Type:
    """The type that a load, a store or an atomic reads or writes."""
    return access.type if access.opcode == "load" else access.operands[access.opcode != "store"].type


def index_offset(type: ir.Type, index: ir.ConstantInt, layout: ir.DataLayout) -> int:
    """The bytes that a constant index into a structure or a sequence adds."""
    return (
        layout.offsets(type)[index.value]
        if type.kind == "struct"
        else index.signed * layout.size(type.element)
    )


def indexed_types(address: Operation) -> list[ir.Type]:
    """For each index of a `getelementptr`, the structure or the sequence that it selects from."""
    types = [ir.array_type(address.element_type, 0)]
    for index in address.operands[1:-1]:
        types.append(types[-1].member(index.value if isinstance(index, ir.ConstantInt) else 0))
    return types[: len(address.operands) - 1]


def constant_offset(address: Operation, layout: ir.DataLayout) -> int | None:
    """The bytes that a `getelementptr` adds, if all its indices are constant."""
    indices: Sequence[ir.Value] = address.operands[1:]
    constants = [index for index in indices if isinstance(index, ir.ConstantInt)]
    if len(constants) != len(indices) or address.type.kind != "pointer":
        return None
    return sum(index_offset(*each, layout) for each in zip(indexed_types(address), constants, strict=True))


def is_free_address(address: Operation, work: Work) -> bool:
    """Whether an access could do all the arithmetic of a `getelementptr`."""
    offset = constant_offset(address, work.layout)
    return offset is not None and offset in work.target.offsets


def split_offset(pointer: ir.Value, layout: ir.DataLayout) -> tuple[ir.Value, int]:
    """A pointer as a base and a constant number of bytes."""
    total = 0
    for _ in range(_LOOK_THROUGH):
        if not isinstance(pointer, Operation) or pointer.opcode != "getelementptr":
            break
        offset = constant_offset(pointer, layout)
        if offset is None:
            break
        pointer, total = pointer.operands[0], total + offset
    return pointer, total


def known_alignment(pointer: ir.Value, layout: ir.DataLayout) -> int:
    base, offset = split_offset(pointer, layout)
    align = 1
    if isinstance(base, ir.Instruction) and base.opcode == "alloca":
        align = base.align
    elif isinstance(base, ir.Argument):
        align = base.attributes.get("align", 1)
    elif isinstance(base, ir.GlobalVariable):
        align = base.align or (1 if base.value_type.opaque else layout.alignment(base.value_type))
    return ir.common_align(align, offset)


def underlying_object(pointer: ir.Value) -> ir.Value:
    for _ in range(_LOOK_THROUGH):
        if not isinstance(pointer, Operation) or pointer.opcode not in _SAME_OBJECT:
            break
        pointer = pointer.operands[0]
    return pointer


def retype_memory_intrinsic(module: ir.Module, call: ir.Instruction) -> None:
    """Make a call to memcpy, memmove or memset agree with pointers that have changed their space."""
    types = tuple(operand.type for operand in call.operands)
    family = call.callee_name.split(".")[1]
    overloads = (types[0], types[2]) if family == "memset" else types[:3]
    call.signature = ir.function_type(ir.VOID, types)
    name = ".".join(["llvm", family, *(type.mangled for type in overloads)])
    call.callee = module.declare(name, call.signature)
