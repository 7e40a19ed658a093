"""The SelectionDAG of one basic block: creation with CSE, replacement and ordering.

Equal nodes are one node, before and after any replacement, unless they produce glue. Nothing here
recurses, so a block may be as deep as it likes.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from nvisel.dag.node import NO_FLAGS, Node, Value
from nvisel.diagnostics import Span, error
from nvisel.semantics.valuetypes import CHAIN, GLUE, bits, signed
from nvisel.target.model import Instruction

NODES_A_BLOCK = 400_000
NODES_AN_INSTRUCTION = 32
NODES_A_MODULE = 400_000
NODES_A_CHARACTER = 16
"""One short line can ask for millions of nodes, as a product of two <4096 x i4096> does."""


class SelectionDAG:
    def __init__(self) -> None:
        self.nodes: dict[Node, None] = {}
        """The live nodes, in order of creation or of the last `sort`."""
        self.order = 0
        self.span: Span | None = None
        """New nodes take `order` and `span` from here."""
        self.on_create: Callable[[Node], None] | None = None
        self.on_replace: Callable[[Value, Value], None] | None = None
        self.rewired: dict[Node, None] = {}
        """The nodes that have had an operand replaced, until someone clears this."""
        self.node_limit = NODES_A_BLOCK
        self._by_key: dict[object, Node] = {}
        self._made: list[Node] = []
        """Every node, dead ones too, by its id."""
        self.entry = self.node("EntryToken", (CHAIN,), ())
        self._handle = Node(-1, "handle", (CHAIN,), [self.entry], None, NO_FLAGS, 0, None)
        self.entry.users[self._handle] = 1

    @property
    def root(self) -> Value:
        """The last chain. What it does not reach is dead."""
        return self._handle.operands[0]

    @root.setter
    def root(self, value: Value) -> None:
        self._set_operands(self._handle, (value,))

    @property
    def next_id(self) -> int:
        return len(self._made)

    def existing(self, opcode: str, vt: str, *operands: Value) -> Node | None:
        return self._by_key.get((opcode, (vt,), None, *operands))

    def locate(self, node: Node) -> None:
        """Give the nodes made from now on the IR order and span of `node`."""
        self.order = node.order
        self.span = node.span

    @contextmanager
    def standing_for(self, node: Node) -> Iterator[None]:
        """`locate`, for the nodes made inside a `with`."""
        place = self.order, self.span
        self.locate(node)
        yield
        self.order, self.span = place

    def node(
        self,
        opcode: str,
        types: tuple[str, ...],
        operands: Sequence[Value],
        payload: object = None,
        flags: frozenset[str] = NO_FLAGS,
    ) -> Node:
        """The node with exactly these parts. Nothing is folded."""
        key = (opcode, types, payload, *operands)
        found = self._by_key.get(key)
        if found is None:
            return self._create(key, opcode, types, operands, payload, flags)
        if found.flags is not flags:
            found.flags &= flags
        return found

    def leaf(self, opcode: str, vt: str, payload: object = None) -> Node:
        """The node with no operands that holds this payload. Only a global's address keeps an IR order."""
        key = (opcode, (vt,), payload)
        found = self._by_key.get(key)
        if found is None:
            found = self._create(key, opcode, (vt,), (), payload, NO_FLAGS)
            if opcode != "GlobalAddress":
                found.order = 0
        return found

    def constant(self, value: int, vt: str) -> Node:
        return self.leaf("Constant", vt, signed(value, bits(vt)))

    def target_constant(self, value: int, vt: str = "i32") -> Node:
        found = self._by_key.get(("TargetConstant", (vt,), value))
        return found or self.leaf("TargetConstant", vt, signed(value, bits(vt)))

    def undef(self, vt: str) -> Node:
        return self.leaf("undef", vt)

    def machine_node(
        self, instruction: Instruction, types: tuple[str, ...], operands: Sequence[Value]
    ) -> Node:
        """Operands are flat, in the order of `ins`; then come the chain and the glue, if any."""
        key = (instruction.name, types, True, *operands)
        node = self._by_key.get(key)
        if node is None:
            node = self._create(key, instruction.name, types, operands, instruction, NO_FLAGS)
            node.is_machine = True
        elif self.order < node.order:
            node.order = self.order
        return node

    def morph(self, node: Node, instruction: Instruction, operands: Sequence[Value]) -> Node:
        """Turn a node into a machine node of the same types, in place; or find the equal one that exists."""
        if node.key is not None:
            key = (instruction.name, node.types, True, *operands)
            if self._by_key.setdefault(key, node) is not node:
                return self.machine_node(instruction, node.types, operands)
            del self._by_key[node.key]
            node.key = key
        for result in node.results:
            result.opcode, result.payload = instruction.name, instruction  # type: ignore[assignment]
        node.is_machine, node.flags = True, NO_FLAGS
        if operands != node.operands:
            old = node.operands[:]
            self._set_operands(node, operands)
            for operand in old:
                if not operand.users:
                    self.remove_if_dead(operand.node)
        return node

    def supplant(self, node: Node, instruction: Instruction, operands: Sequence[Value]) -> Node:
        """`morph`, where LLVM replaces the node by a new one, which reverses the order of its users."""
        made = self.morph(node, instruction, operands)
        for result in node.results:
            if len(result.users) > 1 and made is node:
                result.users = dict(reversed(result.users.items()))
        return made

    def _create(
        self,
        key: object,
        opcode: str,
        types: tuple[str, ...],
        operands: Sequence[Value],
        payload: object,
        flags: frozenset[str],
    ) -> Node:
        if (id := len(self._made)) > self.node_limit:
            raise error(f"this block expands to more than the limit of {self.node_limit:,} nodes", self.span)
        node = Node(id, opcode, types, list(operands), payload, flags, self.order, self.span)
        self._made.append(node)
        for operand in operands:
            users = operand.users
            users[node] = users[node] + 1 if node in users else 1
        if types[-1] != GLUE:
            node.key = key
            self._by_key[key] = node
        self.nodes[node] = None
        if self.on_create:
            self.on_create(node)
        return node

    def _set_operands(self, node: Node, operands: Sequence[Value]) -> None:
        for operand in node.operands:
            operand.users.pop(node, None)
        node.operands[:] = operands
        for operand in operands:
            users = operand.users
            users[node] = users[node] + 1 if node in users else 1

    def replace(self, old: Value, new: Value) -> None:
        """Point every user of `old` at `new`. A user that becomes equal to another node merges with it."""
        pending = [(old, new)]
        merged: dict[Value, Value] = {}
        while pending:
            old, new = pending.pop()
            while new in merged:
                new = merged[new]
            if old is new:
                continue
            if self.on_replace:
                self.on_replace(old, new)
            users, old.users = old.users, {}
            for user in reversed(users):
                operands = user.operands
                if users[user] == 1:
                    operands[operands.index(old)] = new
                else:
                    operands[:] = [new if operand is old else operand for operand in operands]
                new.users[user] = new.users.get(user, 0) + users[user]
                self.rewired[user] = None
                twin = self._rekey(user)
                if twin is not user:
                    twin.flags &= user.flags
                    merged.update(zip(user.results, twin.results, strict=True))
                    pending += zip(user.results, twin.results, strict=True)
        for value in merged:
            if value.index == 0:
                self._delete(value.node)

    def interpose(self, old: Value, new: Node) -> None:
        """Put a node that uses `old` between it and its other users."""
        count = old.users.pop(new)
        self.replace(old, new)
        old.users[new] = count

    def _rekey(self, node: Node) -> Node:
        """File a node under its new operands; or find the equal node that is there already."""
        key: Any = node.key
        if key is None:
            return node
        del self._by_key[key]
        key = (key[0], key[1], key[2], *node.operands)
        twin = self._by_key.setdefault(key, node)
        node.key = key if twin is node else None
        return twin

    def replace_node(self, old: Node, new: Iterable[Value]) -> None:
        """Replace each result in turn, then drop the node and whatever only it used."""
        for result, value in zip(old.results, new, strict=False):
            if result.users:
                self.replace(result, value)
        self.remove_if_dead(old)

    def _delete(self, node: Node) -> None:
        node.is_dead = True
        del self.nodes[node]
        if node.key is not None:
            del self._by_key[node.key]
            node.key = None
        for operand in node.operands:
            operand.users.pop(node, None)

    def remove_if_dead(self, node: Node) -> list[Node]:
        """Drop an unused node and whatever only it used. Return the nodes that lost a user and live on."""
        pending, survivors = [node], []
        while pending:
            node = pending.pop()
            if node.is_dead:
                continue
            if node.users or node is self.entry or node.is_used:
                survivors.append(node)
            else:
                self._delete(node)
                for operand in node.operands:
                    pending.append(operand.node)
        return survivors

    def remove_dead_nodes(self) -> None:
        for node in [node for node in self.nodes if not node.users]:
            if not node.is_used:
                self.remove_if_dead(node)

    def sort(self) -> list[Node]:
        """Order the nodes so that operands precede their users, breadth first as LLVM does."""
        for node in self.nodes:
            node.waiting = len(node.operands)
        self._handle.waiting = -1
        ordered = [node for node in self.nodes if not node.waiting]
        for node in ordered:
            for result in node.results:
                users = result.users
                for user in reversed(users) if len(users) > 1 else users:
                    user.waiting -= users[user]
                    if not user.waiting:
                        ordered.append(user)
        assert len(ordered) == len(self.nodes), "the DAG has a cycle"
        self.nodes = dict.fromkeys(ordered)
        return ordered

    def dissolve(self) -> None:
        """Break every cycle, so that the nodes are freed at once and the next block reuses their memory."""
        for node in self._made:
            del node.node, node.results, node.key
            node.operands.clear()
        vars(self).clear()
