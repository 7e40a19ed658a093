"""Combines for chains. They decide the order of the pieces of a split access."""

from __future__ import annotations

from nvisel.dag.combine.table import Rules, constant_operand
from nvisel.dag.factory import DAG, WIDEST_TOKEN_FACTOR, Replacement
from nvisel.dag.legalize.memory import is_plain
from nvisel.dag.node import Node, Value
from nvisel.ir import GlobalVariable
from nvisel.semantics.valuetypes import CHAIN, store_bytes

RULES = Rules()
FURTHEST_CHAIN = 18
_WIDEST_SEARCHED = 16


def base_and_offset(access: Value) -> tuple[Value, int]:
    pointer = access.operands[-1]
    is_sum = pointer.opcode == "add" or (pointer.opcode == "or" and "disjoint" in pointer.node.flags)
    offset = constant_operand(pointer, pointer.opcode) if is_sum else None
    return (pointer, 0) if offset is None else (pointer.operands[0], offset)


def _is_object(base: Value) -> bool:
    """Whether an address is of a distinct object. Zero-length arrays (dynamic shared memory) alias."""
    if isinstance(base.payload, GlobalVariable):
        return base.payload.value_type.kind != "array" or base.payload.value_type.count > 0
    return base.opcode == "FrameIndex"


def are_apart(first: Value, second: Value) -> bool:
    """Whether two accesses surely share no byte."""
    (base, start), (other_base, other_start) = base_and_offset(first), base_and_offset(second)
    if not first.memory.is_simple or first.memory.address_space != second.memory.address_space:
        return False
    if base is not other_base:
        return _is_object(base) and _is_object(other_base)
    return not -store_bytes(second.memory.type) < other_start - start < store_bytes(first.memory.type)


@RULES.on("TokenFactor")
def flatten_token_factor(dag: DAG, node: Node) -> Replacement:
    """Merge nested token factors, and drop a chain that another operand already follows."""
    if not dag.context.options.opt_level and len(node.operands) > 2:
        return None
    if (
        dag.context.options.opt_level
        and node.has_one_use
        and (user := next(iter(node.users))).opcode == "TokenFactor"
    ):
        dag.queue(user)
    chains: list[Value] = []
    factors, room = [node], WIDEST_TOKEN_FACTOR - len(node.operands) if dag.context.options.opt_level else 0
    for factor in factors:
        for chain in factor.operands:
            if chain.opcode == "TokenFactor" and chain.has_one_use and len(chain.operands) <= room:
                room -= len(chain.operands) - 1
                factors.append(chain.node)
            else:
                chains.append(chain)
    implied = {chain.operands[0] for chain in chains if chain.operands and chain.opcode != "TokenFactor"}
    implied.update([each for chain in implied if chain.opcode == "TokenFactor" for each in chain.operands])
    return dag.token_factor([chain for chain in chains if chain not in implied])


def _conflicts(dag: DAG, store: Node) -> list[Value] | None:
    """The latest accesses that a store must follow, unless they are too many to look at."""
    found: list[Value] = []
    pending, seen, steps = [store.operands[0]], set(), 0
    while pending:
        if (chain := pending.pop()) in seen:
            continue
        seen.add(chain)
        if chain.opcode == "TokenFactor" and len(chain.operands) <= _WIDEST_SEARCHED:
            pending += reversed(chain.operands)
        elif chain.opcode in ("load", "store") and are_apart(chain, store):
            pending.append(chain.operands[0])
        else:
            found.append(chain)
            continue
        if (steps := steps + 1) > FURTHEST_CHAIN:
            return None
    return found


@RULES.on("store")
def follow_only_conflicts(dag: DAG, node: Node) -> Replacement:
    """A store that is made in pieces waits only for what may touch its bytes.

    LLVM frees whole stores too, but those keep the order of the source anyway.
    """
    (chain, value, pointer), memory = node.operands, node.memory
    is_piece = dag.has_legal_operations and value.type != memory.type and chain.opcode == "TokenFactor"
    if not (is_piece or not is_plain(memory)) or not memory.is_simple or not dag.context.options.opt_level:
        return None
    conflicts = _conflicts(dag, node)
    if conflicts is None or (better := dag.token_factor(conflicts)) is chain:
        return None
    return dag.node("TokenFactor", (CHAIN,), (chain, dag.store(better, value, pointer, memory)))
