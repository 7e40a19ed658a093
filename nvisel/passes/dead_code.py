"""Removes each instruction that no side effect depends on, as llc's passes do on their way."""

from __future__ import annotations

from nvisel.passes.work import Work


def run(work: Work) -> None:
    for instruction in work.remove_dead():
        work.report("nothing uses this, so it was removed", instruction)
