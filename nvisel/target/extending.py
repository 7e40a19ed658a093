"""A description's files and some texts in; the description with those texts read after it out.

Nothing is written, and the records that the texts do not touch are taken from the plain description.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from nvisel.diagnostics import Source
from nvisel.files import Files
from nvisel.target.description import Description
from nvisel.target.loading import Loader

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n"})


class Extender:
    def __init__(self, main: str, folders: Sequence[str] = (), files: Files | None = None) -> None:
        self._main, self._files = main, files or Files()
        self._loader = Loader(main, folders, self._files)

    def load(self, texts: Mapping[str, str], edits: Mapping[str, str] | None = None) -> Description:
        """`texts` are by the names that messages give them. `edits` stand for the files at their paths."""
        if not self._loader.snapshots.last:
            self._files.unsaved = {}
            self._loader.load()  # Only the plain description is kept on disk, for the next process.
        unsaved = {os.path.realpath(path): text for path, text in {**(edits or {}), **texts}.items()}
        main = os.path.realpath(self._main)
        if texts:
            own = unsaved[main] if main in unsaved else Source.read(main).text
            unsaved[main] = own + "".join(f'\ninclude "{name.translate(_ESCAPES)}"' for name in texts)
        self._files.unsaved = unsaved
        return self._loader.load()
