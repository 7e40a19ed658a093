"""From CodeGenPrepare: copies cheap instructions into the blocks that use them.

A DAG sees one block, so a compare folds into its branch, and an offset into its access, only within one.
"""

from __future__ import annotations

from nvisel import ir
from nvisel.passes import pointers
from nvisel.passes.editing import clone, erase, prepend, splice, users
from nvisel.passes.work import Work


def run(work: Work) -> None:
    _sink_addresses(work)
    _sink_to_users(work)
    _raise_extensions(work)
    if work.rule in work.changes:
        copied = filter(work.target.is_free_cast, work.function.instructions())
        work.remove_dead({*copied, *work.each("getelementptr"), *work.each("icmp"), *work.each("fcmp")})


def _sink_to_users(work: Work) -> None:
    used_by = users(work.function)
    arrivals: dict[ir.Block, list[ir.Instruction]] = {}
    for value in work.function.instructions():
        if value.opcode not in ("icmp", "fcmp") and not work.target.is_free_cast(value):
            continue
        copies: dict[ir.Block, ir.Value] = {}
        for user in used_by.get(value, ()):
            if user.block is value.block or user.opcode == "phi":
                continue
            if user.block not in copies:
                copy = copies[user.block] = clone(value)
                arrivals.setdefault(user.block, []).append(copy)
                work.report(f"this is repeated in '%{user.block.name}', which uses it", value)
            user.operands = [copies[user.block] if each is value else each for each in user.operands]
    for block, instructions in arrivals.items():
        prepend(block, instructions)


def _sink_addresses(work: Work) -> None:
    used_by = users(work.function)
    only_addressed: dict[ir.Value, bool] = {}
    sunk: dict[tuple[ir.Value, ir.Block], ir.Instruction] = {}
    before: dict[ir.Instruction, list[ir.Instruction]] = {}
    for access in work.function.instructions():
        index = pointers.ADDRESS_OPERAND.get(access.opcode)
        address = None if index is None else access.operands[index]
        if index is None or not isinstance(address, ir.Instruction) or address.opcode != "getelementptr":
            continue
        base, offset = pointers.split_offset(address, work.layout)
        inner = address.operands[0]
        is_inner_local = inner is base or (isinstance(inner, ir.Instruction) and inner.block is access.block)
        is_local = address.block is access.block and is_inner_local
        if base is address or is_local or offset not in work.target.offsets:
            continue
        if address not in only_addressed:
            only_addressed[address] = all(_is_addressed_by(user, address) for user in used_by[address])
        # Otherwise both the base and the address would have to stay in registers.
        if not only_addressed[address] and isinstance(base, ir.Instruction) and base.opcode != "alloca":
            continue
        if (address, access.block) not in sunk:
            step = ir.ConstantInt(work.layout.index_type(base.type), offset)
            flags = address.flags & {"inbounds"} if inner is base else frozenset()
            copy = ir.Instruction("getelementptr", base.type, [base, step], address.span, flags)
            copy.element_type = ir.I8
            sunk[address, access.block], before[access] = copy, [copy]
            work.report("the constant offset of its address is added here, where it is free", access)
        access.operands[index] = sunk[address, access.block]
    splice(before=before)


def _is_addressed_by(user: ir.Instruction, address: ir.Value) -> bool:
    if user.opcode == "getelementptr":
        return all(isinstance(index, ir.ConstantInt) for index in user.operands[1:])
    index = pointers.ADDRESS_OPERAND.get(user.opcode)
    return index is not None and user.operands[index] is address


def _raise_extensions(work: Work) -> None:
    """An extension goes up to its load, to become one extending load."""
    after: dict[ir.Instruction, list[ir.Instruction]] = {}
    for extension in work.function.instructions():
        load = extension.operands[0] if extension.opcode in ("zext", "sext") else None
        if isinstance(load, ir.Instruction) and load.opcode == "load" and load.block is not extension.block:
            after.setdefault(load, []).append(extension)
    used_by = users(work.function) if after else {}
    after = {load: moved for load, moved in after.items() if load.type.bits >= 8 and len(used_by[load]) == 1}
    for (extension,) in after.values():
        work.report("this extension moved up to its load", extension)
    erase(moved[0] for moved in after.values())
    splice(after=after)
