"""Finds free negations of floats: those that cancel another, or fold into a constant or a subtraction."""

from collections.abc import Callable
from typing import NamedTuple

from nvisel.dag.factory import DAG
from nvisel.dag.node import Value

_DEEPEST = 6


class Negation(NamedTuple):
    saves: bool
    """Whether it has one operation fewer than the value itself."""
    make: Callable[[], Value]


def negation(dag: DAG, value: Value, depth: int = 0) -> Negation | None:
    """A way to compute `-value` with no more operations than `value` takes."""
    opcode, operands = value.opcode, value.operands
    if opcode == "fneg":
        return Negation(True, lambda: operands[0])
    if opcode == "ConstantFP":
        opposite = dag.op("fneg", value.type, value)
        return Negation(False, lambda: opposite) if value.has_one_use or opposite.users else None
    if depth > _DEEPEST or not value.has_one_use:
        return None
    if opcode == "build_vector" and all(lane.opcode == "ConstantFP" for lane in operands):
        return Negation(False, lambda: dag.vector([dag.op("fneg", lane.type, lane) for lane in operands]))
    if opcode in ("fmul", "fdiv", "fp_extend", "fp_round"):
        best = _best(dag, operands, depth)
        is_doubling = opcode == "fmul" and 1 in best and operands[1] is dag.real(2, value.type)
        return None if is_doubling else _through(dag, value, best)  # That becomes a sum.
    if opcode == "select":
        arms = {at: found for at in (1, 2) if (found := negation(dag, operands[at], depth + 1))}
        return (
            _through(dag, value, arms)
            if len(arms) == 2 and any(each.saves for each in arms.values())
            else None
        )
    if opcode not in ("fadd", "fsub", "fma"):
        return None
    if "nsz" not in value.node.flags and not dag.context.allows("no-signed-zeros"):
        return None  # x + -x is +0, and so is the sum of their negations.
    if opcode == "fma":
        addend, factor = negation(dag, operands[2], depth + 1), _best(dag, operands[:2], depth)
        return _through(dag, value, {**factor, 2: addend}) if addend and factor else None
    if opcode == "fsub":
        return Negation(False, lambda: _remade(dag, value, "fsub", operands[::-1]))
    if not (terms := _best(dag, operands, depth)):
        return None
    ((at, term),) = terms.items()
    return Negation(term.saves, lambda: _remade(dag, value, "fsub", [term.make(), operands[1 - at]]))


def _best(dag: DAG, operands: list[Value], depth: int) -> dict[int, Negation]:
    """The one operand that is best negated, if any can be, by its position."""
    found = [(at, each) for at, operand in enumerate(operands) if (each := negation(dag, operand, depth + 1))]
    return dict(sorted(found, key=lambda each: not each[1].saves)[:1])


def _remade(dag: DAG, value: Value, opcode: str, operands: list[Value]) -> Value:
    with dag.standing_for(value.node):
        return dag.op(opcode, value.type, *operands, flags=value.node.flags)


def _through(dag: DAG, value: Value, negated: dict[int, Negation]) -> Negation | None:
    def make() -> Value:
        operands = [negated[at].make() if at in negated else each for at, each in enumerate(value.operands)]
        return _remade(dag, value, value.opcode, operands)

    return Negation(any(each.saves for each in negated.values()), make) if negated else None
