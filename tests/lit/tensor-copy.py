# Tensor copies: rank x mode x multicast x cache hint x CTA group x reduction, at both pointer widths.
#
# RUN: %python %s copies 64 > %t.ll
# RUN: llc < %t.ll -mcpu=sm_100a | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_100a -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s copies 32 > %t.ll
# RUN: llc < %t.ll -mcpu=sm_100a --nvptx-short-ptr | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_100a --nvptx-short-ptr -stop-after=finalize-isel \
# RUN:   | FileCheck %t.ll --check-prefix=OPCODE

from itertools import product

from Inputs.cases import at, braces, call, constant, expect, function, spelt, value, write

BOXES = [(rank, mode) for rank in range(1, 6) for mode in ("tile", "im2col")[: 1 + (rank >= 3)]]
REDUCTIONS = ("add", "min", "max", "inc", "dec", "and", "or", "xor")
HINT = ".L2::cache_hint"


def copies(width):
    short = "_SHARED32" * (width == "32")
    for rank, mode in BOXES:
        function()
        box = Box(rank, mode, short)
        for multicast, hint in product((0, 1), repeat=2):
            loads(box, multicast, hint)
        for hint in (0, 1):
            stores(box, hint)
            prefetch(box, hint)


class Box:
    def __init__(self, rank, mode, short):
        self.rank, self.mode = rank, mode
        self.opcode = f"{rank}D{short}_{mode.upper()}"
        self.map = [value("p0", "map"), *(value("i32", f"d{axis}") for axis in range(rank))]
        self.map_text = f"[{self.map[0]}, {braces(self.map[1:])}]"
        self.all_offsets = [value("i16", f"offset{axis}") for axis in range(rank - 2)]
        self.offsets = self.all_offsets * (mode == "im2col")
        self.offset_text = [braces(self.offsets)] * bool(self.offsets)
        self.mask, self.policy = value("i16", "mask"), value("i64", "policy")
        self.cluster, self.shared, self.barrier = value("p7", "a"), value("p3", "a"), value("p3", "b")


def loads(box, multicast, hint):
    opcode = f"CP_ASYNC_BULK_TENSOR_G2S_{box.opcode}{'_MC' * multicast}{'_CH' * hint}"
    mnemonic = (
        f"cp.async.bulk.tensor.{box.rank}d.shared::cluster.global.{box.mode}.mbarrier::complete_tx::bytes"
    )
    mnemonic += ".multicast::cluster" * multicast + HINT * hint
    rest = box.map_text, at(box.barrier), *box.offset_text, *[box.mask] * multicast, *[box.policy] * hint

    for group in range(3):
        flags = constant("i1", multicast), constant("i1", hint), constant("i32", group)
        operands = box.cluster, box.barrier, *box.map, *box.offsets, box.mask, box.policy, *flags
        call(f"nvvm.cp.async.bulk.tensor.g2s.{box.mode}.{box.rank}d", [], *operands)
        expect(opcode, spelt(mnemonic + f".cta_group::{group}" * bool(group), at(box.cluster), *rest))

    # The packed word: bit 0 is the cache hint, bit 1 multicast, and bits 2 to 4 the mode.
    word = constant("i32", hint | multicast << 1 | (box.mode == "im2col") << 2)
    operands = word, box.shared, box.barrier, *box.map, *box.all_offsets, box.mask, box.policy
    call(f"nvvm.cp.async.bulk.tensor.gmem.to.smem.{box.rank}d", [], *operands)
    expect(opcode, spelt(mnemonic, at(box.shared), *rest))


def stores(box, hint):
    operands = box.shared, *box.map, box.policy, constant("i1", hint)
    route = f"async.bulk.tensor.{box.rank}d.global.shared::cta"
    rest = f"{box.mode.replace('im2col', 'im2col_no_offs')}.bulk_group{HINT * hint}"
    printed = box.map_text, at(box.shared), *[box.policy] * hint

    call(f"nvvm.cp.async.bulk.tensor.s2g.{box.mode}.{box.rank}d", [], *operands)
    expect(f"CP_ASYNC_BULK_TENSOR_S2G_{box.opcode}{'_CH' * hint}", spelt(f"cp.{route}.{rest}", *printed))
    for reduction in REDUCTIONS:
        call(f"nvvm.cp.async.bulk.tensor.reduce.{reduction}.{box.mode}.{box.rank}d", [], *operands)
        mnemonic = f"cp.reduce.{route}.{reduction}.{rest}"
        expect(f"CP_ASYNC_BULK_TENSOR_RED_{box.opcode}{'_CH' * hint}", spelt(mnemonic, *printed))


def prefetch(box, hint):
    operands = *box.map, *box.offsets, box.policy, constant("i1", hint)
    call(f"nvvm.cp.async.bulk.tensor.prefetch.{box.mode}.{box.rank}d", [], *operands)
    mnemonic = f"cp.async.bulk.prefetch.tensor.{box.rank}d.L2.global.{box.mode}{HINT * hint}"
    expect(
        f"CP_ASYNC_BULK_TENSOR_PREFETCH_{box.rank}D_{box.mode.upper()}{'_CH' * hint}",
        spelt(mnemonic, box.map_text, *box.offset_text, *[box.policy] * hint),
    )


write(copies)
