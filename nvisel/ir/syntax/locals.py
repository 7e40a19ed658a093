"""The names inside one function: arguments, instructions and blocks share them, and unnamed ones count up."""

from __future__ import annotations

from nvisel.diagnostics import Source
from nvisel.ir.syntax.cursor import canonical
from nvisel.ir.syntax.metadata import MetadataParser
from nvisel.ir.syntax.types import MAX_SCALARS
from nvisel.ir.types import LABEL, VOID
from nvisel.ir.values import Argument, Block, Function, Instruction, MetadataValue, Value

_CONVENTIONS = frozenset(("ptx_kernel", "ptx_device", "spir_kernel", "spir_func"))
_NUMBERED_CONVENTIONS = {0: "", 8: "fastcc", 9: "coldcc", 71: "ptx_kernel", 72: "ptx_device"}


class LocalParser(MetadataParser):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self.result_type = VOID
        self.intrinsic_calls: list[Instruction] = []
        self.metadata_values: list[MetadataValue] = []
        self._blocks_ahead: dict[str, tuple[Block, int]] = {}
        self._next_number = 0

    def convention(self) -> str:
        token = self.tokens[self.at]
        if token not in _CONVENTIONS and not ("cc" in (token[:2], token[-2:]) and token.isidentifier()):
            return ""
        self.at += 1
        if token == "cc" or (token[2:].isdigit() and len(token) < 8):
            number = int(token[2:] or self.number())
            return _NUMBERED_CONVENTIONS.get(number, f"cc{number}")
        return "" if token == "ccc" else token

    def define(self, name: str, value: Argument | Instruction | Block, at: int) -> None:
        """Give a value its name, which has its `%`, or with an empty name the next number."""
        if value.type.leaves > MAX_SCALARS:
            raise self.too_large(value.type, at)
        text = name[1:]
        if not name:
            text = str(self._next_number)
            name, self._next_number = "%" + text, self._next_number + 1
        elif text.isdigit() and name not in self.locals:
            if len(text) > 10 or int(text) < self._next_number:
                raise self.fail(f"numbered values must count up: the next is '%{self._next_number}'", at)
            self._next_number = int(text) + 1
        elif text[:1] == '"':
            name = canonical(name)
            text = name[1:]
        if not text:
            raise self.fail("expected a name after '%'", at)
        if name in self.locals:
            raise self.redefined(name, at, getattr(self.locals[name], "span", None))
        value.name = text
        self.locals[name] = value

    def start_block(self) -> Block:
        """Block ::= (name ':')? Instruction+"""
        at = self.at
        name = "%" + self.take()[:-1] if self.peek()[-1:] == ":" else ""
        ahead = self._blocks_ahead.pop(canonical(name) or f"%{self._next_number}", None)
        block = ahead[0] if ahead else Block("")
        block.span = self.span(at)
        self.define(name, block, at)
        return block

    def block_name(self) -> Block:
        name = canonical(self.peek())
        if name[:1] != "%":
            raise self.unexpected("a block's name")
        value = self.locals.get(name)
        if value is None:
            value = self._blocks_ahead.setdefault(name, (Block(name[1:]), self.at))[0]
        if not isinstance(value, Block):
            raise self.mistyped(value, LABEL, self.at)
        self.at += 1
        return value

    def label(self) -> Block:
        self.expect("label")
        return self.block_name()

    def skip_use_order(self) -> None:
        self.expect(",")
        self.expect("{")
        for _ in self.items("}"):
            self.number()

    def leave_function(self, function: Function | None) -> None:
        """Put each value used ahead of its definition in its place, and forget the names."""
        for name, (_, at) in self._blocks_ahead.items():
            if name in self.locals:
                raise self.mistyped(self.locals[name], LABEL, at)
            raise self.fail(f"no block '{name}' is defined in this function", at)
        actual: dict[object, Value] = {}
        for forward in self.forwards:
            if forward.name not in self.locals:
                raise self.fail(f"use of undefined value '{forward.name}'", forward.at)
            actual[forward] = self.locals[forward.name]
            if actual[forward].type is not forward.type:
                raise self.mistyped(actual[forward], forward.type, forward.at)
        if actual and function:
            for instruction in function.instructions():
                if not actual.keys().isdisjoint(instruction.operands):
                    instruction.operands = [actual.get(value, value) for value in instruction.operands]
                if instruction.callee in actual:
                    instruction.callee = actual[instruction.callee]
            for wrapper in self.metadata_values:
                wrapper.content = actual.get(wrapper.content, wrapper.content)
        self.locals, self.forwards, self.metadata_values, self._next_number = {}, [], [], 0
