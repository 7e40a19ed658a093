"""AtomicExpand: leaves only the atomics that the target has.

Any other update becomes a loop round `cmpxchg`. Bytes and half-words go through the word that holds them.
Where `atom.cas` cannot carry the ordering, fences stand round it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from nvisel import ir
from nvisel.diagnostics import Diagnostic, Span, error, note
from nvisel.nvptx.hooks import flushes_denormals
from nvisel.nvptx.release import release_of
from nvisel.passes.atomic_operations import updated_value
from nvisel.passes.editing import REMOVED, Builder, add_incoming, clone
from nvisel.passes.names import Names
from nvisel.passes.pointers import ADDRESS_OPERAND, accessed_type
from nvisel.passes.work import Work
from nvisel.semantics import spaces
from nvisel.semantics.orderings import ACQUIRING, RELEASING

_WORD_BYTES = 4
_MOST_LISTED = 19
_BITWISE = ("and", "or", "xor")
_IN_PLACE = (*_BITWISE, "xchg", "add", "sub", "nand")
"""These update a narrow value where it lies in its word."""
_WIDE_IF = {
    **dict.fromkeys((*_BITWISE, "xchg"), "hasAtomBitwise64"),
    **dict.fromkeys(("add", "sub", "max", "min", "umax", "umin"), "hasAtomMinMax64"),
}
_FLOAT_ADD_FROM = {ir.HALF: (70, 63), ir.BFLOAT: (90, 78)}
"""The first SM and PTX versions."""
_ON_FAILURE = {"release": "monotonic", "acq_rel": "acquire"}

_BlockNames = dict[tuple[Span | None, str], str]
"""By an atomic's place and a block's plain name."""


def run(work: Work) -> None:
    _check_sizes(work)
    blocks = _block_names(work)
    work.rewrite(
        lambda each: (
            _orders_one_thread(each) and not release_of(work.context.description).refuses_thread_scope
        ),
        _unordered,
        "a thread sees its own accesses in order, so this needs no ordering",
    )
    work.rewrite(
        _needs_integers,
        lambda builder, access: _on_integers(builder, access, work.layout),
        "this atomic access moves its value as an integer",
    )
    work.rewrite(
        lambda update: update.opcode == "atomicrmw" and not _is_native(work, update),
        lambda builder, update: _expand_update(builder, update, work.layout, blocks),
        "the target lacks this atomic operation, so it is built from others",
    )
    work.rewrite(
        lambda swap: swap.opcode == "cmpxchg" and (_is_narrow(swap) or swap.merged_ordering == "seq_cst"),
        lambda builder, swap: _expand_swap(builder, swap, work, blocks),
        "this became a compare-and-swap of a whole word, with fences for its ordering",
    )
    work.rewrite(
        lambda each: (each.opcode, each.ordering) == ("atomicrmw", "seq_cst") and _updates_are_ordered(work),
        _fence_first,
        "no atom is sequentially consistent by itself, so a fence comes before it",
    )
    if _updates_are_ordered(work) and not work.context.subtarget.has("hasMemoryOrdering"):
        work.rewrite(
            lambda update: (
                update.opcode in ("atomicrmw", "cmpxchg") and update.merged_ordering != "monotonic"
            ),
            _fence_round,
            "on this target an atom has no ordering, so fences stand round it",
        )


def _block_names(work: Work) -> _BlockNames:
    """llc expands each block's atomics from the last to the first, and that order numbers the names."""
    names, found = Names(work.function), _BlockNames()
    for block in work.function.blocks:
        for access in reversed(block.instructions):
            for name in _names_taken(work, access):
                found[access.span, name] = names.take(name)
    return found


def _names_taken(work: Work, access: ir.Instruction) -> list[str]:
    """Those that llc gives to the blocks and values of an expansion, in order."""
    is_swap, operation = access.opcode == "cmpxchg", access.operation
    if not (is_swap or operation):
        return []
    is_narrow = work.layout.store_size(accessed_type(access)) < _WORD_BYTES
    if not is_narrow if is_swap else _is_native(work, access):
        return []
    find, extract = [], ["extracted"] if is_narrow else []
    if is_narrow and access.align < _WORD_BYTES:
        shift = ["ShiftAmt"] if work.layout.bits(access.operands[0].type) > 32 else []
        find, extract = ["AlignedAddr", "PtrLSB", *shift, "Mask", "Inv_Mask"], ["shifted", *extract]
    if is_swap:
        return [f"partword.cmpxchg.{name}" for name in ("end", "failure", "loop")] + find + extract
    compute = [] if operation in ("xchg", "fmax", "fmin", "fmaximum", "fminimum") else ["new"]
    if is_narrow and operation in _IN_PLACE:
        find += (["ValOperand_Shifted"] if find else []) + (["AndOperand"] if operation == "and" else [])
    elif is_narrow:
        compute = [*extract, *compute, "extended", *extract[:-1], "unmasked", "inserted"]
    loop = ["atomicrmw.end", "atomicrmw.start", "loaded", *compute, "success", "newloaded"]
    return find + ([] if is_narrow and operation in _BITWISE else loop) + extract


def _new_blocks(builder: Builder, blocks: _BlockNames, *names: str) -> list[ir.Block]:
    return [ir.Block(blocks.get((builder.span, name), name), builder.span) for name in names]


def _orders_one_thread(access: ir.Instruction) -> bool:
    return access.opcode in ("fence", "load", "store") and access.scope == "singlethread"


def _unordered(builder: Builder, access: ir.Instruction) -> ir.Value:
    if access.opcode == "fence":
        return REMOVED
    plain = builder.add(clone(access))
    plain.ordering = plain.scope = ""
    return plain


def _updates_are_ordered(work: Work) -> bool:
    """Whether the patterns carry an `atomicrmw`'s ordering. Those of LLVM 21 and 22 drop it."""
    return release_of(work.context.description).selects_with("atomic_load_add", "sem")


def _fence(builder: Builder, ordering: str, scope: str) -> None:
    if scope != "singlethread":
        builder.make("fence", ir.VOID, ordering=ordering, scope=scope)


def _fence_first(builder: Builder, update: ir.Instruction) -> ir.Value:
    _fence(builder, "seq_cst", update.scope)
    weakened = builder.add(clone(update))
    weakened.ordering = "acquire"
    return weakened


def _fence_round(builder: Builder, update: ir.Instruction) -> ir.Value:
    if update.merged_ordering != "acquire":
        _fence(builder, "release", update.scope)
    result = builder.add(clone(update))
    if update.merged_ordering != "release":
        _fence(builder, "acquire", update.scope)
    return result


def _has_wide_swap(work: Work) -> bool:
    context = work.context
    return bool(context.description.instruction("ATOM_CAS_B128") and context.subtarget.has("hasAtomSwap128"))


def _unsupported(function: ir.Function, work: Work) -> Iterator[Diagnostic]:
    """An error for each atomic that is too large or misaligned, last first, as llc reports them."""
    for access in reversed(list(function.instructions())):
        if not access.ordering or access.opcode == "fence":
            continue
        size = work.layout.store_size(accessed_type(access))
        largest = 16 if size > 8 and _has_wide_swap(work) else 8
        if size > largest or access.align < size:
            why = f"an atomic takes up to {largest} bytes, aligned to its size; this has {size}"
            word = f"atomic {access.opcode}" if access.opcode in ("load", "store") else "cmpxchg"
            notes = [note(f"{why}, aligned to {access.align}")]
            notes += (
                [note("an atomicrmw that the target lacks is a loop round cmpxchg")]
                if access.operation
                else []
            )
            yield error(f"unsupported {word}", access.span, notes).diagnostic


def _check_sizes(work: Work) -> None:
    """Raise those errors, with the later functions' as notes, as llc does."""
    if any(_unsupported(work.function, work)):
        functions = list(work.module.functions.values())
        later = functions[functions.index(work.function) :]
        first, *others = (problem for function in later for problem in _unsupported(function, work))
        raise error(first.message, first.span, [*first.notes, *others[:_MOST_LISTED]])


def _needs_integers(access: ir.Instruction) -> bool:
    if not access.ordering or access.opcode == "fence" or access.operation not in ("", "xchg"):
        return False
    kind = accessed_type(access).scalar.kind
    return kind == "float" or (kind == "pointer" and access.opcode in ("atomicrmw", "cmpxchg"))


def _on_integers(builder: Builder, access: ir.Instruction, layout: ir.DataLayout) -> ir.Value:
    type = accessed_type(access)
    integer = ir.integer_type(layout.bits(type))
    there, back = ("ptrtoint", "inttoptr") if type.kind == "pointer" else ("bitcast", "bitcast")
    new = clone(access)
    for index, operand in enumerate(access.operands):
        if index != ADDRESS_OPERAND[access.opcode]:
            new.operands[index] = builder.cast(there, operand, integer)
    builder.add(new)
    if access.opcode == "store":
        return REMOVED
    if access.opcode != "cmpxchg":
        new.type = integer
        return builder.cast(back, new, type)
    new.type = ir.struct_type((integer, ir.I1))
    old, succeeded = _outcome(builder, new)
    return _pair(builder, builder.cast(back, old, type), succeeded)


def _outcome(builder: Builder, swap: ir.Instruction) -> tuple[ir.Value, ir.Value]:
    old, succeeded = (builder.make("extractvalue", swap.type.fields[i], swap, indices=(i,)) for i in (0, 1))
    return old, succeeded


def _pair(builder: Builder, old: ir.Value, succeeded: ir.Value) -> ir.Value:
    type = ir.struct_type((old.type, ir.I1))
    half = builder.make("insertvalue", type, ir.Undef(type, True), old, indices=(0,))
    return builder.make("insertvalue", type, half, succeeded, indices=(1,))


def _would_flush(work: Work, update: ir.Instruction) -> bool:
    """Outside shared memory `atom.add.f32` flushes subnormals, whether or not the function allows it."""
    is_shared = update.operands[0].type.address_space == spaces.SHARED
    return not is_shared and not flushes_denormals(work.context)


def _is_native(work: Work, update: ir.Instruction) -> bool:
    subtarget, operation, type = work.context.subtarget, update.operation, update.type
    if operation == "fadd" and type is ir.FLOAT:
        return not _would_flush(work, update) or release_of(work.context.description).flushes_atomic_sums
    if operation == "fadd" and type in _FLOAT_ADD_FROM:
        sm, ptx = _FLOAT_ADD_FROM[type]
        return subtarget.sm >= sm and subtarget.ptx >= ptx
    if operation == "fadd":
        return type is ir.DOUBLE and bool(subtarget.has("hasAtomAddF64"))
    if type.kind == "integer" and type.bits == 128:
        return operation == "xchg"
    if operation in _WIDE_IF and type is ir.I64:
        return bool(subtarget.has(_WIDE_IF[operation]))
    return type is ir.I32 and operation in (*_WIDE_IF, "uinc_wrap", "udec_wrap")


class _Part(NamedTuple):
    """Where a narrow value lies in its word."""

    type: ir.Type
    word_pointer: ir.Value
    shift: ir.Value
    mask: ir.Value
    others: ir.Value

    @classmethod
    def find(cls, builder: Builder, access: ir.Instruction, layout: ir.DataLayout) -> _Part:
        type, pointer = accessed_type(access), access.operands[0]
        index = layout.index_type(pointer.type)
        word_pointer = pointer
        byte: ir.Value = ir.zero(index)
        if access.align < _WORD_BYTES:
            aligned, overloads = ir.ConstantInt(index, -_WORD_BYTES), [pointer.type, index]
            word_pointer = builder.call("llvm.ptrmask", pointer.type, pointer, aligned, overloads=overloads)
            byte = builder.binary("and", builder.cast("ptrtoint", pointer, index), _WORD_BYTES - 1)
        shift = builder.resize(builder.binary("shl", byte, 3), ir.I32)
        mask = builder.binary("shl", ir.ConstantInt(ir.I32, (1 << layout.bits(type)) - 1), shift)
        return cls(type, word_pointer, shift, mask, builder.binary("xor", mask, -1))

    @property
    def integer(self) -> ir.Type:
        return ir.integer_type(self.type.scalar.bits * (self.type.count or 1))

    def place(self, builder: Builder, value: ir.Value) -> ir.Value:
        word = builder.resize(builder.cast("bitcast", value, self.integer), ir.I32)
        return builder.binary("shl", word, self.shift)

    def extract(self, builder: Builder, word: ir.Value) -> ir.Value:
        lowered = builder.binary("lshr", word, self.shift)
        return builder.cast("bitcast", builder.resize(lowered, self.integer), self.type)


def _expand_update(
    builder: Builder, update: ir.Instruction, layout: ir.DataLayout, blocks: _BlockNames
) -> ir.Value:
    (pointer, operand), operation = update.operands, update.operation
    if layout.store_size(update.type) >= _WORD_BYTES:
        update_whole = partial(updated_value, builder, operation, operand=operand)
        return _retry(builder, update, pointer, update.type, update_whole, layout, blocks)
    part = _Part.find(builder, update, layout)
    in_place = operation in _IN_PLACE
    placed = part.place(builder, operand) if in_place else operand
    if operation in _BITWISE:
        whole = clone(update)
        whole.operands = [
            part.word_pointer,
            builder.binary("or", placed, part.others) if operation == "and" else placed,
        ]
        whole.type, whole.align = ir.I32, _WORD_BYTES
        return part.extract(builder, builder.add(whole))

    def update_part(word: ir.Value) -> ir.Value:
        if not in_place:
            new = part.place(builder, updated_value(builder, operation, part.extract(builder, word), operand))
        elif operation != "xchg":
            new = builder.binary("and", updated_value(builder, operation, word, placed), part.mask)
        else:
            new = placed
        return builder.binary("or", builder.binary("and", word, part.others), new)

    return part.extract(
        builder, _retry(builder, update, part.word_pointer, ir.I32, update_part, layout, blocks)
    )


def _retry(
    builder: Builder,
    update: ir.Instruction,
    pointer: ir.Value,
    type: ir.Type,
    compute: Callable[[ir.Value], ir.Value],
    layout: ir.DataLayout,
    blocks: _BlockNames,
) -> ir.Value:
    """Compute and swap in a new value until no other thread has come between. Gives the old value."""
    integer, align = ir.integer_type(layout.bits(type)), max(update.align, _WORD_BYTES)
    start, (loop, end) = builder.block, _new_blocks(builder, blocks, "atomicrmw.start", "atomicrmw.end")
    first = builder.load(type, pointer, align)
    builder.jump(loop)
    builder.enter(loop)
    seen = builder.phi((first, start))
    new = builder.cast("bitcast", compute(seen), integer)
    expected = builder.cast("bitcast", seen, integer)
    swap = builder.make("cmpxchg", ir.struct_type((integer, ir.I1)), pointer, expected, new)
    swap.align, swap.scope, swap.ordering = align, update.scope, update.ordering
    swap.failure_ordering = _ON_FAILURE.get(update.ordering, update.ordering)
    old, succeeded = _outcome(builder, swap)
    old = builder.cast("bitcast", old, type)
    add_incoming(seen, old, loop)
    builder.branch(succeeded, end, loop)
    builder.enter(end)
    return old


def _is_narrow(swap: ir.Instruction) -> bool:
    return swap.operands[1].type.bits < 8 * _WORD_BYTES


def _expand_swap(builder: Builder, swap: ir.Instruction, work: Work, blocks: _BlockNames) -> ir.Value:
    ordering, weakened = swap.merged_ordering, clone(swap)
    scope = (
        swap.scope if release_of(work.context.description).selects_with("atomic_cmp_swap", "scope") else ""
    )
    if ordering in RELEASING:
        _fence(builder, "seq_cst" if ordering == "seq_cst" else "release", scope)
    weakened.ordering = weakened.failure_ordering = "monotonic" if _is_narrow(swap) else "acquire"
    if not _is_narrow(swap):
        return builder.add(weakened)
    result = _swap_part(builder, weakened, _Part.find(builder, swap, work.layout), blocks)
    if ordering in ACQUIRING:
        _fence(builder, "acquire", scope)
    return result


def _swap_part(builder: Builder, swap: ir.Instruction, part: _Part, blocks: _BlockNames) -> ir.Value:
    """Swap the whole word. A failure that only the rest of the word caused is tried again."""
    start = builder.block
    names = (f"partword.cmpxchg.{name}" for name in ("loop", "failure", "end"))
    loop, failure, end = _new_blocks(builder, blocks, *names)
    new, expected = part.place(builder, swap.operands[2]), part.place(builder, swap.operands[1])
    first = builder.load(ir.I32, part.word_pointer, _WORD_BYTES, swap.flags - {"weak"})
    first_rest = builder.binary("and", first, part.others)
    builder.jump(loop)
    builder.enter(loop)
    rest = builder.phi((first_rest, start))
    new, expected = builder.binary("or", rest, new), builder.binary("or", rest, expected)
    swap.operands = [part.word_pointer, expected, new]
    swap.type, swap.align = ir.struct_type((ir.I32, ir.I1)), _WORD_BYTES
    old, succeeded = _outcome(builder, builder.add(swap))
    if "weak" in swap.flags:
        builder.jump(end)
    else:
        builder.branch(succeeded, end, failure)
        builder.enter(failure)
        rest_now = builder.binary("and", old, part.others)
        builder.branch(builder.compare("ne", rest, rest_now), loop, end)
        add_incoming(rest, rest_now, failure)
    builder.enter(end)
    return _pair(builder, part.extract(builder, old), succeeded)
