"""The DAG with methods that build nodes and fold them, and `Lowering`, its interface to the target."""

from __future__ import annotations

from collections.abc import Callable, Container, Mapping, Sequence

from nvisel.context import Context
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import NO_FLAGS, Memory, Node, Value
from nvisel.dag.trace import StageObserver
from nvisel.diagnostics import Span
from nvisel.ir.layout import common_align
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.operations import COMMUTATIVE
from nvisel.semantics.valuetypes import CHAIN, bits

Replacement = Value | Sequence[Value] | None
Rule = Callable[["DAG", Node], Replacement]
"""A combine or a legalisation: what should stand for the node's results, or None to leave it alone."""
Fold = Callable[["DAG", str, str, Sequence[Value]], Value | None]
"""From an opcode, a type and operands to a simpler value, or None."""

SHIFT_AMOUNT = "i32"
WIDEST_TOKEN_FACTOR = 64
"""Replacing one operand costs as much as the node has operands, so more chains than this join in a tree."""
EXTENDS = {"any": "any_extend", "sign": "sign_extend", "zero": "zero_extend"}

_CONSTANTS = ("Constant", "ConstantFP")
_CONSTANTS_AND_VECTORS = frozenset((*_CONSTANTS, "build_vector"))


def _is_constant(value: Value) -> bool:
    if value.opcode == "build_vector":
        return all(lane.opcode in _CONSTANTS for lane in value.operands)
    return value.opcode in _CONSTANTS


class Lowering:
    """What the target-independent stages ask of the target: LLVM's TargetLowering."""

    legal_types: frozenset[str]
    acted_on: Container[str]
    """The opcodes that may have a rule."""
    combines: Mapping[str, Sequence[Rule]]
    """Every combine, by opcode: the target's follow the generic ones."""
    combines_by_outline: dict[tuple[str, ...], Sequence[Rule]]
    """The combiner's choice of them, by the opcodes of a node and its first two operands."""

    def is_legal_type(self, vt: str) -> bool:
        return vt in self.legal_types or not vts.bits(vt)

    def is_legal(self, opcode: str, vt: str) -> bool:
        raise NotImplementedError

    def is_legal_access(self, kind: str, vt: str, stored: str) -> bool:
        """`kind` is a load's extension, or `truncate` for a store."""
        raise NotImplementedError

    def has_shuffle(self, vt: str) -> bool:
        """Whether it rearranges the lanes of this type in one step. Other shuffles are built lane by lane."""
        raise NotImplementedError

    def action(self, node: Node) -> Rule | None:
        """The rule for an operation that the target lacks, or lowers in its own way."""
        raise NotImplementedError

    def reason(self, node: Node) -> tuple[str, Span | None]:
        """The name of the node's action, and the line that set it if one did."""
        raise NotImplementedError

    def promoted_type(self, node: Node) -> str:
        raise NotImplementedError

    def legalize_types(self, dag: DAG, node: Node) -> Replacement:
        """The target's own replacement for a node with an illegal result or operand type, if any."""
        raise NotImplementedError

    def is_constant_memory(self, address_space: int) -> bool:
        raise NotImplementedError


class DAG(SelectionDAG):
    def __init__(self, context: Context, lowering: Lowering, folds: Mapping[str, Fold]) -> None:
        super().__init__()
        self.context = context
        self.lowering = lowering
        self.folds = folds
        self.observer: StageObserver | None = None
        self.has_legal_types = False
        self.has_legal_operations = False
        """Once either is set, a combine may create only what is legal in that respect."""
        self.known_bits: dict[Value, dict[int, tuple[int, int]]] = {}
        self.queued: list[Node] = []
        self.searched: set[Value] = set()
        """The values below which the search for unused bits has found nothing."""
        self.combined_below = 0
        """Nodes with a lower id have been through the combiner."""

    def op(self, opcode: str, vt: str, *operands: Value, flags: frozenset[str] = NO_FLAGS) -> Value:
        """The node for an operation with one result, or whatever it folds to."""
        folded = self.fold(opcode, vt, operands, flags)
        return folded or self.node(opcode, (vt,), operands, None, flags)

    def fold(self, opcode: str, vt: str, operands: Sequence[Value], flags: frozenset[str]) -> Value | None:
        """Something simpler than this operation, or the same with its constant on the right."""
        fold = self.folds.get(opcode)
        if fold is None:
            return None
        may_swap = opcode in COMMUTATIVE and operands[0].opcode in _CONSTANTS_AND_VECTORS
        if may_swap and _is_constant(operands[0]) and not _is_constant(operands[1]):
            return self.op(opcode, vt, operands[1], operands[0], flags=flags)
        return fold(self, opcode, vt, operands)

    def queue(self, value: Value) -> Value:
        """Put a value's node on the combiner's worklist, and return the value."""
        self.queued.append(value.node)
        return value

    def can_create(self, opcode: str, vt: str) -> bool:
        return not self.has_legal_operations or self.lowering.is_legal(opcode, vt)

    def can_create_access(self, kind: str, vt: str, stored: str) -> bool:
        return not self.has_legal_operations or self.lowering.is_legal_access(kind, vt, stored)

    def can_create_type(self, vt: str) -> bool:
        return not self.has_legal_types or self.lowering.is_legal_type(vt)

    # Constants

    def splat(self, element: Value, vt: str) -> Value:
        return self.vector([element] * vts.lanes(vt), vt) if vts.is_vector(vt) else element

    def integer(self, value: int, vt: str) -> Value:
        """A constant, repeated in each lane of a vector."""
        return self.splat(self.constant(value, vts.scalar(vt)), vt)

    def float_bits(self, pattern: int, vt: str) -> Value:
        return self.splat(self.leaf("ConstantFP", vts.scalar(vt), pattern), vt)

    def real(self, value: float, vt: str) -> Value:
        return self.float_bits(FORMATS[vts.scalar(vt)].constant(value), vt)

    # Scalars

    def binary(self, opcode: str, left: Value, right: Value | int, flags: frozenset[str] = NO_FLAGS) -> Value:
        if isinstance(right, int):
            right = self.integer(right, left.type)
        return self.op(opcode, left.type, left, right, flags=flags)

    def shift(
        self, opcode: str, value: Value, amount: Value | int, flags: frozenset[str] = NO_FLAGS
    ) -> Value:
        """A scalar shifts by an i32, and a vector by a vector of its own type."""
        vt = value.type
        amount_type = vt if vts.is_vector(vt) else SHIFT_AMOUNT
        if isinstance(amount, int):
            return self.op(opcode, vt, value, self.integer(amount, amount_type))
        return self.op(opcode, vt, value, self.resize(amount, amount_type), flags=flags)

    def negate(self, value: Value) -> Value:
        return self.op("sub", value.type, self.integer(0, value.type), value)

    def invert(self, value: Value) -> Value:
        return self.binary("xor", value, -1)

    def resize(self, value: Value, vt: str, extension: str = "zero") -> Value:
        """Truncate, or else extend in the given way."""
        if value.type == vt:
            return value
        return self.op("truncate" if bits(vt) < bits(value.type) else EXTENDS[extension], vt, value)

    def resize_float(self, value: Value, vt: str) -> Value:
        if value.type == vt:
            return value
        return self.op("fp_round" if bits(vt) < bits(value.type) else "fp_extend", vt, value)

    def bitcast(self, value: Value, vt: str) -> Value:
        return self.op("bitcast", vt, value)

    def as_integer(self, value: Value) -> Value:
        return self.bitcast(value, vts.integer(bits(value.type)))

    def with_width(self, opcode: str, value: Value, width: int) -> Value:
        """`sign_extend_inreg`, `assertsext` or `assertzext`, from the low `width` bits."""
        return self.op(opcode, value.type, value, self.leaf("ValueType", "Other", vts.integer(width)))

    def extend_in_register(self, value: Value, width: int, extension: str) -> Value:
        if extension == "sign":
            return self.with_width("sign_extend_inreg", value, width)
        return self.binary("and", value, (1 << width) - 1) if extension == "zero" else value

    def freeze(self, value: Value) -> Value:
        """`freeze` of a value. That of undef is zero, and a constant needs none."""
        if value.opcode == "undef":
            return self.integer(0, value.type) if vts.is_integer(value.type) else self.real(0, value.type)
        return (
            value if value.opcode in (*_CONSTANTS, "freeze") else self.node("freeze", (value.type,), (value,))
        )

    def setcc(self, left: Value, right: Value | int, code: str, flags: frozenset[str] = NO_FLAGS) -> Value:
        if isinstance(right, int):
            right = self.integer(right, left.type)
        condition = self.leaf("CondCode", "Other", code)
        return self.op("setcc", vts.with_scalar(left.type, "i1"), left, right, condition, flags=flags)

    def select(self, condition: Value, yes: Value, no: Value, flags: frozenset[str] = NO_FLAGS) -> Value:
        opcode = "vselect" if vts.is_vector(condition.type) else "select"
        return self.op(opcode, yes.type, condition, yes, no, flags=flags)

    def intrinsic(self, name: str, vt: str, *operands: Value) -> Value:
        return self.node("intrinsic_wo_chain", (vt,), (self.leaf("IntrinsicID", "Other", name), *operands))

    def address_space_cast(self, pointer: Value, source: int, destination: int) -> Value:
        vt = vts.with_scalar(pointer.type, self.context.pointer_in(destination))
        return self.node("addrspacecast", (vt,), (pointer,), (source, destination))

    # Vectors

    def vector(self, elements: Sequence[Value], vt: str = "") -> Value:
        return self.op("build_vector", vt or vts.vector(len(elements), elements[0].type), *elements)

    def lane(self, vector: Value, index: int, vt: str = "") -> Value:
        """One element. A `vt` wider than the element's own leaves the extra bits undefined."""
        position = self.constant(index, self.context.pointer_type)
        return self.op("extract_vector_elt", vt or vts.scalar(vector.type), vector, position)

    def shuffle(self, first: Value, second: Value, picks: Sequence[int]) -> Value:
        """Each pick counts through the lanes of both vectors, or is negative for any value."""
        vt, count = first.type, len(picks)
        sources = (first, second)
        picks = [-1 if pick < 0 or sources[pick // count].opcode == "undef" else pick for pick in picks]
        used = {sources[pick // count] for pick in picks if pick >= 0}
        if len(used) < 2:
            first, second = next(iter(used), self.undef(vt)), self.undef(vt)
            picks = [pick % count if pick >= 0 else -1 for pick in picks]
        if all(pick in (at, -1) for at, pick in enumerate(picks)):
            return first
        if any(each.opcode in ("vector_shuffle", "build_vector") for each in used) and len(used) < 2:
            return self.vector([self.lane(first, pick) for pick in picks], vt)
        return self.node("vector_shuffle", (vt,), (first, second), tuple(picks))

    def lanes(self, value: Value) -> list[Value]:
        """The elements of a vector; a scalar is its own only element."""
        if not vts.is_vector(value.type):
            return [value]
        return [self.lane(value, index) for index in range(vts.lanes(value.type))]

    # Memory

    def offset(self, pointer: Value, by: int) -> Value:
        return self.binary("add", pointer, by) if by else pointer

    def load(self, vt: str, chain: Value, pointer: Value, memory: Memory) -> Node:
        if memory.type == vt:
            memory = memory._replace(extension="") if memory.extension else memory
        elif not memory.extension:
            memory = memory._replace(extension="any")
        return self.node("load", (vt, CHAIN), (chain, pointer), memory)

    def store(self, chain: Value, value: Value, pointer: Value, memory: Memory) -> Node:
        """A store, which truncates if the value is wider than the memory's type."""
        return self.node("store", (CHAIN,), (chain, value, pointer), memory)

    def token_factor(self, chains: Sequence[Value]) -> Value:
        """One chain that follows all of these."""
        if len(chains) == 1:
            return chains[0]
        needed = [chain for chain in dict.fromkeys(chains) if chain is not self.entry]
        while len(needed) > WIDEST_TOKEN_FACTOR:
            starts = range(0, len(needed), WIDEST_TOKEN_FACTOR)
            needed = [self.token_factor(needed[at : at + WIDEST_TOKEN_FACTOR]) for at in starts]
        if len(needed) > 1:
            return self.node("TokenFactor", (CHAIN,), needed)
        return needed[0] if needed else self.entry


def part_of(memory: Memory, vt: str, offset: int) -> Memory:
    """The same access, narrowed to a `vt` that lies `offset` bytes in."""
    return Memory(vt, memory.address_space, common_align(memory.align, offset), *memory[3:])
