"""A small DAG in; every result that it may have, and the effects that it must have, out.

A generic operation means what the operation table says, an access what `accesses.py` says, and anything else
what a statement says. Where LangRef leaves a choice that an `Outcome` cannot hold, the DAG is read once for
each `Reading`, and a result that any reading allows is right.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, Generic, NamedTuple

from nvisel.dag.node import Node, Value
from nvisel.diagnostics import NotModelledError, NviselError, Span, error, not_modelled
from nvisel.select.intrinsics import arguments_of, root_of
from nvisel.semantics import derived
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.operations import OPERATIONS, Operation, Site
from nvisel.semantics.outcomes import Outcome, outcome
from nvisel.semantics.values import V
from nvisel.semantics.valuetypes import CHAIN, GLUE, bits, lanes, scalar, scalar_bits, unsigned
from nvisel.target.model import INTRINSIC_OPCODES
from nvisel.tools.prove import accesses
from nvisel.tools.prove.assembly import CONTRACTION, Assembly, Held
from nvisel.tools.prove.effects import Effect
from nvisel.tools.prove.instances import Instance
from nvisel.tools.prove.statements import Statement, Statements

_BY_NODE = {operation.node: operation for operation in OPERATIONS.values()} | OPERATIONS
_DETAILS = ("CondCode", "ValueType")
_TOKEN = re.compile(r"[^\s(),]+|[()]")


class Reading(NamedTuple):
    flushes: bool = False
    """Whether subnormals are taken for zeros, where the function lets them be."""
    fills: bool = False
    """Whether what an inner operation leaves open is filled with ones, or with zeros."""
    fuses: bool = False
    """Whether a product goes unrounded into a sum, where both let it."""


class Known(NamedTuple, Generic[V]):
    type: str
    outcome: Outcome[V]


def _operands(node: Node) -> list[Value]:
    if node.opcode in INTRINSIC_OPCODES:
        return arguments_of(node)
    return [each for each in node.operands if each.type != CHAIN]


def _result_types(node: Node) -> list[str]:
    return [vt for vt in node.types if vt not in (CHAIN, GLUE)]


class SourceMeaning(Generic[V]):
    """One reading of an instance's DAG."""

    def __init__(self, instance: Instance[V], statements: Statements, reading: Reading) -> None:
        self._instance, self._statements, self._reading = instance, statements, reading
        self._trial, self._v = instance.trial, instance.trial.v
        self._known: dict[Node, list[Known[V]]] = {}
        self.effects: list[Effect[V]] = []
        self.liberties: set[str] = set()
        """Those that the PTX may take."""
        self.opaque: set[str] = set()
        self.is_approximate = False
        """Whether it has a function such as exp2, whose last digit LangRef does not fix."""
        self.other_readings: set[str] = set()
        """The fields of `Reading` that make a difference here."""
        self.results = self._results(instance.root)
        for node in self._known:
            self.liberties |= instance.setting.liberties(node.opcode, node.flags)

    def values(self) -> dict[Value, V]:
        """A value that each node may have."""
        pairs = (
            pair for node, known in self._known.items() for pair in zip(node.results, known, strict=False)
        )
        return {value: known.outcome.value for value, known in pairs}

    def _plain(self, vt: str, value: V) -> Known[V]:
        v = self._v
        no_lane = v.constant(0, lanes(vt))
        return Known(vt, Outcome(value, value, v.constant(0, bits(vt)), no_lane, no_lane, v.constant(0, 1)))

    def _results(self, node: Node) -> list[Known[V]]:
        if node not in self._known:
            if node in self._instance.inputs:
                self._known[node] = [self._plain(*self._instance.inputs[node])]
            elif node.opcode in OPERATIONS:
                self._known[node] = [self._generic(node)]
            elif accesses.kind_of(node.opcode):
                self._known[node] = self._access(node)
            else:
                self._known[node] = self._stated(node)
        return self._known[node]

    def _known_value(self, value: Value) -> Known[V]:
        return self._results(value.node)[value.index]

    def _settled(self, known: Known[V]) -> V:
        """One of the values that an inner operation may give."""
        v, (vt, allowed) = self._v, known
        if self._is_plain(allowed):
            return allowed.value
        self.other_readings.add("fills")
        width = scalar_bits(vt)
        nans = [v.sext(each, 1, width) for each in derived.split(v, allowed.any_nan, lanes(vt), 1)]
        open_bits = v.or_(allowed.open_bits, derived.join(v, nans, width))
        if self._reading.fills:
            return v.or_(allowed.unflushed, open_bits)
        quiet = FORMATS[scalar(vt)].nan ^ 1 if scalar(vt) in FORMATS else 0
        nan = derived.join(v, [v.and_(each, v.constant(quiet, width)) for each in nans], width)
        return v.or_(v.and_(allowed.value, v.not_(open_bits, bits(vt))), nan)

    def _is_plain(self, allowed: Outcome[V]) -> bool:
        is_open = not all(map(self._trial.is_zero, (allowed.open_bits, allowed.any_nan)))
        return allowed.value is allowed.unflushed and not is_open

    def _inherit(self, result: Known[V], operands: Sequence[Known[V]], name: str = "") -> Known[V]:
        """Poison and undefined behaviour pass from operands to their user."""
        v, count = self._v, lanes(result.type)
        poisons = [each.outcome.poison for each in operands]
        if name == "select":
            poisons[1:] = [v.select(self._settled(operands[0]), *poisons[1:])]
        elif name == "build_vector":
            poisons = [derived.join(v, poisons, 1)]
        poison, undefined = result.outcome.poison, result.outcome.undefined
        for each, operand in zip(poisons, [result] if name == "build_vector" else operands, strict=False):
            if not self._trial.is_zero(each):
                if lanes(operand.type) != count:
                    some = derived.differs(v, each, v.constant(0, lanes(operand.type)))
                    each = derived.resize(v, some, 1, count, signed=True)
                poison = v.or_(poison, each)
        for operand in operands:
            if not self._trial.is_zero(operand.outcome.undefined):
                undefined = v.or_(undefined, operand.outcome.undefined)
        return Known(result.type, replace(result.outcome, poison=poison, undefined=undefined))

    def _apply(
        self, operation: Operation, vt: str, operands: list[Known[V]], flags: frozenset[str], detail: str = ""
    ) -> Known[V]:
        if operation.carry and len(operands) != operation.arity:
            operands = [*operands, self._plain("i1", self._trial.input("carry", "i1"))]
        setting, types = self._instance.setting, [each.type for each in operands]
        flags, flushed = flags | setting.flags, setting.flushed
        if operation.kind == "approximate":
            self.is_approximate, flushed = True, frozenset(FORMATS) if "afn" in flags else flushed
        if not flushed.isdisjoint(map(scalar, [vt, *types])):
            self.other_readings.add("flushes")
        flushed = flushed if self._reading.flushes else frozenset()
        values = [self._settled(each) for each in operands]
        allowed = outcome(self._v, operation, Site(vt, types, detail), values, flags, flushed)
        return self._inherit(Known(vt, allowed), operands, operation.name)

    def _generic(self, node: Node) -> Known[V]:
        detail = next((each.name for each in node.operands if each.opcode in _DETAILS), "")
        operands = [each for each in node.operands if each.opcode not in _DETAILS]
        known = [self._known_value(each) for each in operands]
        product = next((at for at, each in enumerate(operands) if each.opcode == "fmul"), None)
        if product is not None and node.opcode in ("fadd", "fsub"):
            pair = (node, operands[product].node)
            if all(CONTRACTION in self._instance.setting.liberties(each.opcode, each.flags) for each in pair):
                self.other_readings.add("fuses")
                if self._reading.fuses:
                    return self._fused(node, product)
        return self._apply(OPERATIONS[node.opcode], node.type, known, node.flags, detail)

    def _fused(self, node: Node, product: int) -> Known[V]:
        values = (*node.operands[product].operands, node.operands[1 - product])
        terms = [self._known_value(each) for each in values]
        if node.opcode == "fsub":
            at = 0 if product else 2
            terms[at] = self._apply(OPERATIONS["fneg"], node.type, [terms[at]], frozenset())
        return self._apply(OPERATIONS["fma"], node.type, terms, node.flags)

    def _run(self, text: str, arguments: dict[str, Known[V]], types: Sequence[str]) -> list[Known[V]]:
        v, thread = self._v, Assembly(self._trial, self.effects)
        thread.makes_opaque, thread.opaque = True, self.opaque
        names = ["$result"] if len(types) == 1 else [f"$result{index}" for index in range(len(types))]
        thread.widths = {name: bits(vt) for name, vt in zip(names, types, strict=True)}
        for name, known in arguments.items():
            thread.registers[f"${name}"] = Held(self._settled(known), bits(known.type))
        if unknown := set(re.findall(r"\$\w+", text)) - {*names, *thread.registers}:
            raise error(f"{min(unknown)} is neither a parameter nor a result")
        thread.run(text)
        if unwritten := [name for name in names if name not in thread.registers]:
            raise error(f"nothing writes {unwritten[0]}")
        self.liberties |= thread.liberties.keys()
        results = []
        for name, vt in zip(names, types, strict=True):
            known = self._plain(vt, thread.registers[name].value)
            if thread.computes_floats and (format := FORMATS.get(scalar(vt))):
                parts = derived.split(v, known.outcome.value, lanes(vt), format.width)
                any_nan = derived.join(v, [derived.is_nan(v, each, format) for each in parts], 1)
                known = Known(vt, replace(known.outcome, any_nan=any_nan))
            results.append(self._inherit(known, list(arguments.values())))
        return results

    def _access(self, node: Node) -> list[Known[V]]:
        names, text = accesses.stated(node)
        arguments = dict(zip(names, map(self._known_value, _operands(node)), strict=False))
        results, kind = self._run(text, arguments, _result_types(node)), accesses.kind_of(node.opcode)
        if kind == "update" and (name := accesses.update_operation(node.opcode)):
            if name not in OPERATIONS:
                raise not_modelled(f"the meaning of {node.opcode}")
            stored = self._apply(OPERATIONS[name], node.type, [results[0], arguments["value"]], frozenset())
            self.effects[-1].stores = stored
        if kind == "load" and node.memory.extension == "any":
            open_bits = self._v.constant(-1 << scalar_bits(node.memory.type), bits(node.type))
            return [Known(vt, replace(allowed, open_bits=open_bits)) for vt, allowed in results]
        return results

    def _stated(self, node: Node) -> list[Known[V]]:
        name, operands = root_of(node), _operands(node)
        title = name if "::" in name or node.opcode in INTRINSIC_OPCODES else f"ISD::{name.upper()}"
        for statement in self._statements.about(title):
            try:
                if (lists := statement.arguments(title, len(operands))) is not None:
                    return self._as_stated(node, title, statement, lists)
            except NotModelledError:
                raise
            except NviselError as problem:
                raise _misstated(title, problem.diagnostic.message, statement.span) from None
        counted = f" with {len(operands)} arguments" if self._statements.about(title) else ""
        raise not_modelled(f"the meaning of {title}{counted}")

    def _as_stated(
        self, node: Node, title: str, statement: Statement, lists: dict[str, list[str]]
    ) -> list[Known[V]]:
        named = dict(zip(chain.from_iterable(lists.values()), _operands(node), strict=True))
        types = _result_types(node)
        results = {"result": [f"result{index}" for index in range(len(types))]} if len(types) != 1 else {}
        text = statement.text(title, lists | results, partial(_fact, node, named))
        arguments = {word: self._known_value(each) for word, each in named.items()}
        if text.startswith(("(", "$")):
            return [self._tree(iter(_TOKEN.findall(text)), arguments, node)]
        return self._run(text, arguments, types)

    def _tree(self, tokens: Iterator[str], arguments: dict[str, Known[V]], call: Node) -> Known[V]:
        """tree: `$`name | number | `(` operation [`:` type] tree, ... `)`, of the call's type by default."""
        found = self._branch(next(tokens), tokens, arguments, call)
        if not isinstance(found, Known) or next(tokens, "") or bits(found.type) != bits(call.type):
            raise error(f"it must be one DAG of the type {call.type}")
        return found

    def _branch(
        self, token: str, tokens: Iterator[str], arguments: dict[str, Known[V]], call: Node
    ) -> Known[V] | str:
        if token != "(":
            return arguments.get(token.removeprefix("$"), token) if token.startswith("$") else token
        name, _, vt = next(tokens, "").partition(":")
        parts: list[Known[V] | str] = []
        while (token := next(tokens, "")) not in (")", ""):
            parts.append(self._branch(token, tokens, arguments, call))
        operation, vt = _BY_NODE.get(name), vt or ("i1" if name == "setcc" else call.type)
        if operation is None or not token or not bits(vt):
            raise error(f"'{name}' is no generic operation" if token else "a '(' is never closed")
        detail = str(parts.pop()) if operation.name in ("setcc", "sign_extend_inreg") and parts else ""
        like = next((each.type for each in reversed(parts) if isinstance(each, Known)), vt)
        like = vt if like == "i1" else like
        operands = [each if isinstance(each, Known) else self._literal(each, like) for each in parts]
        if len(operands) != (operation.arity or len(operands)):
            raise error(f"'{name}' takes {operation.arity} operands")
        self.liberties |= self._instance.setting.liberties(operation.name, call.flags)
        return self._apply(operation, vt, operands, call.flags, detail)

    def _literal(self, text: str, vt: str) -> Known[V]:
        try:
            number = FORMATS[vt].encode(float(text)) if vt in FORMATS else int(text, 0)
        except ValueError:
            raise error(f"'{text}' is neither a parameter nor a number") from None
        return self._plain(vt, self._v.constant(number, bits(vt)))


class MisstatedError(NviselError):
    """A statement of meaning is at fault, and not the pattern."""


def _misstated(name: str, problem: str, span: Span) -> MisstatedError:
    return MisstatedError(error(f"in the meaning of {name}: {problem}", span).diagnostic)


def _fact(node: Node, arguments: dict[str, Value], word: str, fact: str) -> Any:
    value = node if word == "result" else arguments.get(word)
    if value is None:
        return None
    if fact == "value":
        return unsigned(value.number, bits(value.type)) if value.opcode.endswith("Constant") else None
    count = lanes(value.type)
    facts = {"bits": str(bits(value.type)), "type": scalar(value.type) + (f"x{count}" if count > 1 else "")}
    return (
        accesses.qualifier(node.memory.address_space) if fact == "space" and node.payload else facts.get(fact)
    )
