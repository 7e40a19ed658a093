"""The TableGen added after LLVM 21: four bang operators, and `let append` and `let prepend`."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from nvisel.tablegen import operators
from nvisel.tablegen.call import Call
from nvisel.tablegen.cursor import Cursor
from nvisel.tablegen.environment import Environment, Expression
from nvisel.tablegen.expressions import concatenate, gather, variable
from nvisel.tablegen.faults import Fault
from nvisel.tablegen.types import DAG, INT, NUMBER, STRING, ListType
from nvisel.tablegen.values import Dag


def join_to_field(parser: Cursor, mode: str, place: int, old: Expression, added: Expression) -> Expression:
    parts = [old, added] if mode == "append" else [added, old]
    if old.type is STRING:
        return concatenate(parts, parser.keeper.budget, place)
    if old.type is DAG:
        return parser.apply_growing(operators.concatenate_dags, [gather(parts, DAG.list())], DAG, place)
    if type(old.type) is not ListType:
        raise Fault(f"'let {mode}' needs a list, a string or a dag, not a field of type '{old.type}'", place)
    return parser.join_lists(parts, old.type, place)


def _getdagopname(call: Call) -> Expression:
    return call.apply(lambda dag: operators.to_dag(dag).name, [call.operand(["dag"])], STRING)


def _setdagopname(call: Call) -> Expression:
    def renamed(dag: Any, name: str | None) -> Dag:
        return Dag(operators.to_dag(dag).operator, name, dag.args, dag.names)

    return call.apply(renamed, [call.operand(["dag"]), call.operand(["string", "?"])], DAG)


def _switch(call: Call) -> Expression:
    """`!switch(key, case: value, ..., default)`. Only the chosen value is evaluated."""
    parser, key = call.parser, call.operand([*NUMBER, "string", "record"])
    tests: list[Expression] = []
    values: list[Expression] = []
    last = call.operand()
    while parser.accept(":"):
        tests.append(call.apply(operators.COMPARISONS["!eq"], [key, last], INT))
        values.append(parser.parse_value(call.expected))
        last = call.operand()
    result = call.common_type([*values, last])
    convert = partial(operators.convert, wanted=result)
    *runs, default = (call.apply(convert, [each], result).runner() for each in (*values, last))
    cases = list(zip([test.runner() for test in tests], runs, strict=True))

    def run(environment: Environment) -> Any:
        return next((value for test, value in cases if test(environment)), default)(environment)

    return call.compiled(run, result, not any(each.run for each in (*tests, *values, last)))


def _sort(call: Call) -> Expression:
    """`!sort(variable, list, key)`, which keeps the order of equal keys."""
    name, slot = call.iterator()
    source = call.operand(["list"])
    assert type(source.type) is ListType
    key = call.body({name: variable(slot, source.type.element)})
    if key.type.kind not in (*NUMBER, "string"):
        raise Fault(f"!sort needs a number or a string as its key, not {key.describe()}", call.place)
    run_key, run_source, paid = key.runner(), source.runner(), call.meter()
    comparable = operators.to_text if key.type is STRING else operators.to_int

    def run(environment: Environment) -> tuple[Any, ...]:
        def rank(element: Any) -> Any:
            environment[slot] = element
            return comparable(run_key(environment))

        return tuple(sorted(paid(run_source(environment)), key=rank))

    return call.compiled(run, source.type, not source.run)


LATER_OPERATORS: dict[str, Callable[[Call], Expression]] = {
    "!getdagopname": _getdagopname,
    "!setdagopname": _setdagopname,
    "!switch": _switch,
    "!sort": _sort,
}
