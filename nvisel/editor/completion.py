"""A place in a .td file in; the names that could be written there out."""

from __future__ import annotations

import re
from collections.abc import Iterable

from lsprotocol import types as lsp

from nvisel.diagnostics import Source
from nvisel.editor.names import word_at

_MOST = 500
_KINDS = {
    "class": lsp.CompletionItemKind.Class,
    "multiclass": lsp.CompletionItemKind.Module,
    "defvar": lsp.CompletionItemKind.Variable,
    "defset": lsp.CompletionItemKind.Variable,
    "deftype": lsp.CompletionItemKind.TypeParameter,
}
_PARENT = re.compile(r"\b(defm|multiclass|def|class)\b[^;{}:]*:\s*(?:\w+\s*(?:<[^;{}]*>)?\s*,\s*)*\Z")


def complete(source: Source, offset: int, names: Iterable[tuple[str, str]]) -> lsp.CompletionList:
    """Each name comes with its keyword or class. Those that start as typed come first."""
    start = word_at(source, offset).start
    typed, before = source.text[start:offset].lower(), source.text[max(start - 400, 0) : start]
    parent = _PARENT.search(before)
    wanted: tuple[str, ...] = ()
    if parent and parent[0].count("<") == parent[0].count(">"):
        wanted = ("class",) if parent[1] in ("def", "class") else ("multiclass", "class")
    is_operator = before.rstrip().endswith("(")
    found = {
        name: kind
        for name, kind in names
        if typed in name.lower()
        and "anonymous_" not in name
        and (kind in wanted if wanted else kind != "multiclass")
    }

    def rank(name: str) -> tuple[bool, bool, bool, int, str]:
        is_foreign = name.startswith("int_") and not name.startswith("int_nvvm_")
        return (
            not name.lower().startswith(typed),
            is_operator and found[name] in _KINDS,
            is_foreign,
            len(name),
            name,
        )

    items = [
        lsp.CompletionItem(
            name,
            kind=_KINDS.get(found[name], lsp.CompletionItemKind.Constant),
            detail=found[name],
            sort_text=f"{index:04}",
        )
        for index, name in enumerate(sorted(found, key=rank)[:_MOST])
    ]
    return lsp.CompletionList(len(found) > _MOST, items)
