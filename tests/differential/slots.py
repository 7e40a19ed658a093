"""Random functions that fill, cut up, copy and choose between stack slots, and write out what they read."""

import random

SLOT_BYTES = 32
_SIZES = {
    **{"i8": 1, "i16": 2, "i32": 4, "i64": 8, "i128": 16, "float": 4, "double": 8, "ptr": 8},
    **{"<2 x i32>": 8, "<4 x float>": 16, "{i32, float}": 8, "[2 x i16]": 4},
}
_SLOTS = ("[32 x i8]", "[8 x i32]", "{i64, i32, i32, <4 x float>}", "[2 x {i32, float, double}]")


class _Writer:
    def __init__(self, seed):
        self.rng, self.lines, self.written = random.Random(seed), [], 0
        self.count, self.types = self.rng.randint(1, 3), self.rng.sample(list(_SIZES), self.rng.randint(1, 3))

    def value(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def at(self, base, offset):
        return self.value(f"getelementptr i8, ptr {base}, i64 {offset}") if offset else base

    def place(self, size, align):
        return self.at(
            f"%s{self.rng.randrange(self.count)}", self.rng.randrange(0, SLOT_BYTES - size + 1, align)
        )

    def output(self):
        self.written += SLOT_BYTES
        return self.at("%out", self.written)

    def transfer(self, name, to, source, size):
        source = "i8 %byte" if name == "memset" else f"ptr {source}"
        self.lines.append(f"call void @llvm.{name}(ptr {to}, {source}, i64 {size}, i1 0)")

    def step(self):
        rng, type = self.rng, self.rng.choice(self.types)
        size, kind = _SIZES[type], rng.choice(("load", "load", "store", "memset", "memmove", "out"))
        if kind not in ("load", "store"):
            size, align = rng.choice((1, 3, 4, 8, 12, 16, 32)), rng.choice((1, 4, 8))
            to = self.output() if kind == "out" else self.place(size, align)
            return self.transfer(kind.replace("out", "memcpy"), to, self.place(size, align), size)
        place = self.place(size, size)
        if rng.random() < 0.2:
            place = self.value(f"select i1 %c, ptr {place}, ptr {self.place(size, size)}")
        source, to = (
            (place, self.output()) if kind == "load" else (self.at("%in", 16 * rng.randrange(6)), place)
        )
        return self.lines.append(f"store {type} {self.value(f'load {type}, ptr {source}')}, ptr {to}")

    def steps(self):
        for _ in range(self.rng.randint(1, 3)):
            self.step()


def generate_slots(seed):
    """@f(ptr %in, ptr %out, i1 %c, i8 %byte) reads 128 bytes and writes up to 512."""
    writer = _Writer(seed)
    lines, rng = writer.lines, writer.rng
    lines += [f"%s{number} = alloca {rng.choice(_SLOTS)}, align 16" for number in range(writer.count)]
    for number in range(writer.count):
        writer.transfer(
            rng.choice(("memcpy", "memset")), f"%s{number}", writer.at("%in", 32 * number), SLOT_BYTES
        )
    writer.steps()
    first = writer.place(4, 4)
    lines += ["br i1 %c, label %side, label %join", "side:"]
    writer.steps()
    second = writer.place(4, 4)
    lines += ["br label %join", "join:"]
    chosen = writer.value(f"phi ptr [{first}, %entry], [{second}, %side]")
    lines.append(f"store i32 {writer.value(f'load i32, ptr {chosen}')}, ptr %out")
    writer.steps()
    body = "\n".join(lines)
    return f"define void @f(ptr %in, ptr %out, i1 %c, i8 %byte) {{\nentry:\n{body}\nret void\n}}\n"
