"""A checkout and some baselines in; each part of its C++ that matches none out, with what it affects."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence

from nvisel.diagnostics import Source, error
from nvisel.files import digest
from nvisel.target.code.answers import remembered
from nvisel.target.code.changes import INTERPRETED_MODEL, RELEASES, Change, release_names
from nvisel.target.code.files import TargetCode
from nvisel.target.code.fingerprints import ENUMERATOR, WHOLE_FILE, Part, fingerprint, parts_of, recorded
from nvisel.target.code.mirrors import DISPATCHERS, INTERPRETED, LOWERING, MIRRORS, SHARED
from nvisel.target.store.frozen import node_opcode

Baseline = Mapping[str, Mapping[str, str]]
"""By file, the fingerprint of each part."""
_Key = tuple[str, str]
"""A file, and a part's name."""

_OWN_OPCODES = {
    "NVPTXISD::LDUV2": "NVPTXISD::LDU",
    "NVPTXISD::LDUV4": "NVPTXISD::LDU",
    "atomic_load": "load",
    "atomic_store": "store",
    "ctlz_zero_undef": "ctlz",
    "cttz_zero_undef": "cttz",
    "rotl": "fshl",
    "rotr": "fshr",
    "select_cc": "select",
    "br_cc": "brcond",
}
"""What nvisel has in place of some of LLVM's nodes."""
_OVERRIDING = ("NVPTXTargetLowering::", "NVPTXDAGToDAGISel::")


def read_baseline(path: str) -> dict[str, dict[str, str]]:
    try:
        return {file: dict(parts) for file, parts in json.loads(Source.read(path).text).items()}
    except (ValueError, TypeError, AttributeError):
        raise error(f"'{path}' is damaged; `nvisel doctor --accept` writes it anew") from None


def releases() -> list[Baseline]:
    return [read_baseline(os.path.join(RELEASES, f"{name}.json")) for name in release_names()]


def baseline_of(code: TargetCode, files: Iterable[str]) -> dict[str, dict[str, str]]:
    return {file: recorded(code.modelled_source(file), file) for file in files if file in code.modelled}


def unknown_files(code: TargetCode, baselines: Sequence[Baseline]) -> list[str]:
    """Those whose text no baseline has."""
    whole = {file: fingerprint(code.modelled_source(file).text) for file in code.modelled}
    return [
        file for file in whole if all(each.get(file, {}).get(WHOLE_FILE) != whole[file] for each in baselines)
    ]


def _parts(source: Source, file: str) -> dict[str, Part]:
    return remembered(("parts", file, digest(source)), lambda: parts_of(source, file))


def _last(name: str) -> str:
    return name.rpartition("::")[2]


def _trigger(stage: str, label: str) -> str:
    if label.startswith("Intrinsic::"):
        return f"{stage}:int_{_last(label)}"
    return f"{stage}:{_OWN_OPCODES.get(node_opcode(label), node_opcode(label))}"


class _Survey:
    def __init__(self, code: TargetCode, baselines: Sequence[Baseline]) -> None:
        self.code = code
        unknown = unknown_files(code, baselines)
        callers = [folder for folder, shared in SHARED.items() if set(shared) & set(unknown)]
        read = [file for file in code.modelled if file in unknown or file.startswith(tuple(callers))]
        self.parts = {file: _parts(code.modelled_source(file), file) for file in read}
        self.by_last: dict[_Key, list[_Key]] = {}
        self.status: dict[_Key, str] = {}
        for file in read:
            known = [each[file] for each in baselines if file in each and file in unknown] or [{}]
            for name in {*self.parts[file], *(name for each in known for name in each)} - {WHOLE_FILE}:
                part, before = self.parts[file].get(name), {each.get(name) for each in known}
                *outer, last = name.split()[0].split("::")
                is_qualified = part and part[2] == [ENUMERATOR] and file.endswith(".h")
                for word in [f"{each}::{last}" for each in outer] if is_qualified else [last]:
                    self.by_last.setdefault((file, word), []).append((file, name))
                if file in unknown and (part and part[0]) not in before:
                    self.status[file, name] = "removed" if not part else "changed" if any(before) else "added"
        self.own_rows = {
            (file, name) for _, file, names, _ in (*DISPATCHERS, *MIRRORS) for name in names.split()
        }
        self.own_rows |= {(file, name) for file, names in INTERPRETED.items() for name in names.split()}
        self.models: dict[_Key, str] = {}
        self.triggers: dict[_Key, set[str]] = {key: set() for key in self.status}

    def named(self, file: str, functions: str) -> list[_Key]:
        if functions == "*":
            return [key for (each, _), keys in self.by_last.items() if each == file for key in keys]
        return [key for name in functions.split() for key in self.by_last.get((file, name), ())]

    def _callees(self, file: str, name: str) -> Iterator[_Key]:
        folder = next((each for each in SHARED if file.startswith(each)), "")
        files = (file, file.removesuffix(".cpp") + ".h", *SHARED.get(folder, ()))
        for word in self.parts[file].get(name, ("", 0, ()))[2]:
            for each in files:
                if (each, word) not in self.own_rows:
                    yield from (
                        key for key in self.by_last.get((each, word), ()) if self.status.get(key) != "added"
                    )

    def mark(self, roots: Iterable[_Key], model: str, triggers: Iterable[str]) -> None:
        """Give each changed part that these functions reach its model and its triggers."""
        seen, pending = set(roots), list(roots)
        while pending:
            key = pending.pop()
            if key in self.status:
                self.models.setdefault(key, model)
                self.triggers[key].update(triggers)
            more = set(self._callees(*key)) - seen
            seen |= more
            pending += more

    def mark_dispatcher(self, model: str, file: str, functions: str, stage: str) -> None:
        """Mark each case of a switch on the opcode. Code outside the cases affects every opcode."""
        keys = self.named(file, functions)
        for key in keys:
            function, _, label = key[1].partition(" ")
            if label:
                # Without its case, selection is left to the patterns, which nvisel follows.
                is_gone = stage == "select" and self.status.get(key) == "removed"
                self.mark(
                    [key],
                    INTERPRETED_MODEL if is_gone else model,
                    [_trigger("patterns" if is_gone else stage, label)],
                )
                continue
            callers = [
                name
                for _, name in keys
                if " " in name and _last(function) in self.parts[file].get(name, ("", 0, ()))[2]
            ]
            self.mark([key], model, [_trigger(stage, name.split()[1]) for name in callers] or [f"{stage}:*"])

    def changes(self) -> list[Change]:
        for row in DISPATCHERS:
            self.mark_dispatcher(*row)
        for model, file, functions, when in MIRRORS:
            self.mark(self.named(file, functions), model, when.split())
        for file, functions in INTERPRETED.items():
            self.mark(self.named(file, functions), INTERPRETED_MODEL, ())
        found = []
        for (file, name), status in sorted(self.status.items()):
            _, at, words = self.parts[file].get(name, ("", 0, ()))
            is_hook = ("override" in words and name.startswith(_OVERRIDING)) or (
                file == LOWERING and name.startswith("set") and name in words and status == "added"
            )
            if is_hook and status == "added":  # Generic code may ask it about anything.
                self.triggers[file, name].add("function")
            found.append(
                Change(
                    name,
                    file,
                    at,
                    status,
                    self.models.get((file, name), ""),
                    sorted(self.triggers[file, name]),
                )
            )
        return found


def between(old: TargetCode, new: TargetCode) -> list[Change]:
    same = {
        file
        for file in new.modelled
        if file in old.modelled and old.modelled_source(file).text == new.modelled_source(file).text
    }
    untouched = {file: {WHOLE_FILE: fingerprint(new.modelled_source(file).text)} for file in same}
    return survey(new, [untouched | baseline_of(old, new.modelled.keys() - same)])


def survey(code: TargetCode, baselines: Sequence[Baseline]) -> list[Change]:
    return _Survey(code, baselines).changes()
