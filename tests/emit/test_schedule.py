"""Schedules respect every edge of the DAG, keep glue together, and follow the source where they can."""

import random

import pytest

from nvisel.dag.graph import SelectionDAG
from nvisel.machine.schedule import schedule
from nvisel.semantics.valuetypes import CHAIN, GLUE
from nvisel.target.model import Instruction


def machine_node(dag, name, types, operands, order):
    dag.order = order
    return dag.machine_node(Instruction(name, (), (), "", (), frozenset(), None), types, operands)


def random_dag(rng):
    """Source positions are random too, so that they often contradict the edges."""
    dag = SelectionDAG()
    values, chains = [dag.target_constant(1), dag.undef("i32")], [dag.entry]
    for number in range(rng.randint(1, 60)):
        kind, order = rng.choice(["pure", "pure", "chained", "glued", "factor"]), rng.randint(0, 12)
        inputs = rng.choices(values, k=rng.randint(0, 3))
        if kind == "pure":
            values += machine_node(dag, f"P{number}", ("i32",) * rng.randint(1, 2), inputs, order).results
        elif kind == "factor":
            chains.append(dag.node("TokenFactor", (CHAIN,), rng.choices(chains, k=3)))
        else:
            links, made = [rng.choice(chains)], []
            for member in range(1 if kind == "chained" else rng.randint(2, 4)):
                types = ("i32", CHAIN) if kind == "chained" else ("i32", CHAIN, GLUE)
                operands = [*rng.choices(values + made, k=rng.randint(0, 2)), *links]
                result, *links = machine_node(dag, f"C{number}_{member}", types, operands, order).results
                made.append(result)
            values += made
            chains.append(links[0])
    dag.root = machine_node(
        dag, "RET", (CHAIN,), [*values[-3:], dag.node("TokenFactor", (CHAIN,), chains)], 13
    )
    dag.remove_dead_nodes()
    return dag


@pytest.mark.parametrize("seed", range(4))
def test_every_edge_is_respected(seed):
    rng = random.Random(seed)
    for _ in range(100):
        dag = random_dag(rng)
        nodes = schedule(dag)
        position = {node: at for at, node in enumerate(nodes)}
        assert len(position) == len(nodes)
        assert set(nodes) == {
            node for node in dag.nodes if node.opcode not in ("EntryToken", "TargetConstant")
        }
        for node in nodes:
            for operand in node.operands:
                assert position.get(operand.node, -1) < position[node]
                assert operand.type != GLUE or position[operand.node] == position[node] - 1


def test_independent_nodes_keep_source_order_and_constants_wait_for_their_first_use():
    dag = SelectionDAG()
    constant = machine_node(dag, "MOV", ("i32",), [dag.target_constant(7)], 0)
    third = machine_node(dag, "THIRD", ("i32",), [constant], 3)
    first = machine_node(dag, "FIRST", ("i32",), [], 1)
    second = machine_node(dag, "SECOND", ("i32",), [constant], 2)
    dag.root = machine_node(dag, "RET", (CHAIN,), [third, first, second, dag.entry], 4)
    assert [node.opcode for node in schedule(dag)] == ["FIRST", "MOV", "SECOND", "THIRD", "RET"]


def test_the_operand_that_needs_more_registers_is_computed_first():
    dag = SelectionDAG()
    a, b, c = (machine_node(dag, name, ("i32",), [], 1) for name in "ABC")
    heavy = machine_node(dag, "HEAVY", ("i32",), [a, b], 1)
    light = machine_node(dag, "LIGHT", ("i32",), [c], 1)
    dag.root = machine_node(dag, "RET", (CHAIN,), [heavy, light, dag.entry], 1)
    assert [node.opcode for node in schedule(dag)] == ["B", "A", "HEAVY", "C", "LIGHT", "RET"]


def test_a_chain_deeper_than_pythons_stack():
    dag = SelectionDAG()
    value = dag.target_constant(0)
    for order in range(1, 5001):
        value = machine_node(dag, "STEP", ("i32",), [value], order)
    dag.root = machine_node(dag, "RET", (CHAIN,), [value, dag.entry], 5001)
    assert [node.order for node in schedule(dag)] == list(range(1, 5002))


def test_an_empty_block_has_an_empty_schedule():
    assert schedule(SelectionDAG()) == []
