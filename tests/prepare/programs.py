"""Random programs that give every IR pass something to do, and print a checksum when they are run."""

import random

TYPES = ("i8", "i16", "i32", "i64")
UPDATES = (
    *("xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin"),
    *("uinc_wrap", "udec_wrap", "usub_cond", "usub_sat"),
)
SIZE = 256
PRELUDE = f"""
@memory = addrspace(1) global [{SIZE} x i8] zeroinitializer, align 16
@other = global [{SIZE} x i8] zeroinitializer, align 16
@table = constant {{i32, [3 x i64]}} {{i32 7, [3 x i64] [i64 -5, i64 11, i64 1099511627776]}}
declare i32 @putchar(i32)
define void @show(i64 %value) {{
entry:
  br label %digit
digit:
  %shift = phi i64 [0, %entry], [%next, %digit]
  %rest = lshr i64 %value, %shift
  %narrow = trunc i64 %rest to i32
  %nibble = and i32 %narrow, 15
  %letter = add i32 %nibble, 97
  call i32 @putchar(i32 %letter)
  %next = add i64 %shift, 4
  %done = icmp eq i64 %next, 64
  br i1 %done, label %end, label %digit
end:
  call i32 @putchar(i32 10)
  ret void
}}
"""


class Writer:
    """One function. Its variables are i64 fields of a stack slot, so the first pass to matter is SROA."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.names = 0
        self.known = ["%a", "%b"]
        self.pointers = ["%p", "%q"]

    def name(self):
        self.names += 1
        return f"n{self.names}"

    def emit(self, text):
        name = "%" + self.name()
        self.lines.append(f"  {name} = {text}")
        return name

    def variable(self):
        return self.emit(f"getelementptr [4 x i64], ptr %slot, i32 0, i32 {self.random.randrange(4)}")

    def value(self, type="i64"):
        choice = self.random.random()
        if choice < 0.2:
            return str(self.random.choice((0, 1, -1, 3, 100)))
        value = (
            self.random.choice(self.known) if choice < 0.7 else self.emit(f"load i64, ptr {self.variable()}")
        )
        return value if type == "i64" else self.emit(f"trunc i64 {value} to {type}")

    def keep(self, value, type="i64"):
        if type != "i64":
            value = self.emit(f"{self.random.choice(('zext', 'sext'))} {type} {value} to i64")
        self.known.append(value)
        place = self.variable()
        mixed = self.emit(f"add i64 {self.emit(f'load i64, ptr {place}')}, {value}")
        self.lines.append(f"  store i64 {mixed}, ptr {place}")

    def address(self, type):
        """A pointer into the first half of one of the two arrays, so that a copy from it stays inside."""
        base = self.random.choice(self.pointers)
        if self.random.random() < 0.3:
            return base
        index = self.emit(f"and i32 {self.value('i32')}, 3")
        index = self.emit(
            f"{self.random.choice(('add nsw', 'add nuw', 'add'))} i32 {index}, {self.random.randrange(4)}"
        )
        return self.emit(f"getelementptr {type}, ptr {base}, i32 {index}")

    def condition(self):
        return self.emit(
            f"icmp {self.random.choice(('eq', 'ne', 'slt', 'ugt'))} i64 {self.value()}, {self.value()}"
        )

    def arithmetic(self):
        opcode = self.random.choice(["add", "sub", "mul", "and", "or", "xor"])
        self.keep(self.emit(f"{opcode} i64 {self.value()}, {self.value()}"))

    def division(self):
        type, left = self.random.choice(("i64", "i64", "i128")), self.value()
        if self.random.random() < 0.5:
            left = self.emit(f"lshr i64 {left}, {self.random.choice((8, 32, 40))}")
        right = self.emit(f"or i64 {self.emit(f'ashr i64 {self.value()}, {self.random.choice((1, 40))}')}, 1")
        right = self.emit(f"shl i64 {right}, 1")
        if type == "i128":
            left = self.emit(f"mul i128 {self.emit(f'sext i64 {left} to i128')}, 1234567890123456789")
            right = self.emit(f"sext i64 {right} to i128")
        for opcode in self.random.sample(("udiv", "sdiv", "urem", "srem"), 2):
            result = self.emit(f"{opcode} {type} {left}, {right}")
            self.keep(result if type == "i64" else self.emit(f"trunc i128 {result} to i64"))

    def access(self):
        type = self.random.choice(TYPES)
        address = self.address(type)
        for _ in range(self.random.randrange(1, 4)):
            if self.random.random() < 0.5:
                self.keep(self.emit(f"load {type}, ptr {address}"), type)
            else:
                self.lines.append(f"  store {type} {self.value(type)}, ptr {address}")

    def pointer(self):
        choices = self.random.choices(self.pointers, k=2)
        chosen = self.emit(f"select i1 {self.condition()}, ptr {choices[0]}, ptr {choices[1]}")
        self.pointers += [
            chosen,
            self.emit(f"getelementptr i64, ptr {self.random.choice(self.pointers[:2])}, i64 2"),
        ]
        self.keep(self.emit(f"icmp eq ptr {chosen}, {self.random.choice(self.pointers)}"), "i1")

    def atomic(self):
        type = self.random.choice(TYPES)
        address, operand = self.address(type), self.value(type)
        if self.random.random() < 0.7:
            self.keep(
                self.emit(f"atomicrmw {self.random.choice(UPDATES)} ptr {address}, {type} {operand} seq_cst"),
                type,
            )
            return
        expected = self.random.choice((self.value(type), self.emit(f"load {type}, ptr {address}")))
        pair = self.emit(f"cmpxchg ptr {address}, {type} {expected}, {type} {operand} acq_rel monotonic")
        self.keep(self.emit(f"extractvalue {{{type}, i1}} {pair}, 0"), type)
        self.keep(self.emit(f"extractvalue {{{type}, i1}} {pair}, 1"), "i1")

    def copy(self):
        length = self.random.choice(("70", "8", self.emit(f"and i64 {self.value()}, 31")))
        target, source = self.address("i8"), self.address("i8")
        byte, large = self.value("i8"), self.emit(f"load <32 x i32>, ptr {source}, align 1")
        self.lines.append(
            self.random.choice(
                (
                    f"  call void @llvm.memmove.p0.p0.i64(ptr {target}, ptr {source}, i64 {length}, i1 0)",
                    f"  call void @llvm.memset.p0.i64(ptr {target}, i8 {byte}, i64 {length}, i1 0)",
                    f"  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 {length}, i1 0)",
                    f"  call void @llvm.memcpy.p0.p0.i64(ptr {self.variable()}, ptr %q, i64 8, i1 0)",
                    f"  store <32 x i32> {large}, ptr {target}, align 1",
                )
            )
        )

    def intrinsic(self):
        count, type = self.random.choice((3, 4, 7)), self.random.choice(TYPES)
        vector = self.emit(f"load <{count} x {type}>, ptr %p, align 1")
        operation = self.random.choice(["add", "mul", "and", "or", "xor", "smax", "smin", "umax", "umin"])
        self.keep(
            self.emit(
                f"call {type} @llvm.vector.reduce.{operation}.v{count}{type}(<{count} x {type}> {vector})"
            ),
            type,
        )
        self.keep(self.emit(f"call {type} @llvm.cttz.{type}({type} {self.value(type)}, i1 false)"), type)
        self.keep(
            self.emit(f"load i64, ptr getelementptr (i64, ptr @table, i64 {self.random.randrange(1, 4)})")
        )

    def scope(self, label, depth, then):
        known, pointers = len(self.known), len(self.pointers)
        self.lines.append(f"{label}:")
        self.statements(self.random.choice((0, 0, 1, 1, 3)), depth - 1)
        self.lines.append(f"  br label %{then}")
        del self.known[known:], self.pointers[pointers:]

    def branch(self, depth):
        first, second, end = self.name(), self.name(), self.name()
        second = self.random.choice((second, end))
        if self.random.random() < 0.7:
            self.lines.append(f"  br i1 {self.condition()}, label %{first}, label %{second}")
        else:
            cases = " ".join(f"i2 {n}, label %{self.random.choice((first, second, end))}" for n in range(2))
            self.lines.append(
                f"  switch i2 {self.emit(f'trunc i64 {self.value()} to i2')}, label %{first} [{cases}]"
            )
        self.scope(first, depth, self.random.choice((end, end, second)))
        if second != end:
            self.scope(second, depth, end)
        self.lines.append(f"{end}:")

    def loop(self, depth):
        body, latch, end, counter = self.name(), self.name(), self.name(), f"%count{depth}"
        self.lines += [f"  store i32 3, ptr {counter}", f"  br label %{body}"]
        self.scope(body, depth, latch)
        self.lines.append(f"{latch}:")
        left = self.emit(f"sub i32 {self.emit(f'load i32, ptr {counter}')}, 1")
        self.lines.append(f"  store i32 {left}, ptr {counter}")
        self.lines += [
            f"  br i1 {self.emit(f'icmp eq i32 {left}, 0')}, label %{end}, label %{body}",
            f"{end}:",
        ]

    def statements(self, count, depth):
        simple = (
            self.arithmetic,
            self.division,
            self.access,
            self.access,
            self.pointer,
            self.atomic,
            self.copy,
            self.intrinsic,
        )
        for _ in range(count):
            if depth and self.random.random() < 0.4:
                self.random.choice((self.branch, self.branch, self.loop))(depth)
            else:
                self.random.choice(simple)()

    def function(self, name):
        self.lines = [
            f"define i64 @{name}(i64 %a, i64 %b) {{",
            "  %slot = alloca [4 x i64]",
            *(f"  %count{depth} = alloca i32" for depth in (1, 2, 3)),
            "  call void @llvm.memset.p0.i64(ptr %slot, i8 0, i64 32, i1 0)",
            "  %p = addrspacecast ptr addrspace(1) @memory to ptr",
            "  %q = getelementptr i8, ptr @other, i64 0",
        ]
        self.statements(8, 3)
        total = "0"
        for index in range(4):
            field = self.emit(f"load i64, ptr {self.emit(f'getelementptr i64, ptr %slot, i32 {index}')}")
            total = self.emit(f"add i64 {self.emit(f'mul i64 {total}, 31')}, {field}")
        return "\n".join([*self.lines, f"  ret i64 {total}", "}"])


def program(seeds):
    """A module with one random function for each seed, and a `main` that prints what each gives."""
    inputs = ((5, 9), (0x123456789ABCDEF, -77), (-(1 << 40), 1 << 31))
    calls = [
        f"  %r{seed}.{n} = call i64 @f{seed}(i64 {a}, i64 {b})\n  call void @show(i64 %r{seed}.{n})"
        for seed in seeds
        for n, (a, b) in enumerate(inputs)
    ]
    functions = [Writer(seed).function(f"f{seed}") for seed in seeds]
    return "\n".join([PRELUDE, *functions, "define i32 @main() {", *calls, "  ret i32 0", "}", ""])
