"""Machine instructions in, their PTX out: register names, operands and each AsmString filled in."""

from collections.abc import Callable
from typing import Any, NamedTuple

from nvisel import ir
from nvisel.caching import owned_cache
from nvisel.context import Context
from nvisel.diagnostics import NotModelledError, error, not_modelled, note
from nvisel.machine.mir import instruction_text
from nvisel.machinecode import (
    FloatImmediate,
    FrameSlot,
    MachineBlock,
    MachineInstruction,
    Register,
    SpecialRegister,
)
from nvisel.nvptx import abi
from nvisel.nvptx.printing.asmstring import Slot, parse_asm_string
from nvisel.nvptx.release import release_of
from nvisel.select.stand_in import NO_REGISTER
from nvisel.target.description import Description
from nvisel.target.model import Instruction

_REGISTER_KINDS = {
    "i1": (".pred", "%p"),
    "i16": (".b16", "%rs"),
    "i32": (".b32", "%r"),
    "f32": (".f32", "%f"),
    "i64": (".b64", "%rd"),
    "f64": (".f64", "%fd"),
    "i128": (".b128", "%rq"),
}
"""The PTX type and name of a register class, by the first type that it holds, in order of declaration."""

_FLOAT_FORMATS = {"f16": "0x{:04X}", "bf16": "0x{:04X}", "f32": "0f{:08X}", "f64": "0d{:016X}"}

_KEPT_LINES = 256
"""For each instruction. Only one whose printer spells out a number has more."""


def float_text(value: FloatImmediate) -> str:
    return _FLOAT_FORMATS[value.type].format(value.bits)


def _shape(operand: object) -> int | str:
    """What an operand printer can learn of an operand: an immediate's value, or else its kind."""
    if isinstance(operand, int):
        return int(operand)
    if type(operand) is SpecialRegister:
        return "no register" if operand.name == NO_REGISTER else "register"
    return "register" if type(operand) is Register else "expression"


class _Line(NamedTuple):
    text: str
    """With `%s` for each operand that is spelt in it."""
    spelt: list[int]


class _Template:
    """An instruction's asm string, and the lines that the description's printers have made of it."""

    def __init__(self, description: Description, instruction: Instruction) -> None:
        self._code = description.code
        self.instruction = instruction
        self.parts = parse_asm_string(instruction)
        self.operand_count = sum([operand.width for operand in (*instruction.outs, *instruction.ins)])
        slots = [part for part in self.parts if isinstance(part, Slot) and not part.is_plain]
        self._flags = [slot.position for slot in slots if slot.operand.width == 1]
        self._addresses = [at for slot in slots if slot.operand.width > 1 for at in slot.operands]
        """The parts of an address. Its printer is taken to ask of an offset only whether it is zero."""
        self._lines: dict[tuple[object, ...], _Line] = {}
        self._looks_further = False

    def pieces(self, slot: Slot, operands: list[Any], spell: Callable[[Any], str]) -> list[str | int]:
        """A slot's text, with an operand's index where it is to be spelt."""
        if slot.is_plain:
            return [slot.position]
        method, name = slot.operand.printer or "printOperand", self.instruction.name
        shapes = [*map(_shape, operands)]
        for at in self._addresses:
            shapes[at] = "nonzero" if isinstance(shapes[at], int) and shapes[at] else shapes[at]
        try:
            pieces, is_particular = self._code.printed(method, slot.modifier, name, shapes, slot.operands)
        except NotModelledError as problem:
            if "nonzero" in shapes:
                self._flags, self._addresses, self._lines = self._flags + self._addresses, [], {}
                return self.pieces(slot, operands, spell)
            what = f"{spell(operands[slot.position])} as '${slot.operand.name}' of {name}"
            why = problem.diagnostic._replace(severity="note")
            raise not_modelled(f"{what}, which '{method}' prints", self.instruction.span, [why]) from None
        self._looks_further |= is_particular
        return pieces

    def _key(self, operands: list[Any]) -> tuple[object, ...]:
        key: list[object] = [
            each if type(each := operands[at]) is int else _shape(each) for at in self._flags
        ]
        for at in self._addresses:
            each = operands[at]
            key.append(
                not each if isinstance(each, int) else each if type(each) is SpecialRegister else type(each)
            )
        return tuple(key)

    def line(self, operands: list[Any], spell: Callable[[Any], str]) -> _Line:
        line = self._lines.get(self._key(operands) if self._flags or self._addresses else ())
        if line is None:
            text, spelt = "", []
            for part in self.parts:
                if isinstance(part, str):
                    text += part.replace("%", "%%")
                    continue
                for piece in self.pieces(part, operands, spell):
                    text += piece.replace("%", "%%") if isinstance(piece, str) else "%s"
                    if isinstance(piece, int):
                        spelt.append(piece)
            line = _Line(text, spelt)
            if not self._looks_further and len(self._lines) < _KEPT_LINES:
                self._lines[self._key(operands)] = line
        return line


@owned_cache
def _templates(description: Description) -> dict[str, _Template]:
    """By opcode."""
    return {}


def _named_registers(context: Context) -> set[Register]:
    return {
        operand
        for each in context.machine.instructions()
        for operand in each.outputs + each.inputs
        if type(operand) is Register
    }


class InstructionPrinter:
    """Prints the instructions of one function. Make it once the function has all its registers."""

    def __init__(self, context: Context) -> None:
        self._description = context.description
        self._function_number = context.function_number
        self._templates = _templates(context.description)
        self._inline_asm_numbers: dict[MachineInstruction, int] = {}
        self._counts = dict.fromkeys(_REGISTER_KINDS, 0)
        self._names: list[str] = []
        named = _named_registers(context) if release_of(context.description).skips_unused_registers else None
        for register in context.machine.registers:
            if named is not None and register not in named:
                self._names.append(f"%{register.number}")
                continue
            kind = register.register_class.types[0]
            if kind not in _REGISTER_KINDS:
                what = f"registers of the class {register.register_class.name}, which holds {kind}"
                raise not_modelled(what, context.function.span)
            count = self._counts[kind] = self._counts[kind] + 1
            self._names.append(f"{_REGISTER_KINDS[kind][1]}{count}")

    def register_declarations(self) -> list[str]:
        return [
            f"\t.reg {type} \t{prefix}<{self._counts[kind] + 1}>;"
            for kind, (type, prefix) in _REGISTER_KINDS.items()
            if self._counts[kind]
        ]

    def label(self, block: MachineBlock) -> str:
        return f"$L__BB{self._function_number}_{block.number}"

    def operand(self, operand: Any) -> str:
        kind = type(operand)
        if kind is Register:
            number: int = operand.number
            return self._names[number]
        if kind is int or kind is str:
            return str(operand)
        if kind is MachineBlock:
            return self.label(operand)
        if kind is FloatImmediate:
            return float_text(operand)
        if kind is SpecialRegister:
            return f"%{operand.name}"
        if kind is FrameSlot:
            return f"%stack.{operand.number}"
        return abi.symbol(operand) if isinstance(operand, ir.GlobalValue) else str(int(operand))

    def _template(self, instruction: Instruction) -> _Template:
        template = self._templates.get(instruction.name)
        if template is None:
            template = self._templates[instruction.name] = _Template(self._description, instruction)
        return template

    def text(self, instruction: MachineInstruction) -> str:
        """The PTX, not indented. It may take several lines; a PHI or a COPY is shown as a comment."""
        if instruction.instruction is None:
            return self._pseudo_text(instruction)
        template = self._templates.get(instruction.opcode) or self._template(instruction.instruction)
        operands, spell = instruction.outputs + instruction.inputs, self.operand
        if len(operands) < template.operand_count:
            message = f"{instruction.opcode} takes {template.operand_count} operands, but has {len(operands)}"
            raise error(message, instruction.instruction.span, [note("selected here", instruction.span)])
        text, spelt = template.line(operands, spell)
        names = self._names
        texts = [names[it.number] if type(it := operands[at]) is Register else spell(it) for at in spelt]
        return text % tuple(texts)

    def slots(self, instruction: MachineInstruction) -> list[tuple[Slot, str]]:
        """Each `$operand` of the asm string, in order, with the text that fills it."""
        if instruction.instruction is None:
            return []
        template, spell = self._template(instruction.instruction), self.operand
        operands = instruction.outputs + instruction.inputs

        def filling(slot: Slot) -> str:
            pieces = template.pieces(slot, operands, spell)
            return "".join([each if isinstance(each, str) else spell(operands[each]) for each in pieces])

        return [(part, filling(part)) for part in template.parts if isinstance(part, Slot)]

    def _pseudo_text(self, instruction: MachineInstruction) -> str:
        if instruction.opcode == "IMPLICIT_DEF":
            return f"// implicit-def: {self.operand(instruction.outputs[0])}"
        if instruction.opcode != "INLINEASM":
            return f"// {instruction_text(instruction)}"
        from nvisel.nvptx.printing.inlineasm import expand_inline_asm

        numbers = self._inline_asm_numbers

        def unique_number() -> int:
            return self._function_number << 20 | numbers.setdefault(instruction, len(numbers))

        return expand_inline_asm(instruction, self.operand, unique_number)
