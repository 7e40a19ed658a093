# tcgen05: the 36 forms of cp, and all that goes around them, for each CTA group.
#
# RUN: %python %s > %t.ll
# RUN: llc < %t.ll -mcpu=sm_100a | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_100a -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE

from itertools import product

from Inputs.cases import at, function, intrinsic, value, write

SHAPES = {
    "128x256b": "128x256b",
    "4x256b": "4x256b",
    "128x128b": "128x128b",
    "64x128b.warpx2::02_13": "64x128_1",
    "64x128b.warpx2::01_23": "64x128_2",
    "32x128b.warpx4": "32x128",
}


def check(name, operands, opcode, mnemonic):
    intrinsic(f"nvvm.tcgen05.{name}", [], operands, opcode, f"tcgen05.{mnemonic}")


def tensor_memory():
    for number in (1, 2):
        function()
        cg, group = f"cg{number}", f"cta_group::{number}"
        rows, descriptor = value("p6", "rows"), value("i64", "descriptor")
        columns, mask = value("i32", "columns"), value("i16", "mask")

        for (shape, name), source in product(SHAPES.items(), ("", "b6x16_p32", "b4x16_p64")):
            parts = filter(None, ["cp", shape.replace("::", "_").replace(".", "_"), source, cg])
            mnemonic = f"cp.{group}.{shape}" + f".b8x16.{source}" * bool(source)
            check(".".join(parts), [at(rows), descriptor], f"TCGEN05_CP_{name}{source}_{cg}", mnemonic)

        check(f"shift.down.{cg}", [at(rows)], f"TCGEN05_SHIFT_CG{number}", f"shift.{group}.down")
        check(
            f"dealloc.{cg}",
            [rows, columns],
            f"TCGEN05_DEALLOC_CG{number}",
            f"dealloc.{group}.sync.aligned.b32",
        )
        mnemonic = f"relinquish_alloc_permit.{group}.sync.aligned"
        check(f"relinq.alloc.permit.{cg}", [], f"TCGEN05_RELINQ_CG{number}", mnemonic)

        for shared in (0, 1):
            pointer = at(value("p3" if shared else "p0", "slot"))
            name, opcode = f"{'shared.' * shared}{cg}", f"{'S64_' * shared}CG{number}"
            mnemonic = f"alloc.{group}.sync.aligned{'.shared::cta' * shared}.b32"
            check(f"alloc.{name}", [pointer, columns], f"TCGEN05_ALLOC_{opcode}", mnemonic)
            commit = f"commit.{group}.mbarrier::arrive::one" + ".shared::cluster" * shared
            check(f"commit.{name}", [pointer], f"TCGEN05_COMMIT_{opcode}", f"{commit}.b64")
            mnemonic = f"{commit}.multicast::cluster.b64"
            check(f"commit.mc.{name}", [pointer, mask], f"TCGEN05_COMMIT_{opcode}_MC", mnemonic)

    for access in ("ld", "st"):
        check(f"wait.{access}", [], f"tcgen05_wait_{access}", f"wait::{access}.sync.aligned")
    for side in ("before", "after"):
        check(
            f"fence.{side}.thread.sync", [], f"tcgen05_fence_{side}_thread_sync", f"fence::{side}_thread_sync"
        )


write(tensor_memory)
