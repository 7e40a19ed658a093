"""Witnesses in; what the real pipeline makes of each out. Those with the same flags share a compilation."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import TypeVar

from nvisel.context import Context
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import NotModelledError, NviselError, Source
from nvisel.ir.reader import read_module
from nvisel.nvptx.printing.instruction import InstructionPrinter
from nvisel.pipeline import Compilation, compile_module
from nvisel.select.intrinsics import root_of
from nvisel.select.stand_in import StandIn
from nvisel.select.trace import Observer, machine_nodes
from nvisel.target.description import Description
from nvisel.target.model import Pattern
from nvisel.tools.choices import partition
from nvisel.tools.witness.model import NAME, Header, Output, Refusal, Witness

Outcome = Output | Refusal
_SAMPLING = re.compile(r"^\s*(tex|tld4)\.[^[]*\[[^,]*,[^{,]*,", re.M)
"""An instruction that names a sampler beside its texture, which PTX allows in one mode only."""
_Item = TypeVar("_Item")


def numbered(text: str, number: int) -> str:
    """IR or PTX with its names numbered, so that it can share a module with other witnesses."""
    return text.replace(NAME, f"{NAME}{number}")


def unnumbered(ptx: str) -> str:
    return re.sub(r"(?<=\$L__BB)\d+|(?<=__local_depot)\d+", "0", re.sub(rf"(?<={NAME})\d+", "", ptx))


def batches(witnesses: Iterable[Witness]) -> list[list[Witness]]:
    """Group the witnesses that can be compiled as one module."""
    return partition(dict.fromkeys(witnesses), lambda each: each if each.has_module_state else each.options)


def module_text(batch: Sequence[Witness]) -> str:
    return "".join([numbered(witness.text, number) for number, witness in enumerate(batch)])


def halves(items: Sequence[_Item]) -> tuple[Sequence[_Item], Sequence[_Item]]:
    return items[: len(items) // 2], items[len(items) // 2 :]


class _Watcher(Observer):
    def __init__(self, patterns: dict[int, tuple[str, Pattern]]) -> None:
        self._patterns = patterns
        self.winners: dict[str, dict[int | tuple[str, str], tuple[str, ...]]] = {}
        self.selected: dict[str, list[str]] = {}
        self._function = ""

    def selecting(self, node: Node, context: Context) -> None:
        self._function = context.function.name

    def _won(self, winner: int | tuple[str, str], opcodes: Sequence[str]) -> None:
        # Users are selected first, so the last to win is the node that the witness starts from.
        self.winners.setdefault(self._function, {})[winner] = tuple(opcodes)
        self.selected.setdefault(self._function, []).extend(opcodes)

    def matched(self, node: Node, pattern: Pattern, results: Sequence[Value]) -> None:
        self._patterns[id(pattern)] = root_of(node), pattern
        self._won(id(pattern), pattern.result.opcodes)

    def stood_in(self, node: Node, stand_in: StandIn, results: Sequence[Value]) -> None:
        winner = stand_in.label, root_of(node)
        known = self.winners.get(self._function, {}).get(winner, ())
        self._won(winner, [each.opcode for each in machine_nodes(results)])
        self.winners[self._function][winner] += known


def _refusal(problem: NviselError) -> Refusal:
    return Refusal(problem.diagnostic.message, not isinstance(problem, NotModelledError))


def _output(compilation: Compilation, watcher: _Watcher, name: str, is_whole_module: bool) -> Output:
    context = compilation.functions[name]
    printer = InstructionPrinter(context)
    instructions = context.machine.instructions()
    texts = unnumbered("\0".join([printer.text(each) for each in instructions])).split("\0")
    if is_whole_module:
        ptx = compilation.ptx().partition(".address_size")[2].partition("\n")[2]
    else:
        ptx = f"{compilation.texts[context.function]}\n"
    return Output(
        Header(
            context.subtarget.name,
            context.subtarget.ptx,
            context.layout.pointer_bits(),
            bool(_SAMPLING.search(ptx)),
        ),
        unnumbered(ptx),
        tuple([(each.opcode, text) for each, text in zip(instructions, texts, strict=False)]),
        tuple(watcher.selected.get(name, ())),
        watcher.winners.get(name, {}),
    )


class Compiler:
    """Compiles for one description, and remembers every outcome."""

    def __init__(self, description: Description) -> None:
        self.description = description
        self._outcomes: dict[Witness, Outcome] = {}
        self.patterns: dict[int, tuple[str, Pattern]] = {}
        """Each pattern that has won, with its root, by its key in `Output.winners`."""

    def __getitem__(self, witness: Witness) -> Outcome:
        return self._outcomes[witness]

    def compile(self, witnesses: Iterable[Witness]) -> None:
        pending: list[Sequence[Witness]] = [
            *batches(each for each in witnesses if each not in self._outcomes)
        ]
        while pending:
            batch = pending.pop()
            try:
                self._compile(batch)
            except NviselError as problem:  # One faulty function has spoilt the module.
                if batch[1:]:
                    pending += halves(batch)
                else:
                    self._outcomes[batch[0]] = _refusal(problem)

    def _compile(self, batch: Sequence[Witness]) -> None:
        module, watcher = read_module(Source(f"<{NAME}>", module_text(batch))), _Watcher(self.patterns)
        compilation = compile_module(
            module, self.description, batch[0].options, observer=watcher, keep_going=True
        )
        for number, witness in enumerate(batch):
            name = numbered(NAME, number)
            self._outcomes[witness] = (
                _refusal(compilation.failures[name])
                if name in compilation.failures
                else _output(compilation, watcher, name, witness.has_module_state)
            )
