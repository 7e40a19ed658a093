"""A C++ snippet of a pattern, and a node, in; the snippet's verdict or the node that it makes out.

Answers are cached where they depend on little, since most nodes of a module are alike. `snippets` works out
the others, and only then is the interpreter imported.
"""

from __future__ import annotations

import re
from functools import cached_property
from typing import TYPE_CHECKING, Any

from nvisel.caching import owned_cache
from nvisel.context import Context
from nvisel.cpp.snippet import Snippet
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Memory, Node, Value
from nvisel.diagnostics import NviselError, not_modelled
from nvisel.select.nodes import node_has_one_use

if TYPE_CHECKING:
    from nvisel.select.snippets import SnippetRunner

_UNKNOWN = object()


@owned_cache
def _sees_only_flags_and_use(predicate: Snippet) -> bool:
    """Whether a predicate reads nothing of its node but the flags and `hasOneUse`."""
    return not re.search(r"\b(N|Op)\b(?!->(getFlags|hasOneUse)\b)", predicate.code)


class SelectorScope:
    """Runs snippets for one block of one function."""

    def __init__(self, dag: SelectionDAG, context: Context) -> None:
        self.dag = dag
        self.context = context
        self._remembered = context.answers

    @cached_property
    def runner(self) -> SnippetRunner:
        from nvisel.select.snippets import SnippetRunner

        return SnippetRunner(self.dag, self.context)

    def ask(self, name: str, *arguments: object) -> Any:
        """Call a function of the description's C++."""
        return self.runner.ask(name, *arguments)

    def holds(self, predicate: Snippet) -> bool:
        """The value of a Predicate, which is the same throughout a function."""
        verdict: bool | None = self._remembered.get(predicate.code)
        if verdict is None:
            verdict = self.context.subtarget.decides(predicate)
            if verdict is None:
                verdict = self.runner.run(predicate)
            self._remembered[predicate.code] = verdict
        return verdict

    def _on_node(self, snippet: Snippet, value: Value) -> Any:
        """Run a snippet on a node. For a memory access, reuse the answer for an earlier one of its kind."""
        node = value.node
        if value is node and isinstance(node.payload, Memory):
            key = (snippet.code, node.opcode, node.types, node.payload, node.flags, len(node.operands))
            known = self._remembered.get(key, _UNKNOWN)
            if known is _UNKNOWN:
                known = self._remembered[key] = self._in_isolation(snippet, node)
            if type(known) is Node:
                return self.dag.leaf(known.opcode, known.type, known.payload)
            if known is not None:
                return known
        return self.runner.run(snippet, node, value)

    def _in_isolation(self, snippet: Snippet, node: Node) -> object:
        """Run a snippet on a copy without operands or users. None if it needs them, so cannot be cached."""
        if self.runner.asks_about_uses(snippet):
            return None
        alone: Any = Node(node.id, node.opcode, node.types, [], node.payload, node.flags, 0, None)
        alone.operands += [None] * len(node.operands)
        for result in alone.results:
            result.users = None
        try:
            answer = self.runner.run(snippet, alone, alone)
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
                self._remembered[seen] = self.runner.run(predicate, value.node, value)
            return self._remembered[seen]
        key = (predicate.code, predicate.kind, value.opcode, value.type, not value.operands and value.payload)
        if key not in self._remembered:
            self._remembered[key] = self.runner.accepts_immediate(predicate, value)
        return self._remembered[key]

    def transform(self, snippet: Snippet, value: Value) -> Value:
        """The node that an SDNodeXForm makes of a value."""
        key = None if value.operands else (snippet.code, value.opcode, value.type, value.payload)
        if key and (known := self._remembered.get(key)):
            return self.dag.leaf(known.opcode, known.type, known.payload)
        result = self._on_node(snippet, value)
        if not isinstance(result, Value):
            raise not_modelled(f"a transform that returns no node, '{snippet.name}'", snippet.span)
        if key and not result.operands and not self.runner.asks_about_uses(snippet):
            self._remembered[key] = result
        return result
