"""Promotion: an integer such as i8 is computed in a wider one, whose extra bits are undefined.

A rule extends an operand only if its operation would otherwise see those bits.
"""

from __future__ import annotations

from nvisel.dag.factory import DAG, Replacement, Rule
from nvisel.dag.knownbits import sign_bits
from nvisel.dag.legalize.shapes import promoted_type
from nvisel.dag.node import Node, Value
from nvisel.semantics import conditions
from nvisel.semantics.valuetypes import bits

_EXTENSION = {
    **dict.fromkeys(["add", "sub", "mul", "and", "or", "xor", "shl", "select"], "any"),
    **dict.fromkeys(["sdiv", "srem", "smin", "smax", "sra", "abs", "sint_to_fp"], "sign"),
    **dict.fromkeys(["udiv", "urem", "umin", "umax", "srl", "ctpop", "usubsat", "uint_to_fp"], "zero"),
    **dict.fromkeys(["sign_extend_inreg", "build_vector", "insert_vector_elt", "extract_vector_elt"], "any"),
    **dict.fromkeys(["fp_to_sint", "undef", "freeze"], "any"),
    "assertzext": "zero",
    "assertsext": "sign",
}


def _wide(dag: DAG, value: Value, extension: str = "any") -> Value:
    """The register that holds a promoted value, with its extra bits filled as asked."""
    if value.opcode != "promoted":
        return value
    with dag.standing_for(value.node):
        return dag.extend_in_register(value.operands[0], bits(value.type), extension)


def _result_type(dag: DAG, node: Node) -> str:
    vt = node.type
    return vt if dag.lowering.is_legal_type(vt) else promoted_type(vt)


def _marked(dag: DAG, node: Node, wide: Value) -> Value:
    """`wide` as the node's replacement: under a marker, if the node's type is the illegal one."""
    return wide if wide.type == node.type else dag.node("promoted", (node.type,), (wide,))


def promote(dag: DAG, node: Node) -> Replacement:
    operands = [_wide(dag, each, _EXTENSION[node.opcode]) for each in node.operands]
    return _marked(dag, node, dag.op(node.opcode, _result_type(dag, node), *operands))


def promote_constant(dag: DAG, node: Node) -> Replacement:
    value = node.number if bits(node.type) % 8 == 0 else node.number & (1 << bits(node.type)) - 1
    return _marked(dag, node, dag.leaf(node.opcode, promoted_type(node.type), value))


def promote_resize(dag: DAG, node: Node) -> Replacement:
    (source,), vt = node.operands, _result_type(dag, node)
    if source.opcode != "promoted" or node.opcode == "truncate":
        return _marked(dag, node, dag.op(node.opcode, vt, _wide(dag, source)))
    wide = dag.resize(_wide(dag, source), vt, "any")
    return _marked(dag, node, dag.extend_in_register(wide, bits(source.type), node.opcode.partition("_")[0]))


def promote_setcc(dag: DAG, node: Node) -> Replacement:
    left, right, code = node.operands
    spare = bits(left.operands[0].type) - bits(left.type)
    if all(sign_bits(dag, each.operands[0]) > spare for each in (left, right)):
        return dag.setcc(left.operands[0], right.operands[0], code.name)
    extension = "sign" if code.name in conditions.SIGNED else "zero"
    return dag.setcc(_wide(dag, left, extension), _wide(dag, right, extension), code.name)


def promote_fp_to_uint(dag: DAG, node: Node) -> Replacement:
    wide = dag.op(node.opcode, promoted_type(node.type), node.operands[0])
    return _marked(dag, node, dag.with_width("assertzext", wide, bits(node.type)))


def promote_high_multiply(dag: DAG, node: Node) -> Replacement:
    extension, width = "sign" if node.opcode == "mulhs" else "zero", bits(node.type)
    left, right = (dag.resize(each, promoted_type(f"i{2 * width}"), extension) for each in node.operands)
    return dag.resize(dag.shift("srl", dag.binary("mul", left, right), width), node.type)


def promote_saturation(dag: DAG, node: Node) -> Replacement:
    """The wider type holds the exact result, which is then clamped."""
    is_signed, width = node.opcode[0] == "s", bits(node.type)
    left, right = (_wide(dag, each, "sign" if is_signed else "zero") for each in node.operands)
    exact, highest = dag.binary(node.opcode[1:4], left, right), (1 << width - is_signed) - 1
    clamped = dag.binary("smin" if is_signed else "umin", exact, highest)
    return _marked(dag, node, dag.binary("smax", clamped, ~highest) if is_signed else clamped)


def promote_ctlz(dag: DAG, node: Node) -> Replacement:
    is_nonzero = "zero_undef" in node.flags
    wide = _wide(dag, node.operands[0], "any" if is_nonzero else "zero")
    spare = bits(wide.type) - bits(node.type)
    if is_nonzero:
        return _marked(dag, node, dag.op("ctlz", wide.type, dag.shift("shl", wide, spare), flags=node.flags))
    return _marked(dag, node, dag.binary("sub", dag.op("ctlz", wide.type, wide), spare))


def promote_cttz(dag: DAG, node: Node) -> Replacement:
    """A one just above the value stops the count there."""
    wide = _wide(dag, node.operands[0])
    return _marked(dag, node, dag.op("cttz", wide.type, dag.binary("or", wide, 1 << bits(node.type))))


def promote_reversal(dag: DAG, node: Node) -> Replacement:
    wide = _wide(dag, node.operands[0])
    reversed_wide = dag.op(node.opcode, wide.type, wide)
    return _marked(dag, node, dag.shift("srl", reversed_wide, bits(wide.type) - bits(node.type)))


def promote_load(dag: DAG, node: Node) -> Replacement:
    chain, pointer = node.operands
    load = dag.load(promoted_type(node.type), chain, pointer, node.memory)
    return _marked(dag, node, load), load.results[1]


def promote_store(dag: DAG, node: Node) -> Replacement:
    chain, value, pointer = node.operands
    return dag.store(chain, _wide(dag, value), pointer, node.memory)


PROMOTIONS: dict[str, Rule] = {
    **dict.fromkeys(_EXTENSION, promote),
    **dict.fromkeys(["any_extend", "sign_extend", "zero_extend", "truncate"], promote_resize),
    **dict.fromkeys(["mulhs", "mulhu"], promote_high_multiply),
    **dict.fromkeys(["bswap", "bitreverse"], promote_reversal),
    **dict.fromkeys(["saddsat", "ssubsat", "uaddsat"], promote_saturation),
    "Constant": promote_constant,
    "setcc": promote_setcc,
    "fp_to_uint": promote_fp_to_uint,
    "ctlz": promote_ctlz,
    "cttz": promote_cttz,
    "load": promote_load,
    "store": promote_store,
}
