"""The error for what a processor or a PTX version lacks, with the targets that have it."""

from __future__ import annotations

from collections.abc import Callable

from nvisel.diagnostics import Span, error
from nvisel.target.subtarget import Subtarget


def require(
    subtarget: Subtarget, condition: str | Callable[[Subtarget], bool], message: str, span: Span | None
) -> None:
    """`condition` is a method of the header, or a function."""
    holds = condition if callable(condition) else lambda each: each.has(condition)
    if not holds(subtarget):
        from nvisel.select.targets import target_notes

        raise error(message, span, target_notes(subtarget, holds))
