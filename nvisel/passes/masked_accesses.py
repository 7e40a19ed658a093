"""ScalarizeMaskedMemIntrin: a masked load, store, gather or scatter becomes one guarded access a lane."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from nvisel import ir
from nvisel.diagnostics import error
from nvisel.passes.editing import INBOUNDS, REMOVED, Builder
from nvisel.passes.work import Work

_LOADS = ("llvm.masked.load", "llvm.masked.gather", "llvm.masked.expandload")
_STORES = ("llvm.masked.store", "llvm.masked.scatter", "llvm.masked.compressstore")
_State = tuple[ir.Value, ...]
"""What passes from lane to lane: a load's vector so far, and the next address if the lanes lie packed."""


def run(work: Work) -> None:
    work.rewrite(
        lambda call: work.intrinsic_name(call) in (*_LOADS, *_STORES) and not _is_kept(work, call),
        lambda builder, call: _MaskedAccess(work, builder, call).expand(),
        "this masked access became one access for each lane that is on",
    )


def _is_kept(work: Work, call: ir.Instruction) -> bool:
    name = work.intrinsic_name(call)
    if name not in ("llvm.masked.load", "llvm.masked.store") or len(call.operands) != 3:
        return False
    is_store = name in _STORES
    type, (pointer, mask, *_) = call.operands[0].type if is_store else call.type, call.operands[is_store:]
    align = call.argument_attributes[is_store].get("align", 1)
    return isinstance(mask, ir.Constant) and work.target.can_mask(
        is_store, type, align, pointer.type.address_space
    )


class _MaskedAccess:
    def __init__(self, work: Work, builder: Builder, call: ir.Instruction) -> None:
        name, self._builder = work.intrinsic_name(call), builder
        self._is_load, self._is_packed = name in _LOADS, name.endswith(("expandload", "compressstore"))
        operands, at = call.operands.copy(), not self._is_load
        stated = operands.pop(at + 1) if len(operands) == 4 else None  # An attribute since LLVM 22.
        align = (
            stated.value if isinstance(stated, ir.ConstantInt) else call.argument_attributes[at].get("align")
        )
        self._vector = operands.pop() if self._is_load else operands.pop(0)
        self._pointer, self._mask = operands
        type = self._vector.type
        is_sound = self._mask.type is type.with_scalar(ir.I1) and self._pointer.type.scalar.kind == "pointer"
        if not is_sound or not type.count or self._pointer.type.count not in (0, type.count):
            raise error(f"'{name}' takes a vector, with a mask of as many lanes and their address", call.span)
        if (
            work.layout.bits(type.element) != 8 * work.layout.size(type.element)
            and not self._pointer.type.count
        ):
            raise error(f"the lanes of '{type}' do not each lie at an address of their own", call.span)
        self._align: int = align or (work.layout.alignment(type.element) if stated else 1)
        self._lane_align = (
            self._align if self._pointer.type.count else min(self._align, work.layout.size(type.element))
        )

    def expand(self) -> ir.Value:
        mask, lanes = self._mask, range(self._vector.type.count)
        state: _State = (self._vector,) if self._is_load else ()
        is_contiguous = not self._is_packed and not self._pointer.type.count
        is_splat = (
            isinstance(mask, ir.Instruction) and mask.opcode == "shufflevector" and set(mask.indices) == {0}
        )
        if is_contiguous and (is_splat or (isinstance(mask, ir.Constant) and all(map(self._is_on, lanes)))):
            state = self._guarded(0, state, self._whole)
        else:
            state += (self._pointer,) if self._is_packed else ()
            for lane in lanes:
                state = self._guarded(lane, state, partial(self._one_lane, lane))
        return state[0] if self._is_load else REMOVED

    def _is_on(self, lane: int) -> bool:
        bit = ir.element_of(self._mask, lane) if isinstance(self._mask, ir.Constant) else None
        return isinstance(bit, ir.ConstantInt) and bool(bit.value)

    def _guarded(self, lane: int, state: _State, access: Callable[[_State], _State]) -> _State:
        builder, is_on = self._builder, self._builder.lane(self._mask, lane, ir.I64)
        if isinstance(is_on, ir.ConstantInt | ir.Undef):
            return access(state) if self._is_on(lane) else state
        guarded = builder.new_block("cond.load" if self._is_load else "cond.store")
        start, end = builder.block, builder.new_block("else")
        builder.names.take("res.phi.else" if self._is_load else "")
        builder.names.take("ptr.phi.else" if self._is_packed else "")
        builder.branch(is_on, guarded, end)
        builder.enter(guarded)
        changed = access(state)
        builder.jump(end)
        builder.enter(end)
        return tuple(
            [builder.phi((new, guarded), (old, start)) for new, old in zip(changed, state, strict=True)]
        )

    def _whole(self, state: _State) -> _State:
        if self._is_load:
            return (self._builder.load(self._vector.type, self._pointer, self._align),)
        self._builder.store(self._vector, self._pointer, self._align)
        return ()

    def _one_lane(self, lane: int, state: _State) -> _State:
        builder, element = self._builder, self._vector.type.element

        def step(pointer: ir.Value, count: int) -> ir.Value:
            index = ir.ConstantInt(ir.I32, count)
            return builder.make(
                "getelementptr", pointer.type, pointer, index, flags=INBOUNDS, element_type=element
            )

        value = None if self._is_load else builder.lane(self._vector, lane, ir.I64)
        if self._is_packed:
            address = state[-1]
        elif self._pointer.type.count:
            address = builder.lane(self._pointer, lane, ir.I64)
        else:
            address = step(self._pointer, lane)
        changed: _State = ()
        if value:
            builder.store(value, address, self._lane_align)
        else:
            loaded = builder.load(element, address, self._lane_align)
            changed = (
                builder.make("insertelement", state[0].type, state[0], loaded, ir.ConstantInt(ir.I64, lane)),
            )
        return (*changed, step(address, 1)) if self._is_packed else changed
