"""The processor being compiled for: `-mcpu` and `-mattr` in, versions and the header's methods out.

Processors and features come from the description. `header` runs the methods, whose answers are cached.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from nvisel.caching import Caches, owned_cache
from nvisel.cpp.snippet import Snippet
from nvisel.diagnostics import (
    Diagnostic,
    error,
    note,
    warning,
)
from nvisel.options import Options
from nvisel.target.architectures import first_ptx, newest_named
from nvisel.target.store import cache

if TYPE_CHECKING:
    from nvisel.target.description import Description
    from nvisel.target.header import Header

_DEFAULT_PTX = 60


@owned_cache
def _unset_fields(description: Description) -> dict[str, Any]:
    values = {feature.field: feature.value for feature in description.features.values()}
    flags = {field: text == "false" for field, text in values.items() if text in ("true", "false")}
    return {field: 0 for field, text in values.items() if text.isdecimal()} | flags


@owned_cache
def _features_by_record(description: Description) -> dict[str, str]:
    return {feature.record: name for name, feature in description.features.items()}


def ptx_version_text(version: int) -> str:
    return f"{version // 10}.{version % 10}"


class Subtarget:
    sm: int

    def __init__(
        self, description: Description, options: Options, warn: Callable[[Diagnostic], None]
    ) -> None:
        self.description = description
        self.options = options
        self.caches: Caches = {}
        self._data: dict[str, Any] = {"TargetName": options.mcpu}
        """The data members of the C++ class."""
        self._answers: dict[tuple[Any, ...], Any] = {}
        self._asked: list[Snippet] = []
        self.was_lent = False
        """Whether other C++ has had it, and so may have asked what `answers_like` does not know of."""
        self._verdicts: dict[str, bool | None] = {}
        self.name: str = options.mcpu or self._kept_for_all(
            "processor", lambda: self.header.default_processor()
        )
        implied = self._implied_by(self._processor_features())
        enabled, asked = self._apply_attributes(set(implied), warn)
        self._data |= _unset_fields(description) | self._fields(enabled)
        number = self._data.get("FullSmVersion") or self._data.get("SmVersion", 0) * 10
        self.full_sm = int(number or newest_named(enabled) or 300)
        self.sm = self.full_sm // 10
        least = self._fields(implied).get("PTXVersion", 0)
        self.ptx = self._settle_ptx(least, is_named=not number and bool(newest_named(enabled)))
        self._enabled = enabled
        self._data |= {
            "Arch": self.name,
            "FullSmVersion": self.full_sm,
            "SmVersion": self.sm,
            "PTXVersion": self.ptx,
        }
        wanted = self._fields(asked).get("PTXVersion", 0)
        if 0 < wanted < least:
            needed, given, used = map(ptx_version_text, (least, wanted, self.ptx))
            message = f"{self.name} needs PTX {needed} or later, but -mattr asks for {given}"
            warn(warning(message, notes=[note(f"the output has .version {used}, as llc's does")]))

    def _processor_features(self) -> tuple[str, ...]:
        processors = self.description.processors
        if self.name in processors:
            return processors[self.name].features
        if not self.options.mcpu:
            return ()
        known = ", ".join(sorted(processors, key=lambda name: (len(name.rstrip("af")), name))) or "none"
        raise error(
            f"unknown processor '{self.name}'",
            notes=[
                note(f"the description's processors are {known}"),
                note("llc would ignore it, select for its oldest processor, and blame whatever that lacks"),
            ],
        )

    def _settle_ptx(self, implied: int, is_named: bool) -> int:
        """The PTX version to use. One below the processor's first is an error, as in llc."""
        stated, least = int(self._data.get("PTXVersion", 0)), 0
        if is_named and not implied:
            least = first_ptx(self.full_sm) or stated or self._newest_ptx()
        elif not implied:
            least = self._kept_for_all(
                f"first PTX {self.full_sm}", lambda: self.header.first_ptx(self.full_sm)
            )
        if 0 < stated < least:
            needed, given = ptx_version_text(least), ptx_version_text(stated)
            message = f"{self.name} needs PTX {needed} or later, but -mattr asks for {given}"
            raise error(message).as_in_llc("old ptx", PTXVersion=stated, MinPTX=least, CPU=self.name)
        return stated or least or _DEFAULT_PTX

    def _newest_ptx(self) -> int:
        return int(self._fields(set(self.description.features)).get("PTXVersion", 0))

    def _has_feature(self, enumerator: str) -> bool:
        """`hasFeature(NVPTX::SM90)`. The processor's own PTX version counts as if it had been asked for."""
        feature = _features_by_record(self.description)[enumerator.removeprefix("NVPTX::")]
        enabled = self._implied_by({f"ptx{self.ptx}"} & self.description.features.keys()) | self._enabled
        return feature in enabled

    def _implied_by(self, names: Iterable[str]) -> set[str]:
        found, pending = set(), list(names)
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += self.description.features[name].implies
        return found

    def _apply_attributes(
        self, enabled: set[str], warn: Callable[[Diagnostic], None]
    ) -> tuple[set[str], set[str]]:
        """The features that are on after `-mattr`, and those that it turns on."""
        asked = set()
        for item in filter(None, self.options.mattr.lower().split(",")):
            name = item[1:] if item[0] in "+-" else item
            if name not in self.description.features:
                from difflib import get_close_matches

                near = get_close_matches(name, self.description.features)
                notes = [note(f"the nearest are {', '.join(sorted(near))}")] if near else []
                warn(warning(f"unknown feature '{item}' is ignored, as llc ignores it", notes=notes))
            elif item[0] == "-":
                enabled = {each for each in enabled if name not in self._implied_by([each])}
            else:
                asked.add(name)
                enabled |= self._implied_by([name])
        return enabled, asked & enabled

    def _fields(self, enabled: set[str]) -> dict[str, Any]:
        """The fields that these features set. Of several numbers, the greatest wins."""
        fields: dict[str, Any] = {}
        for _, field, text, *_ in [self.description.features[name] for name in sorted(enabled)]:
            if text.isdecimal() and len(text) < 10:
                fields[field] = max(fields.get(field, 0), int(text))
            elif text in ("true", "false"):
                fields[field] = text == "true"
        return fields

    @property
    def identity(self) -> str:
        """A cache key that covers all that the description's C++ can learn about this subtarget."""
        fields = [*self._data.items()]
        features = [self.description.features[name].record for name in sorted(self._enabled)]
        return ascii((fields, features, self.target_flags))

    @property
    def target_flags(self) -> tuple[tuple[str, object], ...]:
        """The options that the target's own C++ defines."""
        return tuple([each for each in self.options._asdict().items() if each[0].startswith("nvptx_")])

    def has(self, method: str, *arguments: object) -> Any:
        """Call a method of the header. An enumerator is its name: `"ISD::FADD"`."""
        key = (method, *arguments)
        if key not in self._answers:
            self._answers[key] = self._kept(ascii(key), lambda: self._bare_header.ask(method, arguments))
        return self._answers[key]

    @cached_property
    def _digest(self) -> str:
        return cache.digest(self.description.code.answers.version + self.identity)

    def _kept(self, question: str, find: Callable[[], Any]) -> Any:
        """Subtargets that are alike share their answers, in other processes too."""
        return self.description.built.get(f"{self._digest} {question}", find)

    def _kept_for_all(self, question: str, find: Callable[[], Any]) -> Any:
        return self.description.built.get(f"{self.description.code.answers.version} {question}", find)

    def _new_header(self) -> Header:
        from nvisel.target.header import Header

        return Header(self.description, self.options, self._data, self._has_feature)

    header = cached_property(_new_header)
    """The C++ object. Later stages add members to it."""
    _bare_header = cached_property(_new_header)
    """One whose answers depend on nothing but the subtarget."""

    def lend(self) -> Header:
        """Hand the subtarget to other C++, whose questions `answers_like` will not see."""
        self.was_lent = True
        return self.header

    def answers_like(self, other: Subtarget) -> bool:
        """Whether it gives the same answers as `other` to every question that `other` has been asked."""
        return all(self.decides(each) == other.decides(each) for each in other._asked) and all(
            self.has(*question) == answer for question, answer in other._answers.items()
        )

    def decides(self, predicate: Snippet) -> bool | None:
        """A Predicate's value, or None if it takes more than the subtarget to tell."""
        if predicate.code not in self._verdicts:
            self._verdicts[predicate.code] = self._kept(
                predicate.code, lambda: self._bare_header.decide(predicate)
            )
            self._asked.append(predicate)
        return self._verdicts[predicate.code]
