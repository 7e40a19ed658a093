"""Parses metadata. Debug information is read by its shape alone: any kind of node may have any fields."""

from __future__ import annotations

from nvisel.diagnostics import Source
from nvisel.ir.syntax.constants import ConstantParser
from nvisel.ir.syntax.cursor import unquote
from nvisel.ir.values import Metadata, MetadataNode


class MetadataParser(ConstantParser):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._nodes: dict[str, MetadataNode] = {}
        self.undefined_nodes: dict[str, int] = {}

    def node_definition(self) -> None:
        """NodeDefinition ::= '!'N '=' Node"""
        name = self.peek()
        if name in self._nodes and name not in self.undefined_nodes:
            raise self.redefined(name, self.at, None)
        node = self.node()
        del self.undefined_nodes[name]
        self.expect("=")
        self._fill(node)

    def node(self) -> MetadataNode:
        """Node ::= '!'N | 'distinct'? '!' '{' Metadata,* '}' | 'distinct'? '!'Kind '(' Field,* ')'"""
        token = self.tokens[self.at]
        if token not in self._nodes:
            if token[:1] != "!" or not token[1:].isdigit():
                return self._fill(MetadataNode())
            self._nodes[token] = MetadataNode()
            self.undefined_nodes[token] = self.at
        self.at += 1
        return self._nodes[token]

    def attachments(self) -> dict[str, MetadataNode]:
        """Attachments ::= ('!'kind Node)*"""
        found = {}
        while self.peek()[:1] == "!":
            kind = self.take()[1:]
            found[kind] = self.node()
        return found

    def metadata(self) -> Metadata:
        """Metadata ::= Node | '!'string | 'null' | Type Value"""
        token = self.tokens[self.at]
        if token[:2] == '!"':
            return unquote(self.take()[1:])
        if token == "!" and self.tokens[self.at + 1][:1] == '"':
            self.at += 1
            return self.string()
        if token[:1] == "!" or token == "distinct":
            return self.node()
        return None if self.accept("null") else self.value(self.value_type())

    def _fill(self, node: MetadataNode) -> MetadataNode:
        self.accept("distinct")
        if self.peek() != "!" and not (self.peek()[:1] == "!" and self.peek()[1].isalpha()):
            raise self.unexpected("a metadata node")
        node.kind = self.take()[1:]
        self.descend()
        self.expect("(" if node.kind else "{")
        for _ in self.items(")" if node.kind else "}"):
            if not node.kind:
                node.operands.append(self.metadata())
            elif self.peek()[-1:] == ":":
                field = self.take()[:-1]
                node.fields[field] = self._field()
            else:
                node.operands.append(self._field())
        self.depth -= 1
        return node

    def _field(self) -> Metadata:
        token = self.peek()
        if token[:1] == '"':
            return self.string()
        if token[:1] == "-" or token[:1].isdigit():
            return self.integer_literal()
        if self.accept("{"):
            node = MetadataNode()
            node.operands = [self.metadata() for _ in self.items("}")]
            return node
        if token in ("null", "distinct") or not token.isidentifier() or self.tokens[self.at + 1] not in ",)|":
            return self.metadata()
        words = [self.take()]
        while self.accept("|"):
            words.append(self.take() if self.peek().isidentifier() else str(self.number()))
        return " | ".join(words)
