"""Random kernels of loops and neighbouring accesses, for the passes that rework addresses and counters.

Counters start near the places where they wrap, and arithmetic carries each flag that happens to hold, so a
pass that assumes more than it has proved computes something else.
"""

import random
import re

from differential import harness
from differential.evaluator import broken_flags

_PROLOGUE = f"""define ptx_kernel void @kernel(ptr %in, ptr %out, i8 %s8, i32 %s32, i64 %s64) {{
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %source = getelementptr [{harness.INPUT_ROW} x i8], ptr %in, i32 %thread
  %row = getelementptr [{harness.OUTPUT_ROW} x i8], ptr %out, i32 %thread
  %middle = getelementptr i8, ptr %row, i32 {harness.OUTPUT_ROW // 2}
  %noise = load i32, ptr %source, align 4"""
_REACH = harness.OUTPUT_ROW // 8 - 8
"""How many words an index may lead from the middle of the row."""


class _Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.count, self.block = [_PROLOGUE], 0, "entry"
        self.total = "%s64"
        self.small = [self.variable(bits) for bits in (1, 2, 2)]
        """Each is an i32 and a bound on its size."""
        self.counters = []

    def name(self):
        self.count += 1
        return f"n{self.count}"

    def emit(self, text):
        self.lines.append(f"  %{(name := self.name())} = {text}")
        return f"%{name}"

    def enter(self, block):
        self.lines.append(f"{block}:")
        self.block = block

    def binary(self, opcode, type, left, right):
        flags = self.random.choice(["", "nsw", "nsw", "nuw", "nuw nsw"])
        return self.emit(f"{opcode} {flags} {type} {left}, {right}")

    def variable(self, bits):
        shifted = self.emit(f"lshr i32 %noise, {self.random.randrange(24)}")
        value = self.emit(f"and i32 {shifted}, {(1 << bits) - 1}")
        return self.emit(f"sub nsw i32 {value}, 1") if self.random.random() < 0.4 else value, 1 << bits

    def widen(self, value, type="i32", how=None):
        return (
            value
            if type == "i64"
            else self.emit(f"{how or self.random.choice(['sext', 'zext'])} {type} {value} to i64")
        )

    def mix(self, value):
        self.total = self.emit(f"add i64 {self.emit(f'mul i64 {self.total}, 31')}, {value}")

    def index(self):
        """A sum of multiples of counters and small values, as an i32 or an i64."""
        type, total, reach = self.random.choice(["i32", "i32", "i64"]), None, 0
        for value, size in self.random.choices(self.small + 3 * self.counters, k=self.random.randint(1, 3)):
            number = self.random.choice([1, 1, 2, 3, -1, 4])
            factor, most = self.random.choice([(number, abs(number)), self.random.choice(self.small)])
            if reach + size * most < _REACH:
                if type == "i64":
                    value = self.widen(value, how="sext")
                    factor = factor if isinstance(factor, int) else self.widen(factor, how="sext")
                term = value if factor == 1 else self.binary("mul", type, value, factor)
                total, reach = self.binary("add", type, total, term) if total else term, reach + size * most
        return type, total or 0

    def accesses(self):
        type, index = self.index()
        for step in self.random.sample(range(4), self.random.randint(1, 4)):
            near = self.binary("add", type, index, step) if step else index
            address = self.emit(f"getelementptr inbounds i32, ptr %middle, {type} {near}")
            self.access(address, "i32", 4)

    def access(self, address, type, align):
        if self.random.random() < 0.6:
            self.mix(self.widen(self.emit(f"load {type}, ptr {address}, align {align}"), type))
        else:
            value = self.total if type == "i64" else self.emit(f"trunc i64 {self.total} to {type}")
            self.lines.append(f"  store {type} {value}, ptr {address}, align {align}")

    def neighbours(self):
        """Aligned accesses to two blocks of 16 bytes, which for some threads are the same block."""
        size = self.random.choice([1, 2, 4, 4, 8])
        blocks = [
            self.emit(f"getelementptr [16 x i8], ptr %middle, i32 {each}") for each, _ in self.small[:2]
        ]
        for _ in range(self.random.randint(3, 10)):
            offset = size * self.random.randrange(min(16 // size, 4))
            address = self.emit(
                f"getelementptr i8, ptr {self.random.choice([blocks[0], *blocks])}, i32 {offset}"
            )
            self.access(address, f"i{8 * size}", offset & -offset or 16)

    def unrolled(self):
        (base, _), (stride, _) = self.random.sample(self.small, 2)
        for multiple in self.random.sample(range(-2, 6), 4):
            if self.random.random() < 0.5:
                value = self.binary("add", "i32", base, self.binary("mul", "i32", stride, multiple))
            else:
                value = self.binary("mul", "i32", self.binary("add", "i32", base, multiple), stride)
            self.access(self.emit(f"getelementptr inbounds i32, ptr %middle, i32 {value}"), "i32", 4)

    def body(self, depth):
        kinds = [self.accesses, self.accesses, self.accesses, self.neighbours, self.unrolled]
        for _ in range(self.random.randint(1, 3)):
            self.loop(depth + 1) if self.random.random() < (0.8, 0.25, 0)[depth] else self.random.choice(
                kinds
            )()

    def loop(self, depth):
        header, latch, end, before, total = self.name(), self.name(), self.name(), self.block, self.total
        step, (extra, _) = self.random.choice([1, 1, 1, 2, -1]), self.random.choice(self.small)
        trips = self.emit(f"add nuw nsw i32 {self.emit(f'and i32 {extra}, 3')}, 1")
        span = self.binary("mul", "i32", self.random.choice([trips, trips, 4]), abs(step))
        first, last = (0, span) if step > 0 else (span, 0)
        type = self.random.choice(["i16", "i32", "i32", "i64"])
        edge = self.random.choice([0, -2, (1 << int(type[1:]) - 1) - 3, 5])
        stride = self.random.choice([1, 3, -1, step, {"i32": extra, "i64": "%s64"}.get(type, 2)])
        self.lines.append(f"  br label %{header}")
        self.enter(header)
        place, (counter, other, self.total) = len(self.lines), (f"%{self.name()}" for _ in range(3))
        carried = self.total
        self.counters.append((counter, 8))
        self.mix(self.widen(other, type))
        self.body(depth)
        early = (self.total, self.block) if self.random.random() < 0.3 else None
        if early:
            test = self.emit(f"icmp eq i32 {counter}, {self.random.choice([2, extra])}")
            self.lines.append(f"  br i1 {test}, label %{end}, label %{latch}")
        else:
            self.lines.append(f"  br label %{latch}")
        self.enter(latch)
        self.counters.pop()
        following, other_next = (
            self.binary("add", "i32", counter, step),
            self.binary("add", type, other, stride),
        )
        relation = self.random.choice(["ne", "ne", *(["slt", "ult"] if step > 0 else ["sgt", "ugt"])])
        test = self.emit(f"icmp {relation} i32 {following}, {last}")
        self.lines.append(f"  br i1 {test}, label %{header}, label %{end}")
        self.lines[place:place] = [
            f"  {counter} = phi i32 [{first}, %{before}], [{following}, %{latch}]",
            f"  {other} = phi {type} [{edge}, %{before}], [{other_next}, %{latch}]",
            f"  {carried} = phi i64 [{total}, %{before}], [{self.total}, %{latch}]",
        ]
        self.enter(end)
        if early:
            self.mix(self.widen(self.emit(f"phi i32 [{counter}, %{early[1]}], [{following}, %{latch}]")))
        elif self.random.random() < 0.5:
            self.mix(self.widen(self.random.choice([other, other_next]), type))


def generate_loops(seed):
    writer = _Writer(seed)
    writer.body(0)
    lines = "\n".join(
        [*writer.lines, f"  store i64 {writer.total}, ptr %row, align 8", "  ret void", "}"]
    ).split("\n")
    for line, flag in broken_flags("\n".join(lines)):
        lines[line - 1] = re.sub(rf" {flag}\b", "", lines[line - 1])
    return "\n".join(lines)
