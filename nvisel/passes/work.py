"""What a pass is handed: the function, what is known of its target, and a way to report each change."""

from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple

from nvisel import ir
from nvisel.context import Context
from nvisel.ir.values import TERMINATORS
from nvisel.passes.editing import Builder, Log, erase, rewrite, users
from nvisel.target.intrinsics import Intrinsic

NONE, READS, WRITES = range(3)
"""What an instruction does beyond giving a value. WRITES stands for any side effect."""

_EFFECTS = dict.fromkeys((*TERMINATORS, "store", "atomicrmw", "cmpxchg", "fence", "va_arg"), WRITES)
_MAY_HAVE_EFFECT = frozenset((*_EFFECTS, "load", "call"))


class Target(NamedTuple):
    """All that the passes in this package know of the machine."""

    offsets: range
    """The constants that a load or a store can add to its one address register."""
    may_overlap: Callable[[int, int], bool]
    """Whether two address spaces may hold the same byte."""
    expands_reductions: bool
    cost: Callable[[ir.Instruction], int]
    """Of an instruction with no side effect. An ordinary one costs 1."""
    is_free_cast: Callable[[ir.Instruction], bool]
    truncates_freely: Callable[[ir.Type, ir.Type], bool]
    trusts_inbounds: Callable[[], bool]
    """Whether to take it, as LLVM does and LangRef does not, that an `inbounds` index is never negative."""
    integer_bits: tuple[int, ...]
    """The widths of its integer registers."""
    read_only_spaces: tuple[int, ...]
    vector_bytes: Callable[[int], int]
    """The size of the widest access to an address space."""
    can_mask: Callable[[bool, ir.Type, int, int], bool]
    """Whether it has a store, or else a load, with a constant mask: of this vector, alignment and space."""


class Work:
    def __init__(self, context: Context, target: Target, log: Log) -> None:
        self.context = context
        self.target = target
        self.function = context.function
        self.module = context.module
        self.layout = context.layout
        self.rule = ""
        """The name of the pass that is running."""
        self.changes: list[str] = []
        """The pass behind each change so far."""
        self._log = log
        self._spared: set[ir.Instruction] = set()
        self._ages: dict[tuple[ir.Value, ir.Instruction], int] = {}

    def report(self, sentence: str, subject: ir.Instruction | ir.Argument | ir.Block) -> None:
        """Every change must be reported: that is also how later passes know to look again."""
        self.changes.append(self.rule)
        self._log(self.rule, sentence, subject.span)

    def rewrite(
        self,
        wanted: Callable[[ir.Instruction], object],
        expand: Callable[[Builder, ir.Instruction], ir.Value | None],
        sentence: str,
    ) -> None:
        def expand_and_report(builder: Builder, instruction: ir.Instruction) -> ir.Value | None:
            value = expand(builder, instruction)
            if value:
                self.report(sentence, instruction)
            return value

        rewrite(self.module, self.function, wanted, expand_and_report)

    def each(self, opcode: str) -> Iterator[ir.Instruction]:
        return (
            each for block in self.function.blocks for each in block.instructions if each.opcode == opcode
        )

    def note_uses(self, instructions: Iterable[ir.Instruction]) -> None:
        """Record, in this order, those of their uses that are new."""
        ages = self._ages
        for each in instructions:
            for value in each.inputs:
                ages.setdefault((value, each), len(ages))

    def users_newest_first(self) -> dict[ir.Value, list[ir.Instruction]]:
        """Much as LLVM's use lists have them, which decides the order of what some passes make."""
        self.note_uses(self.function.instructions())
        found = users(self.function)
        return {value: sorted(found[value], key=lambda user: -self._ages[value, user]) for value in found}

    def intrinsic(self, instruction: ir.Instruction) -> Intrinsic | None:
        """The one that an instruction calls."""
        if instruction.callee is None or not instruction.callee_name.startswith("llvm."):
            return None
        return self.context.description.intrinsic(instruction.callee_name)

    def intrinsic_name(self, instruction: ir.Instruction) -> str:
        """Without overload suffixes. It is empty for any other instruction."""
        intrinsic = self.intrinsic(instruction)
        return intrinsic.name if intrinsic else ""

    def call_has(self, call: ir.Instruction, attribute: str, intrinsic_property: str = "") -> bool:
        """Whether a call or its callee has an attribute, which for an intrinsic is a property."""
        callee = call.callee
        if attribute in call.attributes or not isinstance(callee, ir.Function):
            return attribute in call.attributes
        intrinsic = self.intrinsic(call)
        return intrinsic_property in intrinsic.properties if intrinsic else attribute in callee.attributes

    def passes_control_on(self, instruction: ir.Instruction) -> bool:
        """Whether whatever follows an instruction is sure to run after it."""
        if instruction.opcode != "call":
            is_device_write = instruction.opcode == "store" and "volatile" in instruction.flags
            return not is_device_write and instruction.opcode not in ("ret", "unreachable")
        never_throws = self.intrinsic(instruction) is not None or self.call_has(instruction, "nounwind")
        returns = ("willreturn", "IntrWillReturn"), ("speculatable", "IntrSpeculatable")
        return never_throws and any(self.call_has(instruction, *each) for each in returns)

    def effect(self, instruction: ir.Instruction) -> int:
        if instruction.opcode == "load":
            return WRITES if instruction.flags or instruction.ordering else READS
        if instruction.opcode != "call":
            return _EFFECTS.get(instruction.opcode, NONE)
        callee = instruction.callee
        if isinstance(callee, ir.Function) and callee.is_intrinsic:
            intrinsic = self.context.description.intrinsic(callee.name)
            if intrinsic is None or intrinsic.never_returns or not intrinsic.results:
                return WRITES
            return READS if intrinsic.only_reads else WRITES if intrinsic.has_chain else NONE
        attributes = {**getattr(callee, "attributes", {}), **instruction.attributes}
        if isinstance(callee, ir.InlineAsm) and "sideeffect" in callee.flags:
            return WRITES
        if attributes.get("memory") == "none" or "readnone" in attributes:
            return NONE
        only_reads = attributes.get("memory") in ("read", "argmem: read") or "readonly" in attributes
        return READS if only_reads else WRITES

    def is_removable(self, instruction: ir.Instruction) -> bool:
        """Whether an instruction may go once nothing uses its value."""
        if self.effect(instruction) == WRITES:
            return instruction.callee_name == "llvm.assume"
        if instruction.opcode != "call" or self.intrinsic_name(instruction):
            return True
        return self.call_has(instruction, "willreturn") and self.call_has(instruction, "nounwind")

    def remove_dead(self, among: Container[ir.Instruction] | None = None) -> list[ir.Instruction]:
        """Remove each instruction that no side effect depends on, or just those `among` some. Gives them."""
        erase(dead := self._find_dead(among))
        return dead

    def spare_dead(self, sweeps: int = 0) -> None:
        """From now on, what is dead already stays. llc leaves it too, and it takes up register numbers.

        Each of llc's `sweeps` that are still to come takes only what has no user at all by then.
        """
        dead = set(self._find_dead(None))
        for _ in range(sweeps):
            dead = dead.intersection(value for each in dead for value in each.inputs)
        self._spared |= dead

    def _find_dead(self, among: Container[ir.Instruction] | None) -> list[ir.Instruction]:
        live: set[ir.Value] = set(self._spared)
        unseen: list[ir.Instruction] = []
        # Uses mostly follow their definitions, so one sweep backwards settles nearly all.
        for block in reversed(self.function.blocks):
            for each in reversed(block.instructions):
                is_kept = each in live or (among is not None and each not in among)
                if is_kept or (each.opcode in _MAY_HAVE_EFFECT and not self.is_removable(each)):
                    live.update(each.operands if each.callee is None else each.inputs)
                else:
                    unseen.append(each)
        dead = dict.fromkeys(reversed(unseen))
        pending: list[ir.Value] = [each for each in unseen if each in live]
        while pending:
            value = pending.pop()
            if isinstance(value, ir.Instruction) and value in dead:
                del dead[value]
                pending += value.inputs
        return list(dead)


def remove_dead_code(work: Work) -> None:
    for instruction in work.remove_dead():
        work.report("nothing uses this, so it was removed", instruction)


def remove_unused(work: Work) -> None:
    """llc's last sweep."""
    work.spare_dead(sweeps=1)
    remove_dead_code(work)
