"""A C++ snippet of a pattern, and a node, in; the snippet's verdict or the node that it makes out.

Names are looked up in the target's hooks, then in `vocabulary`, then in the description's NVPTXDAGToDAGISel.
Answers are cached where they depend on little, since most nodes of a module are alike.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from nvisel.caching import owned_cache
from nvisel.context import Context
from nvisel.cpp.arithmetic import INT64, integer
from nvisel.cpp.compiler import compile_snippet
from nvisel.cpp.expressions import Routine
from nvisel.cpp.library import Library
from nvisel.cpp.program import Instance
from nvisel.cpp.snippet import Snippet
from nvisel.cpp.storage import UNKNOWN, Constant, Methods
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Memory, Node, Value
from nvisel.diagnostics import NviselError, not_modelled
from nvisel.select.vocabulary import (
    ABOUT_USES,
    CONSTANTS,
    DAG_METHODS,
    FP_CONSTANTS,
    FUNCTIONS,
    METHODS_BY_TYPE,
    as_apfloat,
    as_apint,
    machine_function,
    node_has_one_use,
    target_machine,
)
from nvisel.target.subtarget import Subtarget

_OF_SELECTOR: dict[str, Callable[[SelectorScope], object]] = {
    "Subtarget": lambda scope: scope.context.subtarget.lend(),
    "CurDAG": lambda scope: scope.dag,
    "TM": lambda scope: target_machine(scope.context),
    "MF": lambda scope: machine_function(scope.context),
    "OptLevel": lambda scope: scope.context.options.opt_level,
    "getI32Imm": lambda scope: lambda value, place: scope.dag.target_constant(integer(value)),
}


@owned_cache
def _sees_only_flags_and_use(predicate: Snippet) -> bool:
    """Whether a predicate reads nothing of its node but the flags and `hasOneUse`."""
    return not re.search(r"\b(N|Op)\b(?!->(getFlags|hasOneUse)\b)", predicate.code)


class _Current(Constant):
    """A member of the selector, whose value depends on the block that is being selected."""

    __slots__ = ("name", "selector")

    def __init__(self, selector: _Selector, name: str) -> None:
        self.selector, self.name, self.ctype = selector, name, None

    @property
    def value(self) -> object:
        return self.selector.scope.lookup(self.name)


class _Selector(Instance):
    """The description's own NVPTXDAGToDAGISel, or its NVPTXTargetLowering. One serves a whole module."""

    scope: SelectorScope

    def __init__(self, subtarget: Subtarget, class_name: str, owner: _Selector | None = None) -> None:
        super().__init__(subtarget.program, class_name, {"STI": subtarget}, subtarget.flags)
        self.owner = owner or self

    def member(self, name: str) -> object:
        is_given = name in _OF_SELECTOR or name in FUNCTIONS or name in self.owner.scope.context.hooks
        return _Current(self.owner, name) if is_given else super().member(name)

    def methods(self, receiver: object) -> Methods:
        return self.owner.scope.methods(receiver)


@owned_cache
def _selector_of(subtarget: Subtarget) -> _Selector:
    selector = _Selector(subtarget, "NVPTXDAGToDAGISel")
    lowering = _Selector(subtarget, "NVPTXTargetLowering", selector)
    subtarget.provide("getTargetLowering", lambda: lowering)
    return selector


class SelectorScope(Library):
    """Runs snippets for one block of one function."""

    dag: SelectionDAG
    context: Context

    def __init__(self, dag: SelectionDAG, context: Context) -> None:
        self._found: dict[str, object] = {}
        super().__init__(FUNCTIONS)
        self.dag = dag
        self.context = context
        self._remembered = context.answers

    def lookup(self, name: str) -> object:
        found = self._found.get(name, UNKNOWN)
        if found is UNKNOWN:
            found = self.context.hooks.get(name, UNKNOWN)
            if callable(found):
                found = partial(found, self.dag)
            elif found is UNKNOWN:
                found = _OF_SELECTOR[name](self) if name in _OF_SELECTOR else FUNCTIONS.get(name, UNKNOWN)
            if found is UNKNOWN:
                found = self._selector().lookup(name)
                found = partial(self.ask, name) if isinstance(found, Routine) else found
            self._found[name] = found
        return found

    def _selector(self) -> _Selector:
        selector = _selector_of(self.context.subtarget)
        selector.scope = self
        return selector

    def ask(self, name: str, *arguments: object) -> Any:
        """Call a function of the description's C++. Without arguments, its answer holds for the function."""
        if arguments:
            return self._selector().call(name, *arguments)
        if name not in self._remembered:
            self._remembered[name] = self._selector().call(name)
        return self._remembered[name]

    def methods(self, receiver: object) -> Methods:
        if receiver is self.dag:
            return DAG_METHODS
        return METHODS_BY_TYPE.get(type(receiver)) or super().methods(receiver)

    def holds(self, predicate: Snippet) -> bool:
        """The value of a Predicate, which is the same throughout a function."""
        verdict: bool | None = self._remembered.get(predicate.code)
        if verdict is None:
            verdict = self.context.subtarget.decides(predicate)
            if verdict is None:
                verdict = compile_snippet(predicate)(self)
            self._remembered[predicate.code] = verdict
        return verdict

    def _on_node(self, snippet: Snippet, value: Value) -> Any:
        """Run a snippet on a node. For a memory access, reuse the answer for an earlier one of its kind."""
        node = value.node
        if value is node and isinstance(node.payload, Memory):
            key = (snippet.code, node.opcode, node.types, node.payload, node.flags, len(node.operands))
            known = self._remembered.get(key, UNKNOWN)
            if known is UNKNOWN:
                known = self._remembered[key] = self._in_isolation(snippet, node)
            if type(known) is Node:
                return self.dag.leaf(known.opcode, known.type, known.payload)
            if known is not None:
                return known
        return compile_snippet(snippet)(self, node, value)

    def _in_isolation(self, snippet: Snippet, node: Node) -> object:
        """Run a snippet on a copy without operands or users. None if it needs them, so cannot be cached."""
        if any(method in snippet.code for method in ABOUT_USES):
            return None
        alone: Any = Node(node.id, node.opcode, node.types, [], node.payload, node.flags, 0, None)
        alone.operands += [None] * len(node.operands)
        for result in alone.results:
            result.users = None
        try:
            answer = compile_snippet(snippet)(self, alone, alone)
        except (NviselError, AttributeError, TypeError):
            return None
        is_leaf = isinstance(answer, Node) and answer is not alone and not answer.operands
        return answer if is_leaf or isinstance(answer, bool) else None

    def accepts(self, predicate: Snippet, value: Value) -> Any:
        """The value of a fragment's predicate on a node."""
        if predicate.kind == "node":
            if not _sees_only_flags_and_use(predicate):
                return self._on_node(predicate, value)
            seen = (predicate.code, value.node.flags, node_has_one_use(value))
            if seen not in self._remembered:
                self._remembered[seen] = compile_snippet(predicate)(self, value.node, value)
            return self._remembered[seen]
        key = (predicate.code, predicate.kind, value.opcode, value.type, not value.operands and value.payload)
        if key not in self._remembered:
            self._remembered[key] = self._accepts_immediate(predicate, value)
        return self._remembered[key]

    def _accepts_immediate(self, predicate: Snippet, value: Value) -> Any:
        function, kind = compile_snippet(predicate), predicate.kind
        if value.opcode not in (FP_CONSTANTS if kind == "APFloat" else CONSTANTS):
            return False
        if kind == "int64":
            return function(self, INT64(value.number))
        return function(self, as_apfloat(value) if kind == "APFloat" else as_apint(value))

    def transform(self, snippet: Snippet, value: Value) -> Value:
        """The node that an SDNodeXForm makes of a value."""
        key = None if value.operands else (snippet.code, value.opcode, value.type, value.payload)
        if key and (known := self._remembered.get(key)):
            return self.dag.leaf(known.opcode, known.type, known.payload)
        result = self._on_node(snippet, value)
        if not isinstance(result, Value):
            raise not_modelled(f"a transform that returns no node, '{snippet.name}'", snippet.span)
        if key and not result.operands and not any(method in snippet.code for method in ABOUT_USES):
            self._remembered[key] = result
        return result
