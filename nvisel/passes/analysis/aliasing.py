"""An instruction and a load or a store in; whether the first may touch the second's bytes out."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import cached_property

from nvisel import ir
from nvisel.passes import pointers
from nvisel.passes.editing import users
from nvisel.passes.work import NONE, READS, Work

_LOOK_THROUGH = 6
_Terms = dict[ir.Value, int]
_UNRELATED_OBJECTS = ("load", "call", "inttoptr")


def accessed(access: ir.Instruction) -> tuple[ir.Value, ir.Type]:
    """The pointer and the type."""
    return access.operands[pointers.ADDRESS_OPERAND[access.opcode]], pointers.accessed_type(access)


class Aliasing:
    def __init__(self, work: Work) -> None:
        self._work = work
        self._escapes: dict[ir.Value, bool] = {}

    def may_conflict(self, other: ir.Instruction, access: ir.Instruction) -> bool:
        """Whether the two must keep their order: one may write what the other reads or writes."""
        work, (pointer, type) = self._work, accessed(access)
        effect = work.effect(other)
        if effect == NONE or (access.opcode == "load" and (effect == READS or self._is_constant(pointer))):
            return False
        if other.ordering not in ("", "unordered") and (
            other.ordering != "monotonic" or other.opcode in ("load", "store")
        ):
            return True
        if _are_in_other_scopes(access, other) or _are_in_other_scopes(other, access):
            return False
        size = work.layout.store_size(type)
        if other.opcode in pointers.ADDRESS_OPERAND:
            other_pointer, other_type = accessed(other)
            is_apart = _have_other_types(access.metadata, other.metadata)
            return not is_apart and self._may_overlap(
                pointer, size, other_pointer, work.layout.store_size(other_type)
            )
        reach = self._reach(other) if other.opcode == "call" else "any"
        if reach == "any" and not self._is_private(pointers.underlying_object(pointer)):
            return True
        passed = [] if reach == "none" else [each for each in other.operands if each.type.kind == "pointer"]
        return any(self._may_overlap(pointer, size, each, None) for each in passed)

    def _reach(self, call: ir.Instruction) -> str:
        """Which memory a call can touch: `any`, that of its `arguments`, or `none` that the function sees."""
        if isinstance(call.callee, ir.InlineAsm):
            is_opaque = "sideeffect" in call.callee.flags or "~{memory}" in call.callee.constraints
            return "any" if is_opaque else "none"
        intrinsic = self._work.intrinsic(call)
        if intrinsic is None or intrinsic.is_convergent or "IntrHasSideEffects" in intrinsic.properties:
            return "any"
        if not intrinsic.properties.isdisjoint(("IntrArgMemOnly", "IntrInaccessibleMemOrArgMemOnly")):
            return "arguments"
        return "any" if intrinsic.properties.isdisjoint(("IntrInaccessibleMemOnly", "IntrNoMem")) else "none"

    def _is_constant(self, pointer: ir.Value) -> bool:
        origin = pointers.underlying_object(pointer)
        if isinstance(origin, ir.Argument):
            return "noalias" in origin.attributes and "readonly" in origin.attributes
        is_constant = isinstance(origin, ir.GlobalVariable) and origin.constant
        return is_constant or _space(pointer) in self._work.target.read_only_spaces

    @cached_property
    def _used_by(self) -> dict[ir.Value, list[ir.Instruction]]:
        return users(self._work.function)

    def _is_private(self, origin: ir.Value) -> bool:
        """Whether it is a stack slot whose address is only ever used to load and store."""
        if not isinstance(origin, ir.Instruction) or origin.opcode != "alloca":
            return False
        if origin not in self._escapes:
            pending, self._escapes[origin] = [origin], False
            for pointer in pending:
                for user in self._used_by.get(pointer, ()):
                    if user.opcode in ("getelementptr", "addrspacecast", "bitcast"):
                        pending.append(user)
                    elif not user.callee_name.startswith(("llvm.lifetime.", *pointers.MEMORY_INTRINSICS)):
                        is_access = user.opcode == "load" or (
                            user.opcode == "store" and user.operands[0] is not pointer
                        )
                        self._escapes[origin] |= not is_access
        return not self._escapes[origin]

    def _may_overlap(self, one: ir.Value, size: int, other: ir.Value, other_size: int | None) -> bool:
        if not self._work.target.may_overlap(_space(one), _space(other)):
            return False
        if all(self._are_distinct(left, right) for left in _origins(one) for right in _origins(other)):
            return False
        (start, terms, offset), (other_start, other_terms, other_offset) = (
            self._terms(one),
            self._terms(other),
        )
        if start is not other_start or other_size is None or one.type is not other.type:
            return True
        # The distance is a constant plus multiples of a power of two, which holds even if addresses wrap.
        weights = [terms.get(each, 0) - other_terms.get(each, 0) for each in {*terms, *other_terms}]
        period = math.gcd(1 << self._work.layout.bits(one.type), *weights)
        distance = (other_offset - offset) % period
        return not size <= distance <= period - other_size

    def _are_distinct(self, one: ir.Value, other: ir.Value) -> bool:
        if one is other:
            return False
        for left, right in (one, other), (other, one):
            is_local = _is_identified(left) and not isinstance(left, ir.GlobalValue)
            if (_is_identified(left) and _is_identified(right)) or (
                is_local and isinstance(right, ir.Argument)
            ):
                return True
            if (
                self._is_private(left)
                and isinstance(right, ir.Instruction)
                and right.opcode in _UNRELATED_OBJECTS
            ):
                return True
        return False

    def _terms(self, pointer: ir.Value) -> tuple[ir.Value, _Terms, int]:
        """A pointer as a start, multiples of some indices, and a constant."""
        layout, terms, offset = self._work.layout, _Terms(), 0
        for _ in range(_LOOK_THROUGH):
            if not isinstance(pointer, pointers.Operation) or pointer.opcode != "getelementptr":
                break
            for type, index in zip(pointers.indexed_types(pointer), pointer.operands[1:], strict=True):
                if isinstance(index, ir.ConstantInt):
                    offset += pointers.index_offset(type, index, layout)
                else:
                    terms[index] = terms.get(index, 0) + layout.size(type.element)
            pointer = pointer.operands[0]
        return pointer, terms, offset


def _space(pointer: ir.Value) -> int:
    return pointer.type.address_space or pointers.underlying_object(pointer).type.address_space


def _origins(pointer: ir.Value) -> list[ir.Value]:
    """The objects that it may point into, through phis and selects."""
    found = [pointers.underlying_object(pointer)]
    choices = []
    for each in found:
        if isinstance(each, ir.Instruction) and each.opcode in ("phi", "select") and len(found) < 16:
            choices.append(each)
            arms = dict.fromkeys(map(pointers.underlying_object, each.operands[each.opcode == "select" :]))
            found += [arm for arm in arms if arm not in found]
    return [each for each in found if each not in choices] or found


def _is_identified(origin: ir.Value) -> bool:
    """LLVM's identified object: a stack slot, a global or a `noalias` pointer. No two of them alias."""
    if isinstance(origin, ir.Argument):
        return "noalias" in origin.attributes or "byval" in origin.attributes
    if isinstance(origin, ir.Instruction):
        return origin.opcode == "alloca" or "noalias" in origin.result_attributes
    return isinstance(origin, ir.GlobalVariable) and origin.initializer is not None


def _nodes(node: ir.MetadataNode | None) -> list[ir.MetadataNode]:
    return [each for each in node.operands if isinstance(each, ir.MetadataNode)] if node else []


def _are_in_other_scopes(one: ir.Instruction, other: ir.Instruction) -> bool:
    """Whether, in some domain, `other` is `!noalias` with every `!alias.scope` of `one`."""
    domains: dict[ir.Metadata, set[ir.MetadataNode]] = {}
    for scope in _nodes(one.metadata.get("alias.scope")):
        domains.setdefault(scope.operands[1] if scope.operands[1:] else None, set()).add(scope)
    return any(scopes.issubset(_nodes(other.metadata.get("noalias"))) for scopes in domains.values())


def _enclosed(type: ir.MetadataNode, offset: int) -> Iterator[tuple[ir.MetadataNode, int]]:
    """From a type of `!tbaa` to its member at an offset, and so on, and then up to the root of all types."""
    for _ in range(64):
        yield type, offset
        starts = [each.value for each in type.operands if isinstance(each, ir.ConstantInt)] or [0]
        members = [pair for pair in zip(_nodes(type), starts, strict=False) if pair[1] <= offset]
        if not members:
            return
        type, offset = members[-1][0], offset - members[-1][1]


def _have_other_types(*metadata: Mapping[str, ir.MetadataNode]) -> bool:
    paths = []
    for each in metadata:
        match each["tbaa"].operands if "tbaa" in each else []:
            case [
                ir.MetadataNode(operands=[str(), *_]) as whole,
                ir.MetadataNode(),
                ir.ConstantInt() as at,
                *_,
            ]:
                paths.append(list(_enclosed(whole, at.value)))
            case _:
                return False
    for outer, inner in paths, paths[::-1]:
        for type, offset in outer:
            if type is inner[0][0]:
                return offset != inner[0][1]
    return paths[0][-1][0] is paths[1][-1][0]
