"""The syntax and the typing rule of each bang operator: a call in, an expression out.

Most operators evaluate all their operands, and are a function in `operators`. Those that choose, loop or
look for records are compiled here.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from nvisel.tablegen import operators
from nvisel.tablegen.call import Call
from nvisel.tablegen.cursor import Cursor
from nvisel.tablegen.environment import Environment, Expression, Moment, Run
from nvisel.tablegen.expressions import ListLiteral, concatenate, fold, gather, placed, variable
from nvisel.tablegen.extensions import LATER_OPERATORS
from nvisel.tablegen.faults import Fault, Unresolved
from nvisel.tablegen.operators import to_int
from nvisel.tablegen.types import (
    ANY_RECORD,
    BIT,
    DAG,
    INT,
    NUMBER,
    STRING,
    UNSET,
    ListType,
    RecordType,
    Type,
    common_type,
)
from nvisel.tablegen.values import Dag

_ASSOCIATIVE = ("!add", "!mul", "!and", "!or", "!xor")


Syntax = Callable[[Call], Expression]


def parse_operator(parser: Cursor, name: str, expected: Type | None) -> Expression:
    rule = _RULES.get(name) or LATER_OPERATORS.get(name)
    if rule is None:
        raise Fault(f"there is no operator '{name}'", parser.position - 1)
    call = Call(parser, name, expected)
    return call.finish(rule(call))


def _plain(function: Callable[..., Any], result: Type, *kinds: Sequence[str]) -> Syntax:
    """The rule of an operator with a fixed list of operands and a fixed type."""
    return lambda call: call.apply(function, [call.operand(each) for each in kinds], result)


# Numbers and choices


def _arithmetic(call: Call) -> Expression:
    if call.name in _ASSOCIATIVE:
        operands = call.operands(NUMBER, INT)
    else:
        operands = [call.operand(NUMBER, INT), call.operand(NUMBER, INT)]
    function = operators.ARITHMETIC[call.name]
    if call.name in ("!and", "!or") and any(each.run for each in operands):
        return _short_circuit(call, operands)
    result = operands.pop()
    while operands:
        result = call.apply(function, [operands.pop(), result], INT)
    return result


def _short_circuit(call: Call, operands: list[Expression]) -> Expression:
    """`!and` stops at an operand that is 0, and `!or` at one with all bits set."""
    runs = [operand.runner() for operand in operands]

    def run_and(environment: Environment) -> int:
        result = -1
        for run in runs:
            value = run(environment)
            if not value and value is not None:
                return 0
            result &= value if type(value) is int else to_int(value)
        return result

    def run_or(environment: Environment) -> int:
        result = 0
        for run in runs:
            value = run(environment)
            result |= value if type(value) is int else to_int(value)
            if value == -1:
                break
        return result

    return call.compiled(run_and if call.name == "!and" else run_or, INT, False)


def _comparison(call: Call) -> Expression:
    kinds = (*NUMBER, "string", "record") if call.name in ("!eq", "!ne") else (*NUMBER, "string")
    operands = [call.operand(kinds), call.operand(kinds)]
    compared = call.common_type(operands)
    left, right = operands
    if call.name in ("!eq", "!ne") and compared.kind not in NUMBER and left.run and not right.run:
        return _comparison_with_constant(left.run, right.value, int(call.name == "!eq"), call.place)
    return call.apply(operators.COMPARISONS[call.name], operands, BIT)


def _comparison_with_constant(left: Run, right: Any, if_equal: int, place: int) -> Expression:
    """The commonest test in LLVM's files, of a string or a record."""

    def run(environment: Environment) -> int:
        value = left(environment)
        if value is None:
            raise Unresolved("'?' cannot be compared", place)
        return if_equal if value == right else 1 - if_equal

    return Expression(BIT, None, run)


def _known(condition: Expression) -> int | None:
    """A condition's value if it is a constant number, or else None."""
    try:
        return None if condition.run else to_int(condition.value)
    except Unresolved:
        return None


def _if(call: Call) -> Expression:
    condition = call.operand()
    then, otherwise = call.operand((), call.expected), call.operand((), call.expected)
    result = call.common_type([then, otherwise])
    if (known := _known(condition)) is not None:
        return then if known else otherwise
    test, run_then, run_otherwise = condition.runner(), then.run, otherwise.run
    as_number = placed(lambda environment: to_int(test(environment)), call.place)
    then_value, otherwise_value = then.value, otherwise.value

    def run(environment: Environment) -> Any:
        value = test(environment)
        if value if type(value) is int else as_number(environment):
            return run_then(environment) if run_then else then_value
        return run_otherwise(environment) if run_otherwise else otherwise_value

    return Expression(result, None, run)


def _cond(call: Call) -> Expression:
    parser = call.parser
    conditions: list[Expression] = []
    values: list[Expression] = []
    while not values or (call.has_more() and parser.texts[parser.position + 1] != ")"):
        conditions.append(call.operand())
        parser.expect(":")
        values.append(parser.parse_value(call.expected))
    parser.accept(",")
    result = call.common_type(values)
    convert = partial(operators.convert, wanted=result)
    values = [each if each.type.is_a(result) else call.apply(convert, [each], result) for each in values]
    for condition, value in zip(conditions, values, strict=True):
        if _known(condition):
            return value
        if _known(condition) is None:
            break
    cases = [(test.runner(), value.runner()) for test, value in zip(conditions, values, strict=True)]

    def run(environment: Environment) -> Any:
        for test, value in cases:
            found = test(environment)
            if found != 0 and to_int(found):
                return value(environment)
        raise Fault("no condition of this !cond is true")

    return call.compiled(run, result, not any(each.run for each in conditions))


# Records and types


def _cast(call: Call) -> Expression:
    wanted = call.type_argument()
    value = call.operand()
    if value.type.is_a(wanted):
        return value
    if wanted is STRING:
        return call.apply(lambda found: found if found is None else operators.to_text(found), [value], STRING)
    if type(wanted) is not RecordType or value.type is not STRING:
        return call.apply(partial(operators.convert, wanted=wanted), [value], wanted)
    name, cast, place = value.runner(), call.parser.keeper.cast, call.place

    def run(environment: Environment) -> Any:
        found = name(environment)
        return None if found is None else cast(wanted, found, environment, place)

    return call.compiled(run, wanted, not value.run)


def _isa(call: Call) -> Expression:
    wanted = call.type_argument()
    value = call.operand()
    if value.type.converts_to(wanted):
        return Expression(INT, 1)
    if type(wanted) is RecordType or value.type is UNSET:
        return call.apply(partial(operators.is_instance, wanted), [value], INT)
    return Expression(INT, 0)


def _exists(call: Call) -> Expression:
    wanted = call.type_argument()
    name = call.operand(["string"])
    keeper, run_name = call.parser.keeper, name.runner()
    if not name.run and (record := keeper.find(name.value, call.parser.no_variables())):
        return Expression(INT, int(record.type.is_a(wanted)))
    keeper.asking.add(call.parser.layout)
    return call.compiled(lambda scope: keeper.exists(wanted, run_name(scope), scope), INT, False)


def _instances(call: Call) -> Expression:
    parser = call.parser
    wanted = call.type_argument()
    if parser.texts[parser.position : parser.position + 2] == ["(", ")"]:
        call.separator()
        regex = Expression(STRING, ".*")
    else:
        regex = call.operand(["string"])
    keeper, run_regex = parser.keeper, regex.runner()
    found = call.compiled(
        lambda scope: keeper.matching(wanted, run_regex(scope), scope), wanted.list(), False
    )
    return found if parser.layout else fold(found, parser.no_variables().seen_by(Moment(keeper.count)))


# Strings


def _strconcat(call: Call) -> Expression:
    return concatenate(call.operands(["string"], STRING), call.parser.keeper.budget, call.place)


def _with_optional_number(function: Callable[..., Any], second: str, result: Type) -> Syntax:
    """The rule of `!substr` and `!find`."""

    def rule(call: Call) -> Expression:
        operands = [call.operand(["string", "?"]), call.operand([second, "?"])]
        if call.has_more():
            operands.append(call.operand(["int", "?"]))
        return (call.apply_growing if result is STRING else call.apply)(function, operands, result)

    return rule


def _subst(call: Call) -> Expression:
    operands = [call.operand(), call.operand((), call.expected), call.typed_operand(call.expected)]
    result = operands[2].type
    return (call.apply_growing if result is STRING else call.apply)(operators.substitute, operands, result)


def _interleave(call: Call) -> Expression:
    elements = call.operand(["list"])
    if elements.type is not STRING.list() and not elements.type.converts_to(INT.list()):
        raise Fault(f"!interleave needs a list of strings or numbers, not {elements.describe()}", call.place)
    return call.apply_growing(operators.interleave, [elements, call.operand(["string"])], STRING)


def _string_function(function: Callable[[Any], str]) -> Syntax:
    return lambda call: call.apply_growing(function, [call.operand()], STRING)


# Lists


def _element_type(elements: Expression) -> Type:
    assert type(elements.type) is ListType
    return elements.type.element


def _nonempty_list(call: Call) -> Expression:
    elements = call.operand(["list"])
    if elements.value == ():
        raise Fault(f"{call.name} has an empty list", call.place)
    return elements


def _head(call: Call) -> Expression:
    elements = _nonempty_list(call)
    return call.apply(operators.head, [elements], _element_type(elements))


def _tail(call: Call) -> Expression:
    elements = _nonempty_list(call)
    return call.apply_growing(operators.tail, [elements], elements.type)


def _listflatten(call: Call) -> Expression:
    lists = _nonempty_list(call)
    inner = _element_type(lists)
    return call.apply_growing(operators.flatten, [lists], inner) if type(inner) is ListType else lists


def _list_operands(call: Call, most: int | None) -> tuple[list[Expression], Type]:
    """Lists of one type, each of which may take its type from those before it."""
    operands: list[Expression] = []
    joined = call.expected
    while len(operands) < 2 or (call.has_more() and len(operands) != most):
        operands.append(call.operand(["list"], joined))
        joined = call.common_type(operands[-1:], joined)
    assert joined
    return operands, joined


def _listconcat(call: Call) -> Expression:
    return call.parser.join_lists(*_list_operands(call, None), call.place)


def _listremove(call: Call) -> Expression:
    (elements, unwanted), _ = _list_operands(call, 2)
    # LLVM folds two literal lists at once, and an element that is not yet known equals nothing.
    if isinstance(unwanted, ListLiteral) and (isinstance(elements, ListLiteral) or not elements.run):
        unwanted = gather([each for each in unwanted.elements if not each.run], unwanted.type)
    if isinstance(elements, ListLiteral) and not unwanted.run:
        kept = [e for e in elements.elements if e.run or operators.remove((e.value,), unwanted.value)]
        return gather(kept, elements.type)
    return call.apply_growing(operators.remove, [elements, unwanted], elements.type)


def _listsplat(call: Call) -> Expression:
    value = call.typed_operand()
    return call.apply_growing(operators.splat, [value, call.operand(["int"])], value.type.list())


def _range(call: Call) -> Expression:
    operands = [call.operand(["int", "list"])]
    if operands[0].type is not INT:
        operands = [call.apply(operators.size, operands, INT)]
    else:
        while call.has_more() and len(operands) < 3:
            operands.append(call.operand(["int"]))
    if len(operands) == 1:
        operands.insert(0, Expression(INT, 0))
    return call.apply_growing(operators.number_range, operands, INT.list())


# Loops. A loop's variable lives in the environment itself, under a key that nothing else has.


def _foreach(call: Call) -> Expression:
    name, key = call.iterator()
    source = call.operand(["list", "dag"])
    if source.type is DAG:
        return _foreach_in_dag(call, source, key, call.body({name: variable(key, DAG)}).runner())
    wanted = call.expected.element if type(call.expected) is ListType else None
    body = call.body({name: variable(key, _element_type(source))}, wanted)
    run_source, run_body, paid = source.runner(), body.runner(), call.meter()

    def run(environment: Environment) -> tuple[Any, ...]:
        elements = paid(run_source(environment))
        return tuple([run_body(environment) for environment[key] in elements])

    return call.compiled(run, call.common_type([body]).list(), not source.run)


def _foreach_in_dag(call: Call, source: Expression, key: int, run_body: Run) -> Expression:
    run_source, paid = source.runner(), call.meter()

    def leaf(value: Any, environment: Environment) -> Any:
        environment[key] = value
        return run_body(environment)

    def walk(dag: Dag, environment: Environment) -> Dag:
        operator = leaf(dag.operator, environment)
        args = [(walk if type(each) is Dag else leaf)(each, environment) for each in paid(dag.args)]
        return Dag(operator, dag.name, tuple(args), dag.names)

    return call.compiled(lambda scope: walk(operators.to_dag(run_source(scope)), scope), DAG, not source.run)


def _filter(call: Call) -> Expression:
    name, key = call.iterator()
    source = call.operand(["list"])
    keep = call.body({name: variable(key, _element_type(source))}).runner()
    run_source, paid = source.runner(), call.meter()

    def run(environment: Environment) -> tuple[Any, ...]:
        elements = paid(run_source(environment))
        return tuple([environment[key] for environment[key] in elements if to_int(keep(environment))])

    return call.compiled(run, source.type, not source.run)


def _foldl(call: Call) -> Expression:
    start, source = call.typed_operand(), call.operand(["list"])
    (total_name, total), (name, key) = call.iterator(), call.iterator()
    body = call.body({name: variable(key, _element_type(source)), total_name: variable(total, start.type)})
    if body.type.kind != start.type.kind or not common_type(body.type, start.type):
        raise Fault(f"!foldl starts with type '{start.type}', but its step is {body.describe()}", call.place)
    run_start, run_source, step = start.runner(), source.runner(), body.runner()
    paid = call.meter()

    def run(environment: Environment) -> Any:
        elements = paid(run_source(environment))
        environment[total] = run_start(environment)
        for environment[key] in elements:
            environment[total] = step(environment)
        return environment[total]

    return call.compiled(run, start.type, not source.run)


# Dags


def _con(call: Call) -> Expression:
    return call.apply_growing(operators.concatenate_dags, [gather(call.operands(["dag"]), DAG.list())], DAG)


def _dag(call: Call) -> Expression:
    operator, args, names = call.operand(), call.operand(["list", "?"]), call.operand(["list", "?"])
    if names.type is not STRING.list() and (names.type is not UNSET or args.type is UNSET):
        raise Fault(f"!dag needs a list<string> of names here, not {names.describe()}", call.place)
    return call.apply(operators.make_dag, [operator, args, names], DAG)


def _getdagop(call: Call) -> Expression:
    wanted = call.type_argument() if call.parser.texts[call.parser.position] == "<" else ANY_RECORD
    if type(wanted) is not RecordType:
        raise Fault(f"{call.name} needs a class, not '{wanted}'", call.place)
    return call.apply(partial(operators.get_dag_operator, wanted), [call.operand()], wanted)


def _getdagarg(call: Call) -> Expression:
    wanted = call.type_argument()
    operands = [call.operand(["dag"]), call.operand([*NUMBER, "string"])]
    return call.apply(partial(operators.get_dag_argument, wanted), operands, wanted)


_RULES: dict[str, Syntax] = {
    **dict.fromkeys(operators.ARITHMETIC, _arithmetic),
    **dict.fromkeys(operators.COMPARISONS, _comparison),
    "!not": _plain(lambda value: int(not to_int(value)), INT, ()),
    "!logtwo": _plain(operators.log_two, INT, ()),
    "!if": _if,
    "!cond": _cond,
    "!cast": _cast,
    "!isa": _isa,
    "!exists": _exists,
    "!instances": _instances,
    "!initialized": _plain(lambda value: int(value is not None), INT, ()),
    "!strconcat": _strconcat,
    "!substr": _with_optional_number(operators.substring, "int", STRING),
    "!find": _with_optional_number(operators.find, "string", INT),
    "!subst": _subst,
    "!interleave": _interleave,
    "!tolower": _string_function(operators.to_lower),
    "!toupper": _string_function(operators.to_upper),
    "!repr": _string_function(operators.represent),
    "!match": _plain(operators.match, BIT, ["string"], ["string"]),
    "!size": _plain(operators.size, INT, ["list", "string", "dag"]),
    "!empty": _plain(lambda value: int(not operators.size(value)), INT, ["list", "string", "dag"]),
    "!head": _head,
    "!tail": _tail,
    "!listflatten": _listflatten,
    "!listconcat": _listconcat,
    "!listremove": _listremove,
    "!listsplat": _listsplat,
    "!range": _range,
    "!foreach": _foreach,
    "!filter": _filter,
    "!foldl": _foldl,
    "!con": _con,
    "!dag": _dag,
    **dict.fromkeys(["!getdagop", "!getop"], _getdagop),
    **dict.fromkeys(["!setdagop", "!setop"], _plain(operators.set_dag_operator, DAG, ["dag"], ["record"])),
    "!getdagarg": _getdagarg,
    "!getdagname": _plain(operators.get_dag_name, STRING, ["dag"], NUMBER),
    "!setdagarg": _plain(operators.set_dag_argument, DAG, (), ["int", "string"], ()),
    "!setdagname": _plain(operators.set_dag_name, DAG, (), ["int", "string"], ["string", "?"]),
}
