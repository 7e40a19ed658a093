"""A subtarget's fields in; the C++ object out, with the methods of `NVPTXSubtarget.h` and `.cpp`."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from nvisel.cpp.arithmetic import UNSIGNED, Symbol
from nvisel.cpp.compiler import compile_snippet
from nvisel.cpp.lexer import COMMENT
from nvisel.cpp.library import Library
from nvisel.cpp.program import Instance
from nvisel.cpp.snippet import Snippet
from nvisel.diagnostics import NotModelledError, Span, not_modelled, note
from nvisel.options import Options
from nvisel.target.description import Description


class Header(Instance):
    def __init__(
        self,
        description: Description,
        options: Options,
        fields: Mapping[str, object],
        has_feature: Callable[[str], bool],
    ) -> None:
        """`fields` may still change."""
        self.description, self._fields = description, fields
        self._members: dict[str, object] = {
            "hasFeature": has_feature,
            "getRegisterInfo": lambda: None,
            "NVPTX::getArchName": lambda architecture: architecture,
            "NVPTX::getSmVersion": lambda architecture: UNSIGNED(10 * self.member("SmVersion")),
        }

        def flag(name: str) -> object:
            return getattr(options, name.replace("-", "_"), None)

        super().__init__(description.code.program, "NVPTXSubtarget", self._members, flag)

    def member(self, name: str) -> Any:
        if name not in self._fields:
            return super().member(name)
        value = self._fields[name]
        return UNSIGNED(value) if type(value) is int else value

    def provide(self, name: str, member: object) -> None:
        """Add a member that a later stage owns, such as `getTargetLowering`."""
        self._members[name] = member

    def ask(self, method: str, arguments: Iterable[object]) -> Any:
        if not callable(self.lookup(method)):
            sources = self.description.subtarget_sources
            where = Span(sources[0], 0, 0) if sources else self.description.span
            raise not_modelled(f"a subtarget whose header has no {method}()", where)
        return self.call(method, *[Symbol(e) if type(e) is str and "::" in e else e for e in arguments])

    def decide(self, predicate: Snippet) -> Any:
        """None if it takes more than the subtarget to tell."""
        try:
            return compile_snippet(predicate)(Library({"Subtarget": self}))
        except NotModelledError:
            return None

    def first_ptx(self, full_sm: int) -> int:
        """Zero if the C++ does not say."""
        method = "getMinPTXVersionForSM"
        return int(self.call(method, full_sm)) if callable(self.lookup(method)) else 0

    def default_processor(self) -> str:
        """What `getTargetName` gives, or else the only processor that the C++ names."""
        try:
            return str(self.call("getTargetName"))
        except NotModelledError:
            text = "".join(
                re.sub(f"(?s){COMMENT}", "", each.text) for each in self.description.subtarget_sources
            )
            if len(named := set(re.findall(r'"(sm_\d+)"', text))) == 1:
                return str(named.pop())
            why = note("its C++ chooses one; name one with -mcpu")
            raise not_modelled("this description's default processor", self.description.span, [why]) from None

    def place_of(self, method: str) -> Span | None:
        """Where the description's own C++ defines a method."""
        found = self.program.find(method, self.class_name, None)
        own = self.description.subtarget_sources
        return next(
            (each.span for each in found if each.kind == "function" and each.unit.source in own), None
        )
