# Atomics: operation x type x space x ordering x a register or a constant for each operand.
#
# RUN: %python %s current > %t.ll
# RUN: llc < %t.ll -mcpu=sm_90 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_90 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE
#
# RUN: %python %s unordered > %t.ll
# RUN: llc < %t.ll -mcpu=sm_60 | FileCheck %t.ll --check-prefix=PTX
# RUN: llc < %t.ll -mcpu=sm_60 -stop-after=finalize-isel | FileCheck %t.ll --check-prefix=OPCODE

from itertools import product

from Inputs.cases import (
    FLUSHING,
    at,
    emit,
    expect,
    function,
    intrinsic,
    ir_type,
    keep,
    spelt,
    value,
    values,
    write,
)

SPACES = [
    ("p1", "G", ".global"),
    ("p3", "S", ".shared"),
    ("p0", "GEN", ""),
    ("p7", "S_C", ".shared::cluster"),
]
ORDERS = {"monotonic": "relaxed", "acquire": "acquire", "release": "release", "acq_rel": "acq_rel"}


def updates():
    """The IR's operation, its type, the opcode and PTX's operation."""
    for width in (32, 64):
        type = f"i{width}"
        yield "add", type, f"ATOM_ADD_{width}", f"add.u{width}"
        yield "xchg", type, f"ATOM_SWAP_{width}", f"exch.b{width}"
        for name in ("and", "or", "xor"):
            yield name, type, f"ATOM_{name.upper()}_{width}", f"{name}.b{width}"
        for name in ("min", "max"):
            yield name, type, f"ATOMIC_{name.upper()}_{width}", f"{name}.s{width}"
            yield f"u{name}", type, f"ATOMIC_U{name.upper()}_{width}", f"{name}.u{width}"
        yield "fadd", f"f{width}", f"ATOM_ADD_F{width}", f"add.f{width}"
    for name in ("inc", "dec"):
        yield f"u{name}_wrap", "i32", f"ATOM_{name.upper()}_32", f"{name}.u32"
    for type in ("f16", "bf16"):
        yield "fadd", type, f"ATOM_ADD_{type.upper()}", f"add.noftz.{type}"


def swaps(spaces, orders):
    for (pointer, letters, space), width, forms in product(spaces, (32, 64), ("rr", "ri", "ir", "ii")):
        for order, (name, text) in orders.items():
            type = f"i{width}"
            address, (old, new) = value(pointer, "address"), values(type, forms)
            pair = emit(f"cmpxchg {address.typed}, {old.typed}, {new.typed} {order} monotonic")
            keep(type, emit(f"extractvalue {{{ir_type(type)}, i1}} {pair}, 0"))
            opcode = f"INT_PTX_ATOM_CAS_{width}_{name}_{letters}{forms}"
            expect(opcode, spelt(f"atom{text}.sys{space}.cas.b{width}", "NEW", at(address), old, new))


def scoped(scope):
    address = at(value("p0", "address"))
    types = {name: ["b32", "b64"] for name in ("and", "or", "xor", "exch")}
    types |= {"min": ["s32", "s64"], "max": ["s32", "s64"], "inc": ["u32"], "dec": ["u32"]}
    types |= {"add": ["s32", "u64", "f32", "f64"], "cas": ["b16", "b32", "b64"]}
    for name, texts in types.items():
        for text, forms in product(texts, ("rr", "ri", "ir", "ii") if name == "cas" else "ri"):
            type = text if text[0] == "f" else f"i{text[1:]}"
            called = f"nvvm.atomic.{name}.gen.{type[0]}.{scope}.{type}.p0"
            opcode = f"INT_PTX_SATOM_{name.upper()}_{text}_{scope}gen{forms}"
            intrinsic(called, [type], [address, *values(type, forms)], opcode, f"atom.{scope}.{name}.{text}")


def current():
    function(FLUSHING)
    for (operation, type, opcode, text), (pointer, letters, space) in product(updates(), SPACES):
        for form in "r" if "16" in type else "ri":
            address, operand = value(pointer, "address"), value(type, "a", form)
            keep(type, emit(f"atomicrmw {operation} {address.typed}, {operand.typed} monotonic"))
            expect(
                f"INT_PTX_{opcode}_{letters}{form}",
                spelt(f"atom.relaxed.sys{space}.{text}", "NEW", at(address), operand),
            )
    function()
    swaps(SPACES, {order: (order, f".{text}") for order, text in ORDERS.items()})
    for scope in ("cta", "sys"):
        scoped(scope)


def unordered():
    function()
    swaps(SPACES[:3], {"monotonic": ("old", "")})


write(current, unordered)
