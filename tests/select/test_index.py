"""The indexed, compiled matcher against a plain scan of the patterns, on seeded random nodes.

A node is a pattern's source made real, with a few of its parts changed so that it often just misses.
"""

import random

import pytest

from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Memory
from nvisel.diagnostics import Source
from nvisel.ir.reader import read_module
from nvisel.options import Options
from nvisel.pipeline import compile_module
from nvisel.select.intrinsics import root_of
from nvisel.select.matcher import Index
from nvisel.select.memory_checks import memory_test
from nvisel.select.scope import SelectorScope
from nvisel.semantics.valuetypes import is_float, is_integer, is_vector
from nvisel.target.loading import load_description

TARGETS = [("sm_50", ""), ("sm_70", "+ptx63"), ("sm_90a", "+ptx83"), ("sm_100a", "+ptx88")]
NUMBERS = [0, 1, -1, 2, 16, 128, 0x7770, 1 << 20]


def make_node(dag, pattern, position, rng, made):
    def changed():
        return position.path and rng.random() < 0.06

    types = tuple("i64" if vt in ("", "iPTR", "pAny") else vt for vt in position.inferred)
    if types and is_integer(types[0]) and not isinstance(position.value, str) and rng.random() < 0.06:
        types = (rng.choice(["i16", "i32", "i64"]), *types[1:])
    vt = types[0] if types else "ch"
    if position.same_as is not None and not changed():
        return made[position.same_as]
    if isinstance(position.value, str):
        return dag.leaf(position.opcode, "Other", position.value)
    if position.opcode == "CondCode":
        return dag.leaf("CondCode", "Other", rng.choice(["SETLT", "SETULT", "SETEQ"]))
    is_scalar = is_integer(vt) and not is_vector(vt)
    if is_scalar and (position.value is not None or position.opcode.endswith("Constant")) and not changed():
        number = rng.choice(NUMBERS) if position.value is None or changed() else position.value
        return (dag.target_constant if position.opcode == "TargetConstant" else dag.constant)(number, vt)
    if position.opcode == "ConstantFP" and is_float(vt) and not changed():
        return dag.leaf("ConstantFP", vt, rng.choice([0, 0x3C00]))
    if not position.opcode or "Constant" in position.opcode or (position.arity and changed()):
        is_constant = is_scalar and rng.random() < 0.3
        return (
            dag.constant(rng.choice(NUMBERS), vt)
            if is_constant
            else dag.leaf("Register", vt, rng.randrange(3))
        )
    operands = []
    for child in pattern.positions:
        if child.path and child.path[:-1] == position.path:
            made[child.path] = make_node(dag, pattern, child, rng, made)
            operands.append(made[child.path])
    ordering = rng.choice(["monotonic", "acquire", "release"])
    memory = None
    if position.opcode == "addrspacecast":
        memory = rng.choice([(0, 1), (1, 0), (0, 3), (3, 0)])
    elif "atomic_" in position.opcode:
        memory = Memory(vt, rng.choice([0, 1, 3, 7]), 4, ordering=ordering)
    elif "load" in position.opcode.lower() or "store" in position.opcode.lower():
        memory = Memory(vt, rng.choice([0, 1, 3]), 4, invariant=rng.random() < 0.5)
    flags = frozenset(rng.sample(["contract", "afn", "nnan", "nsz"], 2))
    chain = [dag.entry] * position.has_chain
    return dag.node(position.opcode, types + ("ch",) * position.has_chain, chain + operands, memory, flags)


def fits(pattern, node, scope):
    """The meaning of a pattern, written for plainness. No chained node is under a root in these targets."""
    values, chained = {}, {each.path: each.has_chain for each in pattern.positions}
    for each in pattern.positions:
        above = each.path[:-1]
        value = values[above].operands[each.path[-1] + chained[above]] if each.path else node
        values[each.path] = value
        if isinstance(each.value, int):
            is_right = "Constant" in value.opcode and "FP" not in value.opcode and value.payload == each.value
        else:
            is_right = each.opcode in ("", value.opcode) and each.value in (None, value.payload)
        wanted = [vt.replace("iPTR", "i64") for vt in each.types]
        if not (
            is_right
            and all(vt in ("", own) for vt, own in zip(wanted, value.node.types, strict=False))
            and values.get(each.same_as, value) is value
            and all(memory_test(*check)(value) for check in each.memory)
            and all(scope.accepts(predicate, value) for predicate in each.predicates)
        ):
            return False
    return all(map(scope.holds, pattern.requires))


@pytest.mark.parametrize("source", ["built-in", "checkout"])
def test_the_index_chooses_what_a_plain_scan_does(request, source):
    description = load_description(
        llvm=request.getfixturevalue("llvm_tree") if source == "checkout" else None
    )
    rng = random.Random(21)
    nodes = [root for root in description.roots if "." not in root]
    roots = nodes * 2 + rng.sample(sorted(set(description.roots) - set(nodes)), 80)
    outcomes = {"itself": 0, "another": 0, "none": 0}
    for mcpu, mattr in TARGETS:
        module = read_module(Source("t.ll", "define void @f() { ret void }"))
        context = compile_module(module, description, Options(mcpu=mcpu, mattr=mattr)).functions["f"]
        index = Index(context.subtarget)
        for root in rng.choices(roots, k=700):
            dag, patterns = SelectionDAG(), description.patterns(root)
            if not patterns:
                continue
            model, scope = rng.choice(patterns), SelectorScope(dag, context)
            node = make_node(dag, model, model.positions[0], rng, {})
            if root_of(node) != root:
                continue
            expected = next((each for each in patterns if fits(each, node, scope)), None)
            found = next(
                (rule.pattern for rule in index.candidates(root, node) if rule.match(node, scope)), None
            )
            assert found is expected, (mcpu, model.source_text)
            explained = [rule.pattern for rule in index.everything(root) if rule.match(node, scope, [])]
            assert explained[:1] == [expected] * bool(expected)
            outcomes["none" if not found else "itself" if found is model else "another"] += 1
    assert min(outcomes.values()) > 100, outcomes
