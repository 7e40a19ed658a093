# Bulk copies: direction x multicast x cache hint x byte mask, at both widths of a shared pointer.
#
# RUN: %python %s copies 64 > %t.ll
# RUN: llc < %t.ll -mcpu=sm_100 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_100 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s copies 32 > %t.ll
# RUN: llc < %t.ll -mcpu=sm_100 --nvptx-short-ptr | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_100 --nvptx-short-ptr -stop-after=finalize-isel \
# RUN:   | FileCheck %t.ll --check-prefix=OPCODE

from itertools import product

from Inputs.cases import at, call, constant, expect, function, intrinsic, spelt, value, write

ON_BARRIER = "mbarrier::complete_tx::bytes"


def copies(width):
    function()
    short = "_SHARED32" * (width == "32")
    cluster, barrier, shared = at(value("p7", "dst")), at(value("p3", "barrier")), at(value("p3", "src"))
    memory, size = at(value("p1", "global")), value("i32", "size")
    mask, policy = value("i16", "mask"), value("i64", "policy")

    for multicast, hint in product((0, 1), repeat=2):
        flags = constant("i1", multicast), constant("i1", hint)
        operands = cluster, barrier, memory, size, mask, policy, *flags
        call("nvvm.cp.async.bulk.global.to.shared.cluster", [], *operands)
        mnemonic = f"cp.async.bulk.shared::cluster.global.{ON_BARRIER}"
        mnemonic += ".multicast::cluster" * multicast + ".L2::cache_hint" * hint
        expect(
            f"CP_ASYNC_BULK_G2S{short}{'_MC' * multicast}{'_CH' * hint}",
            spelt(mnemonic, cluster, memory, size, barrier, *[mask] * multicast, *[policy] * hint),
        )

    for hint, masked in product((0, 1), repeat=2):
        operands = memory, shared, size, policy, constant("i1", hint), *[mask] * masked
        call(f"nvvm.cp.async.bulk.shared.cta.to.global{'.bytemask' * masked}", [], *operands)
        mnemonic = (
            f"cp.async.bulk.global.shared::cta.bulk_group{'.L2::cache_hint' * hint}{'.cp_mask' * masked}"
        )
        expect(
            f"CP_ASYNC_BULK_S2G{short}{'_CH' * hint}{'_BM' * masked}",
            spelt(mnemonic, memory, shared, size, *[policy] * hint, *[mask] * masked),
        )

    call("nvvm.cp.async.bulk.shared.cta.to.cluster", [], cluster, barrier, shared, size)
    mnemonic = f"cp.async.bulk.shared::cluster.shared::cta.{ON_BARRIER}"
    expect(f"CP_ASYNC_BULK_CTA_TO_CLUSTER{short}", spelt(mnemonic, cluster, shared, size, barrier))

    for hint in (0, 1):
        call("nvvm.cp.async.bulk.prefetch.L2", [], memory, size, policy, constant("i1", hint))
        mnemonic = f"cp.async.bulk.prefetch.L2.global{'.L2::cache_hint' * hint}"
        expect(f"CP_ASYNC_BULK_PREFETCH{'_CH' * hint}", spelt(mnemonic, memory, size, *[policy] * hint))

    for action in ("commit_group", "wait_group", "wait_group.read"):
        mnemonic = f"cp.async.bulk.{action}"
        pending = [constant("i32", 2)] * action.startswith("wait")
        intrinsic(
            f"nvvm.{mnemonic.replace('_', '.')}", [], pending, mnemonic.replace(".", "_").upper(), mnemonic
        )


write(copies)
