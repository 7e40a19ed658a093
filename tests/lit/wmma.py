# WMMA: shape x type x layout x stride x memory. The fragment sizes are the PTX ISA's.
#
# RUN: %python %s current > %t.ll
# RUN: llc < %t.ll -mcpu=sm_80 -mattr=+ptx71 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_80 -mattr=+ptx71 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s saturating_floats > %t.ll
# RUN: llc < %t.ll -mcpu=sm_70 -mattr=+ptx61 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_70 -mattr=+ptx61 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE

from itertools import product

from Inputs.cases import ROUNDINGS, at, braces, call, expect, function, value, write

USUAL_SHAPES = ("m16n16k16", "m32n8k16", "m8n32k16")
USUAL_SUMS = {"f16": 4, "f32": 8, "s32": 8}
# For each shape: the registers of A and of B by type, and those of C and D.
SHAPES = {
    "m16n16k16": ({"f16": (8, 8), "bf16": (4, 4), "s8": (2, 2), "u8": (2, 2)}, USUAL_SUMS),
    "m32n8k16": ({"f16": (8, 8), "bf16": (8, 2), "s8": (4, 1), "u8": (4, 1)}, USUAL_SUMS),
    "m8n32k16": ({"f16": (8, 8), "bf16": (2, 8), "s8": (1, 4), "u8": (1, 4)}, USUAL_SUMS),
    "m16n16k8": ({"tf32": (4, 4)}, {"f32": 8}),
    "m8n8k4": ({"f64": (1, 1)}, {"f64": 2}),
    "m8n8k32": ({"s4": (1, 1), "u4": (1, 1)}, {"s32": 2}),
    "m8n8k128": ({"b1": (1, 1)}, {"s32": 2}),
}
SPACES = {"p0": "", "p1": ".global", "p3": ".shared"}


def registers(shape, matrix, element):
    inputs, sums = SHAPES[shape]
    count = inputs[element]["ab".index(matrix)] if matrix in "ab" else sums[element]
    return [{"f16": "f16x2", "f32": "f32", "f64": "f64"}.get(element, "i32")] * count


def fragment(shape, matrix, element):
    return [value(type, f"{matrix}{index}") for index, type in enumerate(registers(shape, matrix, element))]


def layouts(matrix, element):
    return [{"a": "row", "b": "col"}[matrix]] if element in ("s4", "u4", "b1") else ["row", "col"]


def opcode_of(name):
    return name.replace(".", "_").upper()


def transfers(shape, matrix, element):
    for layout, strided, (pointer, space) in product(layouts(matrix, element), (0, 1), SPACES.items()):
        action = "store" if matrix == "d" else "load"
        name = f"wmma.{shape}.{action}.{matrix}.{layout}{'.stride' * strided}.{element}"
        address, stride = value(pointer, "address"), [value("i32", "stride")] * strided
        if matrix == "d":
            data = fragment(shape, matrix, element)
            call(f"nvvm.{name}.{pointer}", [], address, *data, *stride)
            text = f"{at(address)},{braces(data)}"
        else:
            results = registers(shape, matrix, element)
            call(f"nvvm.{name}.{pointer}", results, address, *stride)
            text = f"{braces(['NEW'] * len(results))}, {at(address)}"
        mnemonic = f"wmma.{action}.{matrix}.sync.aligned.{layout}.{shape}{space}.{element}"
        expect(opcode_of(name + space), f"{mnemonic} {', '.join([text, *map(str, stride)])};")


def multiply(shape, element, d, c, operation="", rounding="", clamp="", aligned=".aligned"):
    for a_layout, b_layout in product(layouts("a", element), layouts("b", element)):
        parts = fragment(shape, "a", element), fragment(shape, "b", element), fragment(shape, "c", c)
        results = registers(shape, "d", d)
        named, printed = (f"{d}.{c}",) * 2 if element == "f16" else (element, f"{d}.{element}.{element}.{c}")
        name = f"wmma.{shape}.mma{operation}.{a_layout}.{b_layout}{rounding}.{named}{clamp}"
        call(f"nvvm.{name}", results, *parts[0], *parts[1], *parts[2])
        expect(
            opcode_of(name),
            f"wmma.mma{operation}.sync{aligned}.{a_layout}.{b_layout}.{shape}{rounding}.{printed}{clamp}",
            *(f"{braces(each)}," for each in (["NEW"] * len(results), *parts[:2])),
            f"{braces(parts[2])};",
        )


def products(shape, element):
    if element == "f16":
        for d, c in product(("f16", "f32"), repeat=2):
            multiply(shape, element, d, c)
    elif element == "f64":
        for rounding in ("", *(f".{mode}" for mode in ROUNDINGS)):
            multiply(shape, element, "f64", "f64", rounding=rounding)
    elif element == "b1":
        for operation in (".xor.popc", ".and.popc"):
            multiply(shape, element, "s32", "s32", operation)
    elif element[0] in "su":
        for clamp in ("", ".satfinite"):
            multiply(shape, element, "s32", "s32", clamp=clamp)
    else:
        multiply(shape, element, "f32", "f32")


def current():
    for shape, (inputs, sums) in SHAPES.items():
        function()
        for matrix, element in [*product("ab", inputs), *product("cd", sums)]:
            transfers(shape, matrix, element)
        for element in inputs:
            products(shape, element)


def saturating_floats():
    """These went with PTX 6.5, and before PTX 6.3 there is no `.aligned`."""
    function()
    for shape, d, c in product(USUAL_SHAPES, ("f16", "f32"), ("f16", "f32")):
        multiply(shape, "f16", d, c, clamp=".satfinite", aligned="")


write(current, saturating_floats)
