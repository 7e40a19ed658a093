"""Nodes as text, in the style of LLVM's dumps: `t5: i32 = add t2, Constant:i32<4>`."""

from __future__ import annotations

from nvisel import ir
from nvisel.dag.node import InlineAsm, Memory, Node, Value
from nvisel.semantics.formats import FORMATS


def _memory_text(memory: Memory) -> str:
    words = [
        "volatile" if memory.volatile else "",
        "invariant" if memory.invariant else "",
        memory.ordering,
        memory.extension and f"{memory.extension}-extend",
        memory.type,
    ]
    space = f"addrspace {memory.address_space}" if memory.address_space else ""
    return ", ".join(filter(None, [" ".join(filter(None, words)), space]))


def payload_text(value: Value) -> str:
    """What a node holds besides its operands; empty if nothing."""
    payload = value.payload
    if payload is None or value.node.is_machine:
        return ""
    if isinstance(payload, Memory):
        return _memory_text(payload)
    if isinstance(payload, InlineAsm):
        return repr(payload.text)
    if isinstance(payload, ir.GlobalValue):
        return f"@{payload.name}"
    if value.opcode.endswith("ConstantFP") and value.type in FORMATS:
        return repr(FORMATS[value.type].decode(value.number))
    if value.opcode == "addrspacecast":
        return f"{value.spaces[0]} -> {value.spaces[1]}"
    return str(payload)


def is_inline(value: Value) -> bool:
    """Whether it is a leaf that is written where it is used."""
    return not value.operands and not value.node.is_machine and value.opcode != "EntryToken"


def operand_text(value: Value) -> str:
    if not is_inline(value):
        return repr(value)
    payload = payload_text(value)
    if value.opcode in ("IntrinsicID", "CondCode"):
        return payload.lower() if value.opcode == "CondCode" else payload
    if value.opcode in ("ValueType", "BasicBlock"):
        return f"{value.opcode}<{payload}>"
    return f"{value.opcode}:{value.type}" + (f"<{payload}>" if payload else "")


def node_text(node: Node) -> str:
    payload = payload_text(node)
    words = [node.opcode + (f"<{payload}>" if payload else ""), *sorted(node.flags)]
    operands = ", ".join(map(operand_text, node.operands))
    return f"t{node.id}: {','.join(node.types)} = {' '.join(words)} {operands}".rstrip()
