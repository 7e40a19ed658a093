"""A job in; its buffers out, from a child process that is killed when its time is up.

One child serves job after job. After a LaunchError the next job gets a fresh one.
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

from attrs import frozen

from nvisel.device.job import Job, LaunchError, NoGpuError, launch_error
from nvisel.diagnostics import Diagnostic

DRIVER_LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"

_START_SECONDS = 120
_LOAD_SECONDS = 30
_GENERATIONS = (70, 75, 80, 86, 89, 90, 100, 120)
# Ctrl-C reaches the child too, and must end it without a traceback.
_CHILD = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_DFL); "
    "from nvisel.device.gpu.driver import serve; serve()"
)


@frozen
class Gpu:
    name: str
    sm: int
    """The compute capability, as in `sm_90`."""
    cuda: str
    """The newest CUDA that the driver supports."""

    def __str__(self) -> str:
        return f"{self.name} (sm_{self.sm}, CUDA {self.cuda})"

    def runs(self, target: str) -> bool:
        """`sm_90` runs on all later GPUs, `sm_100f` on later ones of its family, `sm_90a` on no other."""
        needed = int(target.removeprefix("sm_").rstrip("af"))
        if target.endswith("a"):
            return self.sm == needed
        return self.sm >= needed and (not target.endswith("f") or _family(self.sm) == _family(needed))


def _family(sm: int) -> int:
    """sm_101, which CUDA 13 renamed sm_110, is no relative of sm_100."""
    return 11 if sm == 101 else sm // 10


def no_gpu(reason: str) -> NoGpuError:
    return NoGpuError(Diagnostic("error", f"{reason}; `--device cpu` runs the kernel without a GPU"))


def require_package(name: str, device: str = "gpu") -> None:
    with contextlib.suppress(ModuleNotFoundError):
        if find_spec(name):
            return
    reason = f"the {device} extra is not installed (no module {name}): pip install 'nvisel[{device}]'"
    raise NoGpuError(Diagnostic("error", reason)) if name == "numpy" else no_gpu(reason)


def gpu_features() -> set[str]:
    """For lit: `gpu`, and a feature such as `gpu-sm_90a` for each target whose PTX the GPU runs."""
    with contextlib.suppress(NoGpuError), Worker() as worker:
        require_package("numpy")
        gpu = worker.gpu()
        targets = [f"sm_{sm}{suffix}" for sm in (*_GENERATIONS, gpu.sm) for suffix in ("", "f", "a")]
        return {"gpu", *(f"gpu-{target}" for target in targets if gpu.runs(target))}
    return set()


class Worker:
    """Use it in a `with`, which ends the child."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._gpu: Gpu | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *problem: object) -> None:
        if self._child:
            with contextlib.suppress(BrokenPipeError), self._child:
                self._child.kill()
        self._child = self._gpu = None

    def gpu(self) -> Gpu:
        if self._gpu is None:
            require_package("cuda.bindings")
            try:
                ctypes.CDLL(DRIVER_LIBRARY)
            except OSError:
                raise no_gpu(f"no NVIDIA driver: {DRIVER_LIBRARY} cannot be loaded") from None
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", _CHILD],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            )
            try:
                self._gpu = self._exchange(None, _START_SECONDS, launch_error("TIMEOUT", "no answer"))
            except LaunchError as problem:
                lacking = "no GPU" if problem.name == "CUDA_ERROR_NO_DEVICE" else "the driver does not start"
                raise no_gpu(f"{lacking}: {problem.name} ({problem.diagnostic.message})") from None
        return self._gpu

    def run(self, job: Job) -> list[bytes]:
        self.gpu()
        # Loading has a limit and an error of its own, so that only a kernel that runs can be a TIMEOUT.
        patience = max(job.timeout, _LOAD_SECONDS)
        self._exchange(
            job, patience, job.failure("loading the PTX", "LOAD_TIMEOUT", f"stopped after {patience:g} s")
        )
        overdue = job.failure("running", "TIMEOUT", f"stopped after {job.timeout:g} s")
        return [*self._exchange(None, job.timeout, overdue)]

    def _exchange(self, job: Job | None, seconds: float, overdue: LaunchError) -> Any:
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
                raise RuntimeError(f"the GPU's process ended with status {child.wait()}") from None
        finally:
            timer.cancel()
        if late.is_set() or isinstance(answer, LaunchError):
            self.__exit__()
            raise overdue if late.is_set() else answer
        return answer
