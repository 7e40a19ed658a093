# Integer arithmetic, logic, shifts and bit counts: operation x width x register or constant.
#
# RUN: %python %s > %t.ll
# RUN: llc < %t.ll -mcpu=sm_90 -mattr=+ptx80 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_90 -mattr=+ptx80 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE

from itertools import product

from Inputs.cases import (
    binary,
    call,
    constant,
    emit,
    expect,
    function,
    intrinsic,
    keep,
    size,
    spelt,
    value,
    values,
    write,
)

WIDTHS = ("i16", "i32", "i64")


def arithmetic(type):
    width = size(type)
    for forms in ("rr", "ri"):
        binary("add", type, forms, f"ADD{type}{forms}", f"add.s{width}")
        binary("mul", type, forms, f"MULT{type}{forms}", f"mul.lo.s{width}", "minsize")
    for forms in ("rr", "ir"):
        binary("sub", type, forms, f"SUB{type}{forms}", f"sub.s{width}")
    # Only `minsize` keeps a division by a constant from becoming a multiplication.
    for sign, name, forms in product("su", ("div", "rem"), ("rr", "ri", "ir")):
        opcode = f"{(sign + name).upper()}{type}{forms}"
        binary(sign + name, type, forms, opcode, f"{name}.{sign}{width}", "minsize optsize")
    for sign, name, forms in product("su", ("min", "max"), ("rr", "ri")):
        function()
        opcode = f"{(sign + name).upper()}{type}{forms}"
        intrinsic(f"{sign}{name}.{type}", [type], values(type, forms), opcode, f"{name}.{sign}{width}")

    function()
    a = value(type, "a")
    keep(type, emit(f"sub {type} 0, {a.ir}"))
    expect(f"NEG_S{width}", spelt(f"neg.s{width}", "NEW", a))
    call(f"abs.{type}", [type], b := value(type, "b"), constant("i1", 0))
    expect(f"ABS_S{width}", spelt(f"abs.s{width}", "NEW", b))

    for forms in ("rrr", "rri", "rir", "rii"):
        function()
        a, b, c = values(type, forms)
        keep(type, emit(f"add {type} {emit(f'mul {a.typed}, {b.ir}')}, {c.ir}"))
        expect(f"MAD{width}{forms}", spelt(f"mad.lo.s{width}", "NEW", a, b, c))


def wide_products(type):
    width, wide = size(type), f"i{2 * size(type)}"
    for sign, forms in product("su", ("rr", "ri")):

        def whole_product(sign=sign, forms=forms):
            function()
            operands = values(type, forms)
            a, b = (emit(f"{sign.replace('u', 'z')}ext {each.typed} to {wide}") for each in operands)
            return operands, emit(f"mul {wide} {a}, {b}")

        if width < 64:
            operands, result = whole_product()
            keep(wide, result)
            opcode = f"MULWIDE{sign.upper()}{2 * width}{'Imm' * ('i' in forms)}"
            expect(opcode, spelt(f"mul.wide.{sign}{width}", "NEW", *operands))

        # The top half of a product tells whether it overflows.
        function()
        a, b = values(type, forms)
        pair = emit(f"call {{{type}, i1}} @llvm.{sign}mul.with.overflow.{type}({a.typed}, {b.typed})")
        keep("i1", emit(f"extractvalue {{{type}, i1}} {pair}, 1"))
        expect(f"MULTH{sign.upper()}{type}{forms}", spelt(f"mul.hi.{sign}{width}", "NEW", a, b))


def long_sums():
    """The form `z` is a number whose high half is zero."""
    for name, forms in (("add", "rr"), ("add", "ri"), ("sub", "rr"), ("sub", "ir"), ("sub", "rz")):
        function()
        halves = [(value("i64", f"{side}0"), value("i64", f"{side}1")) for side in "ab"]
        operands = []
        for index, form in enumerate(forms):
            if form == "i":
                halves[index] = constant("i64", 3), constant("i64", 5)
            elif form == "z":
                halves[index] = halves[index][0], constant("i64", 0)
            low, high = (emit(f"zext {half.typed} to i128") for half in halves[index])
            operands.append(emit(f"or i128 {low}, {emit(f'shl i128 {high}, 64')}"))
        keep("i128", emit(f"{name} i128 {operands[0]}, {operands[1]}"))
        for word, mnemonic in enumerate((name, f"{name}c")):
            opcode = f"{mnemonic.upper()}CCi64{forms.replace('z', 'ri'[word])}"
            expect(opcode, spelt(f"{mnemonic}.cc.s64", "NEW", halves[0][word], halves[1][word]))


def bits(type):
    width = size(type)
    for name, forms in product(("and", "or", "xor"), ("rr", "ri")):
        binary(name, type, forms, f"{name.upper()}b{width}{forms}", f"{name}.b{width}")
    function()
    a = value(type, "a")
    keep(type, emit(f"xor {a.typed}, -1"))
    expect(f"NOT{width}", spelt(f"not.b{width}", "NEW", a))

    shifts = ("shl", "SHL", "shl.b"), ("lshr", "SRL", "shr.u"), ("ashr", "SRA", "shr.s")
    for (name, opcode, mnemonic), form in product(shifts, "ri"):
        function()
        a, amount = value(type, "a"), value(type, "b", form)
        keep(type, emit(f"{name} {a.typed}, {amount.ir}"))
        converted = form == "r" and width != 32
        expect(
            f"{opcode}{type}r{form}", spelt(f"{mnemonic}{width}", "NEW", a, "NEW" if converted else amount)
        )

    if width > 16:
        function()
        a = value(type, "a")
        intrinsic(f"ctpop.{type}", [type], [a], f"POPCr{width}", f"popc.b{width}")
        intrinsic(f"bitreverse.{type}", [type], [a], f"BREV{width}", f"brev.b{width}")
        call(f"ctlz.{type}", [type], a, constant("i1", 0))
        expect(f"CLZr{width}", spelt(f"clz.b{width}", "NEW", a))
        keep(type, emit(f"and {type} {emit(f'lshr {a.typed}, 3')}, 31"))
        expect(f"BFE_U{width}rii", spelt(f"bfe.u{width}", "NEW", a, 3, 5))


def funnels():
    for way, (prefix, suffix, mode), form in product(
        "lr", (("", "", "wrap"), ("nvvm.", ".clamp", "clamp")), "ri"
    ):
        function()
        high, low, amount = values("i32", f"rr{form}")
        call(f"{prefix}fsh{way}{suffix}.i32", ["i32"], high, low, amount)
        expect(
            f"SHF_{way.upper()}_{mode.upper()}_{form}",
            spelt(f"shf.{way}.{mode}.b32", "NEW", low, high, amount),
        )


def predicates():
    for name, same_as in {
        "and": "and",
        "or": "or",
        "xor": "xor",
        "add": "xor",
        "sub": "xor",
        "mul": "and",
    }.items():
        binary(name, "i1", "rr", f"{same_as.upper()}b1rr", f"{same_as}.pred")
    function()
    a = value("i1", "a")
    keep("i1", emit(f"xor {a.typed}, true"))
    expect("NOT1", spelt("not.pred", "NEW", a))


def packed():
    binary("add", "16x2", "rr", "ADD16x2", "add.s16x2")
    for sign, name in product("su", ("min", "max")):
        function()
        opcode = f"{(sign + name).upper()}16x2"
        intrinsic(f"{sign}{name}.v2i16", ["16x2"], values("16x2", "rr"), opcode, f"{name}.{sign}16x2")
    constants = {"16x2": "<i16 513, i16 1027>", "8x4": "<i8 1, i8 2, i8 3, i8 4>"}
    for name, (type, lanes) in product(("and", "or", "xor"), constants.items()):
        binary(name, type, "rr", f"{name.upper()}b32rr", f"{name}.b32")
        function()
        a = value(type, "a")
        keep(type, emit(f"{name} {a.typed}, {lanes}"))
        expect(f"{name.upper()}b32ri", spelt(f"{name}.b32", "NEW", a, 0x04030201))


def everything():
    for type in WIDTHS:
        arithmetic(type)
        wide_products(type)
        bits(type)
    for part in (long_sums, funnels, predicates, packed):
        part()


write(everything)
