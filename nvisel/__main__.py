"""`python -m nvisel`."""

import gc
import signal

from nvisel.cli import main

status = main()
if status < 0:  # Only a program of a lit test ends so.
    signal.raise_signal(signal.SIGKILL)  # As good as an abort to `not --crash`, and leaves no core.
gc.freeze()
raise SystemExit(status)
