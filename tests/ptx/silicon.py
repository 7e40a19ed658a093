"""Holds the table of PTX meanings to a Hopper GPU.

    python tests/ptx/silicon.py [RECORDING]

runs each form that sm_90 has on edge and random operands, prints those that differ from the table, and
writes a few of each form's results to RECORDING for `test_meanings.py`. It needs CuPy and ptxas.
"""

import itertools
import json
import lzma
import math
import multiprocessing
import random
import re
import subprocess
import sys
import tempfile
import zlib
from functools import cache
from pathlib import Path

from nvisel.ptx.meanings import every_form, meaning
from nvisel.ptx.meanings.forms import width_of
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.numbers import NUMBERS

ROWS = 4096
_AFTER_HOPPER = r"f32x2|e2m|e3m|e8m|^(add|sub|fma).*f32\.b?f16|\.r[nz]\..*satfinite\.tf32"
_REALS = [0.5, 1.5, 2.5, 3, 127.5, 255.5, 448, 464, 57344, 61440, 65504, 65520, 2.0**126, 2.0**127]
_REALS += [2.0**power for power in (-150, -126, -25, -14, -10, 15, 31, 32, 63, 64)]
_REALS += [2.0**-126 - 2.0**power for power in (-150, -151, -152)]


def hopper_forms():
    return [
        form
        for form in every_form()
        if not re.search(_AFTER_HOPPER, form[0]) and not (form[0][:3] in ("min", "max") and form[2] == 3)
    ]


def rows_of(form, is_recording=False):
    """Which rows of operands a form is given. The comparisons are many, and alike."""
    count = (512, 6) if form[0].startswith("set") else (ROWS, 32)
    start = zlib.crc32(form[0].encode()) % (ROWS - count[0] + 1)
    start += zlib.adler32(form[0].encode()) % (count[0] - count[1]) if is_recording else 0
    return range(start, start + count[is_recording])


# Operands


@cache
def _edges(type):
    width = width_of(type)
    if format := FORMATS.get(type):
        least, one, infinity = format.least_normal, format.one, format.infinity
        sizes = [0, 1, least - 1, least, one - 1, one, one + 1, infinity - 1, infinity, infinity + 1]
        sizes += [infinity + least // 2, format.nan - 8]
        return sizes + [size | format.sign for size in sizes]
    numbers = [0, 1, 2, 7, 8, 15, 16, 24, 31, 32, 33, 63, 64, 65, 255, 256, 257, -1, -2, -32]
    numbers += [(1 << power) + step for power in (7, 15, 23, width - 1) for step in (-1, 0)]
    return sorted({number % (1 << width) for number in numbers})


def _draw(type, chance, earlier):
    width, kind, format = width_of(type), chance.random(), FORMATS.get(type)
    if kind < 0.15:
        return chance.choice(_edges(type))
    if kind < 0.3 and earlier:
        near = earlier[-1] + chance.randint(-2, 2)
        return (near ^ chance.getrandbits(1) << width - 1) % (1 << width)
    if kind < 0.45:
        return chance.getrandbits(width)
    if not format:
        size = chance.getrandbits(width) >> chance.randrange(width) if kind < 0.8 else chance.randrange(34)
        return chance.choice([size, size, -size]) % (1 << width)
    if kind < 0.5 and earlier and 0 < (other := abs(format.decode(earlier[0] % (1 << width)))) < math.inf:
        # A product or a quotient close to the least normal number shows when the hardware flushes.
        least = format.decode(format.least_normal)
        size = format.encode(chance.choice([least / other, other / least]), chance.choice(["rm", "rp"]))
    elif kind < 0.6:
        size = max(format.encode(chance.choice(_REALS)) + chance.randint(-2, 2), 0)
    else:
        # Few digits make ties, and one more at the very end breaks them.
        digits = chance.choice([2, 4, 5, 9, 12, 25, 53])
        power = chance.choice([0, 0, 0, 8, -10, -20, 30, -63, -126, -format.bias]) + chance.randint(-6, 6)
        number = math.ldexp(chance.getrandbits(digits) | 1 << digits - 1, power - digits)
        size = format.encode(number) + (chance.random() < 0.2)
    return size | chance.choice([0, format.sign])


@cache
def operands_of(types, row):
    """Every fourth row takes its turn through all pairs of edge values."""
    chance, operands = random.Random(f"{types}{row}"), []
    for index, type in enumerate(types):
        lane, count = (type[:-2], 2) if type.endswith("16x2") else (type, 1)
        width, edges, value = width_of(lane), _edges(lane), 0
        for place in range(count):
            if row % 4 == 0 and place == 0 and index < 2:
                part = edges[row // 4 // len(edges) ** index % len(edges)]
            elif row % 8 == 0:
                part = chance.choice(edges)
            else:
                part = _draw(lane, chance, [each >> place * width for each in operands])
            value |= part << place * width
        operands.append(value)
    return tuple(operands)


def operands_for(form, row):
    """lop3's table must be a constant, and fns is undefined for a base past bit 31."""
    operands = list(operands_of(meaning(*form).operand_types, row))
    if form[0].startswith("lop3"):
        operands[3] = 0x1A
    if form[0].startswith("fns"):
        operands[1] %= 32
    return operands


# Comparison


def _error_bound(mnemonic, x, exact, format):
    """What the ISA allows the hardware, and half a last digit more for the table's own rounding."""
    opcode, digit = mnemonic.split(".")[0], format.decode(1)
    digit = max(digit, 2.0 ** (math.frexp(exact)[1] - 1 - format.fraction_bits) if exact else 0)
    if opcode in ("sin", "cos"):
        return 2**-20.5 if abs(x) <= 2 * math.pi else 2**-14.7 if abs(x) <= 100 * math.pi else 2
    if "f64" in mnemonic:  # The ISA gives no figure.
        return abs(exact) * 2**-19 if "ftz" in mnemonic else 2 * digit
    if opcode == "lg2":
        return 2**-22 * (1 if 0.5 < x < 2 else abs(exact)) + digit / 2
    if opcode == "tanh":
        return {"f32": 2**-11 * abs(exact), "f16": 2**-10.987, "bf16": 2**-8}[format.name] + digit / 2
    relative = {"sqrt": 2**-23, "rsqrt": 2**-22.9, "ex2": {"f16": 2**-9.9, "bf16": 2**-7}.get(format.name)}
    if relative.get(opcode):
        return max(relative[opcode] * abs(exact) + digit / 2, digit)
    return digit if opcode == "rcp" else 2 * digit


def _is_near(mnemonic, format, operand, expected, got):
    x, exact, real = map(format.decode, (operand, expected, got))
    if expected == got or math.isnan(exact) or math.isnan(real):
        return expected == got or (math.isnan(exact) and math.isnan(real))
    # At the ends of the range, an error of one digit overflows or is flushed.
    if "ftz" in mnemonic and bool(exact) != bool(real):
        exact, real = (
            each or math.copysign(format.decode(format.least_normal), each) for each in (exact, real)
        )
    largest = format.decode(format.infinity - 1)
    exact, real = (min(max(each, -largest), largest) for each in (exact, real))
    return abs(exact - real) <= _error_bound(mnemonic, x, exact, format)


def _agrees(found, operands, expected, got):
    type = found.result_types[0]
    format = FORMATS.get(type.removesuffix("x2"))
    if found.is_approximate:
        lanes = range(0, width_of(type), format.width)
        parts = (
            [NUMBERS.extract(each[0], at, format.width) for each in (operands, expected, got)] for at in lanes
        )
        return all(_is_near(found.mnemonic, format, *part) for part in parts)
    return expected == got


def differences(form, rows, results):
    """A line for each row of operands on which the table does not give the GPU's results."""
    found = meaning(*form)
    for row, got in zip(rows, results, strict=True):
        operands = operands_for(form, row)
        expected = list(found.compute(NUMBERS, operands))
        if expected != got and not _agrees(found, operands, expected, got):
            shown = (" ".join(f"{each:x}" for each in values) for values in (operands, expected, got))
            yield "{} {}: the table gives {}, the GPU {}".format(form[0], *shown)


# The GPU


def _register(width, index):
    return f"%p{index}" if width == 1 else f"%r{width}_{index}"


def statement(form):
    """The form on registers 0 to 3 for results, and 5 onwards for operands."""
    mnemonic, result_count, operand_count = form
    found = meaning(*form)
    results = [_register(width, at) for at, width in enumerate(found.result_widths[:result_count])]
    operands = [_register(width, at) for at, width in enumerate(found.operand_widths[:operand_count], 5)]
    if mnemonic.startswith("lop3"):
        operands[3] = "0x1A"
    if mnemonic.startswith("mov"):
        results, operands = ([f"{{{', '.join(each)}}}"] if each[1:] else each for each in (results, operands))
    return f"{mnemonic} {'|'.join(results)}, {', '.join(operands)};"


def module(kernels, target):
    registers = "".join(f".reg .b{width} %r{width}_<12>;" for width in (8, 16, 32, 64, 128))
    start = f"{registers} .reg .pred %p<12>; .reg .b32 %t, %u; .reg .b64 %in, %out;"
    start += " mov.u32 %t, %tid.x; mov.u32 %u, %ctaid.x; mad.lo.u32 %t, %u, 128, %t;"
    start += "".join(f" ld.param.u64 %{x}, [{x}]; mad.wide.u32 %{x}, %t, 96, %{x};" for x in ("in", "out"))
    entries = (
        f".visible .entry k{number}(.param .u64 in, .param .u64 out) {{\n{start}\n{body}\nret; }}\n"
        for number, body in enumerate(kernels)
    )
    return f".version 8.7\n.target {target}\n.address_size 64\n{''.join(entries)}"


def _kernel(form):
    """A thread has six slots of 16 bytes for its operands, and six for its results."""
    found, lines = meaning(*form), []
    chain = "sub" if form[0].startswith("sub") else "add"
    for at, width in enumerate(found.operand_widths):
        address, register = f"[%in+{16 * at}]", _register(width, at + 5)
        if width == 1:
            lines.append(f"ld.b32 %t, {address}; setp.ne.u32 {register}, %t, 0;")
        else:
            lines.append(f"ld.b{width} {register}, {address};")
    if found.reads_carry:
        lines.append("sub.cc.u32 %u, 0, %t;" if chain == "sub" else "add.cc.u32 %u, %t, -1;")
    lines.append(statement(form))
    if found.writes_carry:
        lines.append(f"{chain}c.u32 %t, 0, 0; setp.ne.u32 %p1, %t, 0;")
    for at, width in enumerate(found.result_widths):
        address, register = f"[%out+{16 * at}]", _register(width, at)
        if width == 1:
            lines.append(f"selp.u32 %t, 1, 0, {register}; st.b32 {address}, %t;")
        else:
            lines.append(f"st.b{width} {address}, {register};")
    return "\n".join(lines)


def assemble(forms, cubin):
    cubin.with_suffix(".ptx").write_text(module(map(_kernel, forms), "sm_90"))
    subprocess.run(["ptxas", "-arch=sm_90", cubin.with_suffix(".ptx"), "-o", cubin], check=True)


def run_on_gpu(forms):
    import cupy

    with tempfile.TemporaryDirectory() as folder:
        cubin = Path(folder, "forms.cubin")
        assemble(forms, cubin)
        loaded = cupy.RawModule(path=str(cubin))
        kernels = [loaded.get_function(f"k{number}") for number in range(len(forms))]
    for form, kernel in zip(forms, kernels, strict=True):
        rows, count = rows_of(form), len(meaning(*form).result_widths)
        slots = (b"".join(each.to_bytes(16, "little") for each in operands_for(form, row)) for row in rows)
        given = cupy.frombuffer(b"".join(each.ljust(96) for each in slots), dtype="u1")
        taken = cupy.zeros_like(given)
        kernel((len(rows) // 128,), (128,), (given, taken))
        data = taken.get().tobytes()
        yield [
            [int.from_bytes(data[at : at + 16], "little") for at in range(start, start + 16 * count, 16)]
            for start in range(0, len(data), 96)
        ]


def _check(forms):
    for form, results in zip(forms, run_on_gpu(forms), strict=True):
        rows, kept = rows_of(form), rows_of(form, is_recording=True)
        yield form, list(differences(form, rows, results)), results[kept.start - rows.start :][: len(kept)]


def check(forms):
    return list(_check(forms))


def main(recording=None):
    forms = hopper_forms()
    with multiprocessing.Pool() as pool:
        checked = sorted(itertools.chain(*pool.map(check, [forms[at::16] for at in range(16)])))
    wrong = [f"{lines[0]} ({len(lines)} rows)" for _, lines, _ in checked if lines]
    print(*wrong, f"{len(wrong)} of {len(forms)} forms differ", sep="\n")
    if recording:
        kept = [[form, results] for form, _, results in checked]
        Path(recording).write_bytes(lzma.compress(json.dumps(kept, separators=(",", ":")).encode()))
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
