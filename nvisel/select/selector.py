"""A legal DAG in, the same DAG with machine nodes out.

Nodes are taken users first, so that a pattern sees its operands as they were and may swallow them. Each gets
the first pattern that fits, in the description's priority order; failing that, a stand-in; failing that, an
error that says why.
"""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.context import Context
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import NotModelledError
from nvisel.select.intrinsics import check_flag_words, root_of
from nvisel.select.matcher import Matcher, Miss, index_for
from nvisel.select.results import ResultBuilder
from nvisel.select.scope import SelectorScope
from nvisel.select.stand_in import Selection, StandIn, StandIns
from nvisel.select.trace import Observer
from nvisel.target.model import INTRINSIC_OPCODES

KEPT = frozenset(
    {"EntryToken", "TokenFactor", "CopyToReg", "CopyFromReg", "undef", "freeze", "inlineasm"}
    | {"Register", "BasicBlock", "CondCode", "ValueType", "IntrinsicID", "TargetFrameIndex"}
    | {"TargetConstant", "TargetConstantFP", "TargetGlobalAddress", "TargetExternalSymbol"}
)
"""The nodes that the scheduler and the emitter take as they are."""
FORWARDED = frozenset({"assertsext", "assertzext"})


def select_dag(dag: SelectionDAG, context: Context, stand_ins: StandIns, observer: Observer | None) -> None:
    """Replace each node that needs an instruction by a machine node."""
    selector = Selector(dag, context, stand_ins, observer)
    dag.remove_dead_nodes()
    pending = dag.sort()
    while pending:
        for node in reversed(pending):
            if not (node.is_dead or node.is_machine or node.opcode in KEPT):
                selector.select(node)
        # A stand-in or a transform may have made ordinary nodes, or left some unused.
        dag.remove_dead_nodes()
        pending = [node for node in dag.nodes if not node.is_machine and node.opcode not in KEPT]


def _copy(node: Node) -> Node:
    return Node(
        node.id, node.opcode, node.types, node.operands[:], node.payload, node.flags, node.order, node.span
    )


class Selector:
    def __init__(
        self, dag: SelectionDAG, context: Context, stand_ins: StandIns, observer: Observer | None
    ) -> None:
        self.dag = dag
        self.context = context
        self.observer = observer
        self.scope = SelectorScope(dag, context)
        self.index = index_for(context.subtarget)
        self._stand_ins = stand_ins
        self._usable_stand_ins: dict[str, StandIn | None] = {}
        self._selection = Selection(self.scope)

    def select(self, node: Node) -> None:
        """Select one node, and point its users at the result."""
        dag, observer = self.dag, self.observer
        if node.opcode in FORWARDED:
            dag.replace_node(node, node.operands[:1])
            return
        dag.order, dag.span = node.order, node.span
        root = root_of(node) if node.opcode in INTRINSIC_OPCODES else node.opcode
        if root != node.opcode:
            check_flag_words(self.context.description, node)
        if root not in self._usable_stand_ins:
            has_patterns = root != node.opcode and self.context.description.patterns(root)
            self._usable_stand_ins[root] = None if has_patterns else self._stand_ins(root)
        stand_in = self._usable_stand_ins[root]
        if observer:
            observer.selecting(node, self.context)
        results = self._stand_in(node, stand_in) if stand_in and stand_in.before_patterns else None
        if results is None:
            results = self._by_pattern(node, root)
        if results is None and stand_in and not stand_in.before_patterns:
            results = self._stand_in(node, stand_in)
        if results is None:
            from nvisel.select.why.failure import cannot_select

            raise cannot_select(
                node, root, self.index.everything(root), self.scope, stand_in and stand_in.label
            )
        if not node.is_machine:
            dag.replace_node(node, results)

    def _by_pattern(self, node: Node, root: str) -> Sequence[Value] | None:
        """Apply the first pattern that fits. Returns what replaces the node's results, or None."""
        observer, scope = self.observer, self.scope
        if observer and observer.wants_candidates:
            rule, values = self._scan(node, root, observer)
        else:
            values = None
            for rule in self.index.candidates(root, node):
                if values := rule.match(node, scope):
                    break
        if not values or not rule:
            return None
        if rule.build is None:
            rule.build = ResultBuilder(rule.pattern, self.context.description)
        original = _copy(node) if observer and observer.wants_originals else node
        results: list[Value] = rule.build(node, values, scope)
        if observer:
            observer.matched(original, rule.pattern, results)
        return results

    def _scan(self, node: Node, root: str, observer: Observer) -> tuple[Matcher | None, list[object] | None]:
        """For `explain`: try every pattern, report each loser, and return the winner and what it bound."""
        winner, bound = None, None
        possible = self.index.candidates(root, node)
        for rule in self.index.everything(root):
            misses: list[Miss] = []
            try:
                values = rule.match(node, self.scope, misses)
            except NotModelledError:
                if not winner and rule in possible:
                    raise
                continue
            if not values:
                observer.rejected(node, rule.pattern, misses)
            elif winner:
                observer.outranked(node, rule.pattern)
            else:
                winner, bound = rule, values
        return winner, bound

    def _stand_in(self, node: Node, stand_in: StandIn) -> Sequence[Value] | None:
        original = _copy(node) if self.observer and self.observer.wants_originals else node
        results = self._selection.run(stand_in, node)
        if results is not None and self.observer:
            self.observer.stood_in(original, stand_in, results)
        return results
