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
from nvisel.target.code.files import TargetCode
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

_Spell = Callable[[Any], str]
_SlotPrinter = Callable[[_Spell, list[Any], int], str]


def float_text(value: FloatImmediate) -> str:
    return _FLOAT_FORMATS[value.type].format(value.bits)


def _plain(spell: _Spell, operands: list[Any], at: int) -> str:
    return spell(operands[at])


def _shape(operand: object) -> int | str:
    """As much of an operand as a printer may ask about."""
    if isinstance(operand, int):
        return int(operand)
    if type(operand) is SpecialRegister:
        return "no register" if operand.name == NO_REGISTER else "register"
    return "register" if type(operand) is Register else "expression"


def _slot_printer(code: TargetCode, slot: Slot, instruction: Instruction) -> _SlotPrinter:
    method, width = slot.operand.printer or "printOperand", slot.operand.width
    if (method, slot.modifier) == ("printOperand", ""):
        return _plain
    known: dict[tuple[int | str, ...], list[str | int]] = {}

    def interpret(spell: _Spell, operands: list[Any], at: int) -> tuple[list[str | int], bool]:
        shapes = list(map(_shape, operands))
        try:
            return code.printed(method, slot.modifier, instruction.name, shapes, range(at, at + width))
        except NotModelledError as problem:
            what = f"{spell(operands[at])} as '${slot.operand.name}' of {instruction.name}"
            why = problem.diagnostic._replace(severity="note")
            raise not_modelled(f"{what}, which '{method}' prints", instruction.span, [why]) from None

    def print_slot(spell: _Spell, operands: list[Any], at: int) -> str:
        own = tuple([_shape(each) for each in operands[at : at + width]])
        pieces = known.get(own)
        if pieces is None:
            pieces, is_particular = interpret(spell, operands, at)
            if not is_particular:
                known[own] = pieces
        return "".join([each if isinstance(each, str) else spell(operands[each]) for each in pieces])

    return print_slot


class _Template(NamedTuple):
    text: str
    """With `%s` for each slot."""
    slots: tuple[Slot, ...]
    printers: tuple[tuple[_SlotPrinter, int], ...]
    operand_count: int


@owned_cache
def _template(description: Description, instruction: Instruction) -> _Template:
    parts = parse_asm_string(instruction)
    slots = tuple(part for part in parts if isinstance(part, Slot))
    return _Template(
        "".join(part.replace("%", "%%") if isinstance(part, str) else "%s" for part in parts),
        slots,
        tuple((_slot_printer(description.code, slot, instruction), slot.position) for slot in slots),
        sum(operand.width for operand in (*instruction.outs, *instruction.ins)),
    )


def _named_registers(context: Context) -> set[Register]:
    instructions = (each for block in context.machine.blocks for each in block.instructions)
    return {
        operand
        for each in instructions
        for operand in each.outputs + each.inputs
        if type(operand) is Register
    }


class InstructionPrinter:
    """Prints the instructions of one function. Make it once the function has all its registers."""

    def __init__(self, context: Context) -> None:
        self._description = context.description
        self._function_number = context.function_number
        self._templates: dict[str, _Template] = {}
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

    def text(self, instruction: MachineInstruction) -> str:
        """The PTX, not indented. It may take several lines; a PHI or a COPY is shown as a comment."""
        if instruction.instruction is None:
            return self._pseudo_text(instruction)
        template = self._templates.get(instruction.opcode)
        if template is None:
            template = self._templates[instruction.opcode] = _template(
                self._description, instruction.instruction
            )
        operands, spell = instruction.outputs + instruction.inputs, self.operand
        if len(operands) < template.operand_count:
            message = f"{instruction.opcode} takes {template.operand_count} operands, but has {len(operands)}"
            raise error(message, instruction.instruction.span, [note("selected here", instruction.span)])
        return template.text % tuple([printer(spell, operands, at) for printer, at in template.printers])

    def slots(self, instruction: MachineInstruction) -> list[tuple[Slot, str]]:
        """Each `$operand` of the asm string, in order, with the text that fills it."""
        if instruction.instruction is None:
            return []
        template, operands = (
            _template(self._description, instruction.instruction),
            instruction.outputs + instruction.inputs,
        )
        texts = [printer(self.operand, operands, at) for printer, at in template.printers]
        return list(zip(template.slots, texts, strict=True))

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
