"""The nodes of a SelectionDAG and the values that they produce.

A node is its own first result, so the common single-result case costs one object. A chain, if there
is one, is the first operand and follows the ordinary results; glue comes last on both sides.

What a node holds besides its operands is its `payload`. `Value` has a typed name for each kind of payload.
"""

from typing import NamedTuple

from nvisel.dag.opcodes import Opcode
from nvisel.diagnostics import Span
from nvisel.machinecode import Register
from nvisel.target.model import Instruction

NO_FLAGS: frozenset[str] = frozenset()


class Memory(NamedTuple):
    """How a node touches memory."""

    type: str
    address_space: int
    align: int
    extension: str = ""
    """For a load that widens: `any`, `sign` or `zero`."""
    volatile: bool = False
    invariant: bool = False
    ordering: str = ""
    """As IR spells it; empty when not atomic."""
    scope: str = ""
    used_bytes: int = -1
    """A bit for each byte that a masked load is for."""

    @property
    def is_simple(self) -> bool:
        return not self.volatile and not self.ordering


class InlineAsm(NamedTuple):
    """The node's results are the outputs and its operands the inputs, so `$n` counts through both."""

    text: str
    registers: tuple[Register | None, ...]
    """The virtual register of each output, then of each input; None for an immediate or a symbol."""
    ties: tuple[tuple[int, int], ...] = ()
    """Pairs of an output and the input, counted from the first, whose value it holds on entry."""


class Value:
    """One result of a node. It shares the node's opcode, operand list and payload."""

    __slots__ = ("index", "node", "opcode", "operands", "payload", "type", "users")

    node: "Node"
    index: int
    type: str
    opcode: Opcode
    operands: list["Value"]
    payload: object
    users: dict["Node", int]
    """Each node that uses this value, oldest first, and how many times it does."""

    # The payload under its typed names. Check the opcode before reading one.
    number: int
    """Constant: the value, sign-extended (a true i1 is -1). ConstantFP: the bits. FrameIndex: the slot."""
    name: str
    """CondCode: `SETEQ`. ValueType: `i8`. ExternalSymbol: its text. IntrinsicID: the name, unsuffixed."""
    memory: Memory
    """Loads, stores, atomics and fences; also an intrinsic with a chain and a pointer."""
    spaces: tuple[int, int]
    """addrspacecast: the source and destination address spaces."""
    picks: tuple[int, ...]
    """vector_shuffle: for each lane, which of its operands' lanes it is, or -1."""
    register: Register
    """Register, as the operand of a copy."""
    asm: InlineAsm
    instruction: Instruction
    """A machine node. Its opcode is the instruction's name."""

    @property
    def has_one_use(self) -> bool:
        return len(self.users) == 1 and 1 in self.users.values()

    def __repr__(self) -> str:
        return f"t{self.node.id}:{self.index}" if self.index else f"t{self.node.id}"


# Each typed name is the same slot, so reading it costs no more than reading `payload`.
for _name in ("number", "name", "memory", "spaces", "picks", "register", "asm", "instruction"):
    setattr(Value, _name, vars(Value)["payload"])


class Node(Value):
    __slots__ = (
        "flags",
        "id",
        "is_dead",
        "is_machine",
        "key",
        "order",
        "results",
        "span",
        "types",
        "waiting",
    )

    waiting: int
    """While the DAG is being sorted: how many of its operands have not been reached."""

    def __init__(
        self,
        id: int,
        opcode: str,
        types: tuple[str, ...],
        operands: list[Value],
        payload: object,
        flags: frozenset[str],
        order: int,
        span: Span | None,
    ) -> None:
        self.id = id
        self.node = self
        self.index = 0
        self.type = types[0]
        self.types = types
        self.opcode = opcode  # type: ignore[assignment]
        self.operands = operands
        self.payload = payload
        self.users = {}
        self.flags = flags
        """IR's flags, as IR spells them: `nsw`, `disjoint`, `contract`."""
        self.order = order
        """The position in its block of the IR instruction that it came from; 0 for none."""
        self.span = span
        self.key: object = None
        self.is_dead = False
        self.is_machine = False
        self.results: list[Value] = [self]
        if len(types) == 1:
            return
        for index in range(1, len(types)):
            value = Value()
            value.node, value.index, value.type, value.users = self, index, types[index], {}
            value.opcode, value.operands, value.payload = self.opcode, operands, payload
            self.results.append(value)

    @property
    def is_used(self) -> bool:
        for result in self.results:  # noqa: SIM110 (a generator would take several times as long)
            if result.users:
                return True
        return False
