"""Combines that reach through other nodes to a load, to widen or narrow it."""

from nvisel.dag.combine.memory import reload
from nvisel.dag.combine.table import Rules, constant, constant_operand
from nvisel.dag.factory import DAG, Replacement, part_of
from nvisel.dag.legalize.memory import is_plain
from nvisel.dag.node import Node, Value
from nvisel.semantics import conditions
from nvisel.semantics.valuetypes import bits, integer, is_vector, ones

RULES = Rules()

_LOGIC = ("and", "or", "xor")


def _widened_for_all(dag: DAG, load: Value, user: Node, vt: str, extension: str) -> Value | None:
    """Replace a load by an extending one, if its users other than `user` all compare it with constants."""
    compares = [each for each in load.users if each is not user]
    for each in compares:
        if each.opcode != "setcc" or each.operands[1].opcode != "Constant":
            return None
        if extension == "zero" and each.operands[2].name in conditions.SIGNED:
            return None
    wide = reload(dag, load, vt, load.memory.type, 0, extension)
    for each in compares:
        _, bound, code = each.operands
        dag.replace_node(each, [dag.setcc(wide, dag.resize(bound, vt, extension), code.name)])
    return wide


def _can_widen(load: Value, node: Node) -> bool:
    if load.opcode != "load" or is_vector(node.type) or bits(node.type) > 64:
        return False
    return not load.memory.ordering and is_plain(load.memory._replace(align=8))


@RULES.on("sign_extend", "zero_extend")
def extend_shared_load(dag: DAG, node: Node) -> Replacement:
    """ext(load) is an extending load, also where comparisons read the load."""
    (load,), extension = node.operands, node.opcode.partition("_")[0]
    if not _can_widen(load, node) or load.memory.extension or load.has_one_use:
        return None
    if "nneg" in node.flags and any(
        user.opcode == "setcc" and user.operands[2].name in conditions.SIGNED for user in load.users
    ):
        extension = "sign"
    return _widened_for_all(dag, load, node, node.type, extension)


@RULES.on("sign_extend", "zero_extend")
def extend_load_under_logic(dag: DAG, node: Node) -> Replacement:
    """ext(load & C) is an extending load & ext(C)."""
    (logic,), extension = node.operands, node.opcode.partition("_")[0]
    if logic.opcode not in _LOGIC or dag.has_legal_operations or not dag.lowering.is_legal_type(node.type):
        return None
    load, mask = logic.operands
    if mask.opcode != "Constant" or not _can_widen(load, node):
        return None
    if load.memory.extension not in ("", "any", extension):
        return None
    if (
        not logic.has_one_use
        and logic.opcode == "and"
        and mask.number in (0xFF, 0xFFFF)
        and extension == "zero"
    ):
        return None
    wide = _widened_for_all(dag, load, logic.node, node.type, extension)
    if wide is None:
        return None
    dag.locate(node)
    result = dag.binary(logic.opcode, wide, dag.resize(mask, node.type, extension))
    dag.replace(node, result)
    dag.remove_if_dead(node)
    if logic.users:
        dag.replace_node(logic.node, [dag.resize(result, logic.type)])
    return None


@RULES.on("setcc")
def load_only_tested_bytes(dag: DAG, node: Node) -> Replacement:
    """load & C == 0 loads only the byte, or the few, that C covers."""
    masked, zero, condition = node.operands
    mask = constant_operand(masked, "and")
    if dag.has_legal_types or not mask or constant(zero) != 0 or condition.name in conditions.SIGNED:
        return None
    load, mask = masked.operands[0], mask & ones(bits(masked.type))
    if load.opcode != "load" or not (masked.has_one_use and load.has_one_use and load.memory.is_simple):
        return None
    if load.node.results[1].users:
        return None
    stored = bits(load.memory.type)
    for width in (8, 16, 32):
        for start in range(0, stored - width + 1 if width < stored else 0, 8):
            if not mask & ~(ones(width) << start) and is_plain(
                part_of(load.memory, integer(width), start // 8)
            ):
                field = reload(dag, load, integer(width), integer(width), start // 8, "")
                dag.locate(node)
                field.node.order = node.order
                return dag.setcc(dag.binary("and", field, mask >> start), 0, condition.name)
    return None


def _leaves(logic: Value, depth: int = 0) -> list[Value]:
    """The operands of a tree of logic that nothing else uses."""
    if logic.opcode not in _LOGIC or not logic.has_one_use or depth > 8:
        return [logic]
    return [leaf for each in logic.operands for leaf in _leaves(each, depth + 1)]


def _is_within(leaf: Value, width: int) -> bool:
    if leaf.opcode == "load":
        return leaf.memory.extension == "zero" and bits(leaf.memory.type) <= width
    if leaf.opcode in ("zero_extend", "assertzext"):
        return bits(leaf.operands[1].name if leaf.operands[1:] else leaf.operands[0].type) <= width
    return leaf.opcode == "Constant"


@RULES.on("and")
def mask_the_loads(dag: DAG, node: Node) -> Replacement:
    """(a ^ b) & 0xFF is narrower loads of a and b. One operand that is no load keeps a mask of its own."""
    logic, mask = node.operands
    if (
        not dag.has_legal_types
        or logic.opcode not in _LOGIC
        or constant(mask) not in (0xFF, 0xFFFF, 0xFFFF_FFFF)
    ):
        return None
    leaves, width = _leaves(logic), mask.number.bit_length()
    if not all(leaf.has_one_use or leaf.opcode == "Constant" for leaf in leaves):
        return None
    wide = [leaf for leaf in leaves if not _is_within(leaf, width)]
    loads = [leaf for leaf in wide if leaf.opcode == "load"]
    if not loads or len(wide) > len(loads) + 1:
        return None
    if not all(load.memory.is_simple and bits(load.memory.type) >= width for load in loads):
        return None

    def masked(value: Value) -> Value:
        if value in loads:
            return reload(dag, value, value.type, integer(width), 0, "zero")
        if value in leaves:
            dag.locate(value.node)
            return dag.binary("and", value, mask) if value in wide or value.opcode == "Constant" else value
        left, right = map(masked, value.operands)
        dag.locate(value.node)
        return dag.binary(value.opcode, left, right)

    return masked(logic)


@RULES.on("sign_extend", "zero_extend", "any_extend", over="select")
def extend_selected_loads(dag: DAG, node: Node) -> Replacement:
    """ext(c ? load : load) extends each load, which costs nothing."""
    (select,), extension = node.operands, node.opcode.partition("_")[0]
    if select.opcode != "select" or not select.has_one_use:
        return None
    condition, *arms = select.operands
    for arm in arms:
        if (
            not _can_widen(arm, node)
            or not arm.has_one_use
            or arm.memory.extension not in ("", "any", extension)
        ):
            return None
        if not dag.lowering.is_legal_type(node.type) or not dag.lowering.is_legal_access(
            extension, node.type, arm.memory.type
        ):
            return None
    yes, no = (dag.op(node.opcode, node.type, arm) for arm in arms)
    return dag.select(condition, yes, no)
