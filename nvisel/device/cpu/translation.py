"""A PTX function in; a Python generator function of a thread and the arguments' bits out.

Basic blocks follow each other inside one loop. A branch sets `pc` and restarts the loop, in which a binary
tree of tests skips to that block. Each line remembers its instruction, which is how faults are placed.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence
from types import FrameType
from typing import Protocol, cast

from nvisel.device.cpu import effects, faults  # noqa: F401
from nvisel.device.cpu.arithmetic import NAMES, expression
from nvisel.device.cpu.decoding import EFFECTS, Decoder, Symbol, invalid, parts
from nvisel.device.cpu.faults import KernelFault
from nvisel.device.cpu.memory import Windows, junk
from nvisel.device.cpu.threads import Frame, Thread
from nvisel.device.job import LaunchError
from nvisel.diagnostics import not_modelled
from nvisel.ptx.meanings import NoMeaning, is_pure, meaning
from nvisel.ptx.syntax import (
    TYPE_BITS,
    BranchTargets,
    Function,
    Instruction,
    Label,
    Module,
    Name,
    Operand,
    Scope,
    Statement,
    Variable,
    Vector,
    flattened,
)

Routine = Callable[..., Frame]

_JUMPS_IN_A_TURN = 256
_MOST_PARAMETER_BYTES = 512 << 10


class Surroundings(Protocol):
    """The loaded module."""

    module: Module
    windows: Windows

    def address_of(self, named: Variable | Function) -> str: ...
    def call(self, thread: Thread, address: int, *arguments: int) -> Frame: ...
    def trace(
        self, thread: Thread, instruction: Instruction, values: Iterable[tuple[str, int, int]] | None
    ) -> None: ...


def instruction_at(frame: FrameType, line: int) -> Instruction | None:
    """None for a frame that is not a PTX function's, or a line that is no instruction's."""
    return cast(dict[int, Instruction], frame.f_globals.get("instructions", {})).get(line)


def translate(function: Function, program: Surroundings, traces: bool) -> Routine:
    return _Translator(function, program, traces).routine()


def _junk(bits: int) -> str:
    return hex(int.from_bytes(junk(bits + 7 >> 3)) & (1 << bits) - 1)


def _choose(thread: Thread, index: int, blocks: Sequence[int]) -> int:
    if index >= len(blocks):
        raise KernelFault(faults.INVALID_PC, f"branches to entry {index} of a table of {len(blocks)}")
    return blocks[index]


class _Translator:
    def __init__(self, function: Function, program: Surroundings, traces: bool) -> None:
        self.function, self.program, self.traces = function, program, traces
        self.windows, self.pointer_bits = program.windows, program.module.address_size
        self.globals: dict[str, object] = {}
        self.scope: ChainMap[str, Symbol | Variable | Label | BranchTargets] = ChainMap()
        self.prologue: list[str] = []
        self.blocks: list[list[tuple[str, Instruction | None]]] = [[]]
        self.defined: set[str] = set()
        """The locals that the current block has written."""
        self.uninitialised: dict[str, int] = {}
        self.locals = 0
        assert function.body
        statements = [*flattened(function.body.statements)]
        labels = [each for each in statements if isinstance(each, Label)]
        self.block_numbers = {label: number for number, label in enumerate(labels, 1)}
        instructions = [each for each in statements if isinstance(each, Instruction)]
        self.exposed = {
            operand.name
            for each in instructions
            for operand in each.operands
            if isinstance(operand, Name) and each.mnemonic in ("mov", "cvta")
        }
        """The names whose address may be taken."""
        self.has_stack = any(each.mnemonic == "alloca" for each in instructions) or any(
            isinstance(each, Variable) and each.space == "local" for each in statements
        )

    def constant(self, value: object) -> str:
        self.globals[name := f"e{len(self.globals)}"] = value
        return name

    def _local(self) -> str:
        self.locals += 1
        return f"v{self.locals}"

    def use(self, symbol: Symbol) -> str:
        if symbol.local not in self.defined:
            self.uninitialised[symbol.local] = symbol.bits
        return symbol.local

    def symbol(self, name: Name) -> Symbol:
        text = name.name
        for scope in self.scope.maps:
            if isinstance(found := scope.get(text), Symbol):
                return found
            for cut in range(len(text.rstrip("0123456789")), len(text)):
                family = scope.get(f"{text[:cut]}<>")
                if isinstance(family, Variable) and int(text[cut:][:12]) < (family.numbered or 0):
                    scope[text] = found = self._declared(family)
                    return found
        module = self.program.module
        if named := module.variables.get(text) or module.functions.get(text):
            space = named.space if isinstance(named, Variable) else "code"
            return Symbol(space, address=self.program.address_of(named))
        if text.startswith(
            ("%envreg", "%pm", "%total_smem", "%aggr_smem", "%reserved_smem", "%current_graph")
        ):
            raise not_modelled(f"the special register '{text}'", name.span)
        raise invalid(f"'{text}' is not declared", name.span)

    def _declared(self, variable: Variable) -> Symbol:
        if variable.type not in TYPE_BITS or (variable.space == "reg" and variable.elements != 1):
            raise not_modelled(f"the declaration of '{variable.name}'", variable.span)
        if variable.space == "reg":
            return Symbol("reg", self._local(), TYPE_BITS[variable.type])
        if variable.space == "param":
            if variable.size > _MOST_PARAMETER_BYTES:
                raise invalid(f"'{variable.name}' is larger than a thread's stack", variable.span)
            return Symbol("param", self._local(), variable.size * 8)
        if variable.space == "local":
            return Symbol("local", address=self._push(variable))
        return Symbol(variable.space, address=self.program.address_of(variable))

    def _push(self, variable: Variable, content: str = "") -> str:
        local, self.has_stack = self._local(), True
        self.prologue.append(f"region = t.push({variable.name!r}, {variable.size}, {variable.alignment})")
        if content:
            self.prologue.append(f"region.data[:] = {content}.to_bytes({variable.size}, 'little')")
        self.prologue.append(f"{local} = region.start")
        return local

    def _parameter(self, variable: Variable) -> str:
        symbol = self.scope[variable.name] = self._declared(variable)
        if self.function.is_kernel:
            self.scope[variable.name] = symbol._replace(address=self.program.address_of(variable))
        elif variable.space == "param" and variable.name in self.exposed:
            self.scope[variable.name] = Symbol("param", address=self._push(variable, symbol.local))
        return symbol.local

    def routine(self) -> Routine:
        function = self.function
        parameters = [*map(self._parameter, function.parameters)]
        self.results = [self._declared(each) for each in function.results]
        self.scope.update(
            {each.name: symbol for each, symbol in zip(function.results, self.results, strict=True)}
        )
        assert function.body
        self._statements(function.body.statements)
        self.blocks[-1] += [(line, None) for line in self._leave()]
        unset = [
            f"{local} = {_junk(bits)}"
            for local, bits in self.uninitialised.items()
            if local not in parameters
        ]
        opening = [
            f"top = t.memories['local'].top; pages = t.block.pages.get; pc = 0; jumps = {_JUMPS_IN_A_TURN}",
            *self.prologue,
            *unset,
        ]
        lines: list[tuple[str, Instruction | None]] = [
            (f"def routine({', '.join(['t', *parameters])}):", None)
        ]
        lines += [(f" {line}", None) for line in (*opening, "while True:")]
        self._dispatch(lines, 0, len(self.blocks), "  ")
        lines.append((" yield", None))
        instructions = {number: each for number, (_, each) in enumerate(lines, 1) if each}
        namespace = NAMES | self.globals | {"instructions": instructions}
        exec(compile("\n".join(line for line, _ in lines), f"<{function.name}>", "exec"), namespace)
        return cast(Routine, namespace["routine"])

    def _dispatch(
        self, lines: list[tuple[str, Instruction | None]], first: int, end: int, indent: str
    ) -> None:
        if end - first == 1:
            lines += [(indent + line, each) for line, each in self.blocks[first] or [("pass", None)]]
        else:
            middle = (first + end) // 2
            lines.append((f"{indent}if pc < {middle}:", None))
            self._dispatch(lines, first, middle, indent + " ")
            self._dispatch(lines, middle, end, indent)

    def _statements(self, statements: Sequence[Statement]) -> None:
        self.scope = self.scope.new_child(
            {s.name: s for s in statements if isinstance(s, Label | BranchTargets)}
        )
        for statement in statements:
            match statement:
                case Instruction():
                    self._instruction(statement)
                case Scope():
                    self._statements(statement.statements)
                case Label():
                    self.blocks.append([])
                    self.defined = set()
                case Variable(numbered=None):
                    self.scope[statement.name] = self._declared(statement)
                case Variable():
                    self.scope[f"{statement.name}<>"] = statement
        self.scope = self.scope.parents

    def _instruction(self, instruction: Instruction) -> None:
        decoder, mnemonic = Decoder(instruction, self), instruction.mnemonic
        guard = decoder.value(instruction.guard, "pred") if instruction.guard else ""
        if is_pure(mnemonic):
            _compute(decoder)
        else:
            if mnemonic in _CONTROL:
                decoder.ignore("uni")
                _CONTROL[mnemonic](self, decoder)
            else:
                _effect(decoder)
            decoder.refuse_leftovers()
        lines = decoder.lines or ["pass"]
        if self.traces:
            lines = self._traced(decoder, lines)
        if guard:
            skipped = (
                ["else:", f" {decoder.call(self.program.trace, self.constant(instruction), 'None')}"]
                if self.traces
                else []
            )
            lines = [f"if {guard}:", *(f" {line}" for line in lines), *skipped]
        else:
            self.defined.update(symbol.local for _, symbol in decoder.written)
        self.blocks[-1] += [(line, instruction) for line in lines]

    def _traced(self, decoder: Decoder, lines: list[str]) -> list[str]:
        """An instruction shows the registers that it wrote, or if there are none those that it read."""
        is_after = decoder.written and decoder.instruction.mnemonic != "call"
        shown = dict(decoder.written if is_after else decoder.read)
        values = "".join(f"({name!r}, {symbol.local}, {symbol.bits}), " for name, symbol in shown.items())
        report = decoder.call(self.program.trace, self.constant(decoder.instruction), f"({values})")
        return [*lines, report] if is_after else [report, *lines]

    def _block_of(self, target: Operand) -> int:
        label = self.scope.get(target.name) if isinstance(target, Name) else None
        if not isinstance(label, Label):
            raise invalid(f"no label '{target.span.text}'", target.span)
        return self.block_numbers[label]

    def _jump(self, decoder: Decoder, block: str, may_go_back: bool) -> None:
        if may_go_back:
            decoder.lines += ["jumps -= 1", f"if not jumps: jumps = {_JUMPS_IN_A_TURN}; yield t.pause()"]
        decoder.lines.append(f"pc = {block}; continue")

    def branch(self, decoder: Decoder) -> None:
        block = self._block_of(*decoder.operands(1))
        self._jump(decoder, str(block), block < len(self.blocks))

    def branch_by_table(self, decoder: Decoder) -> None:
        decoder.ignore("idx")
        index, name = decoder.operands(2)
        table = self.scope.get(name.span.text)
        if not isinstance(table, BranchTargets):
            raise invalid(f"no .branchtargets '{name.span.text}'", name.span)
        blocks = self.constant([*map(self._block_of, table.targets)])
        self._jump(decoder, decoder.call(_choose, decoder.value(index, "u32"), blocks), True)

    def _leave(self) -> list[str]:
        results = "".join(f"{self.use(each)}, " for each in self.results)
        return [*(["t.pop(top)"] if self.has_stack else []), f"return ({results})"]

    def leave(self, decoder: Decoder) -> None:
        decoder.operands(0)
        decoder.lines += self._leave()

    def call(self, decoder: Decoder) -> None:
        """call (results)?, callee, (arguments)?, prototype?"""
        operands = [*decoder.operands(1, 3)]
        results = parts(operands.pop(0)) if isinstance(operands[0], Vector) and operands[1:] else ()
        target, *rest = operands
        arguments = parts(rest[0]) if rest and isinstance(rest[0], Vector) else ()
        callee = self.program.module.functions.get(target.span.text)
        if callee and (len(callee.results), len(callee.parameters)) != (len(results), len(arguments)):
            raise decoder.invalid(f"does not match the declaration of '{callee.name}'")
        formals = (*callee.results, *callee.parameters) if callee else ()
        texts = []
        for at, operand in enumerate((*results, *arguments)):
            bits = formals[at].size * 8 if formals and formals[at].space == "param" else 0
            symbol = self.symbol(operand) if isinstance(operand, Name) else None
            if symbol and symbol.local:
                if bits not in (0, symbol.bits):
                    raise invalid(
                        f"this has {symbol.bits} bits, but '{formals[at].name}' has {bits}", operand.span
                    )
                texts.append(self.use(symbol))
            elif at < len(results):
                raise invalid("expected a register or a .param variable", operand.span)
            else:
                texts.append(decoder.value(operand, formals[at].type if formals else "b64"))
        address = decoder.value(target, f"b{self.pointer_bits}")
        decoder.lines.append(f"x = yield {decoder.call(self.program.call, address, *texts[len(results) :])}")
        if results:
            decoder.lines.append(f"if x: {', '.join(texts[: len(results)])}, = x")


_CONTROL = {
    "bra": _Translator.branch,
    "brx": _Translator.branch_by_table,
    "ret": _Translator.leave,
    "call": _Translator.call,
}


def _compute(decoder: Decoder) -> None:
    instruction = decoder.instruction
    first, *others = decoder.operands(2, 4)
    results, sources = parts(first), [part for each in others for part in parts(each)]
    try:
        form = meaning(instruction.opcode, len(results), len(sources))
    except NoMeaning as problem:
        raise not_modelled(str(problem).removesuffix(" is not modelled"), instruction.span) from None
    converts = instruction.mnemonic == "cvt"
    texts = [
        decoder.value(each, type, converts) for each, type in zip(sources, form.operand_types, strict=False)
    ]
    texts += ["t.carry"] if form.reads_carry else []
    computed = expression(form, tuple(int(text) if text.isdigit() else None for text in texts)).format(*texts)
    if form.writes_carry:
        decoder.lines.append(f"x, t.carry = {computed}")
        computed = "x"
    decoder.assign([*zip(results, form.result_types, strict=False)], computed, converts)


def _effect(decoder: Decoder) -> None:
    instruction = decoder.instruction
    for length in range(len(instruction.modifiers), -1, -1):
        if decode := EFFECTS.get(".".join((instruction.mnemonic, *instruction.modifiers[:length]))):
            del decoder.modifiers[:length]
            try:
                return decode(decoder)
            except LaunchError:
                # Those with `::` are asked for before the operands, which an unknown one may change.
                decoder.refuse_leftovers("::")
                raise
    raise not_modelled(f"the instruction '{instruction.opcode}' on the CPU", instruction.span)
