"""An intrinsic's signature and properties, as plain data.

A call's DAG opcode is `Intrinsic.opcode`, and a pattern's root is given the same one, so the two agree.
"""

from typing import NamedTuple

from nvisel.diagnostics import Span


class IntrinsicType(NamedTuple):
    """One result or parameter. By `kind`:

    value      the value type `vt`: `i32`, `v2f16`
    pointer    a pointer into address space `number`; `vt` is `iPTR`
    any        overloaded, as `vt` allows: `Any`, `iAny`, `fAny`, `vAny` or `pAny`. It is overload `number`,
               counting from 0 through results and then parameters: the order of a name's suffixes
    match      the same type as overload `number`, whose `vt` it repeats
    derived    computed from overload `number` in some other way, such as its element type
    metadata, token, vararg
    """

    kind: str
    vt: str
    number: int = 0


class Intrinsic(NamedTuple):
    name: str
    """As IR spells it, without overload suffixes: `llvm.nvvm.barrier0`."""
    record: str
    """As TableGen spells it: `int_nvvm_barrier0`."""
    results: tuple[IntrinsicType, ...]
    parameters: tuple[IntrinsicType, ...]
    immargs: frozenset[int]
    """The arguments, counted from 0, that must be constants. They become target constants."""
    ranges: tuple[tuple[int, int, int], ...]
    """An argument (-1 for the result), its lowest value, and one more than its highest."""
    properties: frozenset[str]
    """The records in its list that take no argument: `IntrConvergent`, `IntrNoReturn`, `Commutative`."""
    span: Span

    @property
    def is_overloaded(self) -> bool:
        return any(each.kind == "any" for each in self.results + self.parameters)

    @property
    def result_range(self) -> tuple[int, int] | None:
        return next(((low, high) for index, low, high in self.ranges if index < 0), None)

    @property
    def has_chain(self) -> bool:
        return "IntrNoMem" not in self.properties or "IntrHasSideEffects" in self.properties

    @property
    def only_reads(self) -> bool:
        """It reads memory, returns and has no other effect, so it need not be ordered against loads."""
        return (
            self.properties >= {"IntrReadMem", "IntrWillReturn"}
            and "IntrHasSideEffects" not in self.properties
        )

    @property
    def is_convergent(self) -> bool:
        return "IntrConvergent" in self.properties

    @property
    def never_returns(self) -> bool:
        return "IntrNoReturn" in self.properties

    @property
    def opcode(self) -> str:
        if not self.has_chain:
            return "intrinsic_wo_chain"
        return "intrinsic_w_chain" if self.results else "intrinsic_void"
