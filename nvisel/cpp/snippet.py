"""A piece of C++ from a description, as the interpreter takes it."""

from typing import NamedTuple

from nvisel.caching import Caches
from nvisel.diagnostics import Span


class Snippet(NamedTuple):
    """C++ text in a record: a Predicate's condition, a fragment's predicate or a node transform."""

    name: str
    code: str
    span: Span
    kind: str
    """`predicate`, `node` (sees `N`), `transform`, or what `Imm` is: `int64`, `APInt` or `APFloat`."""

    @property
    def caches(self) -> Caches:
        return self.span.source.caches
