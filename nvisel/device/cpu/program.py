"""A PTX module loaded for one launch: its variables placed, and its functions translated when called."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from nvisel.device.cpu import faults
from nvisel.device.cpu.decoding import constant_bits, invalid
from nvisel.device.cpu.faults import KernelFault
from nvisel.device.cpu.library import LIBRARY
from nvisel.device.cpu.memory import PAGE_SHIFT, RANK_SHIFT, Region
from nvisel.device.cpu.threads import Frame, Launch, Thread
from nvisel.device.cpu.translation import Routine, translate
from nvisel.diagnostics import error, not_modelled
from nvisel.ptx.syntax import (
    TYPE_BITS,
    Function,
    Instruction,
    Integer,
    Module,
    Name,
    Operand,
    Real,
    Variable,
    variables_used_by,
)

Tracer = Callable[[Instruction, Iterable[tuple[str, int, int]] | None], None]
"""Takes each register's name, value and width, or None for an instruction that its guard skipped."""

_FIRST_FUNCTION, _FUNCTION_STEP = 1 << 20, 16
_DEEPEST_CALL = 20_000
_MOST_VARIABLE_BYTES = 1 << 30
_ALIGNMENTS = {"global": 256, "const": 256, "shared": 1 << PAGE_SHIFT}


class Program:
    def __init__(self, module: Module, entry: Function, launch: Launch, tracer: Tracer) -> None:
        self.module, self.windows, self._launch, self._tracer = module, launch.windows, launch, tracer
        self._addresses = {
            name: _FIRST_FUNCTION + number * _FUNCTION_STEP for number, name in enumerate(module.functions)
        }
        self._functions = {self._addresses[each.name]: each for each in module.functions.values()}
        self._routines: dict[tuple[str, bool], Routine] = {}
        self.regions: dict[int, Region] = {}
        """By the place of the variable's declaration."""
        variables = [each for each in variables_used_by(module, entry) if each.space in _ALIGNMENTS]
        variables.sort(key=lambda each: each.span.start)
        if sum(each.size for each in variables) > _MOST_VARIABLE_BYTES:
            raise error(f"the variables of '{entry.name}' pass the limit of {_MOST_VARIABLE_BYTES >> 30} GiB")
        self._place(variables)
        if launch.shared_layout.top >> RANK_SHIFT:
            raise error(f"'{entry.name}' has more shared variables than the CPU executor has room for")
        for variable in variables:
            size, data = variable.size // (variable.elements or 1), self.regions[variable.span.start].data
            content = b"".join(
                self._initial(each, variable.type).to_bytes(size, "little") for each in variable.initial
            )
            data[: len(content)] = content

    def _place(self, variables: list[Variable]) -> None:
        memories, dynamic = self._launch.memories | {"shared": self._launch.shared_layout}, None
        for variable in variables:
            memory, alignment = memories[variable.space], max(variable.alignment, _ALIGNMENTS[variable.space])
            if variable.type not in TYPE_BITS:
                raise not_modelled(f"'.{variable.type}' on the CPU", variable.span)
            if not variable.external:
                region = memory.allocate(variable.name, bytearray(variable.size), alignment)
            elif variable.space == "shared":
                size = self._launch.geometry.shared_bytes
                region = dynamic = dynamic or memory.allocate(variable.name, bytearray(size), alignment)
            else:
                raise invalid(f"'{variable.name}' is declared, but not defined", variable.span)
            self.regions[variable.span.start] = region

    def _initial(self, operand: Operand, type: str) -> int:
        if isinstance(operand, Integer | Real):
            return constant_bits(operand, type)
        name = operand.name if isinstance(operand, Name) else ""
        if not isinstance(operand, Name) or not (name in self.module.variables or name in self._addresses):
            raise invalid("expected a constant, a variable or a function", operand.span)
        if variable := self.module.variables.get(name):
            region = self.regions[variable.span.start]
            address = region.start + (self.windows.bases[region.space] if operand.generic else 0)
        else:
            address = self._addresses[self.module.functions[name].name]
        mask = operand.byte_mask or (1 << TYPE_BITS[type]) - 1
        return (address + operand.offset & mask) // (mask & -mask) % (1 << TYPE_BITS[type])

    def address_of(self, named: Variable | Function) -> str:
        """As a Python expression in the thread `t`."""
        if isinstance(named, Function):
            return str(self._addresses[named.name])
        if named.span.start not in self.regions:
            raise not_modelled(f"a '.{named.space}' variable outside a function", named.span)
        start = self.regions[named.span.start].start
        return f"t.block.base + {start}" if named.space == "shared" else str(start)

    def routine(self, function: Function, traces: bool) -> Routine:
        key = function.name, traces
        if key not in self._routines:
            self._routines[key] = translate(function, self, traces)
        return self._routines[key]

    def call(self, thread: Thread, address: int, *arguments: int) -> Frame:
        function = self._functions.get(address)
        if not function or function.is_kernel:
            raise KernelFault(
                faults.INVALID_PC, f"calls {address:#x}, which is not the address of a function"
            )
        if len(arguments) != len(function.parameters):
            deed = f"gives {len(arguments)} arguments to '{function.name}', not {len(function.parameters)}"
            raise KernelFault(faults.UNDEFINED, deed)
        if len(thread.frames) >= _DEEPEST_CALL:
            raise KernelFault(faults.ILLEGAL_ADDRESS, f"overflows its stack, {_DEEPEST_CALL} calls deep")
        if function.body:
            return self.routine(function, thread.is_traced)(thread, *arguments)
        count, run = LIBRARY.get(function.name, (None, None))
        if not run or count != len(arguments):
            raise not_modelled(f"a call of '{function.name}', which has no body", function.span)
        return _returning(run(thread, *arguments))

    def trace(
        self, thread: Thread, instruction: Instruction, values: Iterable[tuple[str, int, int]] | None
    ) -> None:
        self._tracer(instruction, values)


def _returning(result: int) -> Frame:
    yield from ()
    return (result,)
