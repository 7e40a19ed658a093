# Loads, stores and casts in each address space, at both widths of a pointer; each type of register; fences.
#
# RUN: %python %s accesses 64 > %t.ll
# RUN: llc < %t.ll -mcpu=sm_90 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_90 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s accesses 32 > %t.ll
# RUN: llc < %t.ll -mtriple=nvptx -mcpu=sm_90 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mtriple=nvptx -mcpu=sm_90 -stop-after=finalize-isel \
# RUN:   | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s types > %t.ll
# RUN: llc < %t.ll -mcpu=sm_100 -mattr=+ptx88 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_100 -mattr=+ptx88 -stop-after=finalize-isel \
# RUN:   | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s short_casts > %t.ll
# RUN: llc < %t.ll -mcpu=sm_90 --nvptx-short-ptr | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_90 --nvptx-short-ptr -stop-after=finalize-isel \
# RUN:   | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s fences one-way > %t.ll
# RUN: llc < %t.ll -mcpu=sm_100 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_100 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s fences two-way > %t.ll
# RUN: llc < %t.ll -mcpu=sm_90 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_90 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s fences membar > %t.ll
# RUN: llc < %t.ll -mcpu=sm_60 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_60 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE

from itertools import product

from Inputs.cases import braces, emit, expect, function, ir_type, keep, value, write

SPACES = {
    "p0": "",
    "p1": ".global",
    "p3": ".shared",
    "p4": ".const",
    "p5": ".local",
    "p7": ".shared::cluster",
}


def moves(pointer, space):
    for width, lanes in [*product((8, 16, 32, 64), [1]), (32, 2), (32, 4), (64, 2)]:
        function()
        type, vector = f"i{width}" if lanes == 1 else f"<{lanes} x i{width}>", f".v{lanes}" * (lanes > 1)
        opcode = f"V_i{width}_v{lanes}" if lanes > 1 else f"_i{max(width, 16)}"
        data, base = braces(["NEW"] * lanes) if lanes > 1 else "NEW", value(pointer, "base")
        loaded = emit(f"load {type}, {ir_type(pointer)} {emit(f'getelementptr i8, {base.typed}, i32 32')}")
        expect(f"LD{opcode}", f"ld{space}{vector}.b{width} {data}, [{base}+32];")
        if space == ".const":
            keep(type, loaded)
        else:
            emit(f"store {type} {loaded}, {base.typed}")
            expect(f"ST{opcode}", f"st{space}{vector}.b{width} [{base}], {data};")


def casts(pointer, space, width):
    function()
    name = space.replace("::", "_").replace(".", "_") + "_64" * (width == "64")
    for source, target, mnemonic in ((pointer, "p0", "cvta"), ("p0", pointer, "cvta.to")):
        a = value(source, "a")
        keep(target, emit(f"addrspacecast {a.typed} to {ir_type(target)}"))
        expect(mnemonic.replace(".", "_") + name, f"{mnemonic}{space}.u{width} NEW, {a};")


def registers(type, size, count):
    """An access of so many registers of one type. Lanes of 16 bits are separate only if they are used so."""
    function()
    lanes, _, element = ir_type(type).strip("<>").rpartition(" x ")
    whole = ir_type(type) if count == 1 else f"<{count * int(lanes or 1)} x {element}>"
    name, vector = (f"V_i{size}_v{count}", f".v{count}") if count > 1 else (f"_i{size}", "")
    data = braces(["NEW"] * count) if count > 1 else "NEW"
    parts, constraint = count > 1 and not lanes, {16: "h", 32: "r", 64: "l"}[size]
    for ending, opcode in (("", f"LD{name}"), (", !invariant.load !{}", f"LD_GLOBAL_NC_{vector[1:]}i{size}")):
        base = value("p1", "unchanging" if ending else "base")
        loaded = emit(f"load {whole}, {base.typed}{ending}")
        expect(opcode, f"ld.global{'.nc' * bool(ending)}{vector}.b{size} {data}, [{base}];")
        for at in range(count) if parts else ():
            lane = emit(f"extractelement {whole} {loaded}, i32 {at}")
            emit(f'call void asm sideeffect "", "{constraint}"({element} {lane})')
        if not parts:
            keep(whole, loaded)
    stored = "poison" if parts else emit(f"load volatile {whole}, {base.typed}")
    for at in range(count) if parts else ():
        lane = emit(f'call {element} asm sideeffect "", "={constraint}"()')
        stored = emit(f"insertelement {whole} {stored}, {element} {lane}, i32 {at}")
    emit(f"store {whole} {stored}, {base.typed}")
    expect(f"ST{name}", f"st.global{vector}.b{size} [{base}], {data};")


def types():
    sizes = {16: "i16 f16 bf16", 32: "i32 f32 16x2 f16x2 bf16x2 8x4", 64: "i64 f64 f32x2"}
    for size, names in sizes.items():
        for type, count in product(names.split(), (1, 2, 4, 8) if size == 32 else (1, 2, 4)):
            registers(type, size, count)


def short_casts():
    for pointer in ("p3", "p4", "p5", "p7"):
        function()
        space = SPACES[pointer]
        name = space.replace("::", "_").replace(".", "_")
        keep("p0", emit(f"addrspacecast {(a := value(pointer, 'a')).typed} to ptr"))
        expect(f"cvta{name}_64", f"cvt.u64.u32 NEW, {a};", f"cvta{space}.u64 NEW, NEW;")
        keep(pointer, emit(f"addrspacecast {(b := value('p0', 'b')).typed} to {ir_type(pointer)}"))
        expect(f"cvta_to{name}_64", f"cvta.to{space}.u64 NEW, {b};", "cvt.u32.u64 NEW, NEW;")


def fences(generation):
    function()
    scopes = {"block": "cta", "cluster": "cluster", "device": "gpu", "": "sys"}
    for (scope, reach), ordering in product(scopes.items(), ("acquire", "release", "acq_rel", "seq_cst")):
        if generation == "membar" and reach == "cluster":
            continue
        emit(f'fence syncscope("{scope}") {ordering}')
        if generation == "membar":
            level = reach.replace("gpu", "gl")
            expect(f"INT_MEMBAR_{level.upper()}", f"membar.{level};")
        else:
            kind = "acq_rel" if generation == "two-way" and ordering != "seq_cst" else ordering
            expect(f"atomic_thread_fence_{kind}_{reach}", f"fence.{kind.replace('seq_cst', 'sc')}.{reach};")


def accesses(width):
    for pointer, space in SPACES.items():
        moves(pointer, space)
        if space and (pointer != "p7" or width == "64"):
            casts(pointer, space, width)
    casts("p101", ".param", width)

    function()
    base = value("p1", "base")
    keep("i32", emit(f"load i32, {base.typed}, !invariant.load !{{}}"))
    expect("LD_GLOBAL_NC_i32", f"ld.global.nc.b32 NEW, [{base}];")
    loaded = emit(f'load atomic i32, {base.typed} syncscope("device") acquire, align 4')
    expect("LD_i32", f"ld.acquire.gpu.global.b32 NEW, [{base}];")
    emit(f'store atomic i32 {loaded}, {base.typed} syncscope("block") release, align 4')
    expect("ST_i32", f"st.release.cta.global.b32 [{base}], NEW;")


write(accesses, types, short_casts, fences)
