# Loads, stores and casts in each address space, at both widths of a pointer.
#
# RUN: %python %s accesses 64 > %t.ll
# RUN: llc < %t.ll -mcpu=sm_90 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_90 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s accesses 32 > %t.ll
# RUN: llc < %t.ll -mtriple=nvptx -mcpu=sm_90 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mtriple=nvptx -mcpu=sm_90 -stop-after=finalize-isel \
# RUN:   | FileCheck %t.ll --check-prefix=OPCODE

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


def accesses(width):
    for pointer, space in SPACES.items():
        moves(pointer, space)
        if space and (pointer != "p7" or width == "64"):
            casts(pointer, space, width)

    function()
    base = value("p1", "base")
    keep("i32", emit(f"load i32, {base.typed}, !invariant.load !{{}}"))
    expect("LD_GLOBAL_NC_i32", f"ld.global.nc.b32 NEW, [{base}];")
    loaded = emit(f'load atomic i32, {base.typed} syncscope("device") acquire, align 4')
    expect("LD_i32", f"ld.acquire.gpu.global.b32 NEW, [{base}];")
    emit(f'store atomic i32 {loaded}, {base.typed} syncscope("block") release, align 4')
    expect("ST_i32", f"st.release.cta.global.b32 [{base}], NEW;")


write(accesses)
