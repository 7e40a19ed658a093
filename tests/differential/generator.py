"""A seed in; the IR of a random kernel out, which on the harness's input has exactly one right result.

A kernel is a run of statements: results stored to the output, memory traffic, branches, switches, loops and
calls. Each kernel draws on only a few types, so that its values meet each other.
"""

import random

from differential import harness
from differential.builder import I1, I8, I32, I64, Type, Value, constant
from differential.evaluator import broken_flags
from differential.expressions import COMMON, FLOATS, ODD, VECTORS, Expressions, Region

_SCRATCH = 32


class _Function(Expressions):
    """Without an `output`, a function shows its work only by what it returns and stores."""

    def __init__(self, random, types, definitions, values, regions=()):
        super().__init__(random, types, values, regions)
        self.definitions = definitions
        self.output, self.written = None, _SCRATCH

    def statements(self, count, nesting):
        plain = [self.result] * 5 + [self.store, self.store, self.neighbours, self.copy, self.atomic]
        nested = [self.branch, self.branch, self.switch, self.loop, self.loop, self.call]
        for _ in range(count):
            if nesting and self.chance(0.3):
                self.random.choice(nested)(nesting - 1)
            else:
                self.random.choice(plain)()

    def storable(self, value):
        if value.type.is_float:
            return self.not_nan(value)
        if value.type.bits % 8:
            return self.converted(value, value.type.integer(max(8, 1 << value.type.bits.bit_length())))
        return value

    def show(self, value):
        self.pool.append(value)
        if self.output and self.written + 64 <= harness.OUTPUT_ROW:
            value = self.storable(value)
            size = 1 << (value.type.total_bits // 8 - 1).bit_length()
            at = -(-self.written // size) * size
            self.do(f"store {value}, {self.offset(self.output, constant(I64, at))}, align {min(size, 16)}")
            self.written = at + size

    def result(self):
        self.show(self.value(self.any_type(), self.random.choice([1, 2, 2, 3])))

    def writable(self):
        return self.random.choice([each for each in self.regions if each.is_writable])

    def store(self):
        """A store, perhaps of a change to what was there, and perhaps read back as something else."""
        region, value = self.writable(), self.storable(self.value(self.any_type(), 1))
        type = value.type
        if type.total_bits > _SCRATCH * 8:
            return
        pointer, align = self.address(region, type)
        if not type.is_float and self.chance(0.3):
            old = self.emit(type, f"load {type}, {pointer}, align {align}")
            value = self.apply(
                self.random.choice(["and", "or", "xor"]), old, self.random.choice([value, self.literal(type)])
            )
        self.do(f"store {'volatile ' * self.chance(0.03)}{value}, {pointer}, align {align}")
        if self.chance(0.5):
            size = self.random.choice([each for each in (1, 2, 4, 8) if each * 8 <= type.total_bits])
            at = self.random.randrange(0, type.total_bits // 8 - size + 1, size)
            part = Type(size * 8)
            self.show(
                self.emit(
                    part, f"load {part}, {self.offset(pointer, constant(I64, at))}, align {min(align, size)}"
                )
            )

    def neighbours(self):
        """Adjacent narrow accesses, which may be merged into a wide one."""
        part, count = Type(self.random.choice([8, 16, 32])), self.random.choice([2, 4])
        whole, size = Type(part.bits * count), part.bits // 8
        base, align = self.address(self.writable(), whole)
        order = self.random.choice(
            [range(count), range(count)[::-1], self.random.sample(range(count), count)]
        )
        kind, wide = self.random.choice(["join", "split", "constants"]), self.leaf(whole)
        for index, place in enumerate(order):
            pointer = self.offset(base, constant(I64, index * size))
            at = f"{pointer}, align {min(align, (index & -index or count) * size)}"
            if kind == "join":
                piece = self.resize(self.emit(part, f"load {part}, {at}"), whole.bits)
                piece = self.apply("shl", piece, place * part.bits)
                wide = self.apply("or", wide, piece) if index else piece
            else:
                piece = (
                    self.resize(self.apply("lshr", wide, place * part.bits), part.bits)
                    if kind == "split"
                    else self.literal(part)
                )
                self.do(f"store {piece}, {at}")
        self.show(wide)

    def transfer(self, name, target, source, size):
        self.do(f"call void @llvm.{name}({target}, {source}, i64 {size}, i1 false)")

    def copy(self):
        span = Type(8 * self.random.choice([1, 2, 3, 4, 7, 8, 12, 16, 21]))
        target, align = self.address(self.writable(), span)
        source, source_align = self.address(self.random.choice(self.regions), span)
        name, size = "memmove" + _spaces(target, source), span.bits // 8
        given = f"{source.type} align {source_align} {source.text}"
        if self.chance(0.4):
            name, given = "memset" + _spaces(target), self.leaf(I8) if self.chance(0.5) else self.literal(I8)
        self.transfer(name, f"{target.type} align {align} {target.text}", given, size)

    def atomic(self):
        if self.output and self.chance(0.5):
            type = Type(self.random.choice([8, 16, 32, 64]))
            name = self.random.choice(
                ["add", "sub", "and", "or", "xor", "xchg", "nand", "min", "max", "umin", "umax"]
            )
            pointer, align = self.address(Region(self.output, _SCRATCH), type, type.bits // 8)
            self.show(
                self.emit(type, f"atomicrmw {name} {pointer}, {self.leaf(type)} monotonic, align {align}")
            )

    def arms(self, labels, types, nesting, join, edges):
        """Blocks that end at `join`, where phis gather a value of each type from them and from `edges`."""
        for label in labels:
            scope = len(self.pool)
            self.begin(label)
            self.statements(self.random.randrange(2), nesting)
            values = [
                self.literal(each) if self.chance(0.3) else self.value(each, self.random.randrange(2))
                for each in types
            ]
            if self.output and edges and self.chance(0.05):
                self.do("ret void")
            else:
                edges.append((self.block, values))
                self.do(f"br label %{join}")
            del self.pool[scope:]
        self.begin(join)

        def phi(type, texts):
            pairs = (f"[ {text}, %{block} ]" for text, (block, _) in zip(texts, edges, strict=True))
            return self.emit(type, f"phi {type} {', '.join(pairs)}")

        columns = [(type, [values[at].text for _, values in edges]) for at, type in enumerate(types)]
        merged = [phi(*column) for column in columns + columns[: self.chance(0.1)]]
        if self.chance(0.15):  # A value that only some edges define, and a flag that says which.
            (type, texts), lacking = columns[0], self.random.choice(edges)[0]
            partial = phi(
                type, [text if b != lacking else "undef" for text, (b, _) in zip(texts, edges, strict=True)]
            )
            is_defined = phi(I1, [int(block != lacking) for block, _ in edges])
            merged.append(self.apply("select", is_defined, partial, self.literal(type)))
        for each in merged:
            self.show(each)

    def branch(self, nesting):
        types, join = [self.any_type() for _ in range(self.random.randint(1, 2))], self.name("join")
        labels = [self.name("arm") for _ in range(self.random.randint(1, 2))]
        condition = self.value(I1)
        if self.chance(0.3):
            condition = self.apply(self.random.choice(["and", "or"]), condition, self.value(I1, 1))
        direct = [self.leaf(each) for each in types] if len(labels) == 1 else None
        yes, no = self.random.sample([*labels, join][:2], 2)
        self.do(f"br {condition}, label %{yes}, label %{no}")
        self.arms(labels, types, nesting, join, [(self.block, direct)] if direct else [])

    def switch(self, nesting):
        type, types, join = (
            Type(self.random.choice([8, 16, 32, 32, 64])),
            [self.any_type()],
            self.name("join"),
        )
        width, start = self.random.choice([4, 8, 16, 64]), self.random.choice([0, 0, -3, self.number(type)])
        selector = self.apply("add", self.below(self.value(type, 1), width), start)
        numbers = [
            start + each for each in self.random.sample(range(width), min(width, self.random.randint(1, 12)))
        ]
        numbers += [self.number(type) for _ in range(self.random.choice([0, 0, 2]))]
        labels = [self.name("case") for _ in range(self.random.randint(2, 5))]
        targets = labels + [join] * self.chance(0.4)
        cases = {constant(type, each): self.random.choice(targets) for each in numbers}
        direct = [(self.block, [self.leaf(types[0])])] * [*cases.values()].count(join)
        listed = " ".join(f"{number}, label %{label}" for number, label in cases.items())
        self.do(f"switch {selector}, label %{labels[0]} [ {listed} ]")
        reached = [label for label in labels if label == labels[0] or label in cases.values()]
        self.arms(reached, types, nesting, join, direct)

    def loop(self, nesting):
        """A counted loop. Its phis may trade places, and are read after the loop as well as their updates."""
        counter, kept = Type(self.random.choice([8, 16, 32, 32, 64])), self.any_type()
        types = [counter, kept, *self.random.choice([[], [kept], [self.any_type()]])]
        trips = self.apply("add", self.below(self.leaf(counter), 4), 1)
        firsts = [constant(counter, 0), *map(self.leaf, types[1:])]
        before, head, after = self.block, self.name("loop"), self.name("after")
        self.do(f"br label %{head}")
        self.begin(head)
        at, phis = len(self.lines), [self.emit(type, "phi") for type in types]
        self.pool += phis * 3
        self.statements(self.random.randrange(3), nesting)
        nexts = [self.apply("add", phis[0], 1)]
        for phi in phis[1:]:
            others = [each for each in phis if each.type == phi.type and each != phi]
            mixed = "fadd" if phi.type.is_float else self.random.choice(["add", "xor", "mul"])
            nexts.append(
                others[-1] if others and self.chance(0.5) else self.apply(mixed, phi, self.value(phi.type, 1))
            )
        again = self.apply(self.random.choice(["ult", "ne", "slt"]), nexts[0], trips)
        if self.chance(0.3):
            again = self.apply("and", again, self.value(I1, 1))
        self.do(f"br {again}, label %{head}, label %{after}")
        for index, (first, following) in enumerate(zip(firsts, nexts, strict=True)):
            self.lines[at + index] += (
                f" {first.type} [ {first.text}, %{before} ], [ {following.text}, %{self.block} ]"
            )
        self.begin(after)
        for pair in zip(phis[1:], nexts[1:], strict=True):
            self.show(self.random.choice(pair))

    def call(self, nesting):
        # NVPTX passes no integer between 64 and 128 bits wide.
        types = [each for each in self.types if not 64 < each.bits < 128] or [I32]
        taken = [Value(self.random.choice(types), f"%a{index}") for index in range(self.random.randint(1, 4))]
        returned = [self.random.choice(types) for _ in range(self.random.choice([1, 1, 2]))]
        callee = _Function(
            self.random, self.types, self.definitions, taken, [Region(Value("ptr", "%memory"), _SCRATCH)]
        )
        callee.statements(self.random.randrange(2), nesting)
        results = [callee.value(each, 1) for each in returned]
        result = results[0]
        if len(results) > 1:
            result = Value(f"{{{returned[0]}, {returned[1]}}}", "poison")
            for index, each in enumerate(results):
                result = callee.emit(result.type, f"insertvalue {result}, {each}, {index}")
        callee.do(f"ret {result}")

        def extension(type):
            is_small = isinstance(type, Type) and not (type.is_float or type.lanes) and type.bits < 32
            return self.random.choice(["", "signext ", "zeroext "]) if is_small else ""

        marks, head = (
            [extension(each.type) for each in taken],
            f"{extension(result.type)}{result.type} @f{len(self.definitions)}",
        )

        def listed(values):
            return ", ".join(
                f"{each.type} {mark}{each.text}" for each, mark in zip(values, marks, strict=True)
            )

        callee.define(f"{'internal ' * self.chance(0.5)}{head}({listed(taken)}, ptr %memory)")
        memory = self.writable().pointer
        memory = memory if memory.type == "ptr" else self.cast("addrspacecast", memory, "ptr")
        whole = self.emit(
            result.type, f"call {head}({listed([self.value(each.type, 1) for each in taken])}, {memory})"
        )
        for index, type in enumerate(returned):
            self.show(self.emit(type, f"extractvalue {whole}, {index}") if len(returned) > 1 else whole)

    def define(self, heading):
        self.definitions.append("\n".join([f"define {heading} {{", *self.lines, "}"]))

    def kernel(self):
        pointer = self.random.choice(["ptr", "ptr addrspace(1)"])
        own = self.emit("ptr", f"alloca [{_SCRATCH} x i8], align 16") if self.chance(0.5) else None
        thread = self.emit(I32, "call i32 @llvm.nvvm.read.ptx.sreg.tid.x()")
        source = self.offset(Value(pointer, "%in"), thread, f"[{harness.INPUT_ROW} x i8]")
        self.output = self.offset(Value(pointer, "%out"), thread, f"[{harness.OUTPUT_ROW} x i8]")
        self.pool.append(thread)
        self.regions += [Region(source, harness.INPUT_ROW, False)] * 6 + [Region(self.output, _SCRATCH)]
        copies = [own] if own else []
        if self.chance(0.25):
            self.definitions.append(
                f"@shared = internal addrspace(3) global [{harness.THREADS * _SCRATCH} x i8] undef, align 16"
            )
            copies.append(self.offset(Value("ptr addrspace(3)", "@shared"), thread, f"[{_SCRATCH} x i8]"))
        for each in copies:
            name = "memcpy" + _spaces(each, source)
            self.transfer(
                name, f"{each.type} align 16 {each.text}", f"{pointer} align 16 {source.text}", _SCRATCH
            )
            self.regions.append(Region(each, _SCRATCH))
        if self.chance(0.2):
            space, content = (
                self.random.choice([1, 4]),
                "".join(f"\\{byte:02X}" for byte in self.random.randbytes(64)),
            )
            self.definitions.append(
                f'@table = internal addrspace({space}) constant [64 x i8] c"{content}", align 16'
            )
            self.regions.append(Region(Value(f"ptr addrspace({space})", "@table"), 64, False))
        self.statements(self.random.randint(5, 10), 2)
        for each in copies:  # What a kernel leaves in its private memory is a result too.
            for at in range(0, _SCRATCH, 8):
                self.show(self.emit(I64, f"load i64, {self.offset(each, constant(I64, at))}, align 8"))
        self.do("ret void")
        scalars = ", ".join(f"i{bits} %s{bits}" for bits in harness.SCALARS)
        marks = "noalias readonly " * self.chance(0.3)
        self.define(f"ptx_kernel void @kernel({pointer} {marks}%in, {pointer} %out, {scalars})")


def _spaces(*pointers):
    """The suffixes of a memory intrinsic's name."""
    return "".join(f".p{each.type[-2] if each.type != 'ptr' else 0}" for each in pointers) + ".i64"


def generate(seed):
    chooser = random.Random(seed)
    types = chooser.choices(COMMON, k=4)
    for family, probability in ((ODD, 0.3), (FLOATS, 0.35), (VECTORS, 0.2)):
        types += chooser.choices(family, k=2) * (chooser.random() < probability)
    definitions = ['target triple = "nvptx64-nvidia-cuda"']
    _Function(
        chooser, types, definitions, [Value(Type(bits), f"%s{bits}") for bits in harness.SCALARS]
    ).kernel()
    lines = "\n".join(definitions).split("\n")
    for line, flag in broken_flags("\n".join(lines)):
        lines[line - 1] = lines[line - 1].replace(f" {flag} ", " ")
    return "\n".join([*lines, ""])
