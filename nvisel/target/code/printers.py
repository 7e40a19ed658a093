"""An operand printer of `NVPTXInstPrinter` and an instruction's operands in; what it writes out.

An operand is its number if it is an immediate, and else its kind. The text of any other is not this file's
business, so where a printer hands one to `printOperand`, the result holds the operand's index. The kind
`nonzero` stands for every immediate but zero; a printer that asks which it is fails.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from nvisel.cpp.arithmetic import INT64, TYPES, UINT64, UNSIGNED, Overloaded, Symbol, integer, type_of
from nvisel.cpp.program import Instance, Program
from nvisel.cpp.storage import Methods, elements, value_of
from nvisel.diagnostics import not_modelled

Pieces = list[str | int]


class _Nonzero(Overloaded):
    """An immediate that can only be compared with zero."""

    def truth(self) -> bool:
        return True

    def operate(self, symbol: str, left: Any, right: Any) -> object:
        if symbol not in ("==", "!=") or integer(right if left is self else left):
            raise TypeError
        return symbol == "!="


class _Operand(Overloaded):
    """An MCOperand, and also the register, the expression or the symbol that it holds."""

    METHODS: ClassVar[Methods] = {
        "isImm": lambda operand: isinstance(operand.shape, int) or operand.shape == "nonzero",
        "isReg": lambda operand: operand.shape in ("register", "no register"),
        "isExpr": lambda operand: operand.shape == "expression",
        "isValid": lambda operand: operand.truth(),
        "getImm": lambda operand: _Nonzero() if operand.shape == "nonzero" else INT64(operand.shape),
        **dict.fromkeys(["getReg", "getExpr", "getSymbol", "getName"], lambda operand: operand),
    }

    def __init__(self, index: int, shape: int | str) -> None:
        self.index = index
        self.shape = shape

    def truth(self) -> bool:
        return self.shape != "no register"

    def prefixed(self, symbol: str) -> object:
        return {"*": self}[symbol]

    def operate(self, symbol: str, left: Any, right: Any) -> object:
        if left is not self or right not in ("MCRegister::NoRegister", "NVPTX::NoRegister"):
            raise TypeError
        return {"==": not self.truth(), "!=": self.truth()}[symbol]


class _Instruction:
    METHODS: ClassVar[Methods] = {
        "getOperand": lambda instruction, index: instruction.operand(integer(index)),
        "getNumOperands": lambda instruction: UNSIGNED(instruction.seen_whole(len(instruction.shapes))),
        "getOpcode": lambda instruction: Symbol(instruction.seen_whole(f"NVPTX::{instruction.opcode}")),
    }

    def __init__(self, opcode: str, shapes: Sequence[int | str], own: range) -> None:
        self.opcode = opcode
        self.shapes = shapes
        self.own = own
        self.looked_further = False

    def seen_whole(self, answer: Any) -> Any:
        self.looked_further = True
        return answer

    def operand(self, index: int) -> _Operand:
        self.looked_further |= index not in self.own
        return _Operand(int(index), self.shapes[UNSIGNED(index)])


class _Stream(Overloaded):
    def __init__(self, printer: Instance) -> None:
        self.printer = printer
        self.pieces: Pieces = []

    def operate(self, symbol: str, left: Any, right: Any) -> object:
        ctype = type_of(right)
        if symbol != "<<" or left is not self or isinstance(right, Symbol | float):
            raise TypeError
        if (
            ctype
            and ctype.name not in TYPES
            and (own := self.printer.exact_overload("operator<<", (self, right)))
        ):
            own(self, right)
        elif ctype:
            self.pieces.append(chr(right & 0xFF) if ctype.width == 8 else str(int(right)))
        else:
            self.pieces.append(right.index if isinstance(right, _Operand) else str.__str__(right))
        return self


def _format(text: str, *values: object) -> str:
    """`formatv`, with no style in its braces."""
    if re.search(r"\{(?!\d*\})", text) or not all(
        type(each) is str or type_of(each) in _WORDS for each in values
    ):
        raise ValueError
    return text.format(*[each if isinstance(each, str) else int(integer(each)) for each in values])


def _interleave_comma(items: object, stream: _Stream, each: Callable[[object], object] | None = None) -> None:
    for index, item in enumerate(map(value_of, elements(items))):
        stream.pieces.append(", " if index else "")
        each(item) if each else stream.operate("<<", stream, item)


def _decimal(number: object) -> str:
    return str(int(integer(number)))


_WORDS = [each for each in TYPES.values() if each.width > 8 and each.rank < 1000]
_MEMBERS: dict[str, object] = {
    "printOperand": lambda instruction, index, *rest: rest[-1].pieces.append(
        instruction.operand(index).index
    ),
    "printRegName": lambda stream, register: stream.pieces.append(register.index),
    "cast": lambda kind, operand: operand,
    "formatHex": lambda number: f"{int(integer(number)):#x}",
    "format_hex": lambda number, width: f"{UINT64(number):#0{integer(width) & 31}x}",
    "formatv": _format,
    "interleaveComma": _interleave_comma,
    **dict.fromkeys(["formatImm", "formatDec", "utostr", "itostr", "std::to_string"], _decimal),
}


def run_printer(
    program: Program, method: str, modifier: str, opcode: str, shapes: Sequence[int | str], own: range
) -> tuple[Pieces, bool]:
    """The text for the operands `own`, and whether it depends on others and so cannot be cached."""
    printer = Instance(program, "NVPTXInstPrinter", _MEMBERS)
    declared = printer.program.find(method, printer.class_name, None)
    if not declared:
        raise not_modelled(f"NVPTXInstPrinter::{method}(), which the description's C++ does not have")
    instruction, stream = _Instruction(opcode, shapes, own), _Stream(printer)
    takes_subtarget = any("Subtarget" in each.type.name for each in declared[0].signature.parameters)
    given = [None] if takes_subtarget else []
    printer.call(method, instruction, own.start, *given, stream, *filter(None, [modifier]))
    return [each for each in stream.pieces if each != ""], instruction.looked_further
