"""Operations in; lines of IR out. Whatever its operands, no operation made here is undefined.

Flags such as nsw are sprinkled on hopefully; the generator removes those that the input proves false.
"""

import math
from typing import NamedTuple

from differential import arithmetic

_FLOAT_NAMES = {16: "half", 32: "float", 64: "double"}
_FLAGS = {
    **dict.fromkeys(["add", "sub", "mul", "shl", "trunc"], ("nuw", "nsw")),
    **dict.fromkeys(["lshr", "ashr", "udiv", "sdiv"], ("exact",)),
    "or": ("disjoint",),
    "zext": ("nneg",),
    "uitofp": ("nneg",),
    "icmp": ("samesign",),
}
_OPCODES = {*_FLAGS, "and", "xor", "urem", "srem", "fadd", "fsub", "fmul", "fdiv", "fneg", "freeze"}
INTEGER_PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
FLOAT_PREDICATES = ["ord", "uno", *(k + p for k in ("o", "fu") for p in ("eq", "ne", "lt", "le", "gt", "ge"))]


class Type(NamedTuple):
    bits: int
    is_float: bool = False
    lanes: int = 0

    def __str__(self):
        scalar = _FLOAT_NAMES[self.bits] if self.is_float else f"i{self.bits}"
        return f"<{self.lanes} x {scalar}>" if self.lanes else scalar

    @property
    def suffix(self):
        return f"{f'v{self.lanes}' * bool(self.lanes)}{'f' if self.is_float else 'i'}{self.bits}"

    @property
    def total_bits(self):
        return self.bits * (self.lanes or 1)

    def integer(self, bits=None):
        return Type(bits or self.bits, False, self.lanes)


I1, I8, I32, I64 = map(Type, (1, 8, 32, 64))


class Value(NamedTuple):
    type: Type | str
    text: str
    number: int | float | None = None
    """The value of a constant whose lanes are all the same."""

    def __str__(self):
        return f"{self.type} {self.text}"


def constant(type, number):
    if type.is_float:
        number = arithmetic.rounded(float(number), type.bits)
        text = (
            f"0xH{arithmetic.to_bits(number, 16):04X}"
            if type.bits == 16
            else f"0x{arithmetic.to_bits(number, 64):016X}"
        )
    else:
        number = arithmetic.signed(number, type.bits)
        text = str(number)
    return Value(type, f"splat ({type._replace(lanes=0)} {text})" if type.lanes else text, number)


class Builder:
    def __init__(self, random):
        self.random = random
        self.lines = ["entry:"]
        self.block = "entry"
        self.count = 0

    def name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def begin(self, label):
        self.lines.append(f"{label}:")
        self.block = label

    def do(self, text):
        self.lines.append(f"  {text}")

    def emit(self, type, text):
        value = Value(type, self.name("%v"))
        self.do(f"{value.text} = {text}")
        return value

    def flagged(self, opcode):
        return " ".join([opcode, *(flag for flag in _FLAGS.get(opcode, ()) if self.random.random() < 0.4)])

    def intrinsic(self, name, *operands):
        type = operands[0].type
        return self.emit(type, f"call {type} @llvm.{name}.{type.suffix}({', '.join(map(str, operands))})")

    def cast(self, opcode, value, type):
        return self.emit(type, f"{self.flagged(opcode)} {value} to {type}")

    def resize(self, value, bits, extension="zext"):
        if bits == value.type.bits:
            return value
        return self.cast(extension if bits > value.type.bits else "trunc", value, value.type.integer(bits))

    def apply(self, name, *operands):
        """Numbers among the operands become constants of the type of the others."""
        alike = operands[1:] if name == "select" else operands
        type = next(each.type for each in alike if isinstance(each, Value))
        operands = [each if isinstance(each, Value) else constant(type, each) for each in operands]
        if name == "select":
            return self.emit(type, f"select {', '.join(map(str, operands))}")
        if name in INTEGER_PREDICATES or name in FLOAT_PREDICATES:
            opcode = f"fcmp {name.removeprefix('f')}" if type.is_float else f"{self.flagged('icmp')} {name}"
            return self.emit(type.integer(1), f"{opcode} {operands[0]}, {operands[1].text}")
        if name in ("scmp", "ucmp"):
            narrow = type.integer(self.random.choice([2, 8, 32]))
            call = f"call {narrow} @llvm.{name}.{narrow.suffix}.{type.suffix}({operands[0]}, {operands[1]})"
            return self.resize(self.emit(narrow, call), type.bits, "sext")
        if name in ("shl", "lshr", "ashr"):
            operands[1] = self.below(operands[1], type.bits)
        elif name in ("udiv", "urem", "sdiv", "srem"):
            if type.bits == 1:
                return operands[0]
            operands[1] = self.divisor(operands[1], name[0] == "s")
        elif name in ("abs", "ctlz", "cttz"):
            operands.append(Value(I1, "false"))
        elif name == "bswap" and type.bits % 16:
            name = "bitreverse"
        elif name in ("fshl", "fshr") and 64 < type.bits < 128:  # The amount's remainder needs a library.
            operands[2] = constant(type, operands[2].number or self.random.randrange(200))
        elif name == "copysign":
            operands[1] = self.not_nan(operands[1])
        elif name in ("minnum", "maxnum"):  # They may give either of two zeros.
            operands = [self.apply("fadd", each, 0) for each in operands]
        if name not in _OPCODES:
            return self.intrinsic("trunc" if name == "ftrunc" else name, *operands)
        return self.emit(type, f"{self.flagged(name)} {type} {', '.join(each.text for each in operands)}")

    def below(self, value, limit):
        if value.number is not None:
            return constant(value.type, value.number % limit)
        if limit > 1 and self.random.random() < 0.15:
            return self.apply("umin", value, limit - 1)
        return self.apply("and", value, (1 << limit.bit_length() - 1) - 1)

    def divisor(self, value, is_signed):
        if value.number is not None:
            return (
                constant(value.type, 3) if value.number == 0 or (is_signed and value.number == -1) else value
            )
        if is_signed:
            return self.apply("select", self.apply("ult", self.apply("add", value, 1), 2), 3, value)
        return self.apply(self.random.choice(["or", "umax"]), value, 1)

    def not_nan(self, value):
        """The bits of a NaN are the target's choice, so none may be seen."""
        return self.apply("select", self.apply("uno", value, value), -1.25, value)

    def to_integer(self, value, bits):
        opcode, type = self.random.choice(["fptosi", "fptoui"]), value.type.integer(bits)
        if self.random.random() < 0.15:
            return self.emit(
                type, f"call {type} @llvm.{opcode}.sat.{type.suffix}.{value.type.suffix}({value})"
            )
        size = self.apply("fabs", value)
        fits = self.apply("olt", size, math.ldexp(1, bits - (opcode == "fptosi")))
        return self.cast(opcode, self.apply("select", fits, value if opcode == "fptosi" else size, 0), type)
