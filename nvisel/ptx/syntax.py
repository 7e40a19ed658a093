"""PTX as it is written. Names are not resolved: `%r1`, `%tid.x`, a label and a variable are each a Name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nvisel.diagnostics import Source, Span

TYPE_BITS = {
    "pred": 1,
    **{f"{kind}{bits}": bits for kind in "bus" for bits in (8, 16, 32, 64)},
    **{"b128": 128, "f16": 16, "bf16": 16, "f16x2": 32, "bf16x2": 32, "f32": 32, "f32x2": 64, "f64": 64},
}
"""The types that a declaration, a load or a store can have."""


class Name(NamedTuple):
    """`%r1`, `!%p1`, `%tid.x`, `_`, `table+8`; in an initialiser, `generic(table)+8` or `0xFF00(table)`."""

    name: str
    span: Span
    negated: bool = False
    offset: int = 0
    generic: bool = False
    byte_mask: int = 0


class Integer(NamedTuple):
    value: int
    span: Span


class Real(NamedTuple):
    """`0f3F800000` has 32 bits; `0d...` and a decimal number have 64."""

    bits: int
    width: int
    span: Span


class Address(NamedTuple):
    """`[base+offset]` or `[offset]`. A tensor's or a texture's `[base, {x, y}]` has `others`."""

    base: Name | None
    offset: int
    others: tuple[Operand, ...]
    span: Span


class Vector(NamedTuple):
    """`{a, b}`, or a call's `(a, b)`."""

    elements: tuple[Operand, ...]
    span: Span


class Pair(NamedTuple):
    """`a|b`: two destinations."""

    first: Operand
    second: Operand
    span: Span


Operand = Name | Integer | Real | Address | Vector | Pair


class Instruction(NamedTuple):
    """`@!%p1 ld.shared::cta.u32 ...` has the mnemonic `ld` and the modifiers `shared::cta` and `u32`."""

    mnemonic: str
    modifiers: tuple[str, ...]
    operands: tuple[Operand, ...]
    guard: Name | None
    span: Span

    @property
    def opcode(self) -> str:
        return ".".join((self.mnemonic, *self.modifiers))


class Label(NamedTuple):
    name: str
    span: Span


class BranchTargets(NamedTuple):
    """`name: .branchtargets a, b;`, the table of a `brx.idx`."""

    name: str
    targets: tuple[Name, ...]
    span: Span


class Variable(NamedTuple):
    """A declaration in any state space, `reg` and `param` included."""

    space: str
    type: str
    name: str
    span: Span
    elements: int = 1
    """Of an array or a vector, in all. 0 for `name[]` with no initialiser."""
    alignment: int = 1
    """As stated, or else the natural one."""
    numbered: int | None = None
    """`%r<4>` declares `%r0` to `%r3`."""
    initial: tuple[Operand, ...] = ()
    """The initialiser's elements, without its braces."""
    external: bool = False
    is_array: bool = False
    points_to: str = ""
    """The state space in a parameter's `.ptr .global`."""

    @property
    def size(self) -> int:
        return self.elements * ((TYPE_BITS.get(self.type, 64) + 7) // 8)


class Scope(NamedTuple):
    """`{ ... }`: the names declared in it, labels too, are its own."""

    statements: tuple[Statement, ...]
    span: Span


Statement = Instruction | Label | BranchTargets | Variable | Scope


class Function(NamedTuple):
    name: str
    is_kernel: bool
    results: tuple[Variable, ...]
    parameters: tuple[Variable, ...]
    directives: dict[str, tuple[int, ...]]
    """Such as `reqntid` and `noreturn`, with their numbers."""
    body: Scope | None
    span: Span


class Module(NamedTuple):
    source: Source
    version: tuple[int, ...]
    target: str
    address_size: int
    variables: dict[str, Variable]
    functions: dict[str, Function]
    """An alias has its aliasee's function."""


def flattened(statements: Iterable[Statement]) -> Iterator[Statement]:
    """The statements in order, with each scope replaced by what it holds."""
    for statement in statements:
        if isinstance(statement, Scope):
            yield from flattened(statement.statements)
        else:
            yield statement


def names_in(operands: Iterable[Operand | None]) -> Iterator[Name]:
    for operand in operands:
        match operand:
            case Name():
                yield operand
            case Address():
                yield from names_in((operand.base, *operand.others))
            case Vector():
                yield from names_in(operand.elements)
            case Pair():
                yield from names_in((operand.first, operand.second))


def variables_used_by(module: Module, function: Function) -> list[Variable]:
    """Those that the function, or one that it may call, declares or mentions."""
    used, seen, pending = [], set(), [function.name]
    while pending:
        if (name := pending.pop()) in seen:
            continue
        seen.add(name)
        if variable := module.variables.get(name):
            used.append(variable)
            pending += [each.name for each in names_in(variable.initial)]
        elif name in module.functions and (body := module.functions[name].body):
            for statement in flattened(body.statements):
                if isinstance(statement, Variable):
                    used.append(statement)
                elif isinstance(statement, Instruction):
                    pending += [each.name for each in names_in(statement.operands)]
    return used
