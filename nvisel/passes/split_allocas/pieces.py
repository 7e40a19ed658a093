"""A use of a slot that was cut in; the same use of the new slots out."""

from __future__ import annotations

from nvisel import ir
from nvisel.passes import pointers
from nvisel.passes.editing import REMOVED, Builder, Inserter, clone
from nvisel.passes.split_allocas.slices import Part, Slice, type_of
from nvisel.passes.work import Work


class Piece:
    """The new slot for one part."""

    def __init__(self, work: Work, old: ir.Instruction, part: Part) -> None:
        self.part, self.layout, self.slot = part, work.layout, clone(old)
        self.type = self.slot.element_type = type_of(part, old.element_type, work)
        self.size = part.stop - part.start
        align = ir.common_align(old.align, part.start)
        is_free = align <= self.layout.alignment(self.type)
        self.slot.align = self.layout.preferred_alignment(self.type) if is_free else align
        self.is_register = self._fits_a_register()
        """Whether every use becomes a load or a store of the whole."""
        self.is_copied = not self.is_register and any(each.user.opcode == "call" for each in part.slices)

    def changes_nothing(self, old: ir.Instruction) -> bool:
        direct = [each for each in self.part.slices if each.type is self.type or self.is_access(each)]
        is_same = self.type is old.element_type and not self.part.start
        return is_same and all(each.type is self.type and each.pointer is old for each in direct)

    def is_access(self, use: Slice) -> bool:
        """Whether a use becomes a load or a store of the whole, as a copy of a whole scalar does."""
        is_copy = use.user.opcode == "call" and use.start <= self.part.start and use.stop >= self.part.stop
        return self.is_register or (is_copy and self._fills_its_bytes(self.type))

    def _fits_a_register(self) -> bool:
        """Uses of less than the whole must be lanes of a vector, or else integers."""
        slices, part = self.part.slices, self.part
        if any(each.user.opcode in ("phi", "select") for each in slices):
            return False
        if all(each.type is self.type for each in slices):
            return all(each.start == part.start for each in slices)
        if not all(map(self._fills_its_bytes, [self.type, *(each.type for each in slices if each.type)])):
            return False
        partial = [each for each in slices if each.start > part.start or each.stop < part.stop]
        if self.type.kind == "vector" and all(
            self._lane(each.start, each.stop) is not None for each in partial
        ):
            return True
        is_covered = any(each.type and not each.type.count for each in slices if each not in partial)
        return not partial or (
            is_covered and all(not each.type or each.type.kind == "integer" for each in partial)
        )

    def _fills_its_bytes(self, type: ir.Type) -> bool:
        is_plain = not type.is_aggregate and type.element.kind != "pointer"
        return is_plain and self.layout.bits(type) == 8 * self.layout.store_size(type)

    def _lane(self, start: int, stop: int) -> int | None:
        """If these bytes are just one lane."""
        width = self.layout.bits(self.type.element) if self.type.kind == "vector" else 0
        index, rest = divmod(8 * (start - self.part.start), width or 1)
        return index if 8 * (stop - start) == width and not rest else None

    def place(self, builder: Builder, start: int, use: Slice) -> tuple[ir.Value, int]:
        """The address of one of the old slot's bytes, and its alignment. Only the whole loses its space."""
        offset = start - self.part.start
        address = builder.offset(self.slot, ir.ConstantInt(self.layout.index_type(self.slot.type), offset))
        if use.type is not self.type:
            address = builder.cast("addrspacecast", address, use.pointer.type)
        return address, ir.common_align(self.slot.align, offset)

    def natural_type(self, start: int, stop: int) -> ir.Type:
        if stop - start == self.size:
            return self.type
        return ir.integer_type(8 * (stop - start)) if self._lane(start, stop) is None else self.type.element

    def read(self, builder: Builder, use: Slice, start: int, stop: int, type: ir.Type) -> ir.Value:
        if not self.is_access(use):
            return builder.load(type, *self.place(builder, start, use))
        value: ir.Value = builder.load(self.type, self.slot, self.slot.align)
        if stop - start == self.size:
            return self._converted(builder, value, type)
        if (lane := self._lane(start, stop)) is not None:
            value = builder.make("extractelement", self.type.element, value, ir.ConstantInt(ir.I32, lane))
        else:
            value = _extracted(
                builder, self._as_integer(builder, value), start - self.part.start, stop - start
            )
        return self._converted(builder, value, type)

    def write(self, builder: Builder, use: Slice, start: int, stop: int, value: ir.Value) -> None:
        if not self.is_access(use):
            return builder.store(value, *self.place(builder, start, use))
        if stop - start < self.size:
            old = builder.load(self.type, self.slot, self.slot.align)
            if (lane := self._lane(start, stop)) is not None:
                value = self._converted(builder, value, self.type.element)
                value = builder.make("insertelement", self.type, old, value, ir.ConstantInt(ir.I32, lane))
            else:
                whole, value = (self._as_integer(builder, each) for each in (old, value))
                value = _inserted(builder, whole, value, start - self.part.start)
        return builder.store(self._converted(builder, value, self.type), self.slot, self.slot.align)

    def _as_integer(self, builder: Builder, value: ir.Value) -> ir.Value:
        integer = ir.integer_type(self.layout.bits(value.type))
        return builder.cast("ptrtoint" if value.type.kind == "pointer" else "bitcast", value, integer)

    def _converted(self, builder: Builder, value: ir.Value, type: ir.Type) -> ir.Value:
        if value.type is not type and "pointer" in (value.type.kind, type.kind):
            value = self._as_integer(builder, value)
        return builder.cast("inttoptr" if type.kind == "pointer" else "bitcast", value, type)


def _extracted(builder: Builder, whole: ir.Value, offset: int, size: int) -> ir.Value:
    return builder.resize(
        builder.binary("lshr", whole, 8 * offset) if offset else whole, ir.integer_type(8 * size)
    )


def _inserted(builder: Builder, whole: ir.Value, value: ir.Value, offset: int) -> ir.Value:
    mask, placed = (1 << value.type.bits) - 1 << 8 * offset, builder.resize(value, whole.type)
    placed = builder.binary("shl", placed, 8 * offset) if offset else placed
    return builder.binary("or", builder.binary("and", whole, ~mask), placed)


def expand_use(builder: Builder, user: ir.Instruction, uses: dict[Slice, list[Piece]]) -> ir.Value | None:
    """A lifetime marker has no slice, and goes."""
    if user.opcode in ("phi", "select"):
        for use, (piece,) in uses.items():
            for index in [at for at, each in enumerate(user.operands) if each is use.pointer]:
                home = Inserter(builder.module, user.blocks[index].terminator) if user.blocks else builder
                user.operands[index] = piece.place(home, use.start, use)[0]
        return None
    loaded: ir.Value = REMOVED
    for use, pieces in uses.items():
        for piece in pieces:
            start, stop = max(use.start, piece.part.start), min(use.stop, piece.part.stop)
            offset, is_cut = start - use.start, len(pieces) > 1
            if user.opcode == "call":
                _transfer(builder, use, piece, start, stop)
            elif user.opcode == "store":
                value = (
                    _extracted(builder, user.operands[0], offset, stop - start)
                    if is_cut
                    else user.operands[0]
                )
                piece.write(builder, use, start, stop, value)
            elif is_cut:
                value = piece.read(builder, use, start, stop, ir.integer_type(8 * (stop - start)))
                loaded = _inserted(builder, loaded if offset else ir.zero(user.type), value, offset)
            else:
                loaded = piece.read(builder, use, start, stop, user.type)
    return loaded


def _transfer(builder: Builder, use: Slice, piece: Piece, start: int, stop: int) -> None:
    """The share of a memcpy, memmove or memset that touches one piece."""
    call, size = use.user, stop - start
    side = call.operands.index(use.pointer)
    other, align = call.operands[not side], call.argument_attributes[not side].get("align", 1)
    is_copy, align = other.type.kind == "pointer", ir.common_align(align, start - use.start)
    if is_copy:
        other = builder.offset(other, ir.ConstantInt(piece.layout.index_type(other.type), start - use.start))
    if not piece.is_access(use):
        share, (own, own_align) = clone(call), piece.place(builder, start, use)
        share.operands[side], share.operands[not side] = own, other
        share.operands[2] = ir.ConstantInt(call.operands[2].type, size)
        aligns = [{"align": own_align}, {"align": align} if is_copy else {}]
        share.argument_attributes = [*(aligns[::-1] if side else aligns), {}, {}]
        pointers.retype_memory_intrinsic(builder.module, builder.add(share))
    elif side:
        builder.store(piece.read(builder, use, start, stop, piece.natural_type(start, stop)), other, align)
    elif is_copy:
        piece.write(builder, use, start, stop, builder.load(piece.natural_type(start, stop), other, align))
    else:
        wide = builder.resize(other, ir.integer_type(8 * size))
        piece.write(
            builder, use, start, stop, builder.binary("mul", wide, 256**size // 255) if size > 1 else wide
        )
