"""Which types and operations a subtarget has, with the line of C++ that says so, and what intrinsics access.

These are kept in the cache, and the interpreter is imported only for an answer that is not there.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

from nvisel import ir
from nvisel.diagnostics import Span, not_modelled
from nvisel.semantics import valuetypes as vts
from nvisel.target.code.answers import remembered
from nvisel.target.lowering.tables import Entry, MemoryInfo, Tables

if TYPE_CHECKING:
    from nvisel.target.subtarget import Subtarget

_WIDER = {False: ("i16", "i32", "i64"), True: ("f32", "f64")}


class Action(NamedTuple):
    name: str = "Legal"
    """Or Promote, Expand, LibCall or Custom."""
    span: Span | None = None
    """None where it is legal because nothing says otherwise."""


class Legality:
    def __init__(self, subtarget: "Subtarget") -> None:
        description = subtarget.description
        in_registers = [vt for each in description.register_classes for vt in each.types]

        def interpret() -> tuple[Any, ...]:
            from nvisel.target.lowering.actions import interpret_constructor

            return interpret_constructor(subtarget)

        key = ("legality", description.code.digest, subtarget.identity, *in_registers)
        self.tables = Tables(*remembered(key, interpret))
        self.types = frozenset(
            [vt for vt in self.tables.types if vt in in_registers or not vts.is_vector(vt)]
        )
        self._sources = description.code.sources
        classes = {each.name for each in description.register_classes}
        for vt, entry in self.tables.types.items():
            first = description.register_class(vt)
            if first and first.name != entry[0] and entry[0] in classes:
                what = f"{vt} in the register class {entry[0]}, when {first.name} is the first that holds it"
                raise not_modelled(what, self.placed(entry).span)

    def placed(self, entry: Entry | None) -> Action:
        return Action(entry[0], Span(self._sources[entry[1]], entry[2], entry[3])) if entry else Action()

    def operation(self, opcode: str, vt: str) -> Action:
        return self.placed(self.tables.operations.get(opcode, {}).get(vt))

    def access(self, kind: str, vt: str, stored: str) -> Action:
        return self.placed(self.tables.accesses.get((kind, vt, stored)))

    def promoted_type(self, opcode: str, vt: str) -> str | None:
        """The one that was named, or else the next wider type at which the operation is not promoted."""
        wider = [each for each in _WIDER[vts.is_float(vt)] if vts.bits(each) > vts.bits(vt)]
        usable = (
            each for each in wider if each in self.types and self.operation(opcode, each).name != "Promote"
        )
        return self.tables.promotions.get((opcode, vt)) or (None if vts.is_vector(vt) else next(usable, None))


def memory_info(subtarget: "Subtarget", call: ir.Instruction, enumerator: str) -> MemoryInfo | None:
    """None if the intrinsic, named as in `Intrinsic::`, has no memory operand."""
    answers = subtarget.description.code.answers
    question = (enumerator, str(call.type), *[str(each.type) for each in call.operands])
    if question in answers.known:
        info: MemoryInfo | None = answers.known[question]
        return info
    from nvisel.target.lowering.intrinsics import interpret_memory_info

    info, is_particular = interpret_memory_info(subtarget, call, enumerator)
    if not is_particular:
        answers.add(question, info)
    return info
