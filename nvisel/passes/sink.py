"""From CodeGenPrepare: copies cheap instructions into the blocks that use them, and tidies across blocks.

A DAG sees one block, so a compare folds into its branch, and an offset into its access, only within one.
"""

from __future__ import annotations

from collections import Counter

from nvisel import ir
from nvisel.passes import pointers
from nvisel.passes.editing import Inserter, clone, erase, is_same, prepend, replace, splice, substitute, users
from nvisel.passes.work import Work

_Users = dict[ir.Value, list[ir.Instruction]]
_MOST_ROUNDS = 4
_MOST_STEPS = 5
_SWAPPED = str.maketrans("lg", "gl")


def run(work: Work) -> None:
    _settle_phis(work)
    _sink_addresses(work)
    _raise_extensions(work)
    _keep_only_extensions(work)
    for _ in range(_MOST_ROUNDS):
        if not _sink_to_users(work):
            break
    _order_like_differences(work)
    if work.rule in work.changes:
        copied = filter(work.target.is_free_cast, work.function.instructions())
        work.remove_dead({*copied, *work.each("getelementptr"), *work.each("icmp"), *work.each("fcmp")})


def _settle_phis(work: Work) -> None:
    settled: dict[ir.Value, ir.Value] = {}
    for phi in work.each("phi"):
        first, *others = [each for each in phi.operands if each is not phi]
        if all(is_same(first, each) for each in others):
            settled[phi] = first
            work.report("this has one value, whichever way control comes", phi)
    replace(work.function, settled)
    for switch in work.each("switch"):
        condition, edges = switch.operands[0], Counter(switch.blocks)
        for case, target in zip(switch.operands[1:], switch.blocks[1:], strict=True):
            for phi in target.phis() if edges[target] == 1 else ():
                if is_same(phi.operands[index := phi.blocks.index(switch.block)], case):
                    phi.operands[index] = condition
                    work.report("from the switch, this constant is its condition", phi)


def _sink_to_users(work: Work) -> bool:
    """Gives whether anything moved."""
    used_by = users(work.function)
    arrivals: dict[ir.Block, dict[ir.Value, ir.Instruction]] = {}
    for value in work.function.instructions():
        is_compare = value.opcode in ("icmp", "fcmp")
        is_split = value.opcode in ("zext", "sext") and value.type.bits > max(work.target.integer_bits)
        for user in (
            used_by.get(value, ()) if is_compare or is_split or work.target.is_free_cast(value) else ()
        ):
            for index, operand in enumerate(() if is_compare and user.opcode == "phi" else user.operands):
                block = user.blocks[index] if user.opcode == "phi" else user.block
                if operand is value and block is not value.block:
                    if value not in (copies := arrivals.setdefault(block, {})):
                        copies[value] = clone(value)
                        work.report(f"this is repeated in '%{block.name}', which uses it", value)
                    user.operands[index] = copies[value]
    for block, copies in arrivals.items():
        prepend(block, list(copies.values())[::-1])
    return bool(arrivals)


def _sink_addresses(work: Work) -> None:
    used_by = users(work.function)
    sunk: dict[tuple[ir.Value, ir.Block], ir.Value] = {}
    for access in list(work.function.instructions()):
        index = pointers.ADDRESS_OPERAND.get(access.opcode)
        if index is None:
            continue
        address = base = access.operands[index]
        offset, flags, is_local = 0, frozenset(["inbounds"]), True
        for _ in range(_MOST_STEPS):
            if not isinstance(base, ir.Instruction) or base.opcode != "getelementptr":
                break
            step = pointers.constant_offset(base, work.layout)
            if step is None or offset + step not in work.target.offsets or not _pays(base, access, used_by):
                break
            offset = offset + step
            flags = flags & base.flags
            is_local = is_local and base.block is access.block
            base = base.operands[0]
        if is_local:
            continue
        if (address, access.block) not in sunk:
            bytes = ir.ConstantInt(work.layout.index_type(base.type), offset)
            sunk[address, access.block] = Inserter(work.module, access).offset(base, bytes, flags)
            used_by[base].append(access)
            work.report("the constant offset of its address is added here, where it is free", access)
        access.operands[index] = sunk[address, access.block]


def _pays(address: ir.Instruction, access: ir.Instruction, used_by: _Users) -> bool:
    """It does not if both the address and its base would have to stay in registers."""
    base = address.operands[0]
    is_fixed = isinstance(base, ir.Constant) or (isinstance(base, ir.Instruction) and base.opcode == "alloca")
    if is_fixed or len(used_by[address]) == 1 or any(user.block is access.block for user in used_by[base]):
        return True
    pending = [address]
    for pointer in pending:
        for user in used_by.get(pointer, ()):
            is_offset = all(isinstance(each, ir.ConstantInt) for each in user.operands[1:])
            if user.opcode == "getelementptr" and is_offset:
                pending.append(user)
            elif user.opcode not in pointers.ADDRESS_OPERAND or (
                user.opcode == "store" and user.operands[0] is pointer
            ):
                return False
    return True


def _extensions(work: Work) -> list[tuple[ir.Instruction, ir.Instruction]]:
    """Each extension of an instruction, and that instruction."""
    found = [each for each in work.function.instructions() if each.opcode in ("zext", "sext")]
    return [(each, each.operands[0]) for each in found if isinstance(each.operands[0], ir.Instruction)]


def _raise_extensions(work: Work) -> None:
    """An extension goes up to its load, to become one extending load."""
    apart = [
        (wide, load)
        for wide, load in _extensions(work)
        if load.opcode == "load" and wide.block is not load.block
    ]
    used_by, widths = users(work.function) if apart else {}, work.target.integer_bits
    for extension, load in apart:
        is_cheap = len(used_by[load]) == 1 or work.target.truncates_freely(extension.type, load.type)
        if (
            load.type.bits >= 8
            and extension.type.bits in widths
            and (is_cheap or load.type.bits not in widths)
        ):
            work.report("this extension moved up to its load", extension)
            erase([extension])
            splice(after={load: [extension]})


def _keep_only_extensions(work: Work) -> None:
    """Where both a value and its extension would leave a block, other blocks truncate the extension."""
    free = [
        (wide, narrow)
        for wide, narrow in _extensions(work)
        if work.target.truncates_freely(wide.type, narrow.type)
    ]
    used_by = users(work.function) if free else {}
    for extension, source in free:
        home = source.block
        if extension.block is not home or all(user.block is home for user in used_by.get(extension, ())):
            continue
        elsewhere = [user for user in used_by[source] if user.block is not home and source in user.operands]
        if all(user.opcode not in ("phi", "load", "store") for user in elsewhere):
            for block in dict.fromkeys(user.block for user in elsewhere):
                narrow = ir.Instruction("trunc", source.type, [extension], extension.span)
                prepend(block, [narrow])
                substitute([user for user in elsewhere if user.block is block], {source: narrow})
                work.report(f"'%{block.name}' takes the narrow value from this", extension)


def _order_like_differences(work: Work) -> None:
    """A compare takes its operands in the order in which they are subtracted."""
    differences = Counter(tuple(each.operands) for each in work.each("sub"))
    for test in work.each("icmp") if differences else ():
        left, right = test.operands
        is_variable = not isinstance(left, ir.Constant) and not isinstance(right, ir.Constant)
        if is_variable and differences[right, left] > differences[left, right]:
            test.operands, test.predicate = [right, left], test.predicate.translate(_SWAPPED)
            work.report("this compares its operands in the order in which they are subtracted", test)
