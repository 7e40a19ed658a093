"""Explanations: `recorder` observes a compilation, `model` holds what it saw, and `render` shows that."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from nvisel.tools.explain.recorder import Recorder
from nvisel.tools.explain.render import everything
from nvisel.tools.terminal import Screen


@contextmanager
def debug_trace() -> Iterator[Recorder]:
    """An observer whose whole trace goes to standard error afterwards, even if the compilation fails."""
    recorder = Recorder()
    try:
        yield recorder
    finally:
        Screen(sys.stderr).show(everything(recorder.explanation()))
