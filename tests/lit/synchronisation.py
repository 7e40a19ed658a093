# Special registers, barriers, fences, mbarriers, cp.async and cluster addresses.
#
# RUN: %python %s everything > %t.ll
# RUN: llc < %t.ll -mcpu=sm_90 -mattr=+ptx86 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_90 -mattr=+ptx86 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s addresses 32 > %t.ll
# RUN: llc < %t.ll -mtriple=nvptx -mcpu=sm_90 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mtriple=nvptx -mcpu=sm_90 -stop-after=finalize-isel \
# RUN:   | FileCheck %t.ll --check-prefix=OPCODE

from itertools import product

from Inputs.cases import at, call, constant, emit, expect, function, intrinsic, spelt, value, values, write

SCOPES = ("cta", "cluster", "gpu", "sys")


def read(register, opcode, type="i32", text=None):
    call(f"nvvm.read.ptx.sreg.{register.replace('_', '.')}", [type])
    expect(opcode, text or f"mov.u{type[1:]} NEW, %{register};")


def special_registers():
    vectors = ("tid", "ntid", "ctaid", "nctaid", "clusterid", "nclusterid", "cluster_ctaid", "cluster_nctaid")
    for name, axis in product(vectors, "xyzw"):
        read(f"{name}.{axis}", f"INT_PTX_SREG_{name.upper()}_{axis}")
    masks = [f"lanemask_{relation}" for relation in ("eq", "lt", "le", "gt", "ge")]
    for name in ("cluster_ctarank", "cluster_nctarank", *masks, "pm0", "pm1", "pm2", "pm3"):
        read(name, f"INT_PTX_SREG_{name.upper()}")
    for name in ("laneid", "warpid", "nwarpid", "smid", "nsmid", "gridid", "clock"):
        read(name, f"SREG_{name.upper()}")
    for name, generic in (("clock64", "readcyclecounter"), ("globaltimer", "readsteadycounter")):
        read(name, f"SREG_{name.upper()}", "i64")
        call(generic, ["i64"])
        expect(f"SREG_{name.upper()}", f"mov.u64 NEW, %{name};")
    read("warpsize", "INT_PTX_SREG_WARPSIZE", text="mov.u32 NEW, WARP_SZ;")
    for number in range(32):
        read(f"envreg{number}", "MOV_SPECIAL", text=f"mov.b32 NEW, %envreg{number};")


def barriers():
    for aligned, prefix in ((".aligned", "bar"), ("", "barrier")):
        variant = aligned.replace(".", "_").upper()
        for form in "ri":
            name, opcode = f"nvvm.barrier.cta.sync{aligned}.all", f"BARRIER_CTA_SYNC{variant}_ALL_{form}"
            intrinsic(name, [], values("i32", form), opcode, f"{prefix}.sync")
        for action, first, second in product(("sync", "arrive"), "ri", "ri"):
            operands = value("i32", "a", first), value("i32", "b") if second == "r" else constant("i32", 64)
            opcode = f"BARRIER_CTA_{action.upper()}{variant}_{first}{second}"
            intrinsic(f"nvvm.barrier.cta.{action}{aligned}.count", [], operands, opcode, f"{prefix}.{action}")
        for action in ("arrive", "arrive.relaxed", "wait"):
            mnemonic = f"barrier.cluster.{action}{aligned}"
            intrinsic(f"nvvm.{mnemonic}", [], [], mnemonic.replace(".", "_"), mnemonic)

    for vote, text in (("popc", "u32 NEW"), ("and", "pred %p2"), ("or", "pred %p2")):
        call(f"nvvm.barrier0.{vote}", ["i32"], operand := value("i32", "a"))
        expect(
            f"INT_BARRIER0_{vote.upper()}",
            f"setp.ne.u32 %p1, {operand}, 0;",
            f"bar.red.{vote}.{text}, 0, %p1;",
        )

    for form in "ri":
        operands = values("i32", form)
        intrinsic("nvvm.bar.warp.sync", [], operands, f"INT_BAR_WARP_SYNC_{form.upper()}", "bar.warp.sync")
        intrinsic("nvvm.nanosleep", [], operands, f"INT_NVVM_NANOSLEEP_{form.upper()}", "nanosleep.u32")
    for action in ("launch_dependents", "wait"):
        name = f"nvvm.griddepcontrol.{action.replace('_', '.')}"
        intrinsic(name, [], [], f"GRIDDEPCONTROL_{action.upper()}", f"griddepcontrol.{action}")


def fences():
    for level in ("cta", "gl", "sys"):
        intrinsic(f"nvvm.membar.{level}", [], [], f"INT_MEMBAR_{level.upper()}", f"membar.{level}")
    intrinsic("nvvm.fence.sc.cluster", [], [], "INT_FENCE_SC_CLUSTER", "fence.sc.cluster")

    for scope, ir_scope in zip(SCOPES, ("block", "cluster", "device", ""), strict=True):
        for order in ("acquire", "release", "acq_rel", "seq_cst"):
            emit(f'fence syncscope("{ir_scope}") {order}')
            expect(f"atomic_thread_fence_{order}_{scope}", f"fence.{order.replace('seq_cst', 'sc')}.{scope};")
        for order, operands in (("release", []), ("acquire", [at(value("p0", "a")), constant("i32", 128)])):
            opcode = f"INT_FENCE_PROXY_TENSORMAP_GENERIC_{order.upper()}_{scope.upper()}"
            name = f"nvvm.fence.proxy.tensormap_generic.{order}.{scope}"
            intrinsic(name, [], operands, opcode, f"fence.proxy.tensormap::generic.{order}.{scope}")


def mbarriers():
    count, state = value("i32", "count"), value("i64", "state")
    actions = {
        "mbarrier.init": ([], [count]),
        "mbarrier.inval": ([], []),
        "mbarrier.arrive": (["i64"], []),
        "mbarrier.arrive.noComplete": (["i64"], [count]),
        "mbarrier.arrive_drop": (["i64"], []),
        "mbarrier.arrive_drop.noComplete": (["i64"], [count]),
        "mbarrier.test_wait": (["i1"], [state]),
        "cp.async.mbarrier.arrive": ([], []),
        "cp.async.mbarrier.arrive.noinc": ([], []),
    }
    for (action, (results, rest)), (pointer, space) in product(
        actions.items(), (("p0", ""), ("p3", ".shared"))
    ):
        name, operands = action + space, [at(value(pointer, "a")), *rest]
        intrinsic(
            f"nvvm.{name.replace('_', '.')}", results, operands, name.replace(".", "_").upper(), f"{name}.b64"
        )
    intrinsic(
        "nvvm.mbarrier.pending.count",
        ["i32"],
        [state],
        "MBARRIER_PENDING_COUNT",
        "mbarrier.pending_count.b64",
    )


def small_copies():
    ends = at(value("p3", "a")), at(value("p1", "a"))
    for (cache, length), form in product((("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16)), ("", "r", "i")):
        size = values("i32", form)
        call(f"nvvm.cp.async.{cache}.shared.global.{length}{'.s' * len(form)}", [], *ends, *size)
        opcode = f"CP_ASYNC_{cache.upper()}_SHARED_GLOBAL_{length}{'_s' * len(form)}{form.strip('r')}"
        expect(opcode, spelt(f"cp.async.{cache}.shared.global", *ends, length, *size))
    for action in ("commit_group", "wait_group", "wait_all"):
        name, pending = (
            f"nvvm.cp.async.{action.replace('_', '.')}",
            [constant("i32", 1)] * (action == "wait_group"),
        )
        intrinsic(name, [], pending, f"CP_ASYNC_{action.upper()}", f"cp.async.{action}")


def addresses(width):
    function()
    for space in ("global", "shared", "local", "const", "shared::cluster"):
        name, opcode = (
            f"nvvm.isspacep.{space.replace('::', '.')}",
            f"isspace_{space.replace('::', '_')}_{width}",
        )
        intrinsic(name, ["i1"], [value("p0", "a")], opcode, f"isspacep.{space}")
    for space, given, mapped in (("", "p0", "p0"), (".shared::cluster", "p3", "p7")):
        name, pointer = space.replace("::", "."), value(given, "a")
        variant = f"{name.replace('.', '_')}_{width}"
        for form in "ri":
            operands, opcode = [pointer, value("i32", "b", form)], f"mapa{variant}{form.strip('r')}"
            intrinsic(f"nvvm.mapa{name}", [mapped], operands, opcode, f"mapa{space}.u{width}")
        intrinsic(
            f"nvvm.getctarank{name}",
            ["i32"],
            [pointer],
            f"getctarank{variant}",
            f"getctarank{space}.u{width}",
        )
    call("nvvm.is_explicit_cluster", ["i1"])
    expect("is_explicit_cluster", "mov.pred NEW, %is_explicit_cluster;")


def everything():
    for part in (special_registers, barriers, fences, mbarriers, small_copies):
        function()
        part()
    addresses("64")


write(everything, addresses)
