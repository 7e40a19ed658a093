# mma.sync, ldmatrix and stmatrix, and the conversions of 8-bit floats. The register counts are the PTX ISA's.
#
# RUN: %python %s > %t.ll
# RUN: llc < %t.ll -mcpu=sm_90 -mattr=+ptx81 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_90 -mattr=+ptx81 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE

from itertools import product

from Inputs.cases import at, braces, call, expect, function, intrinsic, value, write

# For each input type and shape: the registers of A and of B, and the elements of C in a lane.
SHAPES = {
    "f16": {"m8n8k4": (2, 2, 8), "m16n8k8": (2, 1, 4), "m16n8k16": (4, 2, 4)},
    "bf16": {"m16n8k8": (2, 1, 4), "m16n8k16": (4, 2, 4)},
    "tf32": {"m16n8k4": (2, 1, 4), "m16n8k8": (4, 2, 4)},
    "f64": {"m8n8k4": (1, 1, 2)},
    "s8": {"m8n8k16": (1, 1, 2), "m16n8k16": (2, 1, 4), "m16n8k32": (4, 2, 4)},
    "s4": {"m8n8k32": (1, 1, 2), "m16n8k32": (2, 1, 4), "m16n8k64": (4, 2, 4)},
    "b1": {"m8n8k128": (1, 1, 2), "m16n8k128": (2, 1, 4), "m16n8k256": (4, 2, 4)},
}


def registers(matrix, element, count):
    type = {"f16": "f16x2", "f32": "f32", "f64": "f64"}.get(element, "i32")
    return [type] * (count // 2 if element == "f16" and matrix in "cd" else count)


def share(matrix, element, count):
    return [value(type, f"{matrix}{index}") for index, type in enumerate(registers(matrix, element, count))]


def multiply(shape, counts, types, named, form=".row.col", operation=""):
    result, *inputs = types.split(".")
    d, (a, b, c) = registers("d", result, counts[2]), map(share, "abc", inputs, counts)
    name = f"mma{operation}.{shape}{form}.{named}"
    call(f"nvvm.{name}", d, *a, *b, *c)
    expect(
        name.replace(".", "_").upper(),
        f"mma.sync.aligned.{shape}{form}.{types}{operation}",
        *(f"{braces(each)}," for each in (["NEW"] * len(d), a, b)),
        f"{braces(c)};",
    )


def products(element, shape, counts):
    if element == "f16":
        is_oldest = shape == "m8n8k4"
        layouts = product(("row", "col"), repeat=2) if is_oldest else [("row", "col")]
        sums = [("f16", "f16"), ("f32", "f32"), *([("f32", "f16")] if is_oldest else [])]
        for (a, b), (d, c) in product(layouts, sums):
            multiply(shape, counts, f"{d}.f16.f16.{c}", f"{d}.{c}", f".{a}.{b}")
    elif element == "b1":
        for operation in (".xor.popc", ".and.popc"):
            multiply(shape, counts, "s32.b1.b1.s32", "b1", operation=operation)
    elif element[0] == "s":
        for a, b, clamp in product(*[(element, f"u{element[1]}")] * 2, ("", ".satfinite")):
            multiply(shape, counts, f"s32.{a}.{b}.s32", a if a == b else f"{a}.{b}", f".row.col{clamp}")
    else:
        total = "f64" if element == "f64" else "f32"
        multiply(shape, counts, f"{total}.{element}.{element}.{total}", element)


def transfers():
    for count, transposed, (pointer, space) in product(
        (1, 2, 4), ("", ".trans"), [("p0", ""), ("p3", ".shared")]
    ):
        form = f"matrix.sync.aligned.m8n8.x{count}{transposed}"
        opcode = f"{form}.b16{space}".replace(".", "_").upper()
        address, words = value(pointer, "address"), share("a", "s32", count)
        call(f"nvvm.ld{form}.b16.{pointer}", ["i32"] * count, address)
        expect(f"LD{opcode}", f"ld{form}{space}.b16 {braces(['NEW'] * count)}, {at(address)};")
        call(f"nvvm.st{form}.b16.{pointer}", [], address, *words)
        expect(f"ST{opcode}", f"st{form}{space}.b16 {at(address)}, {braces(words)};")


def small_floats():
    for pair, (relu, ending) in product(("e4m3x2", "e5m2x2"), [("", ""), (".relu", "_RELU")]):
        sources = {"f32": [value("f32", "high"), value("f32", "low")], "f16x2": [value("f16x2", "a")]}
        for source, operands in sources.items():
            name = f"nvvm.{source.replace('f32', 'ff')}.to.{pair}.rn{relu}"
            mnemonic = f"cvt.rn.satfinite{relu}.{pair}.{source}"
            intrinsic(name, ["i16"], operands, f"CVT_{pair}_{source}{ending}", mnemonic)
        name, mnemonic = f"nvvm.{pair}.to.f16x2.rn{relu}", f"cvt.rn{relu}.f16x2.{pair}"
        intrinsic(name, ["f16x2"], [value("i16", "a")], f"CVT_f16x2_{pair}{ending}", mnemonic)


def everything():
    for element, shapes in SHAPES.items():
        function()
        for shape, counts in shapes.items():
            products(element, shape, counts)
    for part in (transfers, small_floats):
        function()
        part()


write(everything)
