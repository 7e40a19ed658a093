"""What the lowering's C++ fills in, as data that `marshal` can store."""

from typing import NamedTuple

Entry = tuple[str, int, int, int]
"""An action, and the statement that set it: a source's number, and two offsets."""
MemoryInfo = tuple[str, str, int]
"""Of a memory intrinsic: its opcode and the type in memory, if they are stated, and the address space."""


class Tables(NamedTuple):
    types: dict[str, Entry]
    """The legal ones, each with the name of its register class in place of an action."""
    operations: dict[str, dict[str, Entry]]
    """By opcode and type."""
    promotions: dict[tuple[str, str], str]
    accesses: dict[tuple[str, str, str], Entry]
    """By a load's extension or else `truncate`, the type in a register and the type in memory."""
    combined: set[str]
    """The generic opcodes that the target's own combines see."""
    others: dict[tuple[str, ...], Entry]
    """The target's actions on types that no legalised DAG names. They are kept so that an edit is noticed."""
