"""From the command line's choice of files to a description."""

from __future__ import annotations

from collections.abc import Sequence

from nvisel.target.description import Description


def load_description(
    td: str | None = None, include_dirs: Sequence[str] = (), llvm: str | None = None
) -> Description:
    raise NotImplementedError
