"""Checks on the CPU executor that nvisel's PTX computes what llc's does.

usage: python tests/fidelity/same_values.py --llc LLC [--llvm DIR] [--all] FILE_OR_FOLDER...

Each file is compiled by both with the flags of its RUN lines. A function whose text differs, or with --all
any function, then runs from both on the same arguments and memory: see open_world.py. A byte counts unless
IR leaves it unspecified, or llc's PTX takes it from something that was never written.
"""

import argparse
import random
import re
import shlex
import subprocess
import sys
from collections import Counter
from functools import lru_cache, partial
from pathlib import Path

from open_world import KINDS, PAGE, World

from nvisel import ir, load_description
from nvisel.cli import llc
from nvisel.device.job import Geometry
from nvisel.diagnostics import NviselError, Source
from nvisel.ir.reader import read_file
from nvisel.nvptx.abi import symbol
from nvisel.nvptx.triple import data_layout
from nvisel.pipeline import compile_module
from nvisel.ptx.reader import read_ptx
from nvisel.semantics.formats import FORMATS

JUNKS = (0xCD, 0x32, 0x00, 0xFF)
COUNTS = {"floats": (32, 64), "halves": (64, 128), "counts": (1, 2, 3, 4, 5, 7), "bits": ()}
"""The integers that are passed with each kind of memory."""
DEFINITION = re.compile(
    r"^(?:\.(?:visible|weak) )?\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$.]+)[^;{]*\{.*?^\}", re.S | re.M
)


def run_flags(path):
    """Each distinct set of flags with which a RUN line has llc print PTX."""
    text = re.sub(r"\\\n;+ *RUN:", " ", path.read_text(errors="replace"))
    commands = (
        re.sub(r"<? *%s|-o +\S+|2>&1|> *\S+", " ", each) for each in re.findall(r"RUN: *llc\b([^|\n]*)", text)
    )
    printing = (
        each for each in commands if not re.search(r"%|-(stop|start|debug|print|filetype|run-pass)", each)
    )
    return list(dict.fromkeys(tuple(shlex.split(each)) for each in printing))


def bodies(ptx):
    code = re.sub(r"//.*|^\s*\.loc\s.*|^\$L__(?:tmp|func_begin|func_end)\d+:", "", ptx, flags=re.M)
    return {found[1]: found[0].split() for found in DEFINITION.finditer(code)}


def with_whole_bytes(ptx):
    """llc declares a variable of odd width as `.u3`, which is not PTX."""
    odd = r"(?m)^(.*\.align \d+) \.(?:u(\d+)|pred)(?= [\w$]+( =|;))"
    return re.sub(
        odd, lambda found: f"{found[1]} .u{max(8, 1 << (int(found[2] or 1) - 1).bit_length())}", ptx
    )


def has_undef(function):
    operands = (each for user in function.instructions() if user.opcode != "phi" for each in user.operands)
    return any(isinstance(each, ir.Undef) and each.type.kind in ("integer", "pointer") for each in operands)


@lru_cache(2)
def modules_of(texts):
    return [read_ptx(Source(*each)) for each in zip(("llc", "nvisel"), texts, strict=True)]


def scalars(type, layout, at=0):
    """Each with its offset in bits. PTX gives every lane of a vector at least a byte."""
    if type.kind == "struct":
        places = zip(type.fields, layout.offsets(type), strict=True)
    elif type.kind in ("array", "vector"):
        places = ((type.element, index * layout.size(type.element)) for index in range(type.count))
    else:
        return [] if type is ir.VOID else [(type, at)]
    return [each for member, offset in places for each in scalars(member, layout, at + 8 * offset)]


def specified(type, attributes, layout):
    """The bits of a parameter or a result that have a meaning."""
    if "signext" in attributes or "zeroext" in attributes:
        return (1 << max(type.bits, 32)) - 1
    places = scalars(attributes.get("byval", type), layout)
    return sum((1 << layout.bits(each)) - 1 << at for each, at in places)


class Inputs:
    def __init__(self, kind, seed, layout):
        self.kind, self.layout, self.rng, self.pointers = kind, layout, random.Random(f"{kind} {seed}"), 0

    def scalar(self, type):
        bits = self.layout.bits(type)
        if type.kind == "pointer":
            self.pointers += 1
            return (2 + self.pointers) << (22 if type.address_space in (3, 7) else 21) | (
                type.address_space == 5
            ) << 27
        if type.kind == "float" and type.mangled in FORMATS:
            return FORMATS[type.mangled].encode(self.rng.uniform(-4, 4))
        counts = COUNTS[self.kind] if bits > 1 else ()
        return self.rng.choice(counts) % (1 << bits) if counts else self.rng.getrandbits(bits)

    def argument(self, argument, function, size):
        """A lane's number must be in range, or the result is poison."""
        choosers = (each for each in function.instructions() if each.opcode.endswith("element"))
        if counts := [each.operands[0].type.count for each in choosers if each.operands[-1] is argument]:
            return self.rng.randrange(min(counts)).to_bytes(size, "little")
        return self.value(argument.type, argument.attributes, size)

    def value(self, type, attributes, size):
        value = sum(
            self.scalar(each) << at for each, at in scalars(attributes.get("byval", type), self.layout)
        )
        if "signext" in attributes:
            value -= value >> type.bits - 1 << type.bits
        return (value % 256**size).to_bytes(size, "little")


def geometries(function, text):
    if not function.is_kernel or not any("tid." in word for word in text):
        return [Geometry(block=(count, 1, 1), shared_bytes=PAGE) for count in (1, 32)]
    is_square = any("%tid.y" in word for word in text)
    required = function.directives.get("reqntid")
    blocks = (
        [(*required, 1, 1)[:3]]
        if required
        else [(16, 16, 1)] * is_square + [(64, 1, 1), (256, 1, 1), (32, 1, 1)]
    )
    return [Geometry((1 if is_square or required else 2, 1, 1), block, None, 1 << 17) for block in blocks]


class Pair:
    """One file under one set of flags."""

    def __init__(self, path, flags, theirs, given):
        line = llc.parse([*(["--llvm", given.llvm] if given.llvm else []), *flags, str(path)])
        options, self.module = line.options, read_file(path)
        ours = compile_module(self.module, load_description(llvm=line.llvm), options, keep_going=True).ptx()
        self.layout, self.given = data_layout(self.module, options), given
        self.functions = {symbol(each): each for each in self.module.functions.values()}
        self.texts, self.bodies = (with_whole_bytes(theirs), ours), (bodies(theirs), bodies(ours))

    def answer(self, kind, name, seed):
        callee = self.functions.get(name)
        return callee and Inputs(kind, -seed, self.layout).value(
            callee.result_type, callee.result_attributes, PAGE
        )

    def mask(self, name, key):
        function = self.functions.get(name if key[0] == "result" else key[3] if key[0] == "argument" else "")
        if function and key[0] == "result":
            return specified(function.result_type, function.result_attributes, self.layout)
        if function and key[4] < len(function.arguments):
            return specified(
                function.arguments[key[4]].type, function.arguments[key[4]].attributes, self.layout
            )
        return -1

    def difference(self, name, run, theirs):
        """How nvisel's run differs from llc's, in words; empty if it does not."""
        try:
            ours = run(1, theirs.junk)
        except NviselError as problem:
            return f"only nvisel's fails: {problem.diagnostic.message}"
        if ours.is_misaligned and not theirs.is_misaligned:
            return "only nvisel's makes a misaligned access"
        others = []
        for key in {**theirs.seen, **ours.seen}:
            want, got = theirs.value(key), ours.value(key)
            if want == got:
                continue
            others = others or [run(0, junk) for junk in JUNKS if junk != theirs.junk]
            variants = [each.value(key) for each in others]
            if None in (want, got, *variants) or key[0] in ("call", "printed", "ending"):
                if all(each == want for each in variants):
                    return f"{key}: llc's has {want and want[:40]}, nvisel's {got and got[:40]}"
                continue
            mask = self.mask(name, key)
            for at, (one, other) in enumerate(zip(want, got, strict=False)):
                if (one ^ other) & mask >> 8 * at and all(each[at] == one for each in variants):
                    both = want[at : at + 8].hex(), got[at : at + 8].hex()
                    return f"{key}, from byte {at}: llc's has {both[0]}, nvisel's {both[1]}"
        return ""

    def verdict(self, name):
        """With a remark. llc may read past the end of an argument, and then both get longer ones."""
        is_variadic = any("_vararg[]" in each for each in self.texts)
        found = ("cannot run", "") if is_variadic else self.compare(name, self.texts)
        if is_variadic or (
            found[0] == "cannot run" and re.search("not all inside '(?!func_retval)", found[1])
        ):
            longer = r"(\.param .*\.b8 \w+)\[(\d*)\]"
            texts = [
                re.sub(longer, lambda m: f"{m[1]}[{int(m[2] or 0) // 256 * 256 + 256}]", each)
                for each in self.texts
            ]
            found = self.compare(name, tuple(texts))
        return found

    def compare(self, name, texts):
        if name not in self.bodies[1]:
            return "refused", ""
        modules = modules_of(texts)
        formals = [each.functions[name].parameters for each in modules]
        ran, why, is_launch = [], "", any("tid." in word for word in self.bodies[0][name])
        for seed, kind in enumerate(KINDS * self.given.rounds):
            if kind == "bits" and ran and is_launch:
                continue  # A launch of any size would only run out of time.
            for geometry in geometries(modules[0].functions[name], self.bodies[0][name]):

                def run(side, junk, geometry=geometry, kind=kind, seed=seed):
                    inputs, pairs = (
                        Inputs(kind, seed, self.layout),
                        zip(self.functions[name].arguments, formals[side], strict=False),
                    )
                    arguments = [
                        inputs.argument(each, self.functions[name], formal.size) for each, formal in pairs
                    ]
                    seconds = self.given.seconds * (1 + 3 * side) / (1 if is_launch else 100)
                    return World(kind, junk, partial(self.answer, kind)).run(
                        modules[side], name, arguments, geometry, seconds
                    )

                try:
                    theirs = run(0, 0 if has_undef(self.functions[name]) else JUNKS[0])
                    if wrong := self.difference(name, run, theirs):
                        return "WRONG", f"on {kind} (seed {seed}), {wrong}"
                except NviselError as problem:
                    why = problem.diagnostic.message
                else:
                    ran.append(theirs)
                    break
        if not ran:
            return "cannot run", f"llc's: {why}"
        if opaque := sorted({mnemonic for each in ran for mnemonic in each.opaque}):
            return "same", f"with {', '.join(opaque)} only recorded"
        return (
            ("same", "") if any(each.has_effect for each in ran) else ("no effect", "neither does anything")
        )


def verdicts(path, flags, given):
    done = subprocess.run(
        [given.llc, *flags, path, "-o", "-"], capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        return
    try:
        pair = Pair(path, flags, done.stdout, given)
    except NviselError as problem:
        yield from ((name, "refused", problem.diagnostic.message) for name in bodies(done.stdout))
        return
    for name, body in pair.bodies[0].items():
        if given.all or body != pair.bodies[1].get(name):
            try:
                yield name, *pair.verdict(name)
            except NviselError as problem:
                yield name, "cannot run", problem.diagnostic.message


def main(arguments):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, metavar="FILE_OR_FOLDER")
    parser.add_argument("--llc", required=True)
    parser.add_argument("--llvm", metavar="DIR", help="default: the built-in target")
    parser.add_argument("--all", action="store_true", help="also run the functions whose text is the same")
    parser.add_argument("--rounds", type=int, default=2, help="inputs of each kind (default: 2)")
    parser.add_argument(
        "--seconds", type=float, default=30, help="for a run that reads %%tid; others get 1%%"
    )
    given, count = parser.parse_args(arguments), Counter()
    files = [
        each for path in given.paths for each in (sorted(path.glob("*.ll")) if path.is_dir() else [path])
    ]
    for path in files:
        for flags in run_flags(path):
            for name, verdict, remark in verdicts(path, flags, given):
                count[verdict] += 1
                if remark or verdict != "same":
                    print(f"{verdict}: {path.name} {' '.join(flags)} @{name}: {remark}", flush=True)
    tally = ", ".join(f"{number} {verdict}" for verdict, number in count.most_common())
    print(f"{count.total()} functions: {tally}")
    return int(bool(count["WRONG"]))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
