"""PTX text in; the bytes that its kernel leaves in the output buffer out, by the PTX ISA's rules.

It knows the scalar instructions that generated kernels come to. Threads run one after another. A register
that was never written holds junk; a wild, misaligned or wrong-space access raises `FaultError`.
"""

import math
import operator
import re
from collections import defaultdict

from differential import arithmetic as math_of
from differential import harness
from differential.arithmetic import mask, quotient, signed

_JUNK = 0x5BD1_E995_C6A4_A793
_MOST_STEPS = 2_000_000
_WINDOWS = {"global": 0, "shared": 1 << 40, "local": 2 << 40, "const": 3 << 40, "param": 4 << 40}
_INPUT, _OUTPUT, _VARIABLES = 0x7_0000_0000, 0x8_0000_0000, 0x9_0000_0000
_REGISTER_BITS = {"p": 1, "rs": 16, "r": 32, "rd": 64, "rq": 128}
_TYPE = re.compile(r"pred|[bsuf]\d+(x2)?")
_FUNCTION = re.compile(r"\.(?:entry|func)\s+(?:\([^)]*\)\s*)?(\w+)\(([^)]*)\)[^{;]*\{(.*?)^\}", re.S | re.M)
_VARIABLE = re.compile(
    r"\.(global|shared|const|local) +\.align \d+ \.\w+\s+(\w+)\[(\d+)\](?: = \{([^}]*)\})?;"
)
_OPERAND = re.compile(r"\{[^}]*\}|\([^)]*\)|[^,\s][^,]*")


class FaultError(Exception):
    pass


def _permute(a, b, selectors):
    picked = [((b << 32 | a) >> (selectors >> 4 * i & 7) * 8 & 255, selectors >> 4 * i & 8) for i in range(4)]
    return sum((255 * (byte >> 7) if spread else byte) << 8 * i for i, (byte, spread) in enumerate(picked))


def _extract(m, w, a, start, length):
    start, length = start & 255, length & 255
    return length and (signed(a >> start, length) if f"s{w}" in m else a >> start & mask(length))


def _insert(m, w, a, b, start, length):
    field = mask(length & 255) << (start & 255)
    return b & ~field | a << (start & 255) & field


def _funnel(m, w, low, high, amount):
    amount = amount & 31 if "wrap" in m else min(amount, 32)
    return (high << 32 | low) << amount >> 32 if "l" in m else (high << 32 | low) >> amount


def _product(m, w, a, b):
    return a * b >> w if "hi" in m else a * b


# Each takes the modifiers, the width, and the operands as the type says to read them.
_INTEGER = {
    "add": lambda m, w, a, b: a + b,
    "sub": lambda m, w, a, b: a - b,
    "mul": _product,
    "mad": lambda m, w, a, b, c: _product(m, w, a, b) + c,
    "div": lambda m, w, a, b: quotient(a, b) if b else _JUNK,
    "rem": lambda m, w, a, b: a - b * quotient(a, b) if b else _JUNK,
    "neg": lambda m, w, a: -a,
    "abs": lambda m, w, a: abs(a),
    "min": lambda m, w, a, b: max(min(a, b), 0) if "relu" in m else min(a, b),
    "max": lambda m, w, a, b: max(a, b, 0) if "relu" in m else max(a, b),
    "and": lambda m, w, a, b: a & b,
    "or": lambda m, w, a, b: a | b,
    "xor": lambda m, w, a, b: a ^ b,
    "not": lambda m, w, a: ~a,
    "shl": lambda m, w, a, b: a << min(b, w),
    "shr": lambda m, w, a, b: a >> min(b, w),
    "shf": _funnel,
    "popc": lambda m, w, a: a.bit_count(),
    "clz": lambda m, w, a: w - a.bit_length(),
    "brev": lambda m, w, a: math_of.reverse_bits(a, w),
    "bfe": _extract,
    "bfi": _insert,
    "prmt": lambda m, w, a, b, c: _permute(a, b, c),
    "szext": lambda m, w, a, b: _extract(m, w, a, 0, b & 31 if "wrap" in m else min(b & mask(32), 32)),
    "exch": lambda m, w, a, b: b,
    "cas": lambda m, w, a, b, c: c if a == b else a,
}
_FLOAT = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "abs")},
    "div": math_of.divide,
    "rcp": lambda a: math_of.divide(1.0, a),
    "sqrt": math_of.square_root,
    "fma": math_of.fused,
    "copysign": lambda sign, a: math.copysign(a, sign),
}
_ROUNDINGS = {"rni": round, "rzi": math.trunc, "rmi": math.floor, "rpi": math.ceil}
_ORDER = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_ORDER |= {"lo": operator.lt, "ls": operator.le, "hi": operator.gt, "hs": operator.ge}


def _width(type):
    return 1 if type == "pred" else int(type[1:].removesuffix("x2"))


def _decode(value, type):
    bits = _width(type)
    return (
        math_of.from_bits(value, bits)
        if type[0] == "f"
        else signed(value, bits)
        if type[0] == "s"
        else value & mask(bits)
    )


def _encode(number, type):
    if type[0] != "f":
        return _decode(number, type)
    bits = _width(type)
    return math_of.to_bits(math_of.rounded(number, bits), bits) if number == number else mask(bits - 1)


def _lanes(value, type):
    return [value, value >> _width(type)] if type.endswith("x2") else [value]


def _compare(relation, a, b):
    if a != a or b != b:
        return relation == "nan" or (relation.endswith("u") and relation != "num")
    return relation == "num" or (relation != "nan" and _ORDER[relation[:2]](a, b))


def _convert(modifiers, target, source, value):
    number = _decode(value, source)
    rounding = next((_ROUNDINGS[each] for each in modifiers if each in _ROUNDINGS), None)
    if source[0] == "f" and target[0] != "f":
        return math_of.saturated(rounding, number, _width(target), target[0] == "s")
    return _encode(math_of.whole(rounding, number) if rounding else number, target)


class _Function:
    def __init__(self, parameters, body):
        self.parameters = [
            re.search(r"(\w+)(\[\d+\])?\s*$", each)[1] for each in parameters.split(",") if each.strip()
        ]
        self.code, self.labels, self.tables = [], {}, {}
        for statement in body.split(";"):
            while found := re.match(r"[\s{}]*([\w$]+):", statement):
                label, statement = found[1], statement[found.end() :]
                self.labels[label] = len(self.code)
            guard, opcode, rest = re.match(r"[\s{}]*(?:@(\S+)\s+)?(\S*)(.*)", statement, re.S).groups()
            operands = [each.strip() for each in _OPERAND.findall(rest)]
            if opcode == ".branchtargets":
                self.tables[label] = operands
            elif opcode[:1].isalpha():
                name, *modifiers = opcode.split(".")
                if unknown := {"ftz", "approx", "full", "sat", "rz", "rm", "rp"}.intersection(modifiers):
                    raise FaultError(f"{opcode} is not exact: {unknown}")
                self.code.append((guard, name, modifiers, [*filter(_TYPE.fullmatch, modifiers)], operands))


class _Machine:
    def __init__(self, text):
        text = re.sub(r"//.*", "", text)
        self.functions = {name: _Function(*rest) for name, *rest in _FUNCTION.findall(text)}
        self.memory = dict(enumerate(harness.INPUT, _INPUT)) | dict(enumerate(harness.BLANK_OUTPUT, _OUTPUT))
        self.symbols, self.thread, self.steps = {}, 0, 0
        for number, (space, name, size, content) in enumerate(_VARIABLE.findall(text), 1):
            self.symbols[name] = at = (number << 16) + (_VARIABLES if space == "global" else 0)
            values = [*map(int, content.split(",")), *[0] * int(size)] if content else [0xCD] * int(size)
            self.memory.update(enumerate(values[: int(size)], _WINDOWS[space] + at))

    def call(self, name, arguments):
        function = self.functions[name]
        frame = _Frame(self, dict(zip(function.parameters, arguments, strict=True)))
        at = 0
        while at < len(function.code):
            guard, name, modifiers, types, operands = function.code[at]
            at += 1
            self.steps += 1
            if self.steps > _MOST_STEPS:
                raise FaultError("no end")
            if guard and not frame.read(guard):
                continue
            if name == "ret":
                return frame.parameters["func_retval0"]
            if name == "bra":
                at = function.labels[operands[0]]
            elif name == "brx":
                table, index = function.tables[operands[1]], frame.read(operands[0])
                if index >= len(table):
                    raise FaultError("a jump beyond the table")
                at = function.labels[table[index]]
            else:
                getattr(frame, f"do_{name}", frame.compute)(name, modifiers, types, *operands)
        raise FaultError("ran off the end of a function")


class _Frame:
    def __init__(self, machine, parameters):
        self.machine = machine
        self.parameters = defaultdict(dict, parameters)
        self.registers = {"%tid.x": machine.thread} | machine.symbols
        self.carry = 0

    def read(self, text):
        if text in self.registers:
            return self.registers[text]
        if text[0] == "!":
            return 1 - self.read(text[1:])
        if text[0] == "%":
            return _JUNK & mask(self.bits(text))
        return int(text[2:], 16) if text[:2] in ("0f", "0d") else int(text.rstrip("U"), 0)

    def bits(self, register):
        return _REGISTER_BITS.get(register.strip("%0123456789"), 64)

    def write(self, register, value):
        self.registers[register] = value & mask(self.bits(register))

    def place(self, modifiers, operand, size):
        """A dictionary of bytes, and the keys of the access."""
        base, _, offset = operand.strip("[]").partition("+")
        if "param" in modifiers and base[0] != "%":
            memory, start = self.parameters[base], int(offset or 0)
        else:
            window = sum(_WINDOWS.get(each, 0) for each in modifiers)
            memory, start = (
                self.machine.memory,
                (self.read(base) + int(offset or 0) & mask(self.bits(base))) + window,
            )
            if start not in memory or start + size - 1 not in memory:
                raise FaultError(f"no memory at {operand} = {start:#x}")
        if start % size:
            raise FaultError(f"{operand} is misaligned")
        return memory, range(start, start + size)

    def do_ld(self, name, modifiers, types, targets, address):
        targets, bits = _parts(targets), _width(types[0])
        memory, keys = self.place(modifiers, address, len(targets) * bits // 8)
        whole = int.from_bytes(bytes(memory.get(key, 0xCD) for key in keys), "little")
        for index, target in enumerate(targets):
            self.write(target, _decode(whole >> index * bits, types[0].replace("f", "b")))

    def do_st(self, name, modifiers, types, address, sources):
        size = _width(types[0]) // 8
        content = b"".join(
            (self.read(each) & mask(size * 8)).to_bytes(size, "little") for each in _parts(sources)
        )
        memory, keys = self.place(modifiers, address, len(content))
        memory.update(zip(keys, content, strict=True))

    def do_atom(self, name, modifiers, types, target, address, *sources):
        [type], [operation] = types, [each for each in modifiers if each in _INTEGER]
        operands = [_decode(self.read(each), type) for each in sources]
        self.do_ld(name, modifiers, types, "old", address)
        new = _INTEGER[operation]((), _width(type), _decode(self.read("old"), type), *operands)
        self.do_st(name, modifiers, types, address, str(new))
        self.write(target, self.read("old"))

    def do_call(self, name, modifiers, types, *operands):
        *results, callee, arguments = operands
        returned = self.machine.call(callee, [self.parameters.pop(each, {}) for each in _parts(arguments)])
        self.parameters.update({_parts(each)[0]: returned for each in results})

    def do_mov(self, name, modifiers, types, targets, sources):
        targets, sources, bits = _parts(targets), _parts(sources), _width(types[0])
        taken, given = bits // len(sources), bits // len(targets)
        whole = sum((self.read(each) & mask(taken)) << i * taken for i, each in enumerate(sources))
        for index, target in enumerate(targets):
            self.write(target, whole >> index * given & mask(given))

    def do_cvta(self, name, modifiers, types, target, source):
        self.write(target, self.read(source) + _WINDOWS[modifiers[-2]] * (-1 if "to" in modifiers else 1))

    def do_cvt(self, name, modifiers, types, target, *sources):
        result = 0
        for source in sources:
            result = result << 16 | _convert(modifiers, *types, self.read(source))
        self.write(target, result)

    def do_selp(self, name, modifiers, types, target, yes, no, condition):
        self.write(target, self.read(yes if self.read(condition) else no))

    def do_setp(self, name, modifiers, types, targets, left, right):
        [type] = types
        lanes = (_lanes(self.read(each), type) for each in (left, right))
        for target, a, b in zip(targets.split("|"), *lanes, strict=True):
            self.write(target, _compare(modifiers[0], _decode(a, type), _decode(b, type)))

    def do_fence(self, name, modifiers, types):
        """Threads run one at a time, so there is nothing to order."""

    def compute(self, name, modifiers, types, target=None, *sources):
        if name in ("trap", "exit"):
            raise FaultError(name)
        [type], bits = types, _width(types[0])
        if "cc" in modifiers or name in ("addc", "subc"):
            a, b = (self.read(each) & mask(bits) for each in sources)
            carry = self.carry * name.endswith("c")
            total = a + b + carry if name.startswith("add") else a - b - carry
            self.carry = int(total != total & mask(bits)) if "cc" in modifiers else self.carry
            return self.write(target, total)
        results = []
        for raw in zip(*(_lanes(self.read(each), type) for each in sources), strict=True):
            operands = [_decode(each, type) for each in raw]
            if name in ("shl", "shr") or (name == "mad" and "wide" in modifiers):
                operands[-1] = raw[-1] & mask(64 if name == "mad" else 32)
            if type[0] != "f":
                results.append(_INTEGER[name](modifiers, bits, *operands))
            elif name in ("min", "max"):
                choose = min if name == "min" else max
                results.append(_encode(math_of.extreme(choose, *operands, "NaN" in modifiers), type))
            else:
                results.append(_encode(_FLOAT[name](*operands), type))
        return self.write(target, results[0] & mask(bits) | results[1] << bits if results[1:] else results[0])


def _parts(operand):
    return [each.strip() for each in operand.strip("{}()").split(",") if each.strip()]


def interpret(text):
    machine = _Machine(text)
    values = [(64, _INPUT), (64, _OUTPUT), *harness.SCALARS.items()]
    for machine.thread in range(harness.THREADS):
        machine.call(
            "kernel", [dict(enumerate(value.to_bytes(bits // 8, "little"))) for bits, value in values]
        )
    return bytes(machine.memory[_OUTPUT + at] for at in range(len(harness.BLANK_OUTPUT)))
