"""Combining and legalising keep a DAG's value: a plain evaluator runs it before and after."""

import operator
import random

import pytest

from nvisel.context import Context, ModuleContext
from nvisel.dag.combine.combiner import combine
from nvisel.dag.factory import DAG
from nvisel.dag.folding import FOLDS
from nvisel.dag.knownbits import known_bits, sign_bits
from nvisel.dag.legalize.operations import legalize_operations
from nvisel.dag.legalize.types import legalize_types
from nvisel.diagnostics import Source
from nvisel.ir.reader import read_module
from nvisel.nvptx.lowering import lowering_for
from nvisel.nvptx.triple import data_layout
from nvisel.options import Options
from nvisel.semantics.valuetypes import bits, signed, unsigned
from nvisel.target.loading import load_description
from nvisel.target.subtarget import Subtarget


@pytest.fixture(scope="module")
def new_dag():
    module, options = read_module(Source("f.ll", "define void @f() { ret void }")), Options(mcpu="sm_30")
    description = load_description()
    subtarget = Subtarget(description, options, print)
    parent = ModuleContext(module, options, description, subtarget, data_layout(module, options), print)
    return lambda: DAG(Context(parent, module.functions["f"], 0), lowering_for(subtarget), FOLDS)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


RELATIONS = {"EQ": "eq", "NE": "ne", "LT": "lt", "LE": "le", "GT": "gt", "GE": "ge"}
SIGNED = {
    **{"add": operator.add, "sub": operator.sub, "mul": operator.mul, "smin": min, "smax": max, "abs": abs},
    **{"and": operator.and_, "or": operator.or_, "xor": operator.xor, "sdiv": quotient, "sign_extend": int},
    "srem": lambda a, b: a - b * quotient(a, b),
    "select": lambda condition, yes, no: yes if condition else no,
    "NVPTXISD::MUL_WIDE_SIGNED": operator.mul,
}
UNSIGNED = {
    **{"udiv": operator.floordiv, "urem": operator.mod, "umin": min, "umax": max, "ctpop": int.bit_count},
    **{"zero_extend": int, "truncate": int, "shl": operator.lshift, "srl": operator.rshift, "freeze": int},
    "NVPTXISD::MUL_WIDE_UNSIGNED": operator.mul,
}


def evaluate_node(node, values, inputs):
    opcode, width = node.opcode, bits(node.type)
    plain = [values[each] for each in node.operands if each in values]
    with_sign = [signed(values[each], bits(each.type)) for each in node.operands if each in values]
    if opcode in SIGNED:
        return SIGNED[opcode](*with_sign)
    if opcode in UNSIGNED:
        return UNSIGNED[opcode](*plain)
    if opcode == "setcc":
        code = node.operands[2].payload
        return getattr(operator, RELATIONS[code[-2:]])(*(plain if "U" in code else with_sign))
    return {
        "Constant": lambda: node.payload,
        "input": lambda: inputs[node.payload],
        "any_extend": lambda: plain[0] | 0xA5A5_A5A5_A5A5_A5A5 << bits(node.operands[0].type),
        "undef": lambda: 0x5A5A_5A5A_5A5A_5A5A,
        "sign_extend_inreg": lambda: signed(plain[0], bits(node.operands[1].payload)),
        "sra": lambda: with_sign[0] >> plain[1],
        "mulhs": lambda: with_sign[0] * with_sign[1] >> width,
        "mulhu": lambda: plain[0] * plain[1] >> width,
    }[opcode]()


def evaluate(dag, inputs):
    values = {}
    for node in dag.sort():
        if bits(node.type):
            values[node] = unsigned(evaluate_node(node, values, inputs), bits(node.type))
    return values


def result(dag, inputs):
    return evaluate(dag, inputs)[dag.root.operands[1]]


def finish(dag, value):
    dag.root = dag.node("keep", ("ch",), (dag.entry, dag.resize(value, "i64")))
    dag.remove_dead_nodes()


def optimise(dag):
    for stage in (combine, legalize_types, combine, legalize_operations, combine):
        stage(dag)


def edge_values(rng, width):
    power = 1 << rng.randrange(width)
    return rng.choice([0, 1, -1, power, power - 1, -power, 1 << width - 1, rng.getrandbits(width)])


def random_expression(dag, rng, pool, vt, depth):
    def operand(vt=vt):
        return random_expression(dag, rng, pool, vt, depth - 1)

    def constant():
        return dag.constant(edge_values(rng, bits(vt)), vt)

    if depth == 0 or rng.random() < 0.1:
        return dag.resize(rng.choice(pool), vt, rng.choice(["sign", "zero"]))
    other = rng.choice(["i1", "i8", "i16", "i24", "i32", "i64"])
    code = rng.choice(["EQ", "NE", "LT", "LE", "GT", "GE", "ULT", "ULE", "UGT", "UGE"])
    binary = rng.choice(["add", "sub", "mul", "and", "or", "xor", "and", "or", "smin", "umax"])
    made = rng.choice(
        [
            lambda: dag.binary(binary, operand(), operand()),
            lambda: dag.binary(binary, *rng.sample([operand(), constant()], 2)),
            lambda: dag.binary(binary, operand(), constant()),
            lambda: dag.shift(rng.choice(["shl", "srl", "sra"]), operand(), rng.randrange(bits(vt))),
            lambda: dag.resize(operand(other), vt, rng.choice(["sign", "zero"])),
            lambda: dag.select(operand("i1"), *(rng.choice([operand, constant])() for _ in range(2))),
            lambda: dag.resize(dag.setcc(operand(other), edge_values(rng, bits(other)), f"SET{code}"), vt),
            lambda: dag.resize(dag.setcc(operand(other), operand(other), f"SET{code}"), vt, "sign"),
        ]
    )()
    pool.append(made)
    return made


def random_dag(new_dag, seed):
    dag, rng = new_dag(), random.Random(seed)
    pool = [dag.leaf("input", vt, index) for index, vt in enumerate(["i16", "i32", "i64"])]
    finish(dag, random_expression(dag, rng, pool, rng.choice(["i8", "i16", "i32", "i64"]), 4))
    return dag, [[edge_values(rng, width) for width in (16, 32, 64)] for _ in range(8)]


@pytest.mark.parametrize("first", range(0, 2000, 500))
def test_random_expressions_keep_their_value(new_dag, first):
    for seed in range(first, first + 500):
        dag, trials = random_dag(new_dag, seed)
        before = [result(dag, inputs) for inputs in trials]
        optimise(dag)
        assert [result(dag, inputs) for inputs in trials] == before, f"seed {seed}"
        assert all(dag.lowering.is_legal_type(node.type) for node in dag.nodes)


def test_what_is_known_about_bits_is_true(new_dag):
    for seed in range(400):
        dag, trials = random_dag(new_dag, seed)
        for node, value in (item for inputs in trials[:3] for item in evaluate(dag, inputs).items()):
            zero, one = known_bits(dag, node)
            assert (value & zero, value & one) == (0, one), f"seed {seed}"
            assert signed(value, bits(node.type)) >> bits(node.type) - sign_bits(dag, node) in (0, -1)


@pytest.mark.parametrize("opcode", ["sdiv", "udiv", "srem", "urem"])
@pytest.mark.parametrize("vt", ["i8", "i16", "i32", "i64"])
def test_division_by_a_constant_needs_no_divide(new_dag, opcode, vt):
    rng, width = random.Random(0), bits(vt)
    for divisor in [
        *range(-12, 0),
        *range(1, 29),
        100,
        127,
        *(edge_values(rng, width) or 7 for _ in range(20)),
    ]:
        dag = new_dag()
        finish(dag, dag.binary(opcode, dag.resize(dag.leaf("input", "i64", 0), vt), divisor))
        multiple = ((1 << width - 1) - 1) // abs(divisor) * abs(divisor)
        edges = [0, 1, -1, multiple, multiple - 1, -multiple, 1 - multiple, 2 * multiple - 1, 1 << width - 1]
        trials = [[each] for each in (*edges, rng.getrandbits(width))]
        before = [result(dag, inputs) for inputs in trials]
        optimise(dag)
        assert [result(dag, inputs) for inputs in trials] == before, divisor
        assert not {"sdiv", "udiv", "srem", "urem"} & {node.opcode for node in dag.nodes}
