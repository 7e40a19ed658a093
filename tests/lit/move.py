# Constants, bitcasts, and the lanes of packed vectors.
#
# RUN: %python %s everything > %t.ll
# RUN: llc < %t.ll -mcpu=sm_80 -mattr=+ptx71 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_80 -mattr=+ptx71 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s halves tmp > %t.ll
# RUN: llc < %t.ll -mcpu=sm_80 -mattr=+ptx70 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_80 -mattr=+ptx70 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE

from itertools import permutations, product

from Inputs.cases import (
    call,
    constant,
    emit,
    expect,
    function,
    ir_type,
    keep,
    returned,
    size,
    spelt,
    value,
    values,
    write,
)

LANES = {"16x2": "i16", "f16x2": "f16", "bf16x2": "bf16", "f32x2": "f32"}
SIZES = {
    16: ["i16", "f16", "bf16"],
    32: ["i32", "f32", "16x2", "f16x2", "bf16x2", "8x4"],
    64: ["i64", "f64", "f32x2"],
}


def whole(type, name):
    """Keep a value in one piece and of its type, which a store alone would not."""
    other = returned(type, "other")
    keep(type, emit(f"select {value('i1', 'p').typed}, {ir_type(type)} {name}, {other.typed}"))


def constants():
    """None of these operations takes an immediate in that place."""
    for type in ("i16", "i32", "i64", "f16", "bf16", "f32", "f64"):
        function()
        a, number = value(type, "a"), constant(type, 5)
        if type.endswith("f16"):
            call(f"fma.{type}", [type], a, a, number)
        else:
            keep(type, emit(f"{'shl' if type[0] == 'i' else 'fdiv'} {number.typed}, {a.ir}"))
        expect(f"{type[:-2].upper()}MOV{size(type)}i", spelt(f"mov.b{size(type)}", "NEW", number))
    keep("i1", "true")
    expect("IMOV1i", "mov.pred NEW, -1;")


def bitcasts():
    """Each selects no instruction: the register that the call filled goes straight to the `selp`."""
    for width, types in SIZES.items():
        for source, target in permutations(types, 2):
            function()
            a = returned(source, "a")
            whole(target, emit(f"bitcast {a.typed} to {ir_type(target)}"))
            real = target in ("f16", "bf16", "f32", "f64")
            mnemonic = f"selp.{target if real and width > 16 else f'b{width}'}"
            expect(f"SELP_{target if real else f'b{width}'}rr", spelt(mnemonic, "NEW", a, "$other", "NEW"))


def halves(other):
    """`other` is where the half that is not wanted goes: the sink `_`, or a register."""

    def half(width, lane, source, other=other):
        pair = ("NEW, " + other, other + ", NEW")[lane]
        opcode = f"I{width}toI{width // 2}{'LH'[lane]}{'_Sink' * (other == '_')}"
        expect(opcode, f"mov.b{width} {{{pair}}}, {source};")

    for (type, element), lane in product(LANES.items(), (0, 1)):
        function()
        a = returned(type, "a")
        keep(element, emit(f"extractelement {a.typed}, i32 {lane}"))
        half(2 * size(element), lane, a)
    for width in (32, 64):
        function()
        a, narrow = returned(f"i{width}", "a"), f"i{width // 2}"
        top = emit(f"trunc {a.type} {emit(f'lshr {a.typed}, {width // 2}')} to {narrow}")
        half(width, 1, a)
        whole(narrow, top)
    for lane, name in enumerate(("lo", "hi")):
        call(f"nvvm.d2i.{name}", ["i32"], a := value("f64", "a"))
        half(64, lane, a, "tmp")
    call("bswap.i64", ["i64"], a := value("i64", "b"))
    half(64, 0, a)
    expect("V2I32toI64", *["prmt.b32 NEW, NEW, 0, 0x123U;"] * 2, "mov.b64 NEW, {NEW, NEW};")


def pack(type, low, high, opcode, ptx):
    first = emit(f"insertelement {ir_type(type)} poison, {low.typed}, i32 0")
    both = emit(f"insertelement {ir_type(type)} {first}, {high.typed}, i32 1")
    expect(opcode, ptx)
    whole(type, both)


def pairs():
    for type, element in LANES.items():
        function()
        (low, high), width = values(element, "rr"), size(element)
        pack(type, low, high, f"V2I{width}toI{2 * width}", f"mov.b{2 * width} NEW, {{{low}, {high}}};")
    for element in ("f16", "bf16"):
        function()
        low, high = values("f32", "rr")
        rounded = (
            a._replace(type=element, ir=emit(f"fptrunc {a.typed} to {ir_type(element)}")) for a in (low, high)
        )
        pack(
            f"{element}x2",
            *rounded,
            f"CVT_{element}x2_f32",
            spelt(f"cvt.rn.{element}x2.f32", "NEW", high, low),
        )

    function()
    low, high = values("i32", "rr")
    call("nvvm.lohi.i2d", ["f64"], low, high)
    expect("V2I32toI64", f"mov.b64 NEW, {{{low}, {high}}};")
    call("fshl.i64", ["i64"], *values("i64", "rri"))
    expect("V2I32toI64", *["shf.l.wrap.b32 NEW, NEW, NEW, 7;"] * 2, "mov.b64 NEW, {NEW, NEW};")


def bytes_of_a_word():
    for type, name, selector in (("i32", "i32", "0x123U"), ("16x2", "v2i16", "0x2301U")):
        function()
        call(f"bswap.{name}", [type], a := returned(type, "a"))
        expect("PRMT_B32rii", spelt("prmt.b32", "NEW", a, 0, selector))

    function()
    a, b = returned("8x4", "a"), returned("8x4", "b")
    keep("8x4", emit(f"shufflevector {a.typed}, {b.typed}, <4 x i32> <i32 0, i32 5, i32 2, i32 7>"))
    expect("PRMT_B32rri", spelt("prmt.b32", "NEW", a, b, "0x7250U"))

    for index, selector in ((constant("i32", 2), "0x7772U"), (None, "NEW")):
        function()
        a, lane = returned("8x4", "a"), index or value("i32", "lane")
        keep("i8", emit(f"extractelement {a.typed}, {lane.typed}"))
        expect(f"PRMT_B32ri{'i' if index else 'r'}", spelt("prmt.b32", "NEW", a, 0, selector))

    for byte_form, lane_form in product("ri", repeat=2):
        function()
        word, byte, lane = returned("8x4", "word"), value("i8", "b", byte_form), value("i32", "a", lane_form)
        keep("8x4", emit(f"insertelement {word.typed}, {byte.typed}, {lane.typed}"))
        inserted, start = byte if byte_form == "i" else "NEW", 24 if lane_form == "i" else "NEW"
        expect(f"BFI_B32{byte_form}r{lane_form}i", spelt("bfi.b32", "NEW", inserted, word, start, 8))


def everything():
    for part in (constants, bitcasts, pairs, bytes_of_a_word):
        part()
    halves("_")
    function()
    a = returned("bf16", "a")
    keep("f32", emit(f"fpext {a.typed} to float"))
    expect("CVT_f32_bf16", spelt("cvt.f32.bf16", "NEW", a))


write(everything, halves)
