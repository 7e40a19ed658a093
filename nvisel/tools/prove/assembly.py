"""Straight-line PTX and its inputs in; the values that it computes and the effects that it has out.

An instruction in the table of meanings is computed. Any other is an effect: it is recorded with its operands,
and its results are inputs of the proof, named so that the same effect on the other side gives the same ones.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple

from nvisel.diagnostics import Source, not_modelled
from nvisel.ptx import syntax
from nvisel.ptx.meanings import Meaning, NoMeaning, is_pure, meaning
from nvisel.ptx.reader import read_statements
from nvisel.semantics import derived
from nvisel.semantics.formats import F32, F64, FORMATS
from nvisel.semantics.values import V
from nvisel.tools.prove.effects import ACCESSES, Effect, Operand
from nvisel.tools.prove.trials import Trial

CONTRACTION = "contraction"
_WARP_SIZE = 32
_ENDINGS = ("trap", "exit", "ret", "bra")
_LIBRARY_GRADE = ("ex2", "lg2")
"""LangRef fixes no accuracy for these functions, and the instructions are about as good as a C library."""


class Held(NamedTuple, Generic[V]):
    value: V
    width: int


def _flat(operands: Iterable[syntax.Operand]) -> Iterator[syntax.Operand]:
    for operand in operands:
        if isinstance(operand, syntax.Vector):
            yield from _flat(operand.elements)
        elif isinstance(operand, syntax.Pair):
            yield from (operand.first, operand.second)
        else:
            yield operand


def _liberty(instruction: syntax.Instruction, form: Meaning) -> str:
    """The permission, such as approximation or contraction, that the source must give for this PTX."""
    mnemonic, modifiers = instruction.mnemonic, instruction.modifiers
    if form.is_approximate and mnemonic not in _LIBRARY_GRADE:
        return f"{mnemonic}.{'full' if 'full' in modifiers else 'approx'}"
    is_real = form.result_types[0].removesuffix("x2") in FORMATS
    is_unrounded = mnemonic in ("add", "sub", "mul") and {"rn", "rz", "rm", "rp"}.isdisjoint(modifiers)
    return CONTRACTION if is_real and is_unrounded else ""


class Assembly(Generic[V]):
    """The state of one thread. Both the printed PTX and a meaning that is stated in PTX run on one."""

    def __init__(self, trial: Trial[V], effects: list[Effect[V]]) -> None:
        self._trial, self._v = trial, trial.v
        self.effects = effects
        self.registers: dict[str, Held[V]] = {}
        self.widths: dict[str, int] = {}
        """Of the registers that are to be written."""
        self.placeholders: dict[int, V] = {}
        """Numbers in the text that stand for a 64-bit value."""
        self.carry: V | None = None
        self.liberties: dict[str, str] = {}
        """Each liberty that was taken, with the instruction that took it."""
        self.opaque: set[str] = set()
        """Forms of computing instructions that the table lacks, and that are to count as effects."""
        self.makes_opaque = False
        self.computes_floats = False

    def run(self, text: str) -> None:
        for statement in syntax.flattened(read_statements(Source("<ptx>", text))):
            if isinstance(statement, syntax.Variable) and statement.space == "reg":
                self.widths[statement.name] = syntax.TYPE_BITS[statement.type]
                self.registers.pop(statement.name, None)
            elif not isinstance(statement, syntax.Instruction):
                raise not_modelled("labels and declarations in a proof")
            elif form := self._form(statement):
                self._compute(statement, form)
            else:
                self._record(statement)
                if statement.mnemonic in _ENDINGS and not statement.guard:
                    return

    def _form(self, instruction: syntax.Instruction) -> Meaning | None:
        if not is_pure(instruction.mnemonic):
            return None
        counts = [len([*_flat(part)]) for part in (instruction.operands[:1], instruction.operands[1:])]
        try:
            return meaning(instruction.opcode, *counts)
        except NoMeaning as problem:
            if self.makes_opaque:
                self.opaque.add(instruction.mnemonic)
            elif instruction.mnemonic not in self.opaque:
                raise not_modelled(f"the meaning of '{instruction.opcode}': {problem}") from None
        return None

    def held(self, name: str, width: int = 64) -> Held[V]:
        """A register that nothing wrote, a special register and a symbol's address can each be anything."""
        if name in self.registers:
            return self.registers[name]
        if name == "WARP_SZ":
            return Held(self._v.constant(_WARP_SIZE, width), width)
        if name in self.widths:
            return Held(self._trial.input(f"unwritten {name}", f"i{self.widths[name]}"), self.widths[name])
        return Held(derived.resize(self._v, self._trial.input(name, "i64"), 64, width), width)

    def _number(self, number: int, width: int) -> V:
        if number in self.placeholders:
            return derived.resize(self._v, self.placeholders[number], 64, width, signed=True)
        return self._v.constant(number, width)

    def _read(self, operand: syntax.Operand, width: int, type: str = "") -> V:
        v = self._v
        if isinstance(operand, syntax.Integer):
            return self._number(operand.value, width)
        if isinstance(operand, syntax.Real):
            value = self._number(operand.bits, operand.width)
            if operand.width != width and type in FORMATS:
                return v.convert(value, F32 if operand.width == 32 else F64, FORMATS[type], "rn")
            return derived.resize(v, value, operand.width, width)
        if not isinstance(operand, syntax.Name):
            raise not_modelled("an address as the operand of a computing instruction")
        value = derived.resize(v, *self.held(operand.name, width), width)
        if operand.offset:
            return v.add(value, self._number(operand.offset, width), width)
        return v.not_(value, width) if operand.negated else value

    def _write(self, operand: syntax.Operand, value: V, width: int, signed: bool, guard: V | None) -> None:
        if not isinstance(operand, syntax.Name):
            raise not_modelled("a destination that is no register")
        name = operand.name
        size = self.widths.get(name) or (self.registers[name].width if name in self.registers else width)
        value = derived.resize(self._v, value, width, size, signed)
        if guard is not None:
            value = self._v.select(guard, value, self.held(name, size).value)
        self.registers[name] = Held(value, size)

    def _guard(self, instruction: syntax.Instruction) -> V | None:
        """An instruction's guard as one bit, or None. A DAG's condition may be wider than that."""
        if instruction.guard is None:
            return None
        value, width = self.held(instruction.guard.name, 1)
        is_zero = derived.equals(self._v, value, 0, width)
        return is_zero if instruction.guard.negated else self._v.not_(is_zero, 1)

    def _idealised(self, form: Meaning, operands: list[V]) -> tuple[V, ...]:
        """The results, with an approximate instruction read as the function that it approximates."""
        if form.mnemonic.startswith("div.approx"):
            form = meaning(form.mnemonic.replace("approx", "rn"), 1, 2)
        elif form.mnemonic.startswith("rsqrt.approx") and form.operand_widths == (32,):
            root, form = (meaning(form.mnemonic.replace("rsqrt", name), 1, 1) for name in ("sqrt", "rcp"))
            operands = [*root.compute(self._v, operands)]
        return form.compute(self._v, operands)

    def _compute(self, instruction: syntax.Instruction, form: Meaning) -> None:
        sources = zip(_flat(instruction.operands[1:]), form.operand_widths, form.operand_types, strict=False)
        operands = [self._read(*each) for each in sources]
        if form.reads_carry:
            operands.append(self._trial.input("carry", "i1") if self.carry is None else self.carry)
        results, guard = self._idealised(form, operands), self._guard(instruction)
        for destination, value, width, type in zip(
            _flat(instruction.operands[:1]), results, form.result_widths, form.result_types, strict=False
        ):
            self._write(destination, value, width, type.startswith("s"), guard)
        if form.writes_carry:
            self.carry = results[-1]
        if liberty := _liberty(instruction, form):
            self.liberties[liberty] = instruction.opcode
        self.computes_floats |= instruction.mnemonic not in ("mov", "selp")

    def _is_destination(self, operand: syntax.Operand) -> bool:
        return all(
            isinstance(each, syntax.Name)
            and (each.name == "_" or (each.name in self.widths and each.name not in self.registers))
            for each in _flat([operand])
        )

    def _operand(self, operand: syntax.Operand, place: str) -> Operand[V]:
        if not isinstance(operand, syntax.Name):
            return Operand(place, "", self._read(operand, 64), 0)
        if operand.name == "_":
            return Operand(place, "_", self._v.constant(0, 64), 0)
        width = self.held(operand.name).width
        return Operand(place, operand.name, self._read(operand, width), width)

    def _operands(self, operands: Iterable[syntax.Operand]) -> Iterator[Operand[V]]:
        for operand in _flat(operands):
            if isinstance(operand, syntax.Address):
                base = operand.base._replace(offset=operand.offset) if operand.base else None
                yield self._operand(base or syntax.Integer(operand.offset, operand.span), "address")
                yield from (self._operand(each, "index") for each in _flat(operand.others))
            else:
                yield self._operand(operand, "operand")

    def _record(self, instruction: syntax.Instruction) -> None:
        first = instruction.operands[:1]
        written = [*_flat(first)] if first and self._is_destination(first[0]) else []
        operands = list(self._operands(instruction.operands[bool(written) :]))
        effect = Effect.of(instruction, operands, self._guard(instruction))
        number = sum(each.mnemonic != "fence" for each in self.effects)
        self.effects.append(effect)
        for index, destination in enumerate(written):
            assert isinstance(destination, syntax.Name)
            width = effect.width if effect.mnemonic in ACCESSES else self.widths.get(destination.name, 64)
            name = "memory" if effect.mnemonic in ACCESSES else "result"
            value = self._trial.input(f"{name}{number or ''}{f'[{index}]' if index else ''}", f"i{width}")
            self._write(destination, value, width, effect.is_signed, effect.guard)
