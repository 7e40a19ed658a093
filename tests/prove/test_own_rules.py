"""Our own combines and expansions, proved on small DAGs. The rules that run are the real ones.

A combine is proved each time that it fires, on its case in `tests/rules` and on random expressions.
`PYTHONPATH=tests python tests/prove/test_own_rules.py FIRST LAST` tries more of those, by seed.
"""

import random
import sys
from collections import defaultdict
from contextlib import contextmanager
from functools import cache
from unittest import mock

import pytest

from nvisel.context import Context, ModuleContext
from nvisel.dag.combine import combiner, demanded
from nvisel.dag.factory import DAG
from nvisel.dag.folding import FOLDS
from nvisel.dag.legalize.operations import legalize_operations, unroll_vectors
from nvisel.dag.legalize.types import legalize_types
from nvisel.diagnostics import Source
from nvisel.ir.reader import read_module
from nvisel.nvptx.lowering import lowering_for
from nvisel.nvptx.triple import data_layout
from nvisel.options import Options
from nvisel.semantics.conditions import OUTCOMES, SIGNED, UNSIGNED
from nvisel.semantics.formats import FORMATS, FloatFormat
from nvisel.semantics.operations import OPERATIONS
from nvisel.semantics.valuetypes import bits, is_integer, is_vector, lanes, scalar
from nvisel.target.loading import load_description
from nvisel.target.subtarget import Subtarget

pytest.importorskip("z3")

from prove.dag_terms import Reading, verdict
from rules import test_rules as cases

INEXACT = {
    "reassociate_constants",
    "share_a_reciprocal",
    "fuse_multiply_add",
    "contract_by_fma_level",
    "distribute_over_one",
    "truncate_as_a_float",
}
"""Flags or options let these change a result."""
TOO_WIDE = {
    *("divide_by_constant", "remainder_from_quotient", "compare_remainder", "multiply_by_reciprocal"),
    *("divide_by_negation", "simplify_fma", "convert_of_extension", "copy_sign_unconverted"),
}
"""Their own cases take the solver too long, so `proved_when_narrow` has others."""
INTEGER_CODES = sorted(SIGNED | UNSIGNED | {"SETEQ", "SETNE"})
FLOAT_CODES = [code for code, outcomes in OUTCOMES.items() if 0 < outcomes < 15]


@cache
def target(sm):
    module = read_module(Source("f.ll", "define void @f() { ret void }"))
    options, description = Options(mcpu=f"sm_{sm}"), load_description()
    subtarget = Subtarget(description, options, print)
    parent = ModuleContext(module, options, description, subtarget, data_layout(module, options), print)
    return Context(parent, module.functions["f"], 0), lowering_for(subtarget)


def keep(dag, values):
    dag.root = dag.node("keep", ("ch",), (dag.entry, *values))
    dag.remove_dead_nodes()


def spelt(value, depth=5):
    detail = [*sorted(value.node.flags), *([] if value.operands else [str(value.payload)])]
    operands = [spelt(each, depth - 1) if depth else "..." for each in value.operands]
    return f"({' '.join([f'{value.opcode}:{value.type}', *detail, *operands])})"


@contextmanager
def proving_combines(only=None, effort=600_000):
    """Gives the verdicts so far, by rule. Each comes with the rewrite that it is about."""
    verdicts, real = defaultdict(list), combiner.outcome

    def proving(dag, rule, node, replacement, kind):
        values = real(dag, rule, node, replacement, kind)
        if values and only in (None, rule.__name__):
            is_on_values = len(node.results) == 1 and node.opcode in OPERATIONS
            if rule.__name__ in INEXACT or "arcp" in node.flags or not is_on_values:
                found = "not on values"
            else:
                found = verdict(Reading([node]), values, effort)
            verdicts[rule.__name__].append((found, f"{spelt(node)} becomes {spelt(values[0])}"))
        return values

    def proving_search(dag, value, mask, depth=0):
        """The search changes what lies below a value, and so the value is read before it starts."""
        if depth or only not in (None, "drop_unused_bits") or value.opcode not in demanded.STEPS:
            return search(dag, value, mask, depth)
        before, text = Reading([value]), spelt(value)
        (user, _), *_ = value.users.items()
        at = user.operands.index(value)
        if changed := search(dag, value, mask):
            after = user.operands[at]
            verdicts["drop_unused_bits"].append(
                (verdict(before, [after], effort), f"{text} becomes {spelt(after)}")
            )
        return changed

    search = demanded.simplify
    with (
        mock.patch.object(combiner, "outcome", proving),
        mock.patch.object(demanded, "simplify", proving_search),
    ):
        yield verdicts


def refutations(verdicts):
    return [(name, *each) for name, found in verdicts.items() for each in found if "refuted" in each[0]]


# Combines


def random_value(dag, chance, pool, vt, depth):
    """Values recur, and constants are those that rules look for."""

    def operand(vt=vt):
        return random_value(dag, chance, pool, vt, depth - 1)

    def constant(vt=vt):
        if not is_integer(vt):
            return dag.real(chance.choice([0.0, -0.0, 1, -1, 2, 0.5, 3, float("inf"), float("nan")]), vt)
        power = 1 << chance.randrange(bits(vt))
        return dag.constant(chance.choice([0, 1, -1, power, power - 1, -power, chance.getrandbits(8)]), vt)

    def either(vt=vt):
        return chance.choice([operand, constant])(vt)

    def flags(*names):
        return frozenset(name for name in names if chance.random() < 0.15)

    def compare():
        vt = chance.choice(["i1", "i8", "i8", "i16", "f6"])
        return dag.setcc(
            operand(vt), either(vt), chance.choice(INTEGER_CODES if is_integer(vt) else FLOAT_CODES)
        )

    def arithmetic():
        opcode = chance.choice(
            [*("add", "sub", "and", "or", "xor") * 3, "smin", "umax", "mul" if bits(vt) <= 8 else "sub"]
        )
        promises = (
            ("disjoint",) if opcode == "or" else ("nsw", "nuw") if opcode in ("add", "sub", "mul") else ()
        )
        return dag.binary(opcode, *chance.sample([operand(), either()], 2), flags(*promises))

    def shift():
        opcode, amount = chance.choice(["shl", "srl", "sra"]), dag.constant(chance.randrange(bits(vt)), "i32")
        promises = flags("nsw", "nuw") if opcode == "shl" else flags("exact")
        return dag.shift(opcode, operand(), chance.choice([amount] * 5 + [operand("i8")]), promises)

    made_before = [each for each in pool if each.type == vt]
    if depth == 0 or chance.random() < 0.15:
        return chance.choice(made_before)
    other = chance.choice(["i1", "i8", "i16", "i32"])
    makers = [lambda: dag.select(operand("i1"), either(), either())]
    if vt == "i1":
        makers += [compare, compare, compare, arithmetic, lambda: dag.resize(operand(other), vt)]
    elif is_integer(vt):
        makers += [arithmetic] * 4 + [shift] * 2
        makers += [lambda: dag.resize(operand(other), vt, chance.choice(["sign", "zero"]))] * 2
        makers += [lambda: dag.op(chance.choice(["fshl", "fshr"]), vt, either(), either(), either())]
    else:
        makers += [
            lambda: dag.binary(chance.choice(["fadd", "fsub", "fcopysign"]), either(), either()),
            lambda: dag.binary(chance.choice(["fmul", "fdiv"]), either(), either()),
            lambda: dag.op("fma", vt, either(), either(), either()),
            lambda: dag.op(chance.choice(["fneg", "fabs"]), vt, operand()),
            lambda: dag.op(chance.choice(["sint_to_fp", "uint_to_fp"]), vt, operand(other)),
        ]
    pool.append(chance.choice(makers)())
    return pool[-1]


SMALL_FLOATS = mock.patch.dict(FORMATS, f6=FloatFormat("f6", 3, 2))
"""The solver divides floats of six bits in no time."""


@SMALL_FLOATS
def combine_at_random(seeds):
    with proving_combines() as verdicts:
        for seed in seeds:
            dag, chance = DAG(*target(90), FOLDS), random.Random(seed)
            types = ("i1", "i8", "i8", "i16", "i32", "f6")
            pool = [dag.leaf("input", vt, number) for vt in dict.fromkeys(types) for number in range(2)]
            keep(dag, [random_value(dag, chance, pool, chance.choice(types), 3)])
            combiner.combine(dag)
    return verdicts


def test_combines_of_random_expressions():
    verdicts = combine_at_random(range(250))
    assert not refutations(verdicts)
    assert sum(found == "proved" for each in verdicts.values() for found, _ in each) > 100


@SMALL_FLOATS
def proved_when_narrow():
    dag = DAG(*target(90), FOLDS)
    x, y, z, a, b, c = (dag.leaf("input", vt, at) for vt in ("i4", "f6") for at in range(3))
    byte, negatives = dag.leaf("input", "i8", 0), [dag.op("fneg", "f6", each) for each in (a, b)]
    values = [dag.binary("fdiv", *negatives), dag.op("fma", "f6", *negatives, c)]
    values += [dag.op("fma", "f6", a, dag.real(1, "f6"), c), dag.binary("fdiv", a, dag.real(2, "f6"))]
    values.append(dag.resize_float(dag.resize_float(b, "f16"), "f6"))
    values.append(dag.binary("fcopysign", dag.leaf("input", "f16", 0), dag.resize_float(c, "f16")))
    half, one = dag.leaf("input", "f16", 1), dag.real(1, "f16")
    values.append(dag.select(dag.setcc(half, one, "SETOGT"), half, one))
    word = dag.as_integer(dag.leaf("input", "f32", 0))
    masks = {"xor": 1 << 31, "or": 1 << 31, "and": ~(1 << 31)}
    values += [dag.bitcast(dag.binary(opcode, word, mask), "f32") for opcode, mask in masks.items()]
    values += [dag.op("ftrunc", "f6", dag.op(rounding, "f6", a)) for rounding in ("ffloor", "fceil", "frint")]
    for to_float in ("sint_to_fp", "uint_to_fp"):
        values.append(dag.op(to_float, "f16", dag.setcc(x, y, "SETLT")))
        values += [
            dag.op(back, "i16", dag.op(to_float, "f16", byte)) for back in ("fp_to_sint", "fp_to_uint")
        ]
    values += [dag.binary("xor", dag.binary("xor", x, y), z), dag.binary("xor", x, z)]
    word = dag.resize(byte, "i16", "sign")
    values += [dag.setcc(dag.binary(opcode, word, 6), 0, "SETEQ") for opcode in ("srem", "urem")]
    for opcode in ("sdiv", "udiv", "srem", "urem"):
        values += [dag.binary(opcode, x, y), *(dag.binary(opcode, byte, by) for by in (-128, -6, 4, 7, 14))]
    keep(dag, values)
    with proving_combines(effort=10_000_000) as verdicts:
        combiner.combine(dag)
    return verdicts


def test_each_combine_on_values_is_proved():
    verdicts = proved_when_narrow()
    names = {rule.__name__ for rules in target(90)[1].combines.values() for rule in rules} - INEXACT
    for name in sorted(names - TOO_WIDE):
        if name in cases.CASES and cases.CASES[name].name not in cases.TREES:
            with proving_combines(only=name) as found:
                cases.compiled(name, load_description())
            verdicts[name] += found[name]
    assert not refutations(verdicts)
    outcomes = {name: {found for found, _ in each} for name, each in verdicts.items()}
    assert not [name for name in TOO_WIDE & names if "proved" not in outcomes.get(name, ())]
    assert not [name for name, found in outcomes.items() if found == {"unknown"}], "give these a narrow case"


def test_a_wrong_combine_is_refuted():
    dag = DAG(*target(90), FOLDS)
    x = dag.leaf("input", "i8", 0)
    halved = Reading([dag.binary("sdiv", x, 2)])
    assert "refuted" in verdict(halved, [dag.shift("sra", x, 1)])
    assert "refuted" in verdict(Reading([dag.binary("or", x, 1)]), [dag.binary("or", x, 1 << 8 | 3)])
    assert "refuted" in verdict(
        Reading([dag.binary("xor", x, 1)]), [dag.binary("or", x, 1, frozenset({"disjoint"}))]
    )
    zeros, anything = (dag.resize(x, "i16", how) for how in ("zero", "any"))
    assert verdict(Reading([anything]), [zeros]) == "proved"
    assert "refuted" in verdict(Reading([zeros]), [anything])


# Expansions


def argument(dag, vt, name):
    """A value of any type, made of inputs that fit registers."""
    if dag.lowering.is_legal_type(vt):
        return dag.leaf("input", vt, name)
    if is_vector(vt):
        return dag.vector([argument(dag, scalar(vt), f"{name}.{lane}") for lane in range(lanes(vt))])
    value = dag.resize(dag.leaf("input", "i64", name), vt)
    if bits(vt) > 64:
        value = dag.binary(
            "or", value, dag.shift("shl", dag.resize(dag.leaf("input", "i64", f"{name}.high"), vt), 64)
        )
    return value


def in_registers(dag, value):
    if dag.lowering.is_legal_type(value.type) and not is_vector(value.type):
        return [value]
    if is_vector(value.type):
        return [part for lane in dag.lanes(value) for part in in_registers(dag, lane)]
    return [dag.resize(dag.shift("srl", value, at), "i64") for at in range(0, bits(value.type), 64)]


def expansions(opcodes, types, sm=90):
    """A type is spelt `result:operands/detail`, without the operands' if they are like the result's."""
    return [(opcode, each, sm) for opcode in opcodes.split() for each in types.split()]


EXPANSIONS = [
    *expansions("add sub smin umax abs", "i3 i128 v2i16"),
    *expansions("saddsat uaddsat ssubsat usubsat", "i3 i16 i64"),
    *expansions("mul mulhs mulhu sdiv urem", "i3"),
    *expansions("ctlz cttz ctpop bitreverse", "i1 i5 i16"),
    *expansions("ctlz cttz bitreverse", "i128"),
    *expansions("bswap", "i16 i32 i48 i64 i128 v2i16"),
    *expansions("shl srl sra", "i5:i5,i32 i128:i128,i32 v4i8"),
    *expansions("fshl fshr", "i5 i8 i16 i64"),
    *expansions("scmp ucmp", "i2:i8 i32:i64"),
    *expansions("sign_extend zero_extend", "i128:i7 i128:i70 i9:i1"),
    *expansions("sign_extend_inreg", "i32:i32/i1 i32:i32/i5 i128:i128/i70"),
    *expansions(
        "setcc", " ".join(f"i1:{vt}/{code}" for vt in ("i1", "i3", "i128") for code in INTEGER_CODES)
    ),
    *expansions("select", "i1 i128:i1,i128"),
    *expansions("extract_vector_elt", "i8:v4i8,i64 i16:v2i16,i64"),
    *expansions("insert_vector_elt", "v4i8:v4i8,i8,i64 v2i16:v2i16,i16,i64"),
    *expansions("build_vector", "v4i8:i8,i8,i8,i8"),
    *expansions("fp_to_sint_sat fp_to_uint_sat", "i1:f32 i8:f16 i32:f32 i64:f16"),
    *expansions("fp_to_sint fp_to_uint", "i1:f16 i8:f16"),
    *expansions("sint_to_fp uint_to_fp", "f16:i1 f32:i5"),
    *expansions("fcopysign", "f16 f32 f32:f32,f64 f16:f16,f32"),
    *expansions("fround", "f32"),
    *expansions("fminimum fmaximum", "f16 f32 f64", sm=70),
    *expansions("fneg fabs fminnum ffloor", "bf16", sm=70),
    *expansions("fp_round", "bf16:f32 bf16:f64", sm=70),
    *expansions("fp_extend", "f32:bf16 f64:bf16", sm=70),
    *expansions("sint_to_fp uint_to_fp", "bf16:i16 bf16:i32 bf16:i64", sm=70),
]


@pytest.mark.parametrize(("opcode", "types", "sm"), EXPANSIONS)
def test_legalisation(opcode, types, sm):
    dag, (types, _, detail) = DAG(*target(sm), FOLDS), types.partition("/")
    vt, given = types.partition(":")[0], types.rpartition(":")[2].split(",")
    given += given[-1:] * ((OPERATIONS[opcode].arity or 0) - len(given))
    operands = [argument(dag, each, number) for number, each in enumerate(given)]
    if detail:
        operands.append(dag.leaf("CondCode" if opcode == "setcc" else "ValueType", "Other", detail))
    keep(dag, in_registers(dag, dag.node(opcode, (vt,), operands)))
    before = Reading(dag.root.operands[1:])
    for stage in (legalize_types, unroll_vectors, legalize_operations):
        stage(dag)
    assert verdict(before, dag.root.operands[1:]) == "proved"


if __name__ == "__main__":
    print(*refutations(combine_at_random(range(*map(int, sys.argv[1:])))), sep="\n")
