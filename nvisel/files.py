"""Writing a file so that no reader, and no failure, ever sees half of it."""

from __future__ import annotations

import contextlib
import os

from nvisel.diagnostics import error


def replace_file(path: str | os.PathLike[str], content: bytes) -> None:
    """Replace a file whole or not at all. A link is followed, and a device or a pipe is written to."""
    final = os.path.realpath(path)
    draft = f"{final}.{os.getpid()}.tmp"
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            with open(path, "wb") as stream:
                stream.write(content)
            return
        with open(draft, "wb") as stream:
            stream.write(content)
        if os.path.exists(final):
            os.chmod(draft, os.stat(final).st_mode)
        os.replace(draft, final)
    except OSError as problem:
        raise error(f"cannot write '{os.fspath(path)}': {problem.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)
