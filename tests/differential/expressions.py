"""A type in; a random value of that type out, computed by idioms from what is in scope and in memory."""

import math
from typing import NamedTuple

from differential import idioms
from differential.builder import (
    FLOAT_PREDICATES,
    I1,
    I32,
    I64,
    INTEGER_PREDICATES,
    Builder,
    Type,
    Value,
    constant,
)

_INTEGER, _CONDITION, _FLOAT, _FLOAT_CONDITION = map(
    idioms.parse, (idioms.INTEGER, idioms.CONDITION, idioms.FLOAT, idioms.FLOAT_CONDITION)
)
_FAMILIES = [
    INTEGER_PREDICATES,
    FLOAT_PREDICATES,
    *map(
        str.split,
        [
            "add sub or xor",
            "and or xor",
            "shl lshr ashr",
            "udiv sdiv urem srem",
            "smin smax umin umax",
            "zext sext",
            "uwide swide",
            "fshl fshr",
            "ctlz cttz ctpop",
            "fadd fsub fmul",
            "minnum maxnum minimum maximum",
            "fneg fabs",
            "x y z",
            "c d bit low high",
            "s r w-s w-1",
            "0 1 -1",
            "uadd.sat usub.sat sadd.sat ssub.sat",
        ],
    ),
]
_SIBLINGS = {word: family for family in _FAMILIES for word in family}
_FLOATS = [0.0, -0.0, 1, -1, 0.5, 2, 3, -2.5, 0.1, 255, 1e-7, 1e4, 2.0**31, 1e-40, math.inf, -math.inf]

COMMON = [Type(bits) for bits in (8, 16, 16, 32, 32, 32, 64, 64, 1)]
ODD = [Type(bits) for bits in (3, 7, 12, 24, 33, 48, 65, 96, 128, 128)]
FLOATS = [Type(bits, True) for bits in (16, 32, 32, 64)]
VECTORS = [Type(16, False, 2), Type(8, False, 4), Type(32, False, 2), Type(8, False, 2), Type(16, False, 3)]
VECTORS += [Type(32, False, 4), Type(64, False, 2), Type(16, True, 2), Type(32, True, 2), Type(16, True, 4)]


class Region(NamedTuple):
    """Memory that is all initialised, and starts at a multiple of 16."""

    pointer: Value
    size: int
    is_writable: bool = True


class Expressions(Builder):
    def __init__(self, random, types, values=(), regions=()):
        super().__init__(random)
        self.types, self.pool, self.regions = types, [*values], [*regions]

    def chance(self, probability):
        return self.random.random() < probability

    def any_type(self, lanes=None):
        type = self.random.choice(self.types)
        return type if lanes is None else type._replace(lanes=lanes)

    def number(self, type):
        if type.is_float:
            return self.random.choice([*_FLOATS, self.random.uniform(-9, 9)])
        bit, other = (1 << self.random.randrange(type.bits) for _ in range(2))
        edges = [
            0,
            1,
            -1,
            bit,
            bit - 1,
            -bit,
            bit + 1,
            bit - other,
            ~bit,
            0xFF << self.random.randrange(0, 32, 8),
        ]
        plain = [
            self.random.randint(-20, 20),
            self.random.randint(2, 300),
            self.random.getrandbits(type.bits),
        ]
        return self.random.choice([*edges, *plain, *plain, 1 << type.bits - 1])

    def literal(self, type):
        if type.lanes and self.chance(0.5):
            lanes = (self.literal(type._replace(lanes=0)) for _ in range(type.lanes))
            return Value(type, f"<{', '.join(map(str, lanes))}>")
        return constant(type, self.number(type))

    def value(self, type, depth=2):
        if depth <= 0:
            return self.leaf(type)
        if self.chance(0.16):
            result = self.converted(self.value(self.any_type(), depth - 1), type)
        elif type.lanes and self.chance(0.3):
            result = self.rearranged(type, depth - 1)
        elif type.bits == 1 and self.chance(0.8):
            compared = self.any_type(type.lanes)
            result = _Idiom(self, compared, depth).build(
                _FLOAT_CONDITION if compared.is_float else _CONDITION
            )
        elif not (type.is_float or type.lanes) and self.chance(0.03):
            result = self.overflowing(type, depth - 1)
        else:
            result = _Idiom(self, type, depth).build(_FLOAT if type.is_float else _INTEGER)
        if self.chance(0.02):
            result = self.apply("freeze", result)
        if self.chance(0.3):
            self.pool.append(result)
        return result

    def leaf(self, type):
        known = [each for each in self.pool if each.type == type]
        if self.chance(0.03):
            return self.literal(type)
        if known and self.chance(0.55):
            return self.random.choice(known)
        if not self.regions or self.chance(0.1):
            return self.converted(self.random.choice(self.pool), type)
        if type.bits % 8 or type.total_bits > 256 or (type.is_float and self.chance(0.5)):
            return self.converted(self.leaf(type.integer(self.random.choice([8, 16, 32, 64]))), type)
        pointer, align = self.address(self.random.choice(self.regions), type)
        return self.emit(type, f"load {'volatile ' * self.chance(0.03)}{type}, {pointer}, align {align}")

    def address(self, region, type, align=None):
        """A place for that type in the region, and its alignment."""
        size = type.total_bits // 8
        natural = min(16, 1 << (size - 1).bit_length())
        align = align or (natural if self.chance(0.8) else min(natural, self.random.choice([1, 2, 4])))
        pointer, places = region.pointer, (region.size - size) // align + 1
        if places > 2 and self.pool and self.chance(0.15):
            index = self.converted(self.random.choice(self.pool), self.random.choice([I32, I64]))
            pointer = self.offset(pointer, self.below(index, places // 2), f"[{align} x i8]")
            places -= places // 2
        return self.offset(pointer, constant(I64, self.random.randrange(places) * align)), align

    def offset(self, pointer, index, element="i8"):
        return self.emit(
            pointer.type, f"getelementptr {'inbounds ' * self.chance(0.6)}{element}, {pointer}, {index}"
        )

    def converted(self, value, type):
        source = value.type
        if source == type:
            return value
        if source.total_bits == type.total_bits and source.bits > 1 < type.bits and self.chance(0.6):
            return self.cast("bitcast", self.not_nan(value) if source.is_float else value, type)
        if source.lanes and source.lanes != type.lanes:
            lane = self.emit(source._replace(lanes=0), f"extractelement {value}, {self.lane(source)}")
            return self.converted(lane, type)
        if source.lanes != type.lanes:
            scalar = self.converted(value, type._replace(lanes=0))
            single = self.emit(type, f"insertelement {self.literal(type)}, {scalar}, i32 0")
            return self.shuffled(single, single, [self.random.choice([0, 0, at]) for at in range(type.lanes)])
        if source.is_float and type.is_float:
            return self.cast("fpext" if type.bits > source.bits else "fptrunc", value, type)
        if source.is_float:  # NVPTX converts no integer wider than 64 bits, and LLVM 21 gets i1 backwards.
            return self.converted(self.to_integer(value, max(2, min(type.bits, 64))), type)
        if type.is_float:
            return self.cast(
                self.random.choice(["sitofp", "uitofp"]), self.resize(value, min(source.bits, 64)), type
            )
        return self.resize(value, type.bits, self.random.choice(["zext", "sext"]))

    def lane(self, type):
        if type.bits > 1 and self.chance(0.1):
            return self.below(self.leaf(I32), type.lanes)
        return constant(I32, self.random.randrange(type.lanes))

    def shuffled(self, left, right, picks):
        order = ", ".join(f"i32 {pick}" for pick in picks)
        return self.emit(left.type, f"shufflevector {left}, {right}, <{len(picks)} x i32> <{order}>")

    def rearranged(self, type, depth):
        whole = self.value(type, depth)
        if self.chance(0.5):
            picks = [self.random.randrange(2 * type.lanes) for _ in range(type.lanes)]
            return self.shuffled(whole, self.value(type, depth), picks)
        part = self.value(type._replace(lanes=0), depth)
        return self.emit(type, f"insertelement {whole}, {part}, {self.lane(type)}")

    def overflowing(self, type, depth):
        name, pair = self.random.choice("su") + self.random.choice(["add", "sub", "mul"]), f"{{{type}, i1}}"
        operands = f"{self.value(type, depth)}, "
        operands += str(self.value(type, depth) if self.chance(0.6) else self.literal(type))
        both = self.emit(pair, f"call {pair} @llvm.{name}.with.overflow.{type.suffix}({operands})")
        result, overflows = (
            self.emit(type, f"extractvalue {both}, 0"),
            self.emit(I1, f"extractvalue {both}, 1"),
        )
        return self.apply("select", overflows, self.literal(type), result)


class _Idiom:
    """One use of an idiom, in which each word keeps its meaning throughout."""

    def __init__(self, maker, type, depth):
        self.maker, self.type, self.depth = maker, type, depth
        random, w = maker.random, type.bits
        self.narrow = random.choice([bits for bits in (1, 5, 8, 8, 16, 16, 32, 32, 64) if bits < w] or [1])
        self.wide = random.choice([bits for bits in (16, 32, 64, 128) if bits > w][:2] or [w])
        s, r = (random.choice([random.randrange(w), random.randrange(0, w, 8), w // 2, 1]) for _ in range(2))
        self.known = {"s": s, "r": r, "w": w, "w-s": w - s, "w-1": w - 1, "bit": 1 << s, "low": (1 << s) - 1}
        self.known |= {"high": -1 << s, "min": 1 << w - 1, "max": (1 << w - 1) - 1}
        self.known |= {"c": maker.number(type), "d": maker.number(type)}
        self.is_bent = maker.chance(0.4)

    def build(self, table):
        return self.term(self.maker.random.choice(table))

    def bent(self, word):
        if self.is_bent and word in _SIBLINGS and self.maker.chance(0.25):
            choices = [
                each
                for each in _SIBLINGS[word]
                if not (self.type.is_float and each in ("bit", "low", "high"))
            ]
            return self.maker.random.choice(choices)
        return word

    def term(self, tree):
        if isinstance(tree, str):
            return self.atom(self.bent(tree))
        if (key := str(tree)) not in self.known or self.is_bent:
            self.known[key] = self.operation(self.bent(tree[0]), [self.term(each) for each in tree[1:]])
        return self.known[key]

    def atom(self, word):
        if word not in self.known:
            if word.lstrip("-").isdigit():
                return int(word)
            type = self.type if word in "xyz" else self.type.integer(self.narrow if word in "nm" else 1)
            self.known[word] = self.maker.value(type, self.maker.random.randrange(self.depth))
        return self.known[word]

    def operation(self, name, operands):
        first = int(name == "select")
        if not any(isinstance(each, Value) for each in operands[first:]):
            operands[first] = constant(self.type, operands[first])
        sizes = {"trunc": self.narrow, "uwide": self.wide, "swide": self.wide}
        if name in ("zext", "sext", "fit", *sizes):
            return self.maker.resize(
                operands[0], sizes.get(name, self.type.bits), "sext" if name[0] == "s" else "zext"
            )
        return self.maker.apply(name, *operands)
