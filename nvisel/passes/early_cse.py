"""EarlyCSE: simplifies, and reuses what a dominating instruction has computed, loaded or stored already.

Memory is tracked by generation: a count that goes up at whatever may write, and where paths meet. A value
that was loaded or stored in the present generation is still what its address holds.
"""

from __future__ import annotations

from typing import Any

from nvisel import ir
from nvisel.ir.cfg import Dominators, predecessors
from nvisel.passes.editing import REMOVED, replace
from nvisel.passes.simplify import simplify
from nvisel.passes.work import NONE, READS, WRITES, Work
from nvisel.semantics.operations import COMMUTATIVE

_MARKERS = ("llvm.experimental.noalias.scope.decl", "llvm.sideeffect")
_NEVER_SHARED = frozenset(("alloca", "phi"))
_ANY_GENERATION = -1
_NUMBERS = (ir.ConstantInt, ir.ConstantFloat)


def run(work: Work) -> None:
    search = _Search(work)
    if len(work.function.blocks) == 1:
        search.visit(work.function.blocks[0])
    else:
        search.walk()
    replace(work.function, search.replacements)


class _Leaders(dict[ir.Value, ir.Value]):
    """For each value the one that stands for it. Equal constants share one."""

    def __init__(self) -> None:
        self._constants: dict[tuple[object, ...], ir.Value] = {}

    def __missing__(self, value: ir.Value) -> ir.Value:
        parts: tuple[object, ...]
        if not isinstance(value, ir.Constant):
            return self.setdefault(value, value)
        if isinstance(value, _NUMBERS):
            parts = (value.value if isinstance(value, ir.ConstantInt) else value.bits,)
        elif isinstance(value, ir.ConstantExpression):
            parts = value.opcode, value.element_type, value.flags, *map(self.__getitem__, value.operands)
        elif isinstance(value, ir.ConstantAggregate):
            parts = tuple(map(self.__getitem__, value.elements))
        else:
            return self.setdefault(value, value)
        return self.setdefault(value, self._constants.setdefault((value.type, *parts), value))


class _Search:
    def __init__(self, work: Work) -> None:
        self._work = work
        self.replacements: dict[ir.Value, ir.Value] = {}
        self._leaders = _Leaders()
        self._available: dict[object, Any] = {}
        """An instruction by its key; and by (address, type), the value there and its generation."""
        self._undo: list[tuple[dict[Any, Any], object, object]] = []
        self._generation = self._generations = 0

    def walk(self) -> None:
        """Visit each block with the tables as its immediate dominator left them."""
        function = self._work.function
        children, sources = Dominators(function).children, predecessors(function)
        stack = [(function.blocks[0], 0, 0)]
        while stack:
            block, self._generation, depth = stack.pop()
            while len(self._undo) > depth:
                table, key, before = self._undo.pop()
                table[key] = before
            if len(sources[block]) == 1:
                self._learn_condition(sources[block][0].terminator, block)
            else:
                self._forget_memory()
            self.visit(block)
            stack += [(child, self._generation, len(self._undo)) for child in reversed(children[block])]

    def _learn_condition(self, branch: ir.Instruction, block: ir.Block) -> None:
        if branch.opcode == "br" and branch.operands and isinstance(branch.operands[0], ir.Instruction):
            condition = branch.operands[0]
            self._undo.append((self._leaders, condition, self._leaders[condition]))
            self._leaders[condition] = self._leaders[ir.ConstantInt(ir.I1, block is branch.blocks[0])]

    def _forget_memory(self) -> None:
        self._generation = self._generations = self._generations + 1

    def _remember(self, key: object, value: object) -> None:
        self._undo.append((self._available, key, self._available.get(key)))
        self._available[key] = value

    def _replace(self, instruction: ir.Instruction, value: ir.Value, why: str) -> None:
        self.replacements[instruction] = self._leaders[instruction] = self._leaders[value]
        self._work.report(why, instruction)

    def visit(self, block: ir.Block) -> None:
        work, leaders, leader = self._work, self._leaders, self._leaders.__getitem__
        layout = work.layout
        unread_store: ir.Instruction | None = None
        for instruction in block.instructions:
            opcode = instruction.opcode
            leaders[instruction] = instruction
            # What is known in this block need not hold on the edges into it.
            if opcode != "phi":
                instruction.operands = list(map(leader, instruction.operands))
            if value := simplify(instruction, layout):
                self._replace(instruction, value, "this simplifies to a value that is known already")
                continue
            effect = work.effect(instruction)
            if effect == NONE:
                if opcode not in _NEVER_SHARED:
                    self._share(instruction)
            elif opcode == "store" and not instruction.flags and not instruction.ordering:
                unread_store = self._store(instruction, unread_store)
            elif effect == READS and opcode == "load":
                unread_store = unread_store if self._load(instruction) else None
            elif instruction.callee_name not in _MARKERS:
                unread_store = None
                if effect == WRITES and not instruction.blocks:
                    self._forget_memory()

    def _share(self, instruction: ir.Instruction) -> None:
        opcode, operands = instruction.opcode, instruction.operands
        key: tuple[object, ...]
        if opcode in COMMUTATIVE:
            key = opcode, frozenset(operands)
        elif opcode == "call":
            # Threads may have parted between two blocks, which a convergent call would notice.
            is_convergent = self._work.call_has(instruction, "convergent", "IntrConvergent")
            key = instruction.callee, instruction.signature, is_convergent and instruction.block, *operands
        else:
            details = instruction.predicate, instruction.element_type, tuple(instruction.indices)
            key = opcode, instruction.type, details, *operands
        earlier = self._available.get(key)
        if earlier is None:
            self._undo.append((self._available, key, None))
            self._available[key] = instruction
        else:
            earlier.flags &= instruction.flags
            self._replace(instruction, earlier, "the same value has been computed already")

    def _content(self, pointer: ir.Value, type: ir.Type, is_invariant: bool = False) -> ir.Value | None:
        value, generation = self._available.get((pointer, type)) or (None, None)
        return value if is_invariant or generation in (self._generation, _ANY_GENERATION) else None

    def _load(self, load: ir.Instruction) -> bool:
        """Replace a load by the value that is known to be there, and say whether that happened."""
        is_invariant = "invariant.load" in load.metadata
        if value := self._content(load.operands[0], load.type, is_invariant):
            self._replace(load, value, "what this address holds is known already")
            return True
        self._remember(
            (load.operands[0], load.type), (load, _ANY_GENERATION if is_invariant else self._generation)
        )
        return False

    def _store(self, store: ir.Instruction, unread: ir.Instruction | None) -> ir.Instruction | None:
        """Drop a store, or the one that it overwrites. Returns the latest store that nothing has read."""
        value, pointer = store.operands
        if self._content(pointer, value.type) is value:
            self._replace(store, REMOVED, "this address holds the value already")
            return unread
        if unread and unread.operands[1] is pointer and unread.operands[0].type is value.type:
            self._replace(unread, REMOVED, "this store is overwritten before anything reads it")
        self._forget_memory()
        self._remember((pointer, value.type), (value, self._generation))
        return store
