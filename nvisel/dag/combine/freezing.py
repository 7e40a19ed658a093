"""Combines for `freeze`, which costs a copy: push it onto the operands that may be undefined, or drop it."""

from nvisel.dag.combine.table import Rules
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.knownbits import known_bits
from nvisel.dag.node import Node, Value
from nvisel.semantics import conditions
from nvisel.semantics.valuetypes import bits, is_integer, is_vector, ones

RULES = Rules()

_DEFINED = frozenset(
    {"Constant", "ConstantFP", "CondCode", "ValueType", "FrameIndex", "CopyFromReg", "freeze"}
)
_TOTAL = frozenset(
    {"add", "sub", "mul", "mulhs", "mulhu", "and", "or", "xor", "smin", "smax", "umin", "umax", "abs", "fshl"}
    | {"fshr", "bswap", "bitreverse", "ctpop", "ctlz", "cttz", "saddsat", "uaddsat", "ssubsat", "usubsat"}
    | {"sign_extend", "zero_extend", "truncate", "sign_extend_inreg", "bitcast", "select", "vselect"}
    | {"fneg", "fadd", "fsub", "fmul", "fdiv", "frem", "fcopysign", "build_vector"}
)
_HARMLESS_FLAGS = frozenset({"contract", "reassoc", "afn", "arcp"})
_DEEPEST = 6


def _is_total(dag: DAG, value: Value) -> bool:
    """Whether, flags aside, defined operands always give a defined result."""
    if value.opcode == "setcc":
        left, _, code = value.operands
        return is_integer(left.type) or code.name != conditions.without_nan(code.name) or code.name[-1] == "O"
    if value.opcode in ("shl", "srl", "sra") and not is_vector(value.type):
        amount = value.operands[1]
        return ones(bits(amount.type)) & ~known_bits(dag, amount)[0] < bits(value.type)
    if value.opcode == "extract_vector_elt":
        return value.operands[1].opcode == "Constant"
    return value.opcode in _TOTAL and "zero_undef" not in value.node.flags


def _is_defined(dag: DAG, value: Value, depth: int) -> bool:
    if value.opcode in _DEFINED:
        return True
    if depth >= _DEEPEST or value.node.flags - _HARMLESS_FLAGS - {"nsz"} or not _is_total(dag, value):
        return False
    return all(_is_defined(dag, operand, depth + 1) for operand in value.operands)


@RULES.on("freeze")
def freeze_the_operand(dag: DAG, node: Node) -> Replacement:
    """freeze(f(x, C)) is f(freeze(x), C), and x is then frozen for all its users."""
    (value,) = node.operands
    if _is_defined(dag, value, 0):
        return value
    if value.opcode in ("srl", "sra") or not value.has_one_use or not _is_total(dag, value):
        return None
    doubtful = {each: at for at, each in enumerate(value.operands) if not _is_defined(dag, each, 1)}
    if len(doubtful) > 1 and value.opcode not in ("setcc", "build_vector", "fmul"):
        return None
    for at in doubtful.values():
        operand = node.operands[0].operands[at]
        if operand.opcode != "undef" and not node.is_dead:
            with dag.standing_for(operand.node):
                dag.interpose(operand, dag.node("freeze", (operand.type,), (operand,)))
    if node.is_dead:
        return None
    (value,) = node.operands
    dag.locate(value.node)
    operands = [dag.freeze(each) if each.opcode == "undef" else each for each in value.operands]
    value.node.flags &= _HARMLESS_FLAGS
    return dag.op(value.opcode, value.type, *operands, flags=value.node.flags)


@RULES.on("brcond")
def branch_unfrozen(dag: DAG, node: Node) -> Replacement:
    """Drop the freeze of a branch's condition: the branch goes one way or the other anyway."""
    chain, condition, target = node.operands
    if not condition.has_one_use:
        return None
    if condition.opcode == "freeze":
        return dag.node("brcond", node.types, (chain, condition.operands[0], target))
    if condition.opcode != "setcc" or condition.operands[1].opcode != "Constant":
        return None
    left, right, code = condition.operands
    if left.opcode != "freeze" or not left.has_one_use:
        return None
    with dag.standing_for(condition.node):
        condition = dag.setcc(left.operands[0], right, code.name)
    return dag.node("brcond", node.types, (chain, condition, target))
