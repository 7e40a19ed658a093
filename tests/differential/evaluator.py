"""IR text in; the bytes that its kernel must leave in the output buffer out, by the LangRef's rules.

It shares only the IR reader with the compiler. Poison is None, and so are the bits of a NaN, which a target
may choose. If either reaches the output, or anything is undefined, `UndefinedError` is raised: so a kernel
that evaluates has exactly one right result.
"""

import math
import operator

from differential import arithmetic as math_of
from differential import harness
from differential.arithmetic import mask, quotient, signed

from nvisel import ir
from nvisel.diagnostics import Source
from nvisel.ir.reader import read_module

_LAYOUT = ir.DataLayout("e-i64:64-i128:128-v16:16-v32:32")
_MOST_BLOCKS = 20_000


class UndefinedError(Exception):
    pass


class _Rows(list):
    """Memory that all threads can write. Each must keep to its own row, or they would race."""


def _divisor(a, b, w, is_signed):
    if b == 0 or (is_signed and b == mask(w) and a == 1 << w - 1):
        raise UndefinedError("division")
    return signed(b, w) if is_signed else b


def _clamp(value, w):
    return max(-1 << w - 1, min(mask(w - 1), value))


def _overflowing(operation, is_signed):
    def apply(w, a, b):
        exact = operation(signed(a, w), signed(b, w)) if is_signed else operation(a, b)
        return [exact & mask(w), int(exact != (signed(exact, w) if is_signed else exact & mask(w)))]

    return apply


_RING = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_INTEGER = {
    **{name: lambda w, a, b, f=f: f(a, b) for name, f in _RING.items()},
    **{f"{s}{name}.with.overflow": _overflowing(f, s == "s") for name, f in _RING.items() for s in "su"},
    "and": lambda w, a, b: a & b,
    "or": lambda w, a, b: a | b,
    "xor": lambda w, a, b: a ^ b,
    "shl": lambda w, a, b: a << b if b < w else None,
    "lshr": lambda w, a, b: a >> b if b < w else None,
    "ashr": lambda w, a, b: signed(a, w) >> b if b < w else None,
    "udiv": lambda w, a, b: a // _divisor(a, b, w, False),
    "urem": lambda w, a, b: a % _divisor(a, b, w, False),
    "sdiv": lambda w, a, b: quotient(signed(a, w), _divisor(a, b, w, True)),
    "srem": lambda w, a, b: a - b * quotient(signed(a, w), _divisor(a, b, w, True)),
    "umin": lambda w, a, b: min(a, b),
    "umax": lambda w, a, b: max(a, b),
    "smin": lambda w, a, b: min(signed(a, w), signed(b, w)),
    "smax": lambda w, a, b: max(signed(a, w), signed(b, w)),
    "uadd.sat": lambda w, a, b: min(a + b, mask(w)),
    "usub.sat": lambda w, a, b: max(a - b, 0),
    "sadd.sat": lambda w, a, b: _clamp(signed(a, w) + signed(b, w), w),
    "ssub.sat": lambda w, a, b: _clamp(signed(a, w) - signed(b, w), w),
    "abs": lambda w, a, strict: None if strict and a == 1 << w - 1 else abs(signed(a, w)),
    "ctlz": lambda w, a, strict: None if strict and not a else w - a.bit_length(),
    "cttz": lambda w, a, strict: (a & -a).bit_length() - 1 if a else None if strict else w,
    "ctpop": lambda w, a: a.bit_count(),
    "bitreverse": lambda w, a: math_of.reverse_bits(a, w),
    "bswap": lambda w, a: int.from_bytes(a.to_bytes(w // 8, "little"), "big"),
    "fshl": lambda w, a, b, c: (a << w | b) << c % w >> w,
    "fshr": lambda w, a, b, c: (a << w | b) >> c % w,
    "ucmp": lambda w, a, b: (a > b) - (a < b),
    "scmp": lambda w, a, b: (signed(a, w) > signed(b, w)) - (signed(a, w) < signed(b, w)),
    "trunc": lambda w, a: a,
    "zext": lambda w, a: a,
    "sext": lambda w, a: signed(a, w),
    "uitofp": lambda w, a: a,
    "sitofp": lambda w, a: signed(a, w),
}
_FLOAT = {
    **{f"f{name}": f for name, f in _RING.items()},
    "fdiv": math_of.divide,
    "fneg": operator.neg,
    "fabs": abs,
    "sqrt": math_of.square_root,
    "fma": math_of.fused,
    "copysign": lambda a, b: math.copysign(a, b) if b == b else None,
    "minnum": lambda a, b: _number(min, a, b),
    "maxnum": lambda a, b: _number(max, a, b),
    "minimum": lambda a, b: math_of.extreme(min, a, b, True),
    "maximum": lambda a, b: math_of.extreme(max, a, b, True),
    "floor": lambda a: math_of.whole(math.floor, a),
    "ceil": lambda a: math_of.whole(math.ceil, a),
    "trunc": lambda a: math_of.whole(math.trunc, a),
    **dict.fromkeys(["rint", "nearbyint", "roundeven"], lambda a: math_of.whole(round, a)),
    "round": lambda a: math_of.whole(lambda x: math.trunc(x) + int(2 * (x - math.trunc(x))), a),
    "fpext": float,
    "fptrunc": float,
}
_ORDER = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_ATOMIC = {
    "xchg": lambda w, a, b: b,
    "nand": lambda w, a, b: ~(a & b),
    "min": _INTEGER["smin"],
    "max": _INTEGER["smax"],
}


def _number(choose, a, b):
    """minnum and maxnum may give either of two zeros."""
    return None if a == b == 0 and str(a) != str(b) else math_of.extreme(choose, a, b, False)


def _keeps(flag, name, w, to, operands, result):
    """Whether the promise of a flag such as nsw holds."""
    a, b = operands[0], operands[-1]
    if flag in ("nuw", "nsw"):
        read = signed if flag == "nsw" else lambda value, w: value
        exact = (
            read(a, w)
            if name == "trunc"
            else read(a, w) << b
            if name == "shl"
            else _RING[name](read(a, w), read(b, w))
        )
        return exact == read(result, to)
    if flag == "exact":
        return not (a & mask(b) if name.endswith("shr") else _INTEGER[f"{name[0]}rem"](w, a, b) & mask(w))
    return {"disjoint": not a & b, "nneg": not a >> w - 1, "samesign": not (a ^ b) >> w - 1}.get(flag, True)


def _compare(predicate, w, a, b):
    if isinstance(a, float):
        if predicate in ("ord", "uno", "true", "false"):
            return {"ord": a == a and b == b, "uno": a != a or b != b}.get(predicate, predicate == "true")
        if a != a or b != b:
            return predicate[0] == "u"
    elif predicate[0] == "s":
        a, b = signed(a, w), signed(b, w)
    return _ORDER[predicate[-2:]](a, b)


def _to_bytes(value, type):
    size = _LAYOUT.store_size(type)
    bits = _to_integer(value, type)
    return [None] * size if bits is None else [*bits.to_bytes(size, "little")]


def _to_integer(value, type):
    if type.kind == "vector":
        lanes = [_to_integer(lane, type.element) for lane in value]
        return None if None in lanes else sum(lane << i * type.element.bits for i, lane in enumerate(lanes))
    if isinstance(value, float):
        return math_of.to_bits(value, type.bits) if value == value else None
    return value


def _from_integer(bits, type):
    if type.kind == "vector":
        width = type.element.bits
        return [_from_integer(bits and bits >> i * width, type.element) for i in range(type.count)]
    if bits is None:
        return None
    return math_of.from_bits(bits, type.bits) if type.kind == "float" else bits & mask(type.bits)


def _operation(instruction):
    """An opcode, or the name of an intrinsic without its prefix and its types."""
    parts = instruction.callee_name.split(".")
    if parts[0] != "llvm":
        return instruction.opcode
    return ".".join(part for part in parts[1:] if not any(map(str.isdigit, part)))


def _defined(value):
    if value is None:
        raise UndefinedError("a use of poison")
    return value


class Evaluator:
    """A pointer is a list of bytes and an offset. With `broken`, false flags are collected, not poisonous."""

    def __init__(self, text, broken=None):
        self.module = read_module(Source("kernel.ll", text))
        self.broken = broken
        self.variables = {}
        self.thread = self.blocks_run = 0
        self.operations = {i: _operation(i) for f in self.module.functions.values() for i in f.instructions()}

    def output(self):
        source, result = harness.INPUT, _Rows(harness.BLANK_OUTPUT)
        for self.thread in range(harness.THREADS):
            self.call(self.module.functions["kernel"], [(source, 0), (result, 0), *harness.SCALARS.values()])
        return bytes(map(_defined, result))

    def constant(self, value):
        type = value.type
        if isinstance(value, ir.ConstantInt | ir.ConstantFloat):
            return value.value
        if isinstance(value, ir.GlobalVariable):
            blank = _Rows([None] * _LAYOUT.size(value.value_type))
            return self.variables.setdefault(value, value.initializer.data if value.constant else blank), 0
        if isinstance(value, ir.ConstantExpression):
            return self.structural(value.opcode, value, [*map(self.constant, value.operands)])
        if type.kind in ("vector", "struct"):
            return [self.constant(ir.element_of(value, i)) for i in range(type.count or len(type.fields))]
        return None

    def call(self, function, arguments):
        values = dict(zip(function.arguments, arguments, strict=True))

        def read(value):
            return values[value] if value in values else self.constant(value)

        block, previous = function.blocks[0], None
        while True:
            self.blocks_run += 1
            if self.blocks_run > _MOST_BLOCKS:
                raise UndefinedError("no end")
            phis = {phi: read(phi.operands[phi.blocks.index(previous)]) for phi in block.phis()}
            values.update(phis)
            *body, last = block.instructions[len(phis) :]
            for instruction in body:
                values[instruction] = self.step(instruction, [*map(read, instruction.operands)])
            operands = [*map(read, last.operands)]
            if last.opcode == "ret":
                return operands[0] if operands else None
            if last.opcode == "unreachable":
                raise UndefinedError("unreachable")
            if last.opcode == "switch":
                taken = operands.index(operands[0], 1) if _defined(operands[0]) in operands[1:] else 0
            else:
                taken = 1 - _defined(operands[0]) if operands else 0
            block, previous = last.blocks[taken], block

    def step(self, instruction, operands):
        name = self.operations[instruction]
        if name not in _LANEWISE:
            return self.structural(name, instruction, operands)
        if instruction.operands[-1 if name == "select" else 0].type.kind != "vector":
            return self.lane(name, instruction, operands)
        count = instruction.type.count
        lanes = zip(*(each if isinstance(each, list) else [each] * count for each in operands), strict=True)
        return [self.lane(name, instruction, lane) for lane in lanes]

    def lane(self, name, instruction, operands):
        source, type = instruction.operands[0].type.scalar, instruction.type.scalar
        if name == "select":
            return None if operands[0] is None else operands[2 - operands[0]]
        if name == "freeze":
            return operands[0]
        if None in operands:
            if name[1:] in ("div", "rem") and source.kind == "integer":
                _defined(operands[1])
            return [None, None] if type.kind == "struct" else None
        if name in ("icmp", "fcmp"):
            result = int(_compare(instruction.predicate, source.bits, *operands))
        elif name.startswith("fpto"):
            result = math_of.saturated(math.trunc, operands[0], type.bits, name[4] == "s")
            if "sat" not in name and not (math.isfinite(operands[0]) and result == math.trunc(operands[0])):
                return None
        else:
            result = (
                _FLOAT[name](*operands) if source.kind == "float" else _INTEGER[name](source.bits, *operands)
            )
        if result is None or type.kind == "struct":
            return result
        result = math_of.rounded(result, type.bits) if type.kind == "float" else result & mask(type.bits)
        for flag in instruction.flags if source.kind == "integer" else ():
            if not _keeps(flag, name, source.bits, type.bits, operands, result):
                if self.broken is None:
                    return None
                self.broken.add((instruction.span.line, flag))
        return result

    def place(self, pointer, size, align=1):
        memory, offset = _defined(pointer)
        if offset < 0 or offset + size > len(memory) or offset % (align or size):
            raise UndefinedError("an access that is out of bounds or misaligned")
        row = len(memory) // harness.THREADS
        if isinstance(memory, _Rows) and not offset // row == self.thread == (offset + size - 1) // row:
            raise UndefinedError("a race")
        return memory, slice(offset, offset + size)

    def load(self, pointer, type, align):
        memory, at = self.place(pointer, _LAYOUT.store_size(type), align)
        return _from_integer(
            None if None in [*memory[at]] else int.from_bytes(bytes(memory[at]), "little"), type
        )

    def store(self, pointer, content, align=1):
        memory, at = self.place(pointer, len(content), align)
        if isinstance(memory, bytes):
            raise UndefinedError("a store to a constant")
        memory[at] = content

    def structural(self, name, instruction, operands):
        type, types = instruction.type, [each.type for each in instruction.operands]
        match name, operands:
            case "nvvm.read.ptx.sreg.tid.x", []:
                return self.thread
            case "call", _:
                return self.call(instruction.callee, operands)
            case "alloca", _:
                return [None] * _LAYOUT.size(instruction.element_type), 0
            case "addrspacecast", [pointer]:
                return pointer
            case "getelementptr", [pointer, *indices]:
                element, offset = instruction.element_type, 0
                for index, index_type in zip(indices, types[1:], strict=True):
                    offset += signed(_defined(index), min(index_type.bits, 64)) * _LAYOUT.size(element)
                    element = element.element
                return _defined(pointer)[0], pointer[1] + offset
            case "load", [pointer]:
                return self.load(pointer, type, instruction.align)
            case "store", [value, pointer]:
                return self.store(pointer, _to_bytes(value, types[0]), instruction.align)
            case "atomicrmw", [pointer, value]:
                old, change = self.load(pointer, type, 0), (_INTEGER | _ATOMIC)[instruction.operation]
                self.store(
                    pointer,
                    _to_bytes(change(type.bits, _defined(old), _defined(value)) & mask(type.bits), type),
                )
                return old
            case (("memcpy" | "memmove"), [target, source, size, _]):
                memory, at = self.place(source, size)
                return self.store(target, memory[at])
            case "memset", [target, byte, size, _]:
                return self.store(target, [byte] * size)
            case "bitcast", [value]:
                return _from_integer(_to_integer(value, types[0]), type)
            case "extractvalue", [whole]:
                return whole[instruction.indices[0]]
            case "insertvalue", [whole, part]:
                return [part if i == instruction.indices[0] else each for i, each in enumerate(whole)]
            case "extractelement", [whole, index]:
                return whole[index] if _defined(index) < len(whole) else None
            case "insertelement", [whole, part, index]:
                return [
                    None if _defined(index) >= len(whole) else part if i == index else each
                    for i, each in enumerate(whole)
                ]
            case "shufflevector", [left, right]:
                return [[*left, *right, None][index] for index in instruction.indices]
            case (("assume" | "lifetime.start" | "lifetime.end"), _):
                return None
        raise NotImplementedError(name)


_LANEWISE = {
    *_INTEGER,
    *_FLOAT,
    "icmp",
    "fcmp",
    "select",
    "freeze",
    "fptosi",
    "fptoui",
    "fptosi.sat",
    "fptoui.sat",
}


def evaluate(text):
    return Evaluator(text).output()


def broken_flags(text):
    """The line and the name of each flag that some thread proves false."""
    evaluator = Evaluator(text, set())
    evaluator.output()
    return evaluator.broken
