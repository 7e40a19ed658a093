"""NaryReassociate: computes `(a + b) + c` as `(a + c) + b`, where `a + c` has been computed.

It does the same for products, and turns `&p[a + b]` into `&(&p[a])[b]`.
"""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

from nvisel import ir
from nvisel.passes import pointers
from nvisel.passes.editing import Inserter, erase, substitute
from nvisel.passes.work import Work

if TYPE_CHECKING:
    from nvisel.passes.analysis.expressions import Expression

_ASSOCIATIVE = ("add", "mul")
_REGROUPED = (*_ASSOCIATIVE, "getelementptr")
_MOST_ROUNDS = 8


def run(work: Work) -> None:
    for _ in range(_MOST_ROUNDS):
        nested = [
            each for each in work.function.instructions() if each.opcode in _REGROUPED and _nested(each)
        ]
        if not nested:
            return
        uses = Counter([value for each in work.function.instructions() for value in each.operands])
        candidates = {
            user for user in nested if user.opcode == "getelementptr" or 1 in map(uses.get, _nested(user))
        }
        if not candidates or not _Round(work, uses).regroup(candidates):
            return


def _inner(value: ir.Value, opcode: str) -> ir.Instruction | None:
    return value if isinstance(value, ir.Instruction) and value.opcode == opcode else None


def _unextended(index: ir.Value) -> ir.Value:
    extension = _inner(index, "sext") or _inner(index, "zext")
    return extension.operands[0] if extension else index


def _nested(user: ir.Instruction) -> list[ir.Value]:
    """The indices that are sums, or the operands of a sum or a product that are one too."""
    if user.type.kind == "vector":
        return []
    if user.opcode == "getelementptr":
        return [
            it for it in user.operands[1:] if type(it) is ir.Instruction and _inner(_unextended(it), "add")
        ]
    return [each for each in user.operands if type(each) is ir.Instruction and each.opcode == user.opcode]


class _Round:
    def __init__(self, work: Work, uses: Counter[ir.Value]) -> None:
        from nvisel.passes.analysis.evolution import Evolution

        self._work = work
        self._uses = uses
        self._evolution = Evolution(work)
        self._seen: dict[Expression, list[ir.Instruction]] = {}

    def regroup(self, candidates: set[ir.Instruction]) -> bool:
        evolution, settled = self._evolution, dict[ir.Value, ir.Value]()
        opcodes: set[str] = {each.opcode for each in candidates}
        opcodes |= set() if opcodes == {"getelementptr"} else set(_ASSOCIATIVE)
        for user in [each for block in evolution.shape.preorder() for each in block.instructions]:
            substitute([user], settled)
            if user.opcode not in opcodes or user.type.kind == "vector":
                continue
            value, kept = evolution.of(user), user
            regroup = self._address if user.opcode == "getelementptr" else self._arithmetic
            if user in candidates and not value.is_zero and (new := regroup(user)):
                settled[user] = kept = new
                self._uses[new] = self._uses[user]
                self._work.report("part of this has been computed already, in another order", user)
            self._seen.setdefault(value, []).append(kept)
        if settled:
            substitute(self._work.function.instructions(), settled)
            erase(candidates.intersection(settled))
            self._work.remove_dead()
        return bool(settled)

    def _earlier(self, wanted: Expression, user: ir.Instruction) -> ir.Instruction | None:
        """Each serves once a round, as in LLVM."""
        found = self._seen.get(wanted, [])
        while found:
            each = found.pop()
            if self._evolution.shape.precedes(each, user) and self._evolution.reuse(wanted, each):
                return each
        return None

    def _arithmetic(self, user: ir.Instruction) -> ir.Instruction | None:
        evolution = self._evolution
        combine = evolution.add if user.opcode == "add" else evolution.multiply
        for first, last in user.operands, user.operands[::-1]:
            inner = _inner(first, user.opcode) if self._uses[first] == 1 else None
            for early, late in (inner.operands, inner.operands[::-1]) if inner else ():
                if evolution.of(late) is evolution.of(last):
                    continue
                if found := self._earlier(combine(evolution.of(early), evolution.of(last)), user):
                    self._uses[found] += 1
                    return Inserter(self._work.module, user).make(user.opcode, user.type, found, late)
        return None

    def _address(self, user: ir.Instruction) -> ir.Instruction | None:
        from nvisel.passes.analysis.known_bits import is_non_negative

        evolution, work, types = self._evolution, self._work, pointers.indexed_types(user)
        index_type, last = work.layout.index_type(user.type), user.operands[-1]
        element = types[-1].member(last.value if isinstance(last, ir.ConstantInt) else 0)
        for position, index in enumerate(() if pointers.is_free_address(user, work) else user.operands[1:]):
            total, size = (
                _inner(_unextended(index), "add"),
                work.layout.size(types[position].element if types[position].kind != "struct" else ir.I8),
            )
            if not total or not work.layout.size(element) or size % work.layout.size(element):
                continue
            if _inner(index, "zext") and not is_non_negative(work, total):
                continue
            if total.type.bits < index_type.bits and "nsw" not in total.flags:
                continue
            for early, late in total.operands, total.operands[::-1]:
                indices = list(map(evolution.of, user.operands[1:]))
                indices[position] = evolution.resize(evolution.of(early), index.type.bits, True)
                if found := self._earlier(evolution.address(user, indices), user):
                    builder, count = Inserter(work.module, user), size // work.layout.size(element)
                    late = builder.resize(late, index_type, "sext")
                    late = builder.binary("mul", late, count) if count > 1 else late
                    flags = user.flags & found.flags & {"inbounds"}
                    return builder.make(
                        "getelementptr", user.type, found, late, flags=flags, element_type=element
                    )
        return None
