"""The error for what a processor or a PTX version lacks, with the targets that have it."""

from __future__ import annotations

from collections.abc import Callable

from nvisel.diagnostics import Span, error
from nvisel.target.subtarget import Subtarget


def require(
    subtarget: Subtarget,
    condition: str | Callable[[Subtarget], bool],
    message: str,
    span: Span | None,
    llc_stop: str = "",
    **values: object,
) -> None:
    """`condition` is a method of the header, or a function. The last are `as_in_llc`'s arguments."""
    holds = condition if callable(condition) else lambda each: each.has(condition)
    if not holds(subtarget):
        from nvisel.select.targets import target_notes

        values |= {"getSmVersion": subtarget.sm, "getFullSmVersion": subtarget.full_sm}
        problem = error(message, span, target_notes(subtarget, holds))
        raise problem.as_in_llc(llc_stop, PTXVersion=subtarget.ptx, **values)
