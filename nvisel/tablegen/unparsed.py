"""A record of which only the name and the classes are known, until a field is first wanted.

Its `def` is then parsed with the variables and `let`s that stood around it, and sees only earlier records.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from nvisel.diagnostics import Diagnostic, Span
from nvisel.tablegen.environment import Outermost
from nvisel.tablegen.layout import Shape
from nvisel.tablegen.records import Def

if TYPE_CHECKING:
    from nvisel.tablegen.parser import Parser


class UnparsedDef(Def):
    __slots__ = ("_lets", "_locals", "_parser")

    def __init__(self, parser: Parser, name: str, shape: Shape, place: int) -> None:
        Def.__init__(self, parser.keeper, name, shape, place, False)
        self._parser, self._locals, self._lets = parser, parser.locals, parser.lets

    @property
    def span(self) -> Span:
        source, start, _ = super().span
        start = source.text.index(self.name, start + len("def"))
        return Span(source, start, start + len(self.name))

    @property
    def trail(self) -> tuple[Diagnostic, ...]:
        return ()

    def __getattr__(self, attribute: str) -> Any:
        if attribute != "fields":
            raise AttributeError(attribute)
        after_name = self.keeper.tokens.split(self.place) + 1
        parser = type(self._parser)(self.keeper, self._parser.globals, after_name)
        parser.locals, parser.lets, parser.now = self._locals, self._lets, self.id
        self.bind(parser.parse_def_body(self.name), Outermost(self.id))
        return self.fields
