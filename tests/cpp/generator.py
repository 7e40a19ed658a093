"""Seeded random C++ functions, from the constructs in which an interpreter most easily goes wrong.

Only statements have side effects, so that no result depends on the order in which operands are evaluated.
"""

import random

TYPES = ["bool", "char", "int8_t", "uint8_t", "short", "uint16_t", "int", "unsigned", "int64_t", "uint64_t"]
TYPES += ["unsigned long", "Word", "Narrow"]
LITERALS = ["0", "1", "2", "3", "7", "61", "255", "-1", "-61", "1u", "0u", "200u", "0x80000000", "0xFFFFu"]
LITERALS += ["5l", "3ull", "'a'", "true", "2147483647", "Limit", "Second", "Last", "Wide::Top"]
OPERATORS = ["+", "-", "*", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||"]

LIBRARY = """
#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdio>
using std::countl_one, std::countl_zero, std::countr_one, std::countr_zero, std::popcount;
"""
PRELUDE = """
using Word = unsigned;
typedef signed char Narrow;
static constexpr uint8_t Limit = 300 - 50;
enum Plain { First = -2, Second, Last = Second + 9 };
enum Wide : uint64_t { Top = 4 };
#if 0
int pick(int x) { return 100; }
#elif defined(NDEBUG)
int pick(int x) { return 1; }
#else
int pick(int x) { return 200; }
#endif
struct Inner { int pick(unsigned x) { return 300; } int narrowed(long x) { return 400; } };
int pick(unsigned x) { return 2; }
int pick(long x) { return 3; }
int pick(unsigned long x) { return 4; }
int pick(bool x) { return 5; }
int pick(int x, int y, unsigned z = 7) { return z; }
void bump(unsigned &x) { x += 3; }
void clear(uint8_t *x) { *x = 256 + 9; }
short narrowed(uint64_t x) { return x; }
"""


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.count = 0

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def expression(self, names, depth=2):
        if not depth or self.random.random() < 0.15:
            return self.pick(names if self.random.random() < 0.7 else LITERALS)
        a, b, c = (self.expression(names, depth - 1) for _ in range(3))
        counter = self.pick(["countl_zero", "countl_one", "countr_zero", "countr_one", "popcount"])
        return self.pick(
            [
                *[f"({a} {self.pick(OPERATORS)} {b})"] * 5,
                *[f"({a} ? {b} : {c})"] * 2,
                f"({b} ? {a} {self.pick('/%')} {b} : {c})",
                f"({a} {self.pick(['<<', '>>'])} ({b} & 15))",
                f"({self.pick('-~!+')} {a})",
                f"(({self.pick(TYPES)}){a})" if a[0] != "-" else a,
                f"static_cast<{self.pick(TYPES)}>({a})",
                f"{counter}(static_cast<uint{self.pick([8, 16, 32, 64])}_t>({a}))",
                f"std::{self.pick(['min', 'max'])}<{self.pick(TYPES[2:10])}>({a}, {b})",
                f"pick({self.pick(names)})",
                f"pick({a}, {b})",
                f"narrowed({a})",
            ]
        )

    def statement(self, names, depth):
        """May add to the names."""
        old, new, other, kind = self.pick(names), self.name(), self.name(), self.pick(TYPES[1:])
        a, b = self.expression(names), self.expression(names)
        capture = self.pick(["=", "&", f"=, &{old}", f"&, {old}"])
        simple = [
            f"{old} {self.pick(['=', '+=', '-=', '^=', '|='])} {a};",
            f"{{ auto &{new} = {old}; {new} = {a}; }}",
            f"{{ auto *{new} = &{old}; *{new} -= {a}; }}",
            f"{{ const {kind} &{new} = {old}; {old} += 1; total += {new}; }}",
            f"{{ unsigned {new} = {a}; bump({new}); uint8_t {other};"
            f" clear(&{other}); {old} = {new} + {other}; }}",
            f"{{ auto {new} = [{capture}]({kind} p) -> {self.pick(TYPES)} {{ return p ^ {old}; }};"
            f" {old} = {a}; total += {new}({b}); }}",
            f"{{ auto {new} = [&]({kind} &p) {{ p++; {old} = {a}; }}; {kind} {other} = {b};"
            f" {new}({other}); total ^= {other}; }}",
            f"{{ {kind} {new}[3] = {{1, 2}}; {new}[{a} & 1] = {b}; for (auto &e : {new}) e -= 2;"
            f" for (auto e : {new}) total = total * 3 + (e < 0) + e; }}",
        ]
        if self.random.random() < 0.3:
            names.append(new)
            return f"{kind} {new} = {a};"
        if not depth or self.random.random() < 0.7:
            return self.pick(simple)
        first, second = self.block(names, depth - 1), self.block(names, depth - 1)
        return self.pick(
            [
                f"if ({a}) {first} else {second}",
                f"if ({kind} {new} = {a}; {new} > 1) {first}",
                f"for (int {new} = 0; {new} < 3; ++{new}) {{ if ({a}) continue; {first} if ({b}) break; }}",
                f"{{ int {new} = 2; do {first} while ({new}--); }}",
                f"switch ({a} & 3) {{ case 1: {first} default: total++; break; case 2: {second} }}",
            ]
        )

    def block(self, names, depth):
        names = list(names)
        statements = [self.statement(names, depth) for _ in range(self.random.randint(1, 4))]
        return f"{{ {' '.join(statements)} total = total * 31 + {self.expression(names)}; }}"

    def function(self, name):
        parameters = f"{self.pick(TYPES[1:])} a, {self.pick(TYPES[1:])} b"
        body = self.block(["a", "b"], 2)
        head = f"{self.pick(TYPES[4:])} {name}({parameters})"
        return f"{head} {{ uint64_t total = 0; {body} return total + a - b; }}"
