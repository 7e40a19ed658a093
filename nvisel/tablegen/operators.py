"""What the bang operators compute: plain values in, a plain value out.

The parser has checked the static types, but any operand may still be `?`. An operator that LLVM would leave
unfolded raises Unresolved, and one that LLVM reports raises Fault.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from nvisel.tablegen import limits, regexes
from nvisel.tablegen.faults import Fault, Unresolved
from nvisel.tablegen.printer import brief, show
from nvisel.tablegen.types import BIT, DAG, INT, STRING, BitsType, ListType, Type
from nvisel.tablegen.values import Bits, Code, Dag, Record, Symbol

INT_MAX = (1 << 63) - 1
_MASK = (1 << 64) - 1
Values = tuple[Any, ...]


def wrap(number: int) -> int:
    """A number as a signed 64-bit integer."""
    return number if -INT_MAX <= number <= INT_MAX else ((number + INT_MAX + 1) & _MASK) - INT_MAX - 1


def _expected(what: str, value: Any) -> Unresolved:
    return Unresolved(f"expected {what}, but the value is {brief(value)}")


def to_int(value: Any) -> int:
    if type(value) is int:
        return value
    if type(value) is Bits and (number := value.value) is not None:
        return wrap(number)
    raise _expected("a number", value)


def to_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    return value.name if isinstance(value, Record) else str(to_int(value))


def to_list(value: Any) -> Values:
    if type(value) is tuple:
        return value
    raise _expected("a list", value)


def to_string(value: Any) -> str:
    if isinstance(value, str):
        return value
    raise _expected("a string", value)


def to_dag(value: Any) -> Dag:
    if type(value) is Dag:
        return value
    raise _expected("a dag", value)


def convert(value: Any, wanted: Type) -> Any:
    """The same value in another type's form."""
    kind = type(value)
    if value is None:
        return None
    if wanted is INT:
        return to_int(value)
    if wanted is BIT:
        if kind is Symbol or (kind is int and 0 <= value <= 1):
            return value
        if kind is Bits and len(value.bits) == 1:
            return value.bits[0]
    elif type(wanted) is BitsType:
        width = wanted.width
        if kind is Bits and len(value.bits) == width:
            return value
        if kind is int and (width >= 64 or value >> width == 0 or (width and value >> (width - 1) == -1)):
            return Bits.of(value & _MASK, width)
        if kind is Symbol and width == 1:
            return Bits((value,))
    elif type(wanted) is ListType:
        if kind is tuple:
            return tuple([convert(element, wanted.element) for element in value])
    elif has_type(value, wanted):
        return value
    raise Unresolved(f"{brief(value)} is not a value of type '{wanted}'")


def has_type(value: Any, wanted: Type) -> bool:
    """Whether a value's own type converts to another."""
    if isinstance(value, Record):
        return value.type.is_a(wanted)
    if isinstance(value, str):
        return wanted is STRING
    if type(value) is Bits:
        width = len(value.bits)
        return wanted is INT or (wanted.width if type(wanted) is BitsType else wanted is BIT) == width
    if type(value) is tuple:
        return type(wanted) is ListType and all(e is None or has_type(e, wanted.element) for e in value)
    return wanted is DAG if type(value) is Dag else INT.converts_to(wanted)


def is_complete(value: Any) -> bool:
    """Whether no part of a value is `?`."""
    if type(value) is tuple:
        return all(map(is_complete, value))
    return None not in value.bits if type(value) is Bits else value is not None


def is_instance(wanted: Type, value: Any) -> int:
    if value is None:
        raise _expected("a record", value)
    return int(has_type(value, wanted))


# Numbers


def _arithmetic(function: Callable[[int, int], int]) -> Callable[[Any, Any], int]:
    return lambda left, right: wrap(function(to_int(left), to_int(right)))


def _divide(left: int, right: int) -> int:
    if right == 0:
        raise Fault("!div divides by zero")
    if left < -INT_MAX and right == -1:
        raise Fault("!div overflows 64 bits")
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


ARITHMETIC = {
    "!add": _arithmetic(operator.add),
    "!sub": _arithmetic(operator.sub),
    "!mul": _arithmetic(operator.mul),
    "!div": _arithmetic(_divide),
    "!and": _arithmetic(operator.and_),
    "!or": _arithmetic(operator.or_),
    "!xor": _arithmetic(operator.xor),
    # A count outside 0...63 is undefined in LLVM's C++; its processors use the low six bits.
    "!shl": _arithmetic(lambda value, count: value << (count & 63)),
    "!sra": _arithmetic(lambda value, count: value >> (count & 63)),
    "!srl": _arithmetic(lambda value, count: (value & _MASK) >> (count & 63)),
}


def log_two(value: Any) -> int:
    if to_int(value) <= 0:
        raise Fault(f"!logtwo needs a positive number, not {to_int(value)}")
    return to_int(value).bit_length() - 1


def equal(left: Any, right: Any) -> int:
    if type(left) is Bits or type(right) is Bits or type(left) is Symbol or type(right) is Symbol:
        return 1 if to_int(left) == to_int(right) else 0
    if left is None or right is None:
        raise Unresolved("'?' cannot be compared")
    return 1 if left == right else 0


def _ordering(function: Callable[[Any, Any], bool]) -> Callable[[Any, Any], int]:
    def compare(left: Any, right: Any) -> int:
        if isinstance(left, str):
            return int(function(_bytes(left), _bytes(right)))
        return int(function(to_int(left), to_int(right)))

    return compare


COMPARISONS: dict[str, Callable[[Any, Any], int]] = {
    "!eq": equal,
    "!ne": lambda left, right: 1 - equal(left, right),
    "!lt": _ordering(operator.lt),
    "!le": _ordering(operator.le),
    "!gt": _ordering(operator.gt),
    "!ge": _ordering(operator.ge),
}


def slice_bits(positions: list[int], value: Any) -> Bits:
    if value is None:
        return Bits((None,) * len(positions))
    bits = value.bits if type(value) is Bits else Bits.of(to_int(value), max(positions) + 1).bits
    return Bits(tuple([bits[position] for position in positions]))


# Strings. LLVM counts and orders them by bytes, and knows the case of ASCII letters alone.


def _bytes(text: Any) -> bytes:
    return to_string(text).encode(errors="surrogateescape")


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def to_lower(text: Any) -> str:
    return _text(_bytes(text).lower())


def to_upper(text: Any) -> str:
    return _text(_bytes(text).upper())


def _check_start(name: str, start: int, data: bytes) -> None:
    if not 0 <= start <= len(data):
        raise Fault(f"{name} starts at {start}, outside 0...{len(data)}")


def substring(text: Any, start: Any, length: Any = INT_MAX) -> str:
    data, start, length = _bytes(text), to_int(start), to_int(length)
    _check_start("!substr", start, data)
    if length < 0:
        raise Fault(f"!substr has the negative length {length}")
    part = _text(data[start : start + length])
    return Code(part) if type(text) is Code else part


def find(text: Any, wanted: Any, start: Any = 0) -> int:
    data = _bytes(text)
    _check_start("!find", to_int(start), data)
    return data.find(_bytes(wanted), to_int(start))


def substitute(old: Any, new: Any, target: Any) -> Any:
    if isinstance(old, str) and isinstance(new, str) and isinstance(target, str):
        if not old:
            raise Fault("!subst cannot replace the empty string")
        if len(new) > len(old):
            limits.check_string(len(target) + target.count(old) * (len(new) - len(old)))
        return str(target.replace(old, new))
    if isinstance(old, Record) and isinstance(new, Record) and isinstance(target, Record):
        return new if target is old else target
    raise Unresolved(f"!subst needs three strings or three records, and its target is {brief(target)}")


def interleave(elements: Any, separator: Any) -> str:
    texts = [to_text(element) for element in to_list(elements)]
    limits.check_string(sum(map(len, texts)) + len(to_string(separator)) * len(texts))
    joined = to_string(separator).join(texts)
    return Code(joined) if Code in map(type, texts[1:]) else str(joined)


def match(text: Any, regex: Any) -> int:
    return int(*regexes.search(to_string(regex), [to_string(text)]))


def represent(value: Any) -> str:
    return value.text() if isinstance(value, Record) else show(value)


# Lists


def size(value: Any) -> int:
    if type(value) is tuple:
        return len(value)
    if type(value) is Dag:
        return len(value.args)
    return len(value if to_string(value).isascii() else _bytes(value))


def head(elements: Any) -> Any:
    if not to_list(elements):
        raise Unresolved("!head has an empty list")
    return elements[0]


def tail(elements: Any) -> Values:
    if not to_list(elements):
        raise Unresolved("!tail has an empty list")
    return to_list(elements)[1:]


def element_at(elements: Any, index: Any) -> Any:
    if not 0 <= to_int(index) < len(to_list(elements)):
        raise Unresolved(f"index {to_int(index)} is outside a list of {len(elements)} elements")
    return elements[to_int(index)]


def slice_list(elements: Any, indices: Any) -> Values:
    return tuple([element_at(elements, index) for index in to_list(indices)])


def flatten(lists: Any) -> Values:
    joined: list[Any] = []
    for each in to_list(lists):
        joined += to_list(each)
        limits.check_list(len(joined))
    return tuple(joined)


def splat(value: Any, count: Any) -> Values:
    if value is None or to_int(count) < 0:
        raise Unresolved("!listsplat needs a value, and a count that is not negative")
    limits.check_list(to_int(count))
    return (value,) * to_int(count)


def _comparable(value: Any) -> Any:
    """What `!eq` would compare, or None if it would not."""
    if type(value) is Bits:
        return None if value.value is None else to_int(value)
    return value if isinstance(value, int | str | Record) else None


def remove(elements: Any, unwanted: Any) -> Values:
    dropped = set(map(_comparable, to_list(unwanted))) - {None}
    return tuple([element for element in to_list(elements) if _comparable(element) not in dropped])


def number_range(start: Any, end: Any, step: Any = 1) -> Values:
    start, end, step = to_int(start), to_int(end), to_int(step)
    if step == 0:
        raise Fault("the step of !range is 0")
    limits.check_list(-((start - end) // step))
    return tuple(range(start, end, step))


def closed_range(first: Any, last: Any) -> Values:
    step = 1 if to_int(first) <= to_int(last) else -1
    return number_range(first, to_int(last) + step, step)


# Dags


def concatenate_dags(dags: Values) -> Dag:
    chosen = None
    args: Values = ()
    names: Values = ()
    for dag in map(to_dag, dags):
        if dag.operator is not None and dag.operator is not chosen:
            if not isinstance(dag.operator, Record):
                raise _expected("a record as the operator", dag.operator)
            if chosen is not None:
                raise Fault(f"!con joins dags with different operators, {chosen} and {dag.operator}")
            chosen = dag.operator
        args += dag.args
        names += dag.names
        limits.check_list(len(args))
    return Dag(chosen, None, args, names)


def make_dag(dag_operator: Any, args: Any, names: Any) -> Dag:
    if args is None:
        args = (None,) * len(to_list(names))
    if names is None:
        names = (None,) * len(args)
    if len(args) != len(names):
        raise Unresolved(f"!dag has {len(args)} arguments but {len(names)} names")
    return Dag(dag_operator, None, args, names)


def _argument_index(dag: Dag, key: Any) -> int:
    if isinstance(key, str):
        if key not in dag.names:
            raise Fault(f"the dag has no argument named '{key}'")
        return dag.names.index(key)
    if not 0 <= to_int(key) < len(dag.args):
        raise Fault(f"index {to_int(key)} is outside a dag of {len(dag.args)} arguments")
    return to_int(key)


def get_dag_operator(wanted: Type, dag: Any) -> Any:
    found = to_dag(dag).operator
    if found is None or not has_type(found, wanted):
        raise Fault(f"the dag's operator {brief(found)} is not of type '{wanted}'")
    return found


def set_dag_operator(dag: Any, new: Any) -> Dag:
    if new is None:
        raise _expected("a record", new)
    return Dag(new, None, to_dag(dag).args, dag.names)


def get_dag_argument(wanted: Type, dag: Any, key: Any) -> Any:
    found = to_dag(dag).args[_argument_index(dag, key)]
    return found if found is not None and has_type(found, wanted) else None


def get_dag_name(dag: Any, index: Any) -> str | None:
    return to_dag(dag).names[_argument_index(dag, index)]


def _replaced(values: Values, index: int, new: Any) -> Values:
    return (*values[:index], new, *values[index + 1 :])


def set_dag_argument(dag: Any, key: Any, new: Any) -> Dag:
    index = _argument_index(to_dag(dag), key)
    return Dag(dag.operator, dag.name, _replaced(dag.args, index, new), dag.names)


def set_dag_name(dag: Any, key: Any, new: Any) -> Dag:
    index = _argument_index(to_dag(dag), key)
    return Dag(dag.operator, dag.name, dag.args, _replaced(dag.names, index, new))
