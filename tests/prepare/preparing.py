"""Runs the IR half of the pipeline on a text, with the built-in description."""

from functools import cache
from typing import NamedTuple

from nvisel import ir
from nvisel.context import Context, ModuleContext
from nvisel.diagnostics import Source
from nvisel.ir.reader import read_module
from nvisel.ir.verifier import verify_function
from nvisel.nvptx.prepare import prepare_function, prepare_module, upgrade_module
from nvisel.nvptx.triple import data_layout
from nvisel.options import Options
from nvisel.select.signatures import check_calls
from nvisel.target.loading import load_description
from nvisel.target.subtarget import Subtarget

built_in = cache(load_description)


class Prepared(NamedTuple):
    module: ir.Module
    rules: list[str]
    warnings: list

    @property
    def function(self):
        return self.module.functions["f"]

    @property
    def opcodes(self):
        return [each.callee_name or each.opcode for each in self.function.instructions()]

    def each(self, opcode):
        return [each for each in self.function.instructions() if each.opcode == opcode]


def prepare(text, description=None, **flags):
    description = description or built_in()
    options = Options(**{"mcpu": "sm_90", "mattr": "+ptx80", **flags})
    module, rules = read_module(Source("test.ll", text)), []

    def log(rule, sentence, span):
        rules.append(rule)

    warnings = upgrade_module(module, description, log)
    layout = data_layout(module, options)
    subtarget = Subtarget(description, options, warnings.append)
    parent = ModuleContext(module, options, description, subtarget, layout, warnings.append)
    prepare_module(parent)
    for number, function in enumerate([each for each in module.functions.values() if each.blocks]):
        check_calls(function, description)
        prepare_function(Context(parent, function, number), log)
        verify_function(function)
        assert all(each.block is block for block in function.blocks for each in block.instructions)
    return Prepared(module, rules, warnings)
