"""A job in; its buffers or its fault out, from a child process that is killed when its time is up.

One child serves job after job. After a fault the next job gets a fresh one.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import pickle
import subprocess
import sys
import threading
from importlib.util import find_spec
from typing import Any, Self

from nvisel.device.job import DeviceFailure, Gpu, Job, no_gpu

_START_SECONDS = 120
# Ctrl-C reaches the child too, and must end it without a traceback.
_CHILD = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_DFL); "
    "from nvisel.device.driver import serve; serve()"
)


def require_package(name: str) -> None:
    with contextlib.suppress(ModuleNotFoundError):
        if find_spec(name):
            return
    raise no_gpu(f"the gpu extra is not installed (no module {name}): pip install 'nvisel[gpu]'")


def _require_driver() -> None:
    library = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
    try:
        ctypes.CDLL(library)
    except OSError:
        raise no_gpu(f"no NVIDIA driver: {library} cannot be loaded") from None


class Worker:
    """Use it in a `with`, which ends the child."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._gpu: Gpu | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *problem: object) -> None:
        self._stop()

    def gpu(self) -> Gpu:
        if self._gpu is None:
            require_package("cuda.bindings")
            _require_driver()
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", _CHILD],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            )
            greeting = self._exchange(None, _START_SECONDS)
            if isinstance(greeting, DeviceFailure):
                lacking = "no GPU" if greeting.name == "CUDA_ERROR_NO_DEVICE" else "the driver does not start"
                raise no_gpu(f"{lacking}: {greeting.name} ({greeting.meaning})")
            self._gpu = greeting
        return self._gpu

    def run(self, job: Job) -> list[bytes] | DeviceFailure:
        self.gpu()
        outcome: list[bytes] | DeviceFailure = self._exchange(job, job.timeout)
        return outcome

    def _exchange(self, job: Job | None, seconds: float) -> Any:
        child = self._child
        assert child and child.stdin and child.stdout
        late = threading.Event()

        def give_up() -> None:
            late.set()
            child.kill()

        timer = threading.Timer(seconds, give_up)
        timer.start()
        try:
            if job:
                pickle.dump(job, child.stdin)
                child.stdin.flush()
            answer = pickle.load(child.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            if not late.is_set():
                raise RuntimeError(
                    f"the process that drives the GPU ended with status {child.wait()}"
                ) from None
        finally:
            timer.cancel()
        if late.is_set():
            answer = DeviceFailure("running", "TIMEOUT", f"stopped after {seconds:g} s")
        if isinstance(answer, DeviceFailure):
            self._stop()
        return answer

    def _stop(self) -> None:
        if self._child:
            with contextlib.suppress(BrokenPipeError), self._child:
                self._child.kill()
        self._child = self._gpu = None
