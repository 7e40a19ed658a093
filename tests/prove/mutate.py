"""Plants seeded faults in a description's patterns, one at a time, and counts how many the prover refutes.

    python tests/prove/mutate.py [--llvm DIR] [--count N] [--seed S]

A mutation edits one pattern that is proved as it stands, or its instruction. The kinds in CHANGES alter its
meaning and must be refuted; those in KEEPS must not be. Whether a form exists is not the prover's
business, so a mutant that the table of meanings does not know is drawn again. The survivors are printed: a
mutant can be equivalent by chance, as swapping the operands of an addition is.
"""

import argparse
import re
import sys
from collections import Counter
from random import Random

import nvisel
from nvisel.target.inventory import pattern_records
from nvisel.tools.prove.solving import Prover
from nvisel.tools.prove.statements import Statements

COMMUTATIVE = re.compile(r"(add|mul|and|or|xor|min|max|fma|mad|sad|mul24|addc|dp4a\.(.)32\.\2)")
SIGN_BLIND = re.compile(r"\s*(add|sub|mul\.lo|mad\.lo|atom\S*\.add|redux\.sync\.add)(c?\.cc)?\.")


def in_text(expression, replacement, when=lambda asm: True):
    def mutation(pattern, instruction, random):
        found = list(re.finditer(expression, instruction.asm))
        if not found or not when(instruction.asm):
            return None
        match = random.choice(found)
        text = instruction.asm[: match.start()] + match.expand(replacement) + instruction.asm[match.end() :]
        return pattern, instruction._replace(asm=text)

    return mutation


def any_of(*mutations):
    return lambda pattern, instruction, random: random.choice(mutations)(pattern, instruction, random)


def swapped(first, second):
    return any_of(in_text(rf"\.{first}\b", f".{second}"), in_text(rf"\.{second}\b", f".{first}"))


def other_sign(is_blind):
    def when(asm):
        return bool(SIGN_BLIND.match(asm)) == is_blind

    return any_of(in_text(r"\.s(8|16|32|64)\b", r".u\1", when), in_text(r"\.u(8|16|32|64)\b", r".s\1", when))


def exchanged_operands(is_commutative):
    def mutation(pattern, instruction, random):
        operands = list(pattern.result.operands)
        if len(operands) < 2:
            return None
        at = 0 if is_commutative else random.randrange(len(operands) - 1)
        first, second = operands[at : at + 2]
        commutes = at == 0 and bool(COMMUTATIVE.match(instruction.asm.strip()))
        kinds = {each.kind for each in instruction.ins[at : at + 2]}
        is_pair = first.kind == second.kind == "bound" and first.types == second.types and len(kinds) == 1
        if not is_pair or first == second or commutes != is_commutative:
            return None
        operands[at : at + 2] = second, first
        return pattern._replace(result=pattern.result._replace(operands=tuple(operands))), instruction

    return mutation


def other_literal(pattern, instruction, random):
    """A flag of the source, or a constant of the result."""
    literals = [each for each in pattern.positions if isinstance(each.value, int)]
    operands = [at for at, each in enumerate(pattern.result.operands) if each.kind == "integer"]
    if literals and (not operands or random.random() < 0.5):
        old = random.choice(literals)
        new = old._replace(value=~old.value if old.inferred == ("i1",) else old.value ^ 1)
        positions = tuple(new if each is old else each for each in pattern.positions)
        return pattern._replace(positions=positions), instruction
    if not operands:
        return None
    at, own = random.choice(operands), list(pattern.result.operands)
    own[at] = own[at]._replace(value=own[at].value + 1)
    return pattern._replace(result=pattern.result._replace(operands=tuple(own))), instruction


def moved_bound(edits):
    def mutation(pattern, instruction, random):
        for position in pattern.positions:
            for snippet in position.predicates:
                for expression, replacement in edits:
                    if (code := re.sub(expression, replacement, snippet.code, count=1)) != snippet.code:
                        new = position._replace(predicates=(snippet._replace(code=code),))
                        positions = tuple(new if each is position else each for each in pattern.positions)
                        return pattern._replace(positions=positions), instruction
        return None

    return mutation


def shifted(step):
    return lambda match: f"{match[1]}{int(match[2]) + step})"


BOUND = r"((?:slt|IntN)\()(\d+)\)"
CHANGES = {
    "sign": other_sign(is_blind=False),
    "rounding": any_of(swapped("rn", "rz"), swapped("rm", "rp")),
    "operand order": exchanged_operands(is_commutative=False),
    "constant or flag": other_literal,
    "predicate bound": moved_bound([(BOUND, shifted(1)), (r"== ?1\.0", "== 2.0"), (r"\(1\.0\)", "(2.0)")]),
    "modifier": any_of(
        in_text(r"\.(ftz|sat|relu|NaN|trans|satfinite|noinc|read|cp_mask)\b", ""),
        in_text(r"\.(multicast::cluster|L2::cache_hint)", ""),
        *(
            swapped(*pair.split())
            for pair in ("row col", "lo hi", "min max", "wrap clamp", "and or", "up down")
        ),
        swapped("global", "shared"),
    ),
}
KEEPS = {
    "sign that does not count": other_sign(is_blind=True),
    "commuted operands": exchanged_operands(is_commutative=True),
    "narrower bound": moved_bound([(BOUND, shifted(-1))]),
    "order of modifiers": in_text(r"(\.sync|\.rn)(\.ftz|\.aligned|\.sat|\.relu)\b", r"\2\1"),
    "default spelt otherwise": any_of(
        in_text(r"\.tile(?=\.)", ""), in_text(r"\.shared(?=\.)", ".shared::cta")
    ),
}


class Mutated:
    """A description with one instruction replaced."""

    def __init__(self, description):
        self.description, self.judge = description, Prover(description, Statements())

    def verdict(self, root, pattern, instruction):
        original = self.description.instruction
        self.description.instruction = lambda name: (
            instruction if name == instruction.name else original(name)
        )
        self.description.caches.clear()
        try:
            return self.judge(pattern, root)
        finally:
            del self.description.instruction
            self.description.caches.clear()


def mutants(description, kinds, count, seed):
    """Each mutant's kind, text and judgement. Families are drawn evenly, or most would be WMMA."""
    random, mutated, families = Random(seed), Mutated(description), {}
    for record in pattern_records(description).values():
        root, pattern = record.written[0]
        if pattern.result.kind == "instruction":
            families.setdefault(root.removeprefix("llvm.nvvm.").split(".")[0], []).append((root, pattern))
    pools = list(families.values())
    for kind in (list(kinds)[at % len(kinds)] for at in range(count)):
        for _ in range(20_000):
            root, pattern = random.choice(random.choice(pools))
            instruction = description.instruction(pattern.result.value)
            mutant = kinds[kind](pattern, instruction, random)
            if mutant and mutated.judge(pattern, root).verdict == "proved":
                judgement = mutated.verdict(root, *mutant)
                if judgement.verdict != "unmodelled":
                    texts = (
                        pattern.source_text,
                        str(mutant[0].result.opcodes),
                        mutant[1].asm,
                        instruction.asm,
                    )
                    yield kind, " | ".join(" ".join(each.split())[:90] for each in texts), judgement
                    break


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--llvm")
    parser.add_argument("--count", type=int, default=240)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    description, counts = nvisel.load_description(llvm=given.llvm), Counter()
    for kinds, count in ((CHANGES, given.count), (KEEPS, given.count // 3)):
        for kind, text, judgement in mutants(description, kinds, count, given.seed):
            is_refuted = judgement.verdict == "refuted"
            counts[kind, is_refuted] += 1
            if is_refuted != (kinds is CHANGES):
                print(f"{kind}: {judgement.verdict} {judgement.reason}: {text}", flush=True)
    for kind in (*CHANGES, *KEEPS):
        print(f"{kind}: {counts[kind, True]} of {counts[kind, True] + counts[kind, False]} refuted")
    return any(counts[kind, True] for kind in KEEPS)


if __name__ == "__main__":
    sys.exit(main())
