"""The names that a pattern's C++ sees while one block is selected, and the running of that C++.

Names are looked up in the target's hooks, then in `vocabulary`, then in the description's NVPTXDAGToDAGISel.
"""

from __future__ import annotations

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
from nvisel.dag.node import Value
from nvisel.select.nodes import CONSTANTS, FP_CONSTANTS
from nvisel.select.vocabulary import (
    ABOUT_USES,
    DAG_METHODS,
    FUNCTIONS,
    METHODS_BY_TYPE,
    as_apfloat,
    as_apint,
    machine_function,
    target_machine,
)
from nvisel.target.subtarget import Subtarget

_OF_SELECTOR: dict[str, Callable[[SnippetRunner], object]] = {
    "Subtarget": lambda scope: scope.context.subtarget.lend(),
    "CurDAG": lambda scope: scope.dag,
    "TM": lambda scope: target_machine(scope.context),
    "MF": lambda scope: machine_function(scope.context),
    "OptLevel": lambda scope: scope.context.options.opt_level,
    "getI32Imm": lambda scope: lambda value, place: scope.dag.target_constant(integer(value)),
}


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

    scope: SnippetRunner

    def __init__(self, subtarget: Subtarget, class_name: str, owner: _Selector | None = None) -> None:
        header = subtarget.header
        super().__init__(header.program, class_name, {"STI": header}, header.flags)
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
    subtarget.header.provide("getTargetLowering", lambda: lowering)
    return selector


class SnippetRunner(Library):
    dag: SelectionDAG
    context: Context

    def __init__(self, dag: SelectionDAG, context: Context) -> None:
        self._found: dict[str, object] = {}
        super().__init__(FUNCTIONS)
        self.dag = dag
        self.context = context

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

    def methods(self, receiver: object) -> Methods:
        if receiver is self.dag:
            return DAG_METHODS
        return METHODS_BY_TYPE.get(type(receiver)) or super().methods(receiver)

    def ask(self, name: str, *arguments: object) -> Any:
        """Call a function of the description's C++. Without arguments, its answer holds for the function."""
        if arguments:
            return self._selector().call(name, *arguments)
        if name not in self.context.answers:
            self.context.answers[name] = self._selector().call(name)
        return self.context.answers[name]

    def run(self, snippet: Snippet, *arguments: object) -> Any:
        return compile_snippet(snippet)(self, *arguments)

    def accepts_immediate(self, predicate: Snippet, value: Value) -> Any:
        function, kind = compile_snippet(predicate), predicate.kind
        if value.opcode not in (FP_CONSTANTS if kind == "APFloat" else CONSTANTS):
            return False
        if kind == "int64":
            return function(self, INT64(value.number))
        return function(self, as_apfloat(value) if kind == "APFloat" else as_apint(value))

    def asks_about_uses(self, snippet: Snippet) -> bool:
        return any(method in snippet.code for method in ABOUT_USES)
