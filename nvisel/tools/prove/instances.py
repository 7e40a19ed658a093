"""A pattern and a case in; the smallest DAG that it describes, and the PTX that selection prints for it, out.

The matcher, the result builder and the printer are the compiler's own, so a proof is about what they do.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from operator import index
from typing import Any, Generic

import attrs

from nvisel.context import Context
from nvisel.cpp import arithmetic
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import NO_FLAGS, Node, Value
from nvisel.diagnostics import NviselError, not_modelled
from nvisel.machine.emit import LEAF_OPERANDS
from nvisel.machinecode import FloatImmediate, MachineInstruction, SpecialRegister
from nvisel.nvptx.printing.asmstring import Slot, parse_asm_string
from nvisel.nvptx.printing.instruction import InstructionPrinter
from nvisel.select.matcher import Matcher
from nvisel.select.nodes import CONSTANTS, FP_CONSTANTS
from nvisel.select.results import ResultBuilder
from nvisel.select.scope import SelectorScope
from nvisel.semantics.values import V
from nvisel.semantics.valuetypes import CHAIN, GLUE, POINTER, bits, is_float, signed, unsigned
from nvisel.target.intrinsics import Intrinsic
from nvisel.target.model import INTRINSIC_OPCODES, Path, Pattern, Position
from nvisel.target.subtarget import Subtarget
from nvisel.tools.prove.assembly import Held
from nvisel.tools.prove.settings import Departures
from nvisel.tools.prove.trials import Trial

SYMBOL = "symbol"
"""The name of the variable, the label or whatever else a pattern takes the address of."""
_OFFSET = 48
"""Addresses get multiples of it as offsets. Only the complex pattern, which is trusted, sees them."""
_PLACEHOLDER = 0xDEC0DEC0DEC0DE11
_NUMBER = re.compile(r"-?(?:0x[0-9a-f]+|[1-9][0-9]*)")
_SYMBOLS = ("GlobalAddress", "ExternalSymbol", "BasicBlock")


@attrs.frozen
class Case:
    """One choice of all that a pattern leaves open, but for the values of its operands."""

    target: Subtarget
    setting: Departures = attrs.Factory(Departures)
    payloads: Mapping[Path, Any] = attrs.Factory(dict)
    """Condition codes, and how nodes touch memory."""
    flags: Mapping[Path, frozenset[str]] = attrs.Factory(dict)


def input_name(position: Position) -> str:
    return position.name or "operand" + "_".join(map(str, position.path))


class Instance(Generic[V]):
    def __init__(self, pattern: Pattern, case: Case, context: Context, trial: Trial[V]) -> None:
        self.pattern, self.setting, self.context, self.trial = pattern, case.setting, context, trial
        self._case = case
        self._dag = SelectionDAG()
        self.scope = SelectorScope(self._dag, context)
        self.inputs: dict[Node, tuple[str, V]] = {}
        """The type and the value of each leaf."""
        self.nodes: dict[Path, Node] = {}
        self._positions = {each.path: each for each in pattern.positions}
        self._ranges: list[tuple[int, Value, int]] = []
        self._chain: Value = self._dag.entry
        self.root = self._node(pattern.positions[0])
        used = [each for each in self.root.results if each.type != CHAIN]
        self.is_used = bool(used) and "HasNoUse" not in dict(pattern.positions[0].memory)
        if self.is_used:
            self._dag.root = self._dag.node("CopyToReg", (CHAIN,), [self._chain, *used])

    def _type(self, vt: str) -> str:
        return self.context.pointer_type if vt in (POINTER, "") else vt

    def _leaf(self, opcode: str, vt: str, payload: object, value: V) -> Node:
        node = self._dag.leaf(opcode, vt, payload)
        self.inputs[node] = vt, value
        return node

    def _constant(self, opcode: str, vt: str, payload: Any) -> Node:
        return self._leaf(opcode, vt, payload, self.trial.bits_of(payload, bits(vt)))

    def _node(self, position: Position, is_immediate: bool = False) -> Node:
        if position.same_as is not None:
            self.nodes[position.path] = self.nodes[position.same_as]
        elif position.arity or (position.opcode and not _is_leaf(position.opcode)):
            self.nodes[position.path] = self._operation(position)
        else:
            self.nodes[position.path] = self._operand(position, is_immediate)
        return self.nodes[position.path]

    def _operand(self, position: Position, is_immediate: bool) -> Node:
        opcode, name, trial = position.opcode, input_name(position), self.trial
        vt = self._type(next(iter(position.inferred), ""))
        if opcode in ("CondCode", "ValueType", "IntrinsicID"):
            return self._dag.leaf(opcode, "Other", position.value or self._case.payloads.get(position.path))
        if (symbol := opcode.removeprefix("Target")) in _SYMBOLS:
            payload = self.context.module.variables[SYMBOL] if symbol == "GlobalAddress" else SYMBOL
            vt = "i64" if symbol == "BasicBlock" else vt
            address = trial.v.extract(trial.input(SYMBOL, "i64"), 0, bits(vt))
            return self._leaf(opcode, vt, payload, address)
        if not bits(vt):
            raise not_modelled(f"a value of the type of {position.text}")
        opcode = opcode or ("TargetConstant" if is_immediate else "")
        if isinstance(position.value, int):
            return self._constant(opcode or "Constant", vt, signed(position.value, bits(vt)))
        if opcode:
            return self._constant(opcode, vt, trial.constant(name, vt))
        register = self._leaf("CopyFromReg", vt, name, trial.input(name, vt))
        if position.complex_pattern:
            offset = self._constant("Constant", vt, _OFFSET * len(self.inputs))
            return self._dag.node("add", (vt,), [register, offset])
        return register

    def _intrinsic(self, position: Position) -> Intrinsic | None:
        if position.opcode not in INTRINSIC_OPCODES:
            return None
        return self.context.description.intrinsic(str(self._positions[*position.path, 0].value))

    def _operation(self, position: Position) -> Node:
        path, intrinsic = position.path, self._intrinsic(position)
        immediates = intrinsic.immargs if intrinsic else ()
        operands: list[Value] = [
            self._node(self._positions[*path, at], at - 1 in immediates) for at in range(position.arity or 0)
        ]
        for at, low, high in intrinsic.ranges if intrinsic else ():
            if at in immediates:
                self._ranges.append((low, operands[at + 1], high))
        types = tuple(map(self._type, position.inferred))
        if position.has_chain:
            operands, types = [self._chain, *operands], (*types, CHAIN)
        payload, flags = self._case.payloads.get(path), self._case.flags.get(path, NO_FLAGS)
        node = self._dag.node(position.opcode, types or (CHAIN,), operands, payload, flags)
        if position.has_chain:
            self._chain = node.results[-1]
        return node

    def match(self, matcher: Matcher) -> list[Any] | None:
        is_valid = all(low <= each.number < high for low, each, high in self._ranges)
        return matcher.match(self.root, self.scope) if is_valid else None

    def select(self, matched: list[Any]) -> Sequence[Value]:
        """What replaces each of the root's results. The DAG is no longer the source after this."""
        return ResultBuilder(self.pattern, self.context.description)(self.root, matched, self.scope)


def _is_leaf(opcode: str) -> bool:
    return opcode.removeprefix("Target") in (
        "Constant",
        "ConstantFP",
        "CondCode",
        "ValueType",
        "IntrinsicID",
        *_SYMBOLS,
    )


def _machine_nodes(values: Sequence[Value], seen: set[Node]) -> Iterator[Node]:
    for value in values:
        if value.node.is_machine and value.node not in seen:
            seen.add(value.node)
            yield from _machine_nodes(value.operands, seen)
            yield value.node


class Listing(Generic[V]):
    """The PTX of a selected instance, with what its registers and its placeholders stand for."""

    def __init__(self, instance: Instance[V], results: Sequence[Value], values: Mapping[Value, V]) -> None:
        self._trial, self._values = instance.trial, values
        self._printer = InstructionPrinter(instance.context)
        self._names: dict[Value, str] = {}
        self.registers: dict[str, Held[V]] = {}
        self.widths: dict[str, int] = {}
        self.placeholders: dict[int, V] = {}
        computed = [each for each in results if each.type not in (CHAIN, GLUE)]
        for at, each in enumerate(computed):
            if each.node.is_machine:
                self._names[each] = "result" if len(computed) == 1 else f"result{at}"
        self.text = "\n".join([self._line(each) for each in _machine_nodes(results, set())])
        self.results = [f"%{self._register(each).name}" for each in computed]

    def _register(self, value: Value) -> SpecialRegister:
        """Registers are named after the pattern's operands."""
        if value not in self._names:
            own = value.name if value.opcode == "CopyFromReg" else ""
            self._names[value] = (
                f"{own}_" if own.startswith(("result", "t_")) else own or f"t_{len(self._names)}"
            )
        name = self._names[value]
        if value.node.is_machine:
            self.widths[f"%{name}"] = bits(value.type)
        elif value in self._values:
            self.registers[f"%{name}"] = Held(self._values[value], bits(value.type))
        else:
            raise not_modelled(f"the meaning of a '{value.opcode}' node that a transform makes")
        return SpecialRegister(name)

    def _placeholder(self, value: Value) -> int:
        """A number that stands for a constant in the text. It fills the constant's width, so that a printer
        which loses a bit of it is noticed."""
        width = bits(value.type)
        number = (_PLACEHOLDER >> 64 - width) - 2 * len(self.placeholders) | 1
        v, unknown = self._trial.v, self._trial.bits_of(value.payload, width)
        self.placeholders[number] = v.zext(unknown, width, 64)
        for spelling in (signed(number, width), unsigned(signed(number, width), 64)):
            self.placeholders[spelling] = v.sext(unknown, width, 64)
        return number if is_float(value.type) else signed(number, width)

    def _operand(self, value: Value, is_plain: bool) -> Any:
        if value.node.is_machine or value.opcode not in LEAF_OPERANDS:
            return self._register(value)
        if not isinstance(value.payload, arithmetic.Term):
            return LEAF_OPERANDS[value.opcode](value)
        number = self._placeholder(value) if is_plain and bits(value.type) > 8 else index(value.payload)
        return FloatImmediate(value.type, number) if value.opcode in FP_CONSTANTS else number

    def _line(self, node: Node) -> str:
        instruction = node.instruction
        operands = [each for each in node.operands if each.type not in (CHAIN, GLUE)]
        outputs = [self._register(each) for each in node.results if each.type not in (CHAIN, GLUE)]
        inputs = [self._operand(each, True) for each in operands]
        machine = MachineInstruction(node.opcode, instruction, outputs, inputs)
        for slot in parse_asm_string(instruction):
            at = slot.position - len(outputs) if isinstance(slot, Slot) and slot.operand.printer else -1
            is_unknown = at >= 0 and isinstance(operands[at].payload, arithmetic.Term)
            if is_unknown and operands[at].opcode in CONSTANTS and not self._prints_as_number(machine, at):
                inputs[at] = self._operand(operands[at], False)  # It spells a modifier: try each value.
        return re.sub(r"\s+", " ", re.sub(r"//.*", "", self._printer.text(machine))).strip()

    def _prints_as_number(self, machine: MachineInstruction, at: int) -> bool:
        number = machine.inputs[at]
        others = [0 if isinstance(each, int) else each for each in machine.inputs]
        probe = machine.clone(machine.outputs)
        probe.inputs = [*others[:at], number, *others[at + 1 :]]
        try:
            text = self._printer.text(probe).lower()
        except NviselError:
            return False
        printed = {int(each, 0) for each in _NUMBER.findall(text)}
        return any(each in printed for each in (number, *(unsigned(number, width) for width in (16, 32, 64))))
