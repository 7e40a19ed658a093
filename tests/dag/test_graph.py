"""The invariants of a SelectionDAG: equal nodes are one, uses are counted, and nothing recurses."""

from nvisel.dag.graph import SelectionDAG


def leaves(dag, *names):
    return [dag.leaf("ExternalSymbol", "i32", name) for name in names]


def keep(dag, value):
    dag.root = dag.node("keep", ("ch",), (dag.entry, value))


def test_equal_nodes_are_one_and_keep_only_their_common_flags():
    dag = SelectionDAG()
    a, b = leaves(dag, "a", "b")
    first = dag.node("add", ("i32",), (a, b), flags=frozenset({"nsw", "nuw"}))
    assert dag.node("add", ("i32",), (a, b), flags=frozenset({"nsw"})) is first
    assert first.flags == {"nsw"}
    assert dag.node("add", ("i32",), (b, a)) is not first


def test_nodes_with_glue_stay_apart():
    dag = SelectionDAG()
    assert len({dag.node("addc", ("i32", "glue"), leaves(dag, "a", "b")) for _ in range(2)}) == 2


def test_constants_are_held_sign_extended():
    dag = SelectionDAG()
    assert dag.constant(1, "i1").payload == -1
    assert dag.constant(0xFFFF, "i16") is dag.constant(-1, "i16")


def test_a_replacement_merges_the_users_that_become_equal():
    dag = SelectionDAG()
    a, b = leaves(dag, "a", "b")
    twice = [dag.node("ctpop", ("i32",), (dag.node("abs", ("i32",), (each,)),)) for each in (a, b)]
    total = dag.node("add", ("i32",), twice)
    keep(dag, total)
    dag.replace_node(b, [a])
    assert total.operands == [twice[0], twice[0]]
    assert twice[0].users == {total: 2}
    assert not twice[0].has_one_use
    assert [node.opcode for node in dag.sort()] == [
        "EntryToken",
        "ExternalSymbol",
        "abs",
        "ctpop",
        "add",
        "keep",
    ]


def test_a_deep_chain_is_sorted_and_removed_without_recursion():
    dag = SelectionDAG()
    (value,) = leaves(dag, "a")
    for _ in range(20_000):
        value = dag.node("abs", ("i32",), (value,))
    keep(dag, value)
    assert dag.sort()[-2] is value
    dag.root = dag.entry
    dag.remove_dead_nodes()
    assert list(dag.nodes) == [dag.entry]
