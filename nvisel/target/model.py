"""What a description holds, as plain data: instructions, intrinsics and flattened patterns.

A node's opcode is its name in LLVM's DAG dumps: `ISD::SIGN_EXTEND` is `sign_extend`, names in mixed case
keep it (`Constant`, `TargetConstant`), and a target's nodes keep their namespace (`NVPTXISD::CALL`).
"""

from typing import NamedTuple

from nvisel.caching import Caches
from nvisel.cpp.snippet import Snippet
from nvisel.diagnostics import Diagnostic, NviselError, Span

Path = tuple[int, ...]
"""Operand numbers from a pattern's root. A chain is not counted; an intrinsic's id is operand 0."""

COMMUTED = 1 << 80
"""A pattern whose source order is at least this was made by commuting or reassociating."""
INTRINSIC_OPCODES = frozenset({"intrinsic_void", "intrinsic_w_chain", "intrinsic_wo_chain"})


class RegisterClass(NamedTuple):
    name: str
    types: tuple[str, ...]
    size: int


class Operand(NamedTuple):
    """One entry of an instruction's `outs` or `ins`."""

    name: str
    kind: str
    """The record that types it: `B32`, `i32imm`, `ADDR`."""
    register_class: RegisterClass | None
    types: tuple[str, ...]
    printer: str
    width: int
    """The machine operands that it stands for: two for a base and an offset."""
    default: tuple["Result", ...] | None


class Instruction(NamedTuple):
    """A machine instruction: its operands, its asm string and the predicates under which it exists."""

    name: str
    outs: tuple[Operand, ...]
    ins: tuple[Operand, ...]
    asm: str
    requires: tuple[Snippet, ...]
    properties: frozenset[str]
    """The record's true bits (`mayLoad`, `isCall`...), with those that its pattern implies."""
    span: Span

    @property
    def caches(self) -> Caches:
        return self.span.source.caches


class Position(NamedTuple):
    """Everything that a pattern asks of one node."""

    path: Path
    name: str
    """The `$name` that it binds, if any."""
    opcode: str
    """Empty for a leaf that takes any value."""
    arity: int | None
    """The number of operands written under it; None for a leaf."""
    types: tuple[str, ...]
    """The type to check on each result, chain and glue aside. An empty string leaves one open: like
    LLVM's matcher, ours does not check what follows from the operators and from the checks before."""
    value: int | str | None
    """A literal: an integer, a condition code (`SETEQ`), a value type or an intrinsic's name.
    An integer below the root has no opcode, as it matches both Constant and TargetConstant."""
    predicates: tuple[Snippet, ...]
    memory: tuple[tuple[str, object], ...]
    """A fragment's declarative checks on a memory node, by field name: `("MemoryVT", "i32")`."""
    complex_pattern: str
    """The `SelectFunc` that must accept the node."""
    same_as: Path | None
    """The earlier position that bound the same name."""
    has_chain: bool
    text: str
    """How the source spells this operand, for messages: `i32:$size`."""
    inferred: tuple[str, ...] = ()
    """The type of each result, whether it is checked or not. Empty only where any type will do."""


class Result(NamedTuple):
    """A tree to emit for a match. Operands with defaults are filled in."""

    kind: str
    """`instruction`, `transform`, `bound` (a `$name` of the source), `integer` or `register`."""
    value: str | int | Snippet
    types: tuple[str, ...]
    operands: tuple["Result", ...] = ()
    as_target: bool = False
    """A bound constant, written `imm:$name`, becomes a target constant. As `$name` it is selected itself."""

    @property
    def opcodes(self) -> list[str]:
        """The instructions in the tree, operands first."""
        own = [str(self.value)] if self.kind == "instruction" else []
        return [opcode for operand in self.operands for opcode in operand.opcodes] + own


class Pattern(NamedTuple):
    """One way to select a node: fragments are expanded, operands commuted, and all types concrete."""

    name: str
    """The Instruction or Pattern record that it came from."""
    positions: tuple[Position, ...]
    """The source tree in preorder."""
    result: Result
    requires: tuple[Snippet, ...]
    complexity: int
    rank: tuple[int, ...]
    """The lowest is tried first; only the last element, source order, tells ties apart."""
    source_text: str
    result_text: str
    span: Span
    trail: tuple[Diagnostic, ...]
    """The `defm` and `foreach` statements that made it, innermost first."""


class RootPatterns(NamedTuple):
    patterns: tuple[Pattern, ...]
    errors: tuple[NviselError, ...]
    """One for each rule that is missing from the patterns because it is wrong."""
    warnings: tuple[Diagnostic, ...]
    """For the rules that LLVM drops, as they can never match."""


class Feature(NamedTuple):
    """A SubtargetFeature: `ptx80` sets the subtarget's `PTXVersion` to `80`."""

    name: str
    field: str
    value: str
    implies: tuple[str, ...]
    span: Span
    record: str = ""


class Processor(NamedTuple):
    name: str
    features: tuple[str, ...]
    span: Span
