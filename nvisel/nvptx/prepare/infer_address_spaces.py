"""InferAddressSpaces, with NVPTXLowerAlloca: finds the space behind generic pointers, for accesses to name.

The space is known of a cast to generic, of a stack slot and of a kernel's arguments, and flows through
address arithmetic, phis and selects. Each pointer so found gets a twin in its own space. Accesses use the
twin, and all other users a cast of the twin back to generic.
"""

from __future__ import annotations

from nvisel import ir
from nvisel.nvptx import abi
from nvisel.nvptx.release import release_of
from nvisel.passes import pointers
from nvisel.passes.editing import Inserter, clone, prepend, replace, splice
from nvisel.passes.pointers import ADDRESS_OPERAND, Operation
from nvisel.passes.work import Work
from nvisel.semantics.spaces import CONSTANT, GENERIC, GLOBAL, LOCAL, PARAM, SHARED, SHARED_CLUSTER

_UNKNOWN = -1
_CARRIERS = {
    "getelementptr": slice(1),
    "bitcast": slice(1),
    "addrspacecast": slice(1),
    "select": slice(1, 3),
    "phi": slice(None),
}
"""The operands from which an operation's pointer comes."""
_PREFETCH = "llvm.nvvm.prefetch.tensormap"
_SPACE_TESTS = {
    "llvm.nvvm.isspacep.global": (GLOBAL,),
    "llvm.nvvm.isspacep.local": (LOCAL,),
    "llvm.nvvm.isspacep.const": (CONSTANT,),
    "llvm.nvvm.isspacep.shared": (SHARED,),
    "llvm.nvvm.isspacep.shared.cluster": (SHARED, SHARED_CLUSTER),
}


def run(work: Work) -> None:
    spaces = _infer(work, _collect(work))
    if spaces:
        _Rewriter(work, spaces).rewrite()
        work.remove_dead()


def _sources(value: ir.Value) -> list[ir.Value]:
    if isinstance(value, Operation) and value.opcode in _CARRIERS:
        return list(value.operands[_CARRIERS[value.opcode]])
    return []


def _is_prefetch(work: Work, call: ir.Instruction) -> bool:
    return call.callee_name.startswith(_PREFETCH) and release_of(work.context.description).infers_prefetches


def _collect(work: Work) -> list[ir.Value]:
    """The generic pointers that addresses are made from, in the order in which llc finds them."""
    roots: list[ir.Value] = []
    for user in work.function.instructions():
        opcode = user.opcode
        if opcode in ADDRESS_OPERAND:
            roots.append(user.operands[ADDRESS_OPERAND[opcode]])
        elif opcode in ("getelementptr", "icmp", "addrspacecast", "ret"):
            roots += user.operands
        elif opcode == "alloca":
            roots.append(user)
        elif opcode == "call" and (
            pointers.is_memory_intrinsic(user) or user.callee_name in _SPACE_TESTS or _is_prefetch(work, user)
        ):
            roots += user.operands
    order: list[ir.Value] = []
    seen = dict.fromkeys(root for root in roots if root.type is ir.PTR)
    stack = list(seen)
    while stack:
        unseen = {
            source: None for source in _sources(stack[-1]) if source not in seen and source.type is ir.PTR
        }
        seen |= unseen
        stack += unseen
        if not unseen:
            order.append(stack.pop())
    return order


def _assumed_space(work: Work, value: ir.Value) -> int:
    if isinstance(value, ir.Instruction) and value.opcode == "alloca":
        return LOCAL
    if not isinstance(value, ir.Argument):
        return GENERIC
    if "byval" in value.attributes:
        return GENERIC if work.function.is_kernel else LOCAL
    return GLOBAL if work.function.is_kernel and not abi.is_opencl(work.context) else GENERIC


def _infer(work: Work, order: list[ir.Value]) -> dict[ir.Value, int]:
    """Each pointer starts unknown, and falls at most twice: to one space, and to generic if it has two."""
    sources = {value: _sources(value) for value in order}
    spaces = {value: _UNKNOWN if sources[value] else _assumed_space(work, value) for value in order}
    dependants: dict[ir.Value, list[ir.Value]] = {}
    for value in order:
        for source in sources[value]:
            dependants.setdefault(source, []).append(value)
    pending = [(source, spaces.get(source, source.type.address_space)) for source in dependants]
    while pending:
        source, space = pending.pop()
        for value in dependants.get(source, ()) if space != _UNKNOWN else ():
            if spaces[value] not in (space, GENERIC):
                spaces[value] = space if spaces[value] == _UNKNOWN else GENERIC
                pending.append((value, spaces[value]))
    return {value: space for value, space in spaces.items() if space > GENERIC}


class _Rewriter:
    def __init__(self, work: Work, spaces: dict[ir.Value, int]) -> None:
        self._work = work
        self._twins: dict[ir.Value, ir.Value] = {}
        self._at_entry: list[ir.Instruction] = []
        self._after: dict[ir.Instruction, list[ir.Instruction]] = {}
        self._casts_back: dict[ir.Value, ir.Value] = {}
        self._settled: dict[ir.Value, ir.Value] = {}
        self._prefetches: list[tuple[ir.Instruction, ir.Value]] = []
        for value, space in spaces.items():
            self._twins[value] = self._twin(value, ir.pointer_type(space))
        for value, twin in self._twins.items():
            if (
                isinstance(value, ir.Instruction)
                and isinstance(twin, ir.Instruction)
                and twin.opcode == value.opcode != "addrspacecast"
            ):
                twin.operands = [self._twins.get(operand, operand) for operand in twin.operands]

    def _twin(self, value: ir.Value, type: ir.Type) -> ir.Value:
        if isinstance(value, Operation) and value.opcode == "addrspacecast":
            return value.operands[0]
        if isinstance(value, ir.ConstantExpression):
            base = self._twin(value.operands[0], type)
            assert isinstance(base, ir.Constant)
            return ir.ConstantExpression(
                value.opcode, type, [base, *value.operands[1:]], value.flags, value.element_type
            )
        assert isinstance(value, ir.Instruction | ir.Argument)
        if isinstance(value, ir.Instruction) and value.opcode != "alloca":
            twin = clone(value)
            twin.type = type
        else:
            twin = ir.Instruction("addrspacecast", type, [value], value.span)
        if isinstance(value, ir.Argument):
            self._at_entry.insert(0, twin)
        else:
            self._after[value] = [twin]
        return twin

    def rewrite(self) -> None:
        function, twins = self._work.function, self._twins
        for user in function.instructions():
            if user not in twins and not twins.keys().isdisjoint(user.operands):
                self._redirect(user)
        if len(function.blocks) > 1:
            self._work.note_uses(twin for twin in twins.values() if isinstance(twin, ir.Instruction))
        splice(after=self._after)
        prepend(function.blocks[0], self._at_entry)
        for user, pointer in self._prefetches:
            Inserter(self._work.module, user).call(_PREFETCH, ir.VOID, pointer, overloads=[pointer.type])
        replace(function, self._settled)

    def _redirect(self, user: ir.Instruction) -> None:
        specific = [self._twins.get(operand, operand) for operand in user.operands]
        if user.opcode == "addrspacecast" and specific[0].type is user.type:
            self._settled[user] = specific[0]
            self._work.report("this cast undoes an earlier one", user)
            return
        space = specific[0].type.address_space
        tested = _SPACE_TESTS.get(user.callee_name)
        if tested and space != PARAM and (space, tested) != (SHARED_CLUSTER, (SHARED,)):
            self._settled[user] = ir.ConstantInt(ir.I1, space in tested)
            self._work.report(f"the pointer is known to be in addrspace({space})", user)
            return
        if space in (CONSTANT, PARAM) and _is_prefetch(self._work, user):  # llc keeps the generic one too.
            self._prefetches.append((user, specific[0]))
        direct = self._direct_operands(user, specific)
        for index, operand in enumerate(user.operands):
            if index in direct and operand in self._twins:
                user.operands[index] = specific[index]
                self._work.report(f"the generic pointer is known to be a '{specific[index].type}'", user)
            elif operand in self._twins:
                user.operands[index] = self._cast_back(operand)
        if direct and user.opcode == "call":
            pointers.retype_memory_intrinsic(self._work.module, user)

    def _direct_operands(self, user: ir.Instruction, specific: list[ir.Value]) -> tuple[int, ...]:
        """The operands that may as well be in their own space."""
        if user.opcode in ADDRESS_OPERAND:
            has_specific_form = "volatile" not in user.flags or user.opcode in ("load", "store")
            return (ADDRESS_OPERAND[user.opcode],) if has_specific_form else ()
        if user.opcode == "icmp" and specific[0].type is specific[1].type:
            return 0, 1
        is_plain_transfer = pointers.is_memory_intrinsic(user) and not pointers.is_volatile_intrinsic(user)
        return (0, 1) if is_plain_transfer else ()

    def _cast_back(self, value: ir.Value) -> ir.Value:
        if not isinstance(value, ir.Instruction) or value.opcode in ("addrspacecast", "alloca"):
            return value
        if value not in self._casts_back:
            cast = ir.Instruction("addrspacecast", ir.PTR, [self._twins[value]], value.span)
            self._casts_back[value] = cast
            self._after[value].append(cast)
        return self._casts_back[value]
