"""Which description a RUN line gets: its own if it names one, and otherwise the one that the user chose."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence


def description_options(td: str | None, include_dirs: Sequence[str], llvm: str | None) -> list[str]:
    """The user's choice, as options that hold in any folder."""
    chosen = [f"--{name}={os.path.abspath(path)}" for name, path in (("td", td), ("llvm", llvm)) if path]
    return chosen + [f"-I{os.path.abspath(folder)}" for folder in include_dirs]


def names_description(arguments: Sequence[str]) -> bool:
    return any(re.match(r"--?(td|llvm)(=|$)", each) for each in arguments)
