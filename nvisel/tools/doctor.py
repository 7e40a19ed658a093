"""A description in; how far its C++ is from what is modelled, and which outside tools were found, out."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from importlib.util import find_spec

import attrs

from nvisel.diagnostics import NviselError, Span, listed
from nvisel.target.code.changes import INTERPRETED_MODEL, Change, release_names
from nvisel.target.code.drift import accepted_path, accepted_revision, drift_of
from nvisel.target.code.files import DEFAULTS_FILE, GENERIC_FILES, checkout_version
from nvisel.target.description import Description
from nvisel.testing.features import find_ptxas

_PROGRAMS = {
    "llc": "`verify --llc` compares with it",
    "mlir-translate": "reads MLIR input",
    "llvm-dis": "reads bitcode input",
    "git": "`--rev` reads other revisions with it",
}
_PACKAGES = {
    "z3": "`prove` needs it: pip install 'nvisel[prove]'",
    "numpy": "`run` needs it: pip install 'nvisel[gpu]'",
    "cuda.bindings": "`run` on a GPU needs it: pip install 'nvisel[gpu]'",
    "pygls": "`lsp` needs it: pip install 'nvisel[lsp]'",
}
KINDS = {
    "refused": "modelled by hand, so results that go through them are refused",
    "unmodelled": "not modelled, so what they change in llc does not show here",
    "followed": "interpreted, so results follow them",
}


@attrs.frozen
class Tool:
    name: str
    place: str | None
    use: str


@attrs.frozen
class Drift:
    kind: str
    change: Change
    span: Span

    def as_json(self) -> dict[str, object]:
        change = self.change
        model = change.model if self.kind == "refused" else ""
        place = {"file": self.span.source.name, "line": self.span.line}
        return {
            "name": change.title,
            "status": change.status,
            "kind": self.kind,
            "model": model or None,
            **place,
        }


@attrs.frozen
class Diagnosis:
    description: str
    has_modelled_code: bool
    version: str
    accepted: str
    """What the user has accepted, in words, if anything."""
    absent: list[str]
    """Files that a sparse checkout leaves out."""
    differences: list[Drift]
    tools: list[Tool]

    def of_kind(self, kind: str) -> list[Drift]:
        return [each for each in self.differences if each.kind == kind]

    def as_json(self) -> dict[str, object]:
        return {
            "description": self.description,
            "llvm_version": self.version or None,
            "modelled_releases": release_names(),
            "accepted": self.accepted or None,
            "absent_files": self.absent,
            "differences": [each.as_json() for each in self.differences],
            "tools": {each.name: each.place for each in self.tools},
        }

    def lines(self, most: int | None) -> Iterator[str]:
        """With at most so many differences of each kind."""
        yield f"description  {self.description}" + (f" (LLVM {self.version})" if self.version else "")
        if self.has_modelled_code:
            known = f"LLVM {listed(release_names(), 'or')}" + (
                f", or {self.accepted}" if self.accepted else ""
            )
            count = len(self.differences)
            amount = {0: "all is", 1: "1 part is not"}.get(count, f"{count} parts are not")
            yield f"C++          {amount} as in {known}"
        for file in self.absent:
            yield f"             {file} is absent, and taken to be unchanged"
        for kind, meaning in KINDS.items():
            found = self.of_kind(kind)
            yield from ["", f"{len(found)} {meaning}:"] if found else []
            for each in found[:most]:
                model = (
                    f", modelled in {each.change.model}" if kind == "refused" and each.change.model else ""
                )
                yield f"  {each.span.short_place}: {each.change.title} is {each.change.status}{model}"
            if most is not None and len(found) > most:
                yield f"  and {len(found) - most} more; --all lists them"
        if self.of_kind("refused"):
            yield from (
                "",
                "If these are LLVM's own, `nvisel doctor --accept` leaves only later edits refused.",
            )
        yield ""
        for tool in self.tools:
            yield f"{tool.name:<15}{tool.place or f'not found; {tool.use}'}"


def kind_of(change: Change) -> str:
    """A key of `KINDS`."""
    return "followed" if change.model == INTERPRETED_MODEL else "refused" if change.triggers else "unmodelled"


def _package(name: str) -> str | None:
    try:
        found = find_spec(name)
    except ModuleNotFoundError:
        return None
    return os.path.dirname(found.origin or name) if found else None


def _ptxas() -> str | None:
    try:
        return find_ptxas()
    except NviselError:
        return None


def _tools() -> list[Tool]:
    return [
        Tool("ptxas", _ptxas(), "`verify` and `check` assemble with it: pip install 'nvisel[ptxas]'"),
        Tool("FileCheck", shutil.which("FileCheck"), "`lit` uses its own stand-in"),
        *(Tool(name, shutil.which(name), use) for name, use in _PROGRAMS.items()),
        *(Tool(name, _package(name), use) for name, use in _PACKAGES.items()),
    ]


def diagnose(description: Description) -> Diagnosis:
    code, accepted, version, absent = description.code, "", "", []
    if code.modelled:
        if revision := accepted_revision(code):
            accepted = f"the accepted revision {revision}"
        elif os.path.isfile(accepted_path(code) + ".json"):
            accepted = "the accepted state"
        version = ".".join(map(str, checkout_version(code.checkout)))
        absent = [file for file in (DEFAULTS_FILE, *GENERIC_FILES) if not code.path_of(file)]
    differences = [Drift(kind_of(each), each, each.span(code)) for each in drift_of(code)]
    return Diagnosis(
        description.inputs[0], bool(code.modelled), version, accepted, absent, differences, _tools()
    )
