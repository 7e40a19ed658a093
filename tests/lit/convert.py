# Comparisons, selects and conversions, between every pair of types.
#
# RUN: %python %s > %t.ll
# RUN: llc < %t.ll -mcpu=sm_90 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_90 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE

from itertools import permutations, product

from Inputs.cases import (
    FLUSHING,
    PAIRS,
    emit,
    expect,
    function,
    intrinsic,
    ir_type,
    keep,
    returned,
    size,
    spelt,
    value,
    values,
    write,
)

INTEGERS = ("i16", "i32", "i64")
FLOATS = ("f16", "bf16", "f32", "f64")


def compare(code, type, forms, mnemonic):
    function()
    a, b = values(type, forms)
    keep("i1", emit(f"{code} {a.typed}, {b.ir}"))
    expect(f"SETP_{type}{forms}", spelt(mnemonic, "NEW", a, b))


def comparisons():
    for type in INTEGERS:
        compare("icmp eq", type, "rr", f"setp.eq.b{size(type)}")
        compare("icmp ult", type, "rr", f"setp.lt.u{size(type)}")
        compare("icmp sgt", type, "ri", f"setp.gt.s{size(type)}")
    for type in FLOATS:
        compare("fcmp oge", type, "rr", f"setp.ge.{type}")
    for type in ("f32", "f64"):
        compare("fcmp une", type, "ri", f"setp.neu.{type}")
        function()
        a = value(type, "a")
        magnitude = emit(f"call {ir_type(type)} @llvm.fabs.{type}({a.typed})")
        keep("i1", emit(f"fcmp oeq {ir_type(type)} {magnitude}, 0x7FF0000000000000"))
        expect(f"TESTINF_{type}r", spelt(f"testp.infinite.{type}", "NEW", a))
    for type, ftz in (("f16x2", ".ftz"), ("bf16x2", "")):
        function(FLUSHING)
        a, b = returned(type, "a"), returned(type, "b")
        lanes = emit(f"fcmp olt {a.typed}, {b.ir}")
        for lane in (0, 1):
            keep("i1", emit(f"extractelement <2 x i1> {lanes}, i32 {lane}"))
        expect(f"SETP_{type}rr", spelt(f"setp.lt{ftz}.{type}", "NEW|NEW", a, b))


def selects():
    cases = [*product((*INTEGERS, *FLOATS), ("rr", "ri", "ir", "ii")), *product((*PAIRS, "8x4"), ["rr"])]
    for type, forms in cases:
        function()
        (a, b), condition = values(type, forms), value("i1", "p")
        keep(type, emit(f"select {condition.typed}, {a.typed}, {b.typed}"))
        raw = f"b{size(type)}" if "x" not in type else "b64" if type == "f32x2" else "b32"
        name = type if type in FLOATS else raw
        expect(f"SELP_{name}{forms}", spelt(f"selp.{raw if raw == 'b16' else name}", "NEW", a, b, condition))


def opaque(type):
    """A volatile load still takes in an extension, so the value goes through some arithmetic first."""
    a = value(type, "a")
    if type == "i1":
        return a
    code = f"fadd {a.typed}, {a.ir}" if type in FLOATS else f"udiv {a.typed}, {value(type, 'b').ir}"
    return a._replace(ir=emit(code), ptx="NEW")


def convert(operation, source, target, opcode, *ptx):
    """`{}` in the PTX stands for the source. The function flushes subnormal floats."""
    function(FLUSHING)
    a = opaque(source)
    result = emit(f"{operation} {a.typed} to {ir_type(target)}")
    if target in INTEGERS:
        emit(f'call void asm sideeffect "", "{"hrl"[INTEGERS.index(target)]}"({target} {result})')
    else:
        keep(target, result)
    expect(opcode, *(line.format(a) for line in ptx))


def cvt(operation, source, target, mode=""):
    """The types are as PTX names them, with a sign."""
    held = [type if type in FLOATS else f"i{size(type)}" for type in (source, target)]
    convert(operation, *held, f"CVT_{target}_{source}", f"cvt{mode}.{target}.{source} NEW, {{}};")


def between_integers():
    for narrow, wide in ((16, 32), (16, 64), (32, 64)):
        cvt("sext", f"s{narrow}", f"s{wide}")
        cvt("zext", f"u{narrow}", f"u{wide}")
        cvt("trunc", f"u{wide}", f"u{narrow}")
    for type in INTEGERS:
        width = size(type)
        for operation, true in (("zext", 1), ("sext", -1)):
            convert(operation, "i1", type, f"SELP_b{width}ii", f"selp.b{width} NEW, {true}, 0, {{}};")
        test = f"and.b{width} NEW, {{}}, 1;", f"setp.ne.b{width} NEW, NEW, 0;"
        convert("trunc", type, "i1", f"SETP_{type}ri", *test)
        for narrow in (8, 16, 32)[: INTEGERS.index(type) + 1]:
            function()
            shifted = emit(f"shl {opaque(type).typed}, {width - narrow}")
            keep(type, emit(f"ashr {type} {shifted}, {width - narrow}"))
            expect(f"CVT_INREG_s{width}_s{narrow}", f"cvt.s{width}.s{narrow} NEW, NEW;")


def loose_extensions():
    """Where the new bits are masked or shifted out, they may hold anything."""
    for odd, held, wide in ((8, 16, 32), (8, 16, 64), (24, 32, 64)):
        function()
        a = emit(f"trunc {opaque(f'i{held}').typed} to i{odd}")
        keep(f"i{wide}", emit(f"zext i{odd} {emit(f'mul i{odd} {a}, {a}')} to i{wide}"))
        expect(
            f"CVT_u{wide}_u{held}", f"cvt.u{wide}.u{held} NEW, NEW;", f"and.b{wide} NEW, NEW, {2**odd - 1};"
        )
    for type in INTEGERS:
        function()
        a = value("i1", "a")
        keep(type, emit(f"shl {type} {emit(f'zext {a.typed} to {type}')}, {size(type) - 1}"))
        expect(f"SELP_b{size(type)}ii", f"selp.b{size(type)} NEW, -1, 0, {a};")


def with_floats():
    for real, sign in product(FLOATS, "su"):
        for width in (16, 32, 64):
            cvt(f"{sign}itofp", f"{sign}{width}", real, ".rn")
            cvt(f"fpto{sign}i", real, f"{sign}{width}", ".rzi" + ".ftz" * (real == "f32"))
        choose = f"selp.b32 NEW, {-1 if sign == 's' else 1}, 0, {{}};"
        convert(
            f"{sign}itofp", "i1", real, f"CVT_{real}_{sign}32", choose, f"cvt.rn.{real}.{sign}32 NEW, NEW;"
        )
        test = f"cvt.rzi.{sign}32.{real} NEW, {{}};", "setp.ne.b32 NEW, NEW, 0;"
        convert(f"fpto{sign}i", real, "i1", f"CVT_{sign}32_{real}", *test)

    for narrow, wide in permutations(FLOATS, 2):
        if size(narrow) < size(wide):
            cvt("fptrunc", wide, narrow, ".rn" + ".ftz" * (narrow == "f32"))
            cvt("fpext", narrow, wide, ".ftz" * (narrow == "f32"))

    modes = {
        "floor": "rmi",
        "ceil": "rpi",
        "trunc": "rzi",
        "rint": "rni",
        "nearbyint": "rni",
        "roundeven": "rni",
    }
    for real in FLOATS:
        function(FLUSHING)
        for name, mode in modes.items():
            mnemonic = f"cvt.{mode}{'.ftz' * (real == 'f32')}.{real}.{real}"
            intrinsic(f"{name}.{real}", [real], [value(real, name)], f"CVT_{real}_{real}", mnemonic)


def everything():
    for part in (comparisons, selects, between_integers, loose_extensions, with_floats):
        part()


write(everything)
