"""The typing rules that instructions and constant expressions share. A broken rule raises `TypeRuleError`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from nvisel.ir.types import I32, Type, vector_type
from nvisel.ir.values import Constant, ConstantInt, Undef, Value, element_of


class TypeRuleError(Exception):
    """Carries a message to the parser, which knows the place."""


def _same_bits(source: Type, result: Type) -> bool:
    if "pointer" in (source.scalar.kind, result.scalar.kind):
        return source.scalar is result.scalar and (source.count or 1) == (result.count or 1)
    return 0 < source.scalar.bits * (source.count or 1) == result.scalar.bits * (result.count or 1)


CASTS: dict[str, tuple[str, str, Callable[[Type, Type], bool] | None]] = {
    "trunc": ("integer", "integer", lambda source, result: source.bits > result.bits),
    "zext": ("integer", "integer", lambda source, result: source.bits < result.bits),
    "sext": ("integer", "integer", lambda source, result: source.bits < result.bits),
    "fptrunc": ("float", "float", lambda source, result: source.bits > result.bits),
    "fpext": ("float", "float", lambda source, result: source.bits < result.bits),
    "fptoui": ("float", "integer", None),
    "fptosi": ("float", "integer", None),
    "uitofp": ("integer", "float", None),
    "sitofp": ("integer", "float", None),
    "ptrtoint": ("pointer", "integer", None),
    "inttoptr": ("integer", "pointer", None),
    "addrspacecast": ("pointer", "pointer", lambda source, result: source is not result),
    "bitcast": ("", "", None),
}


def check_cast(opcode: str, source: Type, result: Type) -> None:
    if opcode == "bitcast":
        valid = _same_bits(source, result)
    else:
        source_kind, result_kind, condition = CASTS[opcode]
        before, after = source.scalar, result.scalar
        valid = before.kind == source_kind and after.kind == result_kind and source.count == result.count
        valid = valid and (condition is None or condition(before, after))
    if not valid:
        raise TypeRuleError(f"'{opcode}' cannot turn '{source}' into '{result}'")


def uniform_integer(value: Value) -> ConstantInt | None:
    """A constant integer, or the one in every lane of a vector."""
    if isinstance(value, ConstantInt):
        return value
    if value.type.kind != "vector" or not isinstance(value, Constant):
        return None
    first, *rest = (element_of(value, lane) for lane in range(value.type.count))
    if not isinstance(first, ConstantInt):
        return None
    is_uniform = all(isinstance(lane, ConstantInt) and lane.value == first.value for lane in rest)
    return first if is_uniform else None


def address_type(element: Type, operands: Sequence[Value]) -> Type:
    """The type of a `getelementptr`."""
    result = operands[0].type
    if result.scalar.kind != "pointer":
        raise TypeRuleError(f"'getelementptr' starts from a pointer, not from '{result}'")
    for position in range(1, len(operands)):
        index = operands[position].type
        if index.kind == "vector":
            if result.count not in (0, index.count):
                raise TypeRuleError("the vectors of a 'getelementptr' must all have one length")
            result, index = index.with_scalar(result.scalar), index.element
        if index.kind != "integer":
            raise TypeRuleError(f"an index must be an integer, not '{index}'")
        if position == 1:
            continue
        if element.kind == "struct":
            field = uniform_integer(operands[position])
            if field is None or index is not I32:
                raise TypeRuleError(f"an index into '{element}' must be a constant i32")
            element = member_type(element, (field.value,))
        elif element.kind in ("array", "vector"):
            element = element.element
        else:
            raise TypeRuleError(f"too many indices: '{element}' has no elements")
    return result


def member_type(type: Type, indices: Sequence[int]) -> Type:
    for index in indices:
        if not type.is_aggregate or index >= (type.count or len(type.fields)):
            raise TypeRuleError(f"'{type}' has no member {index}")
        type = type.member(index)
    return type


def lane_type(vector: Value, index: Value) -> Type:
    if vector.type.kind != "vector" or index.type.kind != "integer":
        raise TypeRuleError(
            f"expected a vector and an integer index, found '{vector.type}' and '{index.type}'"
        )
    return vector.type.element


def shuffle_mask(left: Value, right: Value, mask: Value) -> tuple[Type, tuple[int, ...]]:
    """The type of a `shufflevector`, and its mask with -1 for poison."""
    if left.type.kind != "vector" or left.type is not right.type:
        raise TypeRuleError("'shufflevector' takes two vectors of one type")
    if not isinstance(mask, Constant) or mask.type.kind != "vector" or mask.type.element is not I32:
        raise TypeRuleError("the mask of 'shufflevector' must be a constant vector of i32")
    lanes = []
    for position in range(mask.type.count):
        lane = element_of(mask, position)
        if isinstance(lane, ConstantInt) and lane.value < 2 * left.type.count:
            lanes.append(lane.value)
        elif isinstance(lane, Undef):
            lanes.append(-1)
        else:
            raise TypeRuleError(f"element {position} of the mask names no lane of the two vectors")
    return vector_type(left.type.element, len(lanes)), tuple(lanes)
