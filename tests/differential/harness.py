"""How every generated kernel is launched: `kernel(in, out, i8, i32, i64)`, in one block of THREADS threads.

Each thread has a row of the input and a row of the output to itself. The input is the same for all kernels,
and is rich in the values at which arithmetic goes wrong.
"""

import random
import struct

THREADS = 16
INPUT_ROW = 64
OUTPUT_ROW = 1024
SCALARS = {8: 0xA7, 32: 0x8000_1F03, 64: 0xFFFF_FFF1_0000_0025}
BLANK_OUTPUT = bytes(range(1, 129)) * (THREADS * OUTPUT_ROW // 128)


def _piece(generator, size):
    bits = size * 8
    edges = [0, 1, 2, -1, -2, 1 << bits - 1, (1 << bits - 1) - 1, 1 << generator.randrange(bits)]
    kind = generator.randrange(8)
    if kind == 0 and size > 1:
        number = generator.choice([generator.uniform(-300, 300), generator.randint(-9, 9) / 2, float("inf")])
        return struct.pack({2: "<e", 4: "<f", 8: "<d"}[size], number)
    number = (
        generator.choice(edges)
        if kind < 3
        else generator.randint(-70, 70)
        if kind < 4
        else generator.getrandbits(bits)
    )
    return (number % (1 << bits)).to_bytes(size, "little")


def _input():
    generator = random.Random(0)
    sizes = [generator.choice([1, 2, 4, 4, 8, 8]) for _ in range(THREADS * INPUT_ROW // 8)]
    return b"".join(_piece(generator, size) for size in sizes for _ in range(8 // size))


INPUT = _input()
