"""Fuzzes the IR reader, and the IR passes on whatever it accepts. Only NviselError may come out.

    python tests/fuzz/fuzz_ir.py CORPUS_FOLDER -max_total_time=600 -max_len=4000

Fill the folder with small .ll files first. NVISEL_LLVM names a checkout to take the intrinsics from.
"""

import os
import random
import re
import sys

import atheris

with atheris.instrument_imports(include=["nvisel.ir"]):
    from nvisel.ir.reader import read_module

from nvisel.context import Context, ModuleContext
from nvisel.diagnostics import NviselError, Source
from nvisel.ir.verifier import verify_function
from nvisel.nvptx.prepare import prepare_function, prepare_module, upgrade_module
from nvisel.nvptx.triple import data_layout
from nvisel.options import Options
from nvisel.select.signatures import check_calls
from nvisel.target.loading import load_description
from nvisel.target.subtarget import Subtarget

OPTIONS = Options(mtriple="nvptx64", mcpu="sm_90", mattr="+ptx80")
DESCRIPTION = load_description(llvm=os.environ.get("NVISEL_LLVM"))
SUBTARGET = Subtarget(DESCRIPTION, OPTIONS, print)
TYPES = ("i1", "i8", "i64", "i128", "ptr", "ptr addrspace(3)", "half", "fp128", "{}", "[0 x i8]", "<2 x ptr>")
ODD_WORDS = (*TYPES, "void", "label", "metadata", "token", "undef", "zeroinitializer", "null", "0", "-1", "")


def ignore(*_):
    pass


def mutate(data, max_size, seed):
    """Mostly swap whole words and lines, since a changed byte rarely leaves IR that parses."""
    choose = random.Random(seed)
    if choose.random() < 0.2 or not data.strip():
        return atheris.Mutate(data, max_size)
    text = data.decode("latin-1")
    pieces = re.split(choose.choice((r"([-\w.%@!#]+)", r"([-\w.%@!#]+)", r"(.*\n)")), text)
    words = pieces[1::2] or [""]
    at = choose.randrange(len(words))
    alike = [word for word in words if word[:1] == words[at][:1]]
    new = choose.choice(choose.choice((words, alike, alike, ODD_WORDS)))
    everywhere = choose.random() < 0.3
    pieces[1::2] = [
        new if n == at or (everywhere and w == words[at]) else w for n, w in enumerate(pieces[1::2])
    ]
    return "".join(pieces).encode("latin-1")[:max_size]


def test_one_input(data):
    prepared = []
    try:
        module = read_module(Source("fuzz.ll", data.decode("utf-8", "surrogateescape")))
        layout = data_layout(module, OPTIONS)
        upgrade_module(module, DESCRIPTION, ignore)
        parent = ModuleContext(module, OPTIONS, DESCRIPTION, SUBTARGET, layout, ignore)
        prepare_module(parent)
        for function in [each for each in module.functions.values() if each.blocks]:
            check_calls(function, DESCRIPTION)
            prepare_function(Context(parent, function, 0), ignore)
            prepared.append(function)
    except NviselError as problem:
        str(problem)
    for function in prepared:
        verify_function(function)


if __name__ == "__main__":
    atheris.Setup(sys.argv, test_one_input, custom_mutator=mutate)
    atheris.Fuzz()
