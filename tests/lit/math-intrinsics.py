# The llvm.nvvm math intrinsics: operation x rounding x precision.
#
# RUN: %python %s > %t.ll
# RUN: llc < %t.ll -mcpu=sm_80 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_80 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE

from itertools import product

from Inputs.cases import (
    FLUSHING,
    ROUNDINGS,
    call,
    emit,
    expect,
    function,
    intrinsic,
    keep,
    spelt,
    value,
    values,
    write,
)

# The end of an intrinsic's name, its type, and PTX's modifier.
PRECISIONS = [("f", "f32", ""), ("ftz.f", "f32", ".ftz"), ("d", "f64", "")]
C_TYPES = {"i": "s32", "ui": "u32", "ll": "s64", "ull": "u64", "f": "f32", "d": "f64"}


def check(name, type, count, mnemonic, opcode=None, result=None):
    opcode = opcode or f"INT_NVVM_{name.replace('.', '_').upper()}"
    intrinsic(f"nvvm.{name}", [result or type], values(type, "r" * count), opcode, mnemonic)


def held_in(ptx_type):
    return ptx_type if ptx_type[0] == "f" else f"i{ptx_type[1:]}"


def reals():
    for suffix, type, ftz in PRECISIONS:
        for rounding in ROUNDINGS:
            for name, count in {"rcp": 1, "sqrt": 1, "add": 2, "mul": 2, "div": 2, "fma": 3}.items():
                text = f".{rounding}{ftz}.{type}"
                opcode = f"INT_NVVM_FMA{text.replace('.', '_')}" if name == "fma" else None
                check(f"{name}.{rounding}.{suffix}", type, count, name + text, opcode)
        for name in ("min", "max"):
            check(f"f{name}.{suffix}", type, 2, f"{name}{ftz}.{type}", f"{name.upper()}_{type}_rr")
        for name, mode in {"floor": "rmi", "ceil": "rpi", "round": "rni", "trunc": "rzi"}.items():
            check(f"{name}.{suffix}", type, 1, f"cvt.{mode}{ftz}.{type}.{type}", f"CVT_{type}_{type}")
        check(f"saturate.{suffix}", type, 1, f"cvt{ftz}.sat.{type}.{type}", f"CVT_{type}_{type}")
        check(f"fabs{ftz}.{type}", type, 1, f"abs{ftz}.{type}", f"ABS_{type}{ftz}".replace(".", "_").upper())
    for type, suffix in {"f16": "f16", "f16x2": "v2f16", "bf16": "bf16", "bf16x2": "v2bf16"}.items():
        for ftz in ("", ".ftz")[: 1 + (type[0] == "f")]:
            check(
                f"fabs{ftz}.{suffix}",
                type,
                1,
                f"abs{ftz}.{type}",
                f"ABS_{type}{ftz}".replace(".", "_").upper(),
            )


def approximations():
    for ftz in ("", ".ftz"):
        for name in ("sin", "cos", "ex2", "lg2", "rsqrt"):
            check(f"{name}.approx{ftz}.f", "f32", 1, f"{name}.approx{ftz}.f32", f"{name.upper()}_APPROX_f32")
        check(f"rsqrt.approx{ftz}.d", "f64", 1, f"rsqrt.approx{ftz}.f64", "RSQRT_APPROX_f64")
        check(f"sqrt.approx{ftz}.f", "f32", 1, f"sqrt.approx{ftz}.f32")
        check(f"div.approx{ftz}.f", "f32", 2, f"div.approx{ftz}.f32")
        check(f"div.full{ftz}", "f32", 2, f"div.full{ftz}.f32", "FDIV32rr")
    for suffix in "fd":
        check(f"rcp.approx.ftz.{suffix}", C_TYPES[suffix], 1, f"rcp.approx.ftz.{C_TYPES[suffix]}")


def conversions():
    pairs = [
        pair for whole in ("i", "ui", "ll", "ull") for real in "fd" for pair in ((whole, real), (real, whole))
    ]
    for (source, target), rounding in product([*pairs, ("d", "f")], ROUNDINGS):
        read, made = C_TYPES[source], C_TYPES[target]
        for ftz in ("", ".ftz")[: 1 + (source == "f" or source + target == "df")]:
            mnemonic = f"cvt.{rounding}{'i' * (made[0] != 'f')}{ftz}.{made}.{read}"
            name = f"{source}2{target}.{rounding}{ftz}"
            check(name, held_in(read), 1, mnemonic, f"CVT_{made}_{read}", held_in(made))
    for mode in ("rn", "rz", "rn.relu", "rz.relu"):
        for name, made in (("f", "bf16"), ("ff", "f16x2"), ("ff", "bf16x2")):
            check(
                f"{name}2{made}.{mode}", "f32", len(name), f"cvt.{mode}.{made}.f32", f"CVT_{made}_f32", made
            )
    for ftz in ("", ".ftz"):
        check(f"f2h.rn{ftz}", "f32", 1, f"cvt.rn{ftz}.f16.f32", "CVT_f16_f32", "i16")
    check("f2tf32.rna", "f32", 1, "cvt.rna.tf32.f32", "CVT_to_tf32_rna", "i32")


def integers():
    for suffix, type in {"s": "s16", "us": "u16", "i": "s32", "ui": "u32", "ll": "s64", "ull": "u64"}.items():
        check(f"mulhi.{suffix}", held_in(type), 2, f"mul.hi.{type}")
        check(f"sad.{suffix}", held_in(type), 3, f"sad.{type}")
    for suffix in ("i", "ui"):
        check(f"mul24.{suffix}", "i32", 2, f"mul24.lo.{C_TYPES[suffix]}")
    for a, b in product("su", repeat=2):
        check(f"idp4a.{a}.{b}", "i32", 3, f"dp4a.{a}32.{b}32", f"DOT4_{a}{b}")
    for mode in ("", ".f4e", ".b4e"):
        check(f"prmt{mode}", "i32", 3, f"prmt.b32{mode}", "PRMT_B32rrr")
    for mode in (".rc8", ".ecl", ".ecr", ".rc16"):
        word, selector = values("i32", "rr")
        call(f"nvvm.prmt{mode}", ["i32"], word, selector)
        expect("PRMT_B32rir", spelt(f"prmt.b32{mode}", "NEW", word, 0, selector))


def square_roots():
    """These follow the function's attributes."""
    for (ftz, flushing), rough in product((("", ""), (".ftz", FLUSHING)), (0, 1)):
        function(flushing + ' "unsafe-fp-math"="true"' * rough)
        mode = ("rn", "approx")[rough]
        opcode = f"INT_NVVM_SQRT_{mode}{ftz}_F".replace(".", "_").upper()
        intrinsic("nvvm.sqrt.f", ["f32"], [value("f32", "a")], opcode, f"sqrt.{mode}{ftz}.f32")
    a = value("f32", "b")
    keep("f32", emit(f"fdiv float 1.0, {emit(f'call float @llvm.nvvm.sqrt.f({a.typed})')}"))
    expect("RSQRT_APPROX_f32", spelt("rsqrt.approx.ftz.f32", "NEW", a))


def everything():
    for part in (reals, approximations, conversions, integers):
        function()
        part()
    square_roots()


write(everything)
