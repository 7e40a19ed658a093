"""Layout, float rounding and dominators, each against an independent answer."""

import random
import subprocess

import numpy
import pytest

from nvisel import ir
from nvisel.diagnostics import Source
from nvisel.ir.cfg import Dominators
from nvisel.ir.reader import read_module

LAYOUT = "e-p3:32:32-i64:64-i128:128-v16:16-v32:32-n16:32:64"
TYPES = [
    *("i1", "i24", "i48", "i128", "i256", "half", "fp128", "ptr", "ptr addrspace(3)", "{}", "[0 x i64]"),
    *("<3 x i8>", "<3 x float>", "<5 x i1>", "<2 x ptr addrspace(3)>", "<16 x double>", "[3 x i24]"),
    *("{ i8, i64, i8 }", "<{ i8, i64 }>", "{ i8, [2 x { i16, <3 x i32> }] }"),
]


def test_sizes_and_alignments_are_llvms(llvm_tool):
    def measure(number, type):
        size, alignment = f"{type}, ptr null, i32 1", f"{{ i8, {type} }}, ptr null, i32 0, i32 1"
        pair = ", ".join(f"i64 ptrtoint (ptr getelementptr ({each}) to i64)" for each in (size, alignment))
        return f"define void @f{number}({type}, ptr %p) {{ store <2 x i64> <{pair}>, ptr %p ret void }}"

    text = "\n".join([f'target datalayout = "{LAYOUT}"', *map(measure, range(len(TYPES)), TYPES)])
    command = [llvm_tool("opt"), "-S", "-passes=instcombine"]
    folded = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    layout, functions = ir.DataLayout(LAYOUT), read_module(Source("folded", folded.stdout)).functions.values()
    assert len(functions) == len(TYPES)
    for function in functions:
        type, answer = function.arguments[0].type, function.blocks[0].instructions[0].operands[0]
        assert [layout.size(type), layout.alignment(type)] == [each.value for each in answer.elements], type


@pytest.mark.parametrize(("type", "dtype"), [(ir.HALF, numpy.float16), (ir.FLOAT, numpy.float32)])
def test_rounding_is_numpys(type, dtype):
    choose = random.Random(2)
    for _ in range(3000):
        digits = choose.choice((12, 13, 25, 26, 53))
        value = (
            choose.choice((1, -1))
            * choose.getrandbits(digits)
            * 2.0 ** (choose.randrange(-160, 140) - digits)
        )
        with numpy.errstate(over="ignore"):
            expected = dtype(value)
        assert type.format.encode(value) == int.from_bytes(expected.tobytes(), "little")
        assert type.format.decode(type.format.encode(value)) == expected


def test_a_dominator_is_a_block_that_no_path_avoids():
    choose = random.Random(3)
    for _ in range(200):
        function = ir.Function("f", ir.function_type(ir.VOID, ()))
        function.blocks = blocks = [ir.Block(str(number)) for number in range(10)]
        for block in blocks:
            block.instructions = [ir.Instruction("switch", ir.VOID, [])]
            block.terminator.blocks = choose.choices(blocks[1:], k=choose.randrange(1, 4))
        dominators = Dominators(function)
        for avoided in blocks:
            reached = [blocks[0]] if avoided is not blocks[0] else []
            for block in reached:
                reached += set(block.successors) - {avoided, *reached}
            assert all(dominators.dominates(avoided, block) == (block not in reached) for block in blocks)
