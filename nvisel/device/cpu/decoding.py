"""One instruction in the course of translation: its modifiers and operands in, lines of Python out.

In the Python, `t` is the thread. A register or a `.param` variable is a local that holds an unsigned int.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, Protocol

from nvisel.device.cpu import faults
from nvisel.device.cpu.memory import Windows
from nvisel.device.cpu.registers import SPECIAL_REGISTERS
from nvisel.device.job import LaunchError, launch_error
from nvisel.diagnostics import Span, listed, not_modelled
from nvisel.ptx.meanings.forms import width_of
from nvisel.ptx.syntax import Address, Instruction, Integer, Name, Operand, Pair, Real, Vector
from nvisel.semantics.formats import FORMATS

_SPACES = {
    **{space: space for space in ("global", "local", "const", "shared", "shared::cluster", "param")},
    **{"shared::cta": "shared", "param::entry": "param", "param::func": "param"},
}


class Symbol(NamedTuple):
    """What a name stands for: a value of so many bits in a Python local, an address, or both."""

    space: str
    local: str = ""
    bits: int = 0
    address: str = ""


class Names(Protocol):
    """The function that is being translated."""

    windows: Windows
    pointer_bits: int

    def symbol(self, name: Name) -> Symbol: ...
    def use(self, symbol: Symbol) -> str: ...
    def constant(self, value: object) -> str: ...


def invalid(message: str, span: Span) -> LaunchError:
    return launch_error(faults.INVALID_PTX, message, span)


def parts(operand: Operand) -> tuple[Operand, ...]:
    if isinstance(operand, Pair):
        return operand.first, operand.second
    return operand.elements if isinstance(operand, Vector) else (operand,)


class Decoder:
    """Asking for a modifier uses it up. One that is left over makes the instruction not modelled."""

    def __init__(self, instruction: Instruction, names: Names) -> None:
        self.instruction, self.names = instruction, names
        self.modifiers = list(instruction.modifiers)
        self.lines: list[str] = []
        self.read: list[tuple[str, Symbol]] = []
        self.written: list[tuple[str, Symbol]] = []

    def invalid(self, complaint: str) -> LaunchError:
        return invalid(f"'{self.instruction.opcode}' {complaint}", self.instruction.span)

    def choice(self, words: Collection[str], default: str | None = None) -> str:
        for word in self.modifiers:
            if word in words:
                self.modifiers.remove(word)
                return word
        if default is None:
            wanted = listed([f".{word}" for word in words], "or")
            raise not_modelled(
                f"'{self.instruction.opcode}', which has none of {wanted}", self.instruction.span
            )
        return default

    def flag(self, *words: str) -> bool:
        return bool(self.choice(words, ""))

    def ignore(self, *words: str) -> None:
        self.modifiers = [word for word in self.modifiers if word not in words]

    def space(self, *allowed: str) -> str:
        """The next state space, or "generic"."""
        words = [word for word, space in _SPACES.items() if space in allowed or not allowed]
        return _SPACES.get(self.choice(words, ""), "generic")

    def refuse_leftovers(self, containing: str = "") -> None:
        for word in self.modifiers:
            if containing in word:
                raise not_modelled(
                    f"'.{word}' in '{self.instruction.opcode}' on the CPU", self.instruction.span
                )

    def operands(self, count: int, optional: int = 0) -> tuple[Operand, ...]:
        found = self.instruction.operands
        if not count <= len(found) <= count + optional:
            wanted = f"{count} to {count + optional}" if optional else count
            raise self.invalid(f"has {len(found)} operands, but takes {wanted}")
        return found

    def elements(self, operand: Operand, count: int) -> tuple[Operand, ...]:
        if len(parts(operand)) != count:
            raise invalid(f"expected {faults.counted(count, 'element')} here", operand.span)
        return parts(operand)

    def immediate(self, operand: Operand) -> int:
        if not isinstance(operand, Integer):
            raise invalid("expected an integer constant", operand.span)
        return operand.value

    def _register(self, name: Name, width: int, may_be_wider: bool) -> Symbol:
        symbol = self.names.symbol(name)
        if symbol.space != "reg":
            raise invalid(f"'{name.name}' is not a register", name.span)
        if symbol.bits != width and not (1 < width < symbol.bits and (may_be_wider or width == 8)):
            wanted = f"'{self.instruction.opcode}' needs {width} here"
            raise invalid(f"'{name.name}' has {faults.counted(symbol.bits, 'bit')}, but {wanted}", name.span)
        return symbol

    def value(self, operand: Operand, type: str, may_be_wider: bool = False) -> str:
        """An expression for the operand's bits. That of a constant is its decimal digits."""
        width = width_of(type)
        if isinstance(operand, Integer | Real):
            return str(constant_bits(operand, type))
        if not isinstance(operand, Name):
            raise invalid("expected a register or a constant", operand.span)
        mask = (1 << width) - 1
        if operand.name in SPECIAL_REGISTERS:
            return f"(({SPECIAL_REGISTERS[operand.name]}) & {mask})"
        if address := self.names.symbol(operand).address:
            return f"({address} + {operand.offset} & {mask})"
        symbol = self._register(operand, width, may_be_wider)
        self.read.append((operand.name, symbol))
        local = self.names.use(symbol)
        if operand.negated:
            return f"({local} ^ 1)"
        if operand.offset:
            return f"({local} + {operand.offset} & {mask})"
        return f"({local} & {mask})" if symbol.bits > width else local

    def values(self, operand: Operand, type: str, count: int, may_be_wider: bool = False) -> str:
        """A tuple."""
        texts = [self.value(each, type, may_be_wider) for each in self.elements(operand, count)]
        return f"({', '.join(texts)},)"

    def address(self, operand: Operand, space: str) -> str:
        if not isinstance(operand, Address):
            raise invalid("expected an address in brackets", operand.span)
        if not operand.base:
            return str(operand.offset % (1 << self.names.pointer_bits))
        symbol = self.names.symbol(operand.base)
        if symbol.space == "reg":
            return self.value(operand.base._replace(offset=operand.offset), f"b{symbol.bits}")
        if not symbol.address or (space != "generic" and not space.startswith(symbol.space)):
            raise invalid(f"'{operand.base.name}' is not a variable in {space} memory", operand.span)
        base = self.names.windows.bases[symbol.space] if space == "generic" else 0
        return f"({symbol.address} + {base + operand.offset} & {(1 << self.names.pointer_bits) - 1})"

    def assign(
        self, results: Sequence[tuple[Operand, str]], expression: str, may_be_wider: bool = False
    ) -> None:
        """`results` are destinations with their types. For several, the expression is a sequence."""
        targets, extensions = [], []
        for operand, type in results:
            if not isinstance(operand, Name):
                raise invalid("expected a register", operand.span)
            if operand.name == "_":
                targets.append("_")
                continue
            width = width_of(type)
            symbol = self._register(operand, width, may_be_wider)
            self.written.append((operand.name, symbol))
            targets.append(local := symbol.local)
            if type[0] == "s" and symbol.bits > width:
                sign = 1 << width - 1
                extensions.append(f"{local} = ({local} ^ {sign}) - {sign} & {(1 << symbol.bits) - 1}")
        self.lines += [f"{', '.join(targets)} = {expression}" if targets else expression, *extensions]

    def call(self, function: Callable[..., object], *arguments: str) -> str:
        """An expression that calls the function with the thread and these."""
        return f"{self.names.constant(function)}({', '.join(['t', *arguments])})"

    def do(self, function: Callable[..., object], *arguments: str) -> None:
        self.lines.append(self.call(function, *arguments))

    def wait(self, function: Callable[..., None], *arguments: str) -> str:
        """As `call`, but the thread stops. The expression's value is what it is woken with."""
        return f"yield {self.call(function, *arguments)}"


def constant_bits(operand: Integer | Real, type: str) -> int:
    width = width_of(type)
    if isinstance(operand, Integer):
        if type in ("f32", "f64"):
            raise invalid(f"an integer cannot stand for an .{type}", operand.span)
        return int(operand.value != 0) if type == "pred" else operand.value % (1 << width)
    if operand.width == width:
        return operand.bits
    format = FORMATS.get(type) or (FORMATS.get(f"f{width}") if type[0] == "b" else None)
    if not format:
        raise invalid(f"a floating-point number cannot stand for a .{type}", operand.span)
    return format.encode(FORMATS[f"f{operand.width}"].decode(operand.bits))


Effect = Callable[[Decoder], None]

EFFECTS: dict[str, Effect] = {}
"""By the start of the opcode. The longest start that an instruction has decides."""


def effect(*starts: str) -> Callable[[Effect], Effect]:
    def enter(decode: Effect) -> Effect:
        EFFECTS.update(dict.fromkeys(starts, decode))
        return decode

    return enter
