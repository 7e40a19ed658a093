"""Two descriptions in; the records that differ out, in their own fields or in those of a record they name.

Nothing is typed here, so this is the quick first sieve. An instruction or an anonymous record may have
another name on each side, and a predicate another spelling.
"""

from __future__ import annotations

import marshal
import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from itertools import accumulate, zip_longest

from nvisel.diagnostics import NviselError
from nvisel.target.description import Description
from nvisel.target.store.frozen import INFERRED_BITS, INSTRUCTION_BITS, PASS_FIELDS, Entry, Frozen
from nvisel.tools.findings import Finding, listing

_RENAMABLE = ("Instruction", "Pattern", "Predicate")
_MOST_SOUGHT = 200
_CODE_FIELDS = ("PredicateCode", "ImmediateCode", "XFormFunction", "PrintMethod")
_PROPERTY_FIELDS = {
    "Instruction": (*INSTRUCTION_BITS, *INFERRED_BITS, *PASS_FIELDS),
    "Intrinsic": ("IntrProperties", "DisableDefaultAttributes"),
    "SDNode": ("Properties",),
    "ComplexPattern": ("Properties",),
}
"""They matter to the passes around a node, and a witness has only the one node."""


def is_anonymous(name: str) -> bool:
    return "anonymous_" in name


def _properties(records: Frozen, entry: Entry) -> set[tuple[str, str]]:
    """Each one's name and value. A list has one for each of its records."""
    found = set()
    for field in _PROPERTY_FIELDS[entry.kind]:
        if isinstance(entry[field], tuple):
            listed = map(records.__getitem__, entry[field])
            found |= {(e.last_class if is_anonymous(e.name) else e.name, repr(e.fields)) for e in listed}
        else:
            found.add((field, repr(entry[field])))
    return found


def _unedited(old: Frozen, new: Frozen, words: Collection[str]) -> set[str]:
    """Most of the records that are alike. Searching their bytes for names is quicker than decoding them."""
    before, after = (
        {name: data for shard in each.tables.records.shards for name, data in marshal.loads(shard).items()}
        for each in (old, new)
    )
    same = {name: data for name, data in after.items() if before.get(name) == data}
    patterns = {name for each in new.tables.roots.values() for name in each}  # Nothing names these.
    patterns -= {*new.tables.listed["Instruction"]}
    sought = {*words, *(before.keys() & after.keys() - same.keys() - patterns)}
    names, whole, ends = [*same], b"".join(same.values()), [*accumulate(map(len, same.values()))]
    while 0 < len(sought) <= _MOST_SOUGHT:
        places = (re.finditer(re.escape(each.encode(errors="surrogatepass")), whole) for each in sought)
        found = {names[bisect_right(ends, each.start())] for own in places for each in own} & same.keys()
        same, sought = {name: data for name, data in same.items() if name not in found}, found - patterns
    return set() if sought else set(same)


class RecordChanges:
    def __init__(
        self,
        descriptions: tuple[Description, Description],
        words: Collection[str],
        runs_edited_code: Callable[[str], bool],
        decide_alike: Callable[[str, str], bool],
        with_opcodes: bool,
    ) -> None:
        """A record with one of the `words` may mean something else now.

        `decide_alike` takes the names of an old and a new predicate.
        """
        self._descriptions = descriptions
        self._old, self._new = (each.catalog.records for each in descriptions)
        self._runs_edited_code, self._decide_alike = runs_edited_code, decide_alike
        self._with_opcodes = with_opcodes
        self._known: dict[tuple[str, str], bool] = {}
        self._unedited = _unedited(self._old, self._new, words)
        self._edited_twins: list[tuple[Entry, Entry]] = []

    def is_edited(self, name: str) -> bool:
        return name not in self._old.tables.records or not self._are_alike(name, name)

    def _are_alike(self, old: str, new: str) -> bool:
        if old == new and old in self._unedited:
            return True
        if (old, new) not in self._known:
            self._known[old, new] = True  # A record may name itself.
            self._known[old, new] = new in self._new.tables.records and self._compare(old, new)
        return self._known[old, new]

    def _compare(self, old_name: str, new_name: str) -> bool:
        new = self._new[new_name]
        old = self._old[old_name]
        if old.kind != new.kind:
            return False
        if new.kind == "Predicate":
            return self._decide_alike(old_name, new_name)
        may_be_renamed = new.kind in _RENAMABLE and not (self._with_opcodes and new.kind == "Instruction")
        if old_name != new_name and not (
            may_be_renamed or (is_anonymous(old_name) and is_anonymous(new_name))
        ):
            return False
        # All fields are visited, so that every pair of twins below is met.
        verdicts = [
            not (field in _CODE_FIELDS and self._runs_edited_code(value))
            and self._hold_alike(old.fields.get(field), value)
            for field, value in new.fields.items()
        ]
        is_alike = all(verdicts) and len(old.fields) == len(new.fields)
        is_twin = old_name == new_name or (new.kind == "Instruction" and old["AsmString"] == new["AsmString"])
        if not is_alike and is_twin and new.kind in _PROPERTY_FIELDS:
            self._edited_twins.append((old, new))
        return is_alike and (new.kind in _RENAMABLE or old.last_class == new.last_class)

    def _hold_alike(self, old: object, new: object) -> bool:
        if isinstance(old, str) and isinstance(new, str) and old in self._old.tables.records:
            return self._are_alike(old, new)
        if isinstance(old, tuple | list) and isinstance(new, tuple | list):
            return all([*map(self._hold_alike, old, new), len(old) == len(new)])
        return old == new

    def edit_of(self, root: str) -> Entry | None:
        """The first of a root's patterns that differs, or else its intrinsic if that does."""
        a, b = (
            (each.tables.roots.get(root, []), each.tables.intrinsics.get(root))
            for each in (self._old, self._new)
        )
        if a == b and self._unedited.issuperset(filter(None, [*a[0], a[1]])):
            return None
        sides = []
        for records in (self._old, self._new):
            declared = [records[name] for name in filter(None, [records.tables.intrinsics.get(root)])]
            sides.append([*records.in_order(records.tables.roots.get(root, [])), *declared])
        edited = [
            new or old
            for old, new in zip_longest(*sides)
            if not (old and new and self._are_alike(old.name, new.name))
        ]
        return next(iter(edited), None)

    def unseen_properties(self) -> Iterator[Finding]:
        """Of the records that have been compared so far."""
        for old, new in self._edited_twins:
            changed = {name for name, _ in _properties(self._old, old) ^ _properties(self._new, new)}
            if not changed.isdisjoint(INFERRED_BITS):  # Stating one that was inferred changes nothing.
                with suppress(NviselError):
                    a, b = map(Description.instruction, self._descriptions, (old.name, new.name))
                    changed -= set(INFERRED_BITS) - (a.properties ^ b.properties) if a and b else set()
            if changed:
                name = re.sub(r".*anonymous_.*", "an instruction", new.name)
                message = f"{name} changed in {listing(sorted(changed))}, whose effect no witness shows"
                yield Finding(
                    "property", name, message, new.span, self._new.trail(new), cause=repr(sorted(changed))
                )
