"""A pattern and a plan in; a function that the pattern ought to match out, for the matcher to confirm."""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from nvisel.diagnostics import NviselError
from nvisel.options import Options
from nvisel.semantics import spaces
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.valuetypes import (
    POINTER,
    bits,
    is_float,
    is_integer,
    is_vector,
    lanes,
    scalar,
    scalar_bits,
    signed,
    unsigned,
    vector,
)
from nvisel.target.description import Description
from nvisel.target.flagwords import flag_words
from nvisel.target.intrinsics import Intrinsic, IntrinsicType
from nvisel.target.model import INTRINSIC_OPCODES, Path, Pattern, Position
from nvisel.tools.calls import ir_type, resolved_type, result_type
from nvisel.tools.choices import Oracle, flag_values
from nvisel.tools.witness.model import NAME, Witness
from nvisel.tools.witness.recipes import RECIPES

_CONSTRAINTS = {1: "b", 16: "h", 32: "r", 64: "l", 128: "q"}
_INTEGERS = ("Constant", "TargetConstant")
_REALS = ("ConstantFP", "TargetConstantFP")
_Choice = TypeVar("_Choice")


class UnwritableError(Exception):
    """No IR follows from this plan. The argument says why."""


class Plan(NamedTuple):
    """The choices that a pattern leaves open."""

    oracle: Oracle
    constants: tuple[int, ...] = (3, 5, 7)
    """The values to try for the free constants, in turn; the last one serves for the rest."""
    alternative: int = 0
    """Which recipe, flags, condition and address space to take, where several would do."""
    is_opaque: bool = False
    """Whether operands come from inline assembly and the result goes to it, so no load or store can fold."""
    pointers: Options = Options()


class _Operand(NamedTuple):
    type: str
    text: str

    def __str__(self) -> str:
        return f"{self.type} {self.text}"


def _real_text(value: float, vt: str) -> str:
    if vt in ("f16", "bf16"):
        return f"0x{'H' if vt == 'f16' else 'R'}{FORMATS[vt].constant(value):04X}"
    value = FORMATS[vt].decode(FORMATS[vt].encode(value))
    return f"{value:.1f}" if value.is_integer() else f"0x{struct.pack('>d', value).hex().upper()}"


def _comparison(code: str, vt: str) -> str:
    relation = code.removeprefix("SET").lower()
    if not is_float(vt):
        return f"icmp s{relation}" if relation in ("lt", "le", "gt", "ge") else f"icmp {relation}"
    if relation in ("o", "uo"):
        return "fcmp ord" if relation == "o" else "fcmp uno"
    return f"fcmp {relation}" if len(relation) == 3 else f"fcmp nnan o{relation}"


def parameter_name(position: Position) -> str:
    """What a witness calls the value at a leaf."""
    return "%a" + "_".join(map(str, position.path))


class _Writer:
    def __init__(self, description: Description, pattern: Pattern, plan: Plan) -> None:
        self.description, self.plan, self.oracle = description, plan, plan.oracle
        self.positions = {each.path: each for each in pattern.positions}
        self.declarations: list[str] = []
        self.parameters: list[str] = []
        self.lines: list[str] = []
        self.pointers = plan.pointers
        self.convention = ""
        self._values: dict[Path, _Operand] = {}
        self._constants = 0
        self._results = 0

    def pick(self, choices: Sequence[_Choice], position: Position) -> _Choice:
        if not choices:
            raise UnwritableError(f"no likely value meets the predicates of {position.text}")
        return choices[self.plan.alternative % len(choices)]

    def vt(self, position: Position) -> str:
        vt = position.inferred[0] if position.inferred else POINTER
        return ("i32" if self.pointers.mtriple else "i64") if vt == POINTER else vt

    def child(self, position: Position, index: int) -> Position:
        if (*position.path, index) not in self.positions:
            raise UnwritableError(f"{position.text} has no operand {index}")
        return self.positions[*position.path, index]

    def fresh(self) -> str:
        self._results += 1
        return f"%v{self._results}"

    def value(
        self, position: Position, type: str = "", legal: Callable[[int], bool] | None = None
    ) -> _Operand:
        """`type` is given where IR has a pointer for the DAG's integer."""
        path = position.path if position.same_as is None else position.same_as
        if path not in self._values:
            self._values[path] = self._make(self.positions[path], type, legal)
        return self._values[path]

    def _make(self, position: Position, type: str, legal: Callable[[int], bool] | None) -> _Operand:
        vt = self.vt(position)
        if not bits(vt):
            raise UnwritableError(f"IR has no value for {position.text}")
        if isinstance(position.value, int) or position.opcode in _INTEGERS + _REALS:
            made = _Operand(ir_type(vt), self._constant(position, vt, legal))
        elif not position.opcode:
            return self._input(position, type or ir_type(vt), vt)
        else:
            made = _Operand(ir_type(vt), self.node(position))
        if type.startswith("ptr"):
            self.lines.append(f"{(pointer := self.fresh())} = inttoptr {made} to {type}")
            return _Operand(type, pointer)
        return made

    def _constant(self, position: Position, vt: str, legal: Callable[[int], bool] | None) -> str:
        number = position.value
        if not isinstance(number, int):
            wished = self.plan.constants[min(self._constants, len(self.plan.constants) - 1)]
            self._constants += 1
            if is_float(vt):
                return _real_text(self.pick(self.oracle.reals(position, vt, float(wished))[:1], position), vt)
            likely = self.oracle.integers(position, vt, [wished, *range(0, 257, 8 if legal else 257)])
            number = self.pick([each for each in likely if not legal or legal(each)][:1], position)
        if is_vector(vt) or not is_integer(vt):
            raise UnwritableError(f"{position.text} is not an integer")
        return ("false", "true")[number & 1] if vt == "i1" else str(signed(number, bits(vt)))

    def _input(self, position: Position, type: str, vt: str) -> _Operand:
        if type.startswith("ptr") and position.inferred[:1] == ("i32",) and not self.pointers.mtriple:
            space = int(type.removeprefix("ptr addrspace(")[:-1]) if " " in type else spaces.GENERIC
            if space != spaces.TENSOR:
                is_shortened = space in spaces.SHORTENED
                self.pointers = Options(nvptx_short_ptr=True) if is_shortened else Options("nvptx")
        name = parameter_name(position)
        if self.plan.is_opaque and bits(vt) in _CONSTRAINTS:
            self.lines.append(f'{name} = call {type} asm sideeffect "// $0", "={_CONSTRAINTS[bits(vt)]}"()')
        else:
            self.parameters.append(f"{type} {name}")
        return _Operand(type, name)

    def _flags(self, position: Position) -> str:
        vt = self.vt(position)
        choices = self.oracle.flags(position, vt) if position.predicates else [""]
        fitting = [
            each
            for each in choices
            if not each or is_float(vt) != (each in ("nsw", "nuw", "exact", "disjoint"))
        ]
        flags = self.pick(fitting[:1], position)
        return f"{flags} " if flags else ""

    def _space(self, position: Position) -> tuple[int, str]:
        access = self.pick(self.oracle.accesses(position, self.vt(position)), position)
        scope = f'syncscope("{access.scope}") ' if access.scope else ""
        return access.address_space, scope + access.ordering

    def _vector(self, position: Position) -> str:
        stored = [each for each in self.positions.values() if each.path[:-1] == position.path != each.path][
            :-1
        ]
        registers = [self.vt(each) for each in stored] or position.inferred
        return ir_type(vector(len(registers) * lanes(registers[0]), scalar(registers[0])))

    def _cast_pointer(self, position: Position, end: int) -> str:
        return ir_type(f"p{self.pick(self.oracle.casts(position), position)[end]}")

    def node(self, position: Position) -> str:
        """Write the instructions for an operator, and give the name of its result."""
        if position.opcode in INTRINSIC_OPCODES:
            return self._call(position)[1]
        if position.opcode not in RECIPES:
            raise UnwritableError(f"no recipe makes a '{position.opcode}' node")
        recipe = self.pick(RECIPES[position.opcode], position)
        if "$f" not in recipe and not position.has_chain:
            self._flags(position)  # Its predicates may still rule the setting out.
        result = self.fresh()
        text = re.sub(r"\$(\$|[a-z]*\d?)", lambda word: self._word(position, result, word[1]), recipe)
        for line in filter(None, text.split("; ")):
            (self.declarations if line.startswith(("declare", "@")) else self.lines).append(line)
        return result if re.search(r"\$r =", recipe) else ""

    def _operand(self, position: Position, index: int) -> _Operand:
        is_access = position.opcode.startswith(("atomic", "load", "store"))
        is_address = is_access and index == (1 if position.opcode == "store" else 0)
        type = ir_type(f"p{self._space(position)[0]}") if is_address else ""
        return self.value(self.child(position, index), type)

    def _word(self, position: Position, result: str, word: str) -> str:
        vt = self.vt(position)
        if word[-1:].isdigit():
            operand = self._operand(position, int(word[-1]))
            if word[:-1] == "resize":
                change = scalar_bits(vt) - scalar_bits(self.vt(self.child(position, int(word[-1]))))
                cast = "zext" if change > 0 else "trunc" if change else "bitcast"
                return f"{cast} {operand} to {ir_type(vt)}"
            if word[:-1] == "x":
                return str(self._extra(operand.type))
            return {"": operand.text, "t": operand.type, "a": str(operand)}[word[:-1]]
        words: dict[str, Callable[[], object]] = {
            "$": lambda: "$",
            "r": lambda: result,
            "t": lambda: ir_type(vt),
            "s": lambda: vt,
            "f": lambda: self._flags(position),
            "c": lambda: self._condition(position),
            "v": lambda: self._vector(position),
            "from": lambda: self._cast_pointer(position, 0),
            "to": lambda: self._cast_pointer(position, 1),
            "w": lambda: self.child(position, 1).value,
            "k": lambda: _CONSTRAINTS.get(bits(vt), "r"),
            "top": lambda: bits(vt) - bits(self.vt(self.child(position, 0))),
            "x": lambda: self._extra(ir_type(vt)),
            "test": lambda: self._extra("i1"),
            "index": lambda: self._extra("i32"),
            "byval": lambda: self._extra("ptr", "byval([8 x i8]) "),
            "value": lambda: self.value(position).text,
            "kernel": self._make_kernel,
        }
        return str(words[word]())

    def _extra(self, type: str, attributes: str = "") -> _Operand:
        name = f"%x{len(self.parameters)}"
        self.parameters.append(f"{type} {attributes}{name}")
        return _Operand(type, name)

    def _make_kernel(self) -> str:
        self.convention = "ptx_kernel "
        return ""

    def _condition(self, position: Position) -> str:
        if position.has_chain:
            return self._space(position)[1]
        compared, code = self.vt(self.child(position, 0)), self.child(position, 2)
        return _comparison(self.pick(self.oracle.conditions(code, compared), code), compared)

    def _overloads(self, intrinsic: Intrinsic, position: Position) -> tuple[str, ...]:
        def chosen(type: IntrinsicType, vt: str) -> str:
            if type.vt not in ("pAny", "iPTRAny"):
                return vt
            if position.has_chain and position.predicates:
                return f"p{self._space(position)[0]}"
            return f"p{self.pick([spaces.GENERIC, spaces.GLOBAL, spaces.SHARED], position)}"

        types = [*position.inferred[: len(intrinsic.results)]]
        types += [self.vt(self.child(position, at + 1)) for at in range(len(intrinsic.parameters))]
        pairs = zip(intrinsic.results + intrinsic.parameters, types, strict=False)
        return tuple([chosen(type, vt) for type, vt in pairs if type.kind == "any"])

    def _legal(self, intrinsic: Intrinsic, argument: int) -> Callable[[int], bool]:
        allowed = flag_values(intrinsic, argument, flag_words(self.description, intrinsic.name))
        ranges = [range(low, high) for at, low, high in intrinsic.ranges if at == argument]
        width = bits(intrinsic.parameters[argument].vt)
        return lambda value: (
            unsigned(value, width) in allowed if allowed else all(value in one for one in ranges)
        )

    def _call(self, position: Position) -> _Operand:
        intrinsic = self.description.intrinsic(str(self.child(position, 0).value))
        assert intrinsic
        overloads = self._overloads(intrinsic, position)
        try:
            types = [resolved_type(intrinsic, each, overloads) for each in intrinsic.parameters]
            returned = result_type(intrinsic, overloads)
        except NviselError:
            raise UnwritableError(f"{intrinsic.name} has a type that is not a value's") from None
        for at in intrinsic.immargs:  # An operand that takes any value takes the constant that IR insists on.
            operand = self.child(position, at + 1)
            self.positions[operand.path] = operand._replace(opcode=operand.opcode or "TargetConstant")
        arguments = [
            str(self.value(self.child(position, at + 1), type, self._legal(intrinsic, at)))
            for at, type in enumerate(types)
        ]
        flags = "" if position.has_chain else self._flags(position)
        call = f"call {flags}{returned} @{'.'.join((intrinsic.name, *overloads))}({', '.join(arguments)})"
        result = self.fresh() if intrinsic.results else ""
        self.lines.append(f"{result} = {call}" if result else call)
        if returned.startswith("ptr") and position.path:
            self.lines.append(f"{result}.bits = ptrtoint {returned} {result} to {self.vt(position)}")
            result += ".bits"
        return _Operand(returned, result)

    def root(self) -> _Operand:
        position = self.positions[()]
        if position.opcode in INTRINSIC_OPCODES:
            return self._call(position)
        return _Operand(ir_type(self.vt(position)), self.node(position))


def write_witness(description: Description, pattern: Pattern, plan: Plan, can_return: bool) -> Witness:
    """A description that cannot select a return gets a function that ends in `unreachable`."""
    writer = _Writer(description, pattern, plan)
    result, width = writer.root(), bits(writer.vt(pattern.positions[0]))
    if result.text and plan.is_opaque and width in _CONSTRAINTS and not result.type.startswith("{"):
        writer.lines.append(f'call void asm sideeffect "// $0", "{_CONSTRAINTS[width]}"({result})')
        result = _Operand("void", "")
    type = result.type if result.text else "void"
    writer.lines.append("unreachable" if not can_return else f"ret {result}" if result.text else "ret void")
    setting, pointers = plan.oracle.setting, writer.pointers
    lines = [
        *writer.declarations,
        f"define {writer.convention}{type} @{NAME}({', '.join(writer.parameters)}){setting.attributes} {{",
        *(line if line.endswith(":") else f"  {line}" for line in writer.lines),
        "}\n",
    ]
    text = "\n".join(lines).replace("ptr addrspace(0)", "ptr")
    return Witness(
        text, setting.options._replace(mtriple=pointers.mtriple, nvptx_short_ptr=pointers.nvptx_short_ptr)
    )
