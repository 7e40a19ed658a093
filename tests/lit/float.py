# Floating-point arithmetic: operation x format x register or constant x contraction or precision.
#
# RUN: %python %s everything > %t.ll
# RUN: llc < %t.ll -mcpu=sm_100 --nvptx-fma-level=0 --nvptx-approx-log2f32 \
# RUN:   | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_100 --nvptx-fma-level=0 --nvptx-approx-log2f32 -stop-after=finalize-isel \
# RUN:   | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s division 1 > %t.ll
# RUN: llc < %t.ll --nvptx-prec-divf32=1 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll --nvptx-prec-divf32=1 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s division 3 > %t.ll
# RUN: llc < %t.ll --nvptx-prec-divf32=3 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll --nvptx-prec-divf32=3 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE

from itertools import product

from Inputs.cases import (
    FLUSHING,
    binary,
    call,
    constant,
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

SMALL = ("f16", "f16x2", "bf16", "bf16x2")
FORMATS = ("f64", "f32", "f32x2", *SMALL)


def forms_of(type):
    return "ri" if type in ("f32", "f64") else "r"


def flushed(type):
    """Every function here flushes all subnormals, which double and bfloat cannot."""
    return f"{'.ftz' * type.startswith(('f32', 'f16'))}.{type}"


def check(name, type, forms, opcode, mnemonic):
    function(FLUSHING)
    suffix = f"v2{type[:-2]}" if type.endswith("x2") else type
    intrinsic(f"{name}.{suffix}", [type], values(type, forms), opcode, mnemonic)


def arithmetic(type):
    for name, fused in product(("add", "sub", "mul"), (0, 1)):
        for form in "r" if name == "sub" else forms_of(type):
            opcode = f"F{name.upper()}{'_rn' * (not fused)}{type}r{form}"
            mnemonic = f"{name}{'.rn' * (not fused)}{flushed(type)}"
            binary(f"f{name}{' contract' * fused}", type, f"r{form}", opcode, mnemonic, FLUSHING)
    for b, c in product(forms_of(type), repeat=2):
        check(
            "fma", type, f"r{b}{c}", f"FMA_{type.upper().replace('X', 'x')}r{b}{c}", f"fma.rn{flushed(type)}"
        )


def signs_and_extremes(type):
    small = "_H" * (type in SMALL)
    sign = {"f64": -(1 << 63), "f32": -(1 << 31), "f16": -(1 << 15), "bf16": -(1 << 15)}.get(
        type, -0x7FFF_8000
    )
    width = 32 if type.endswith("x2") else size(type)
    for flag in ("nnan", ""):
        function(FLUSHING)
        a, b = returned(type, "a"), returned(type, "b")
        suffix = f"v2{type[:-2]}" if type.endswith("x2") else type
        keep(type, emit(f"call {flag} {ir_type(type)} @llvm.fabs.{suffix}({a.typed})"))
        if flag:
            expect(f"FABS{small}{type}", spelt(f"abs.{type}", "NEW", a))
        else:
            expect(f"ANDb{width}ri", spelt(f"and.b{width}", "NEW", a, ~sign))
        keep(type, emit(f"fneg {flag} {b.typed}"))
        if flag:
            expect(f"FNEG{small}{type}", spelt(f"neg.{type}", "NEW", b))
        else:
            expect(f"XORb{width}ri", spelt(f"xor.b{width}", "NEW", b, sign))
    for name, form in product(("min", "max"), forms_of(type)):
        check(f"{name}num", type, f"r{form}", f"{name.upper()}_{type}_r{form}", name + flushed(type))
        if type != "f64":
            mnemonic = name + flushed(type).replace(f".{type}", f".NaN.{type}")
            check(f"{name}imum", type, f"r{form}", f"{name.upper()}_NAN_{type}_r{form}", mnemonic)


def reciprocal(operation, type, opcode, mnemonic):
    function(FLUSHING)
    a = value(type, "a")
    keep(type, emit(f"{operation} {constant(type, 1).typed}, {a.ir}"))
    expect(opcode, spelt(mnemonic, "NEW", a))


def division(level):
    """A level of --nvptx-prec-divf32. `afn` asks for level 0, and 2 is the default."""
    opcode, mode, rcp_opcode, rcp_mode = {
        "0": ("FDIV32_approx_{}", "approx.ftz", "FRCP32_approx_r", "approx.ftz"),
        "1": ("FDIV32{}", "full.ftz", "FRCP32_approx_r", "approx.ftz"),
        "2": ("FDIV32{}_prec", "rn.ftz", "FRCP32r_prec", "rn.ftz"),
        "3": ("FDIV32{}_prec", "rn", "FRCP32r_prec", "rn"),
    }[level]
    operation = "fdiv afn" if level == "0" else "fdiv"
    for forms in ("rr", "ri"):
        binary(operation, "f32", forms, opcode.format(forms), f"div.{mode}.f32", FLUSHING)
    reciprocal(operation, "f32", rcp_opcode, f"rcp.{rcp_mode}.f32")


def double_division():
    for forms in ("rr", "ri"):
        binary("fdiv", "f64", forms, f"FDIV64{forms}", "div.rn.f64")
    reciprocal("fdiv", "f64", "FRCP64r", "rcp.rn.f64")
    b = value("f64", "b")
    keep("f64", emit(f"fdiv double -1.0, {b.ir}"))
    expect("FRCP64r", spelt("rcp.rn.f64", "NEW", b), "neg.f64 NEW, NEW;")


def functions():
    for type, letter in (("f32", "F"), ("f64", "D")):
        check("sqrt", type, "r", f"FSQRT{type}", f"sqrt.rn{flushed(type)}")
        function()
        magnitude, sign = values(type, "rr")
        call(f"copysign.{type}", [type], magnitude, sign)
        expect(f"COPYSIGN_{letter}", spelt(f"copysign.{type}", "NEW", sign, magnitude))
    for name in ("sin", "cos"):
        a = value("f32", "a")
        keep("f32", emit(f"call afn float @llvm.{name}.f32({a.typed})"))
        expect(f"{name.upper()}_APPROX_f32", spelt(f"{name}.approx.f32", "NEW", a))
    check("log2", "f32", "r", "LG2_APPROX_f32", "lg2.approx.ftz.f32")
    for type in ("f32", "f16", "f16x2"):
        check("exp2", type, "r", f"EX2_APPROX_{type}", f"ex2.approx{'.ftz' * (type == 'f32')}.{type}")
    for type, suffix in (("bf16", "bf16"), ("bf16x2", "v2bf16")):
        function(FLUSHING)
        keep(type, emit(f"call afn {ir_type(type)} @llvm.exp2.{suffix}({(a := value(type, 'a')).typed})"))
        expect(f"EX2_APPROX_{type}", spelt(f"ex2.approx.ftz.{type}", "NEW", a))
        call(f"exp2.{suffix}", [type], value(type, "b"))
        expect("EX2_APPROX_f32", "ex2.approx.f32 NEW, NEW;", "cvt.rn.bf16.f32 NEW, NEW;")


def everything():
    for type in FORMATS:
        arithmetic(type)
        if type != "f32x2":
            signs_and_extremes(type)
    division("0")
    division("2")
    double_division()
    functions()


write(everything, division)
