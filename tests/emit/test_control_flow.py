"""The machine passes never change what a function does.

Random functions, with loops that need not be reducible, are run twice: by the model that they were
written from, and as the PTX that nvisel makes of them. Both must report the same values.
"""

import operator
import random
import re

import pytest

from nvisel.diagnostics import Source
from nvisel.ir.reader import read_module
from nvisel.options import Options
from nvisel.pipeline import compile_module
from nvisel.target.loading import load_description

VARIABLES, MASK = 4, 0xFFFFFFFF
ARITHMETIC = {"add": operator.add, "xor": operator.xor, "or": operator.or_, "and": operator.and_}
STATEMENTS = ["add", "add", "xor", "copy", "copy", "swap", "constant", "tied", "report", "load", "store"]


def random_program(rng):
    """Blocks of statements on a few variables. The one that a block tests picks among its targets."""
    count = rng.randint(2, 9)
    program = []
    for number in range(count):
        statements = [
            (rng.choice(STATEMENTS), *rng.choices(range(VARIABLES), k=3), rng.randint(0, 3))
            for _ in range(rng.choice([0, 0, 1, 2, 4]))
        ]
        likely = [*range(1, count), *range(number + 1, count), *[min(number + 1, count - 1)] * 3]
        targets = rng.choices(likely, k=rng.choice([1, 2, 2, 2, 2, 6]) if number < count - 1 else 0)
        program.append((statements, rng.randrange(VARIABLES), targets))
    return program


def run_model(program, values):
    values, memory, reports, block = list(values), [5, 6, 7, 8], [], 0
    for _ in range(40):
        statements, tested, targets = program[block]
        for kind, a, b, c, small in statements:
            if kind in ("add", "xor", "tied"):
                values[a] = ARITHMETIC.get(kind, operator.add)(values[b], values[c]) & MASK
            elif kind == "swap":
                values[a], values[b] = values[b], values[a]
            elif kind == "report":
                reports.append(values[a])
            elif kind == "store":
                memory[small] = values[a]
            else:
                values[a] = {"copy": values[b], "constant": small, "load": memory[small]}[kind]
        if not targets:
            return reports + values
        choice = int(values[tested] & 7 >= 4) if len(targets) == 2 else values[tested] & 7
        block = targets[min(choice, len(targets) - 1)]
    return reports


def as_ir(program):
    """Every variable has a phi in every block. The compiler must sort out which ones matter."""
    bodies, leaving = [], []
    for number, (statements, tested, targets) in enumerate(program):
        names, lines = [f"%v{number}.{variable}" for variable in range(VARIABLES)], []
        if not targets:
            statements = statements + [("report", variable, 0, 0, 0) for variable in range(VARIABLES)]
        for at, (kind, a, b, c, small) in enumerate(statements):
            new, cell = (
                f"%t{number}.{at}",
                f"ptr addrspace(1) getelementptr(i32, ptr addrspace(1) @m, i32 {small})",
            )
            operands = f"i32 {names[b]}, i32 {names[c]}"
            if kind in ("add", "xor", "tied", "load"):
                special = {
                    "tied": f'call i32 asm "add.s32 $0, $0, $2;", "=r,0,r"({operands})',
                    "load": f"load i32, {cell}",
                }
                lines.append(f"{new} = " + special.get(kind, f"{kind} i32 {names[b]}, {names[c]}"))
                names[a] = new
            elif kind == "swap":
                names[a], names[b] = names[b], names[a]
            elif kind == "report":
                lines.append(f"store volatile i32 {names[a]}, ptr addrspace(1) @out")
            elif kind == "store":
                lines.append(f"store i32 {names[a]}, {cell}")
            else:
                names[a] = names[b] if kind == "copy" else str(small)
        labels = [f"label %b{target}" for target in targets]
        lines += [f"%k{number} = and i32 {names[tested]}, 7"] * (len(targets) > 1)
        if len(targets) == 2:
            lines += [f"%c{number} = icmp ult i32 %k{number}, 4", f"br i1 %c{number}, {', '.join(labels)}"]
        elif len(targets) > 2:
            cases = " ".join(f"i32 {value}, {label}" for value, label in enumerate(labels[:-1]))
            lines.append(f"switch i32 %k{number}, {labels[-1]} [{cases}]")
        else:
            lines.append(f"br {labels[0]}" if labels else "ret void")
        bodies.append(lines)
        leaving.append(names)
    text = ["@m = external addrspace(1) global [4 x i32]", "@out = external addrspace(1) global i32"]
    text.append(f"define void @f({', '.join(f'i32 %v0.{variable}' for variable in range(VARIABLES))}) {{")
    for number, lines in enumerate(bodies):
        text.append(f"b{number}:")
        sources = [at for at, block in enumerate(program) for target in block[2] if target == number]
        for variable in range(VARIABLES * bool(number)):
            edges = ", ".join(f"[{leaving[source][variable]}, %b{source}]" for source in sources)
            text.append(f"%v{number}.{variable} = " + (f"phi i32 {edges}" if edges else "add i32 0, 0"))
        text += lines
    return "\n".join([*text, "}"])


def run_ptx(ptx, arguments, wanted):
    """Run until there are `wanted` reports. Reading a register that was never written is a KeyError."""
    body = re.sub(r"//.*", "", ptx[ptx.index("{") + 1 :])
    code = [re.findall(r"[^\s,]+", line) for line in re.findall(r"[^;:]+[;:]", body)]
    code = [[*words[:-1], words[-1].rstrip(";")] for words in code]
    labels = {words[0][:-1]: at for at, words in enumerate(code) if words[-1].endswith(":")}
    state = {f"[f_param_{at}]": value for at, value in enumerate(arguments)}
    state |= {"[m]": 5, "[m+4]": 6, "[m+8]": 7, "[m+12]": 8}
    reports, at = [], 0

    def read(word):
        return state[word] if word[0] in "%[" else int(word) & MASK

    for _ in range(20_000):
        opcode, *operands = code[at]
        at += 1
        if len(reports) == wanted or opcode == "ret":
            break
        if opcode[0] == "@":
            at = labels[operands[1]] if bool(state[opcode.lstrip("@!")]) != ("!" in opcode) else at
        elif opcode == "bra.uni":
            at = labels[operands[0]]
        elif opcode == "brx.idx":
            at = labels[code[labels[operands[1]] + 1][1 + read(operands[0])]]
        elif operands[:1] == ["[out]"]:
            reports.append(read(operands[1]))
        elif opcode[0] not in ".$":
            state[operands[0]] = compute(opcode, *map(read, operands[1:])) & MASK
    return reports


def compute(opcode, *values):
    name, *suffixes = opcode.split(".")
    if name == "setp":
        return getattr(operator, suffixes[0])(*values)
    others = {
        "shl": operator.lshift,
        "sub": operator.sub,
        "not": operator.not_ if "pred" in suffixes else operator.inv,
    }
    return values[0] if name in ("mov", "ld", "st") else (ARITHMETIC | others)[name](*values)


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("seed", range(2))
def test_random_control_flow_computes_the_same(seed, level):
    rng, description = random.Random(seed), load_description()
    reported = 0
    for _ in range(150 if level else 40):
        program = random_program(rng)
        text = as_ir(program)
        ptx = compile_module(read_module(Source("f.ll", text)), description, Options(opt_level=level)).ptx()
        for _ in range(4):
            arguments = [rng.getrandbits(32) for _ in range(VARIABLES)]
            expected = run_model(program, arguments)
            assert run_ptx(ptx, arguments, len(expected)) == expected, f"{text}\n{ptx}"
            reported += len(expected)
    assert reported > 300
