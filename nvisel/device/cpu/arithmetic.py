"""An instruction's meaning in; Python source that computes it out.

The meaning is run once on symbols. The cheap primitives become operators, and the rest calls of `NUMBERS`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any, cast

from nvisel.ptx.meanings import Meaning
from nvisel.semantics.numbers import NUMBERS
from nvisel.semantics.values import Values

NAMES: dict[str, object] = {}
"""The globals that the source needs."""

_LONGEST_EXPRESSION = 240


def _mask(width: int) -> str:
    return hex((1 << width) - 1)


# Each takes the primitive's arguments after its values.
_OPERATORS: dict[str, Callable[..., str]] = {
    "select": lambda: "{1} if {0} else {2}",
    "extract": lambda start, count: (
        f"{{0}} >> {start} & {_mask(count)}" if start else f"{{0}} & {_mask(count)}"
    ),
    "concat": lambda low_width: f"{{0}} << {low_width} | {{1}}",
    "zext": lambda width, wider: "{0}",
    "sext": lambda width, wider: f"({{0}} ^ {1 << width - 1}) - {1 << width - 1} & {_mask(wider)}",
    "and_": lambda: "{0} & {1}",
    "or_": lambda: "{0} | {1}",
    "xor": lambda: "{0} ^ {1}",
    "not_": lambda width: f"{{0}} ^ {_mask(width)}",
    "lshr": lambda width: "{0} >> {1}",
    "add": lambda width: f"{{0}} + {{1}} & {_mask(width)}",
    "sub": lambda width: f"{{0}} - {{1}} & {_mask(width)}",
    "mul": lambda width: f"{{0}} * {{1}} & {_mask(width)}",
    "eq": lambda: "{0} == {1}",
    "ult": lambda: "{0} < {1}",
    "slt": lambda width: f"{{0}} ^ {1 << width - 1} < {{1}} ^ {1 << width - 1}",
}


class _Term:
    """`text` is a format with a field for each operand. A constant has a `number` instead."""

    def __init__(self, text: str, operands: tuple[_Term, ...] = (), number: int | None = None) -> None:
        self.text, self.operands, self.number = text, operands, number


def _constant(number: int) -> _Term:
    return _Term(str(number), (), number)


def _named(value: object) -> str:
    if isinstance(value, int | str):
        return repr(value)
    NAMES[name := f"k{id(value)}"] = value
    return name


class _Symbols:
    """`Values` on terms. `terms` lists those made, each after its operands."""

    def __init__(self) -> None:
        self.terms: list[_Term] = []

    def __getattr__(self, name: str) -> Callable[..., _Term]:
        def primitive(*arguments: Any) -> _Term:
            operands = tuple(each for each in arguments if isinstance(each, _Term))
            if all(each.number is not None for each in operands):
                return _constant(
                    getattr(NUMBERS, name)(*(getattr(each, "number", each) for each in arguments))
                )
            if name == "select" and operands[0].number is not None:
                return operands[1 if operands[0].number else 2]
            if name in _OPERATORS:
                text = _OPERATORS[name](*arguments[len(operands) :])
            else:
                NAMES[name] = getattr(NUMBERS, name)
                fields = ["{}" if isinstance(each, _Term) else _named(each) for each in arguments]
                text = f"{name}({', '.join(fields)})"
            self.terms.append(_Term(text, operands))
            return self.terms[-1]

        return primitive


@lru_cache(4096)
def expression(meaning: Meaning, constants: tuple[int | None, ...]) -> str:
    """A format with a field for each operand, of which those given as None are not known yet."""
    symbols = _Symbols()
    inputs = [_Term(f"a{at}") if known is None else _constant(known) for at, known in enumerate(constants)]
    results = meaning.compute(cast(Values[_Term], symbols), inputs)
    uses = Counter(results)
    for term in reversed(symbols.terms):
        uses.update(term.operands if uses[term] else ())

    # A term that is used once stays inside its user, so that a select computes only the side that it picks.
    statements: list[str] = []
    texts = {term: f"{{{at}}}" for at, term in enumerate(inputs)}
    for term in filter(uses.get, symbols.terms):
        text = f"({term.text.format(*(texts.get(each, each.text) for each in term.operands))})"
        if uses[term] > 1 or len(text) > _LONGEST_EXPRESSION:
            statements.append(f"x{len(statements)} = {text}")
            text = f"x{len(statements) - 1}"
        texts[term] = text
    whole = ", ".join(texts.get(each, each.text) for each in results)
    if not statements:
        return whole
    fields = [f"{{{at}}}" for at in range(len(inputs))]
    name = f"compute{len(NAMES)}"
    source = "\n ".join([f"def {name}({', '.join(fields)}):", *statements, f"return {whole}"])
    exec(source.format(*(f"a{at}" for at in range(len(inputs)))), NAMES)
    return f"{name}({', '.join(fields)})"
