"""What passes between nvisel and the child process that talks to the driver, and the errors of a launch.

Everything here is plain data that has been checked already, so the child needs no numpy and decides nothing.
"""

from __future__ import annotations

from typing import Literal

from attrs import frozen

from nvisel.diagnostics import Diagnostic, NviselError


class NoGpuError(NviselError):
    """This machine cannot run the kernel: it lacks the `gpu` extra, a driver, or a GPU that is new enough."""


class LaunchError(NviselError):
    """The driver refused the kernel, or the kernel faulted or ran out of time.

    `name` is the driver's name for the error, such as "CUDA_ERROR_MISALIGNED_ADDRESS", or else "TIMEOUT".
    """

    name = ""


def no_gpu(reason: str) -> NoGpuError:
    return NoGpuError(Diagnostic("error", reason))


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
        return self.sm >= needed and (not target.endswith("f") or self.sm // 10 == needed // 10)


@frozen
class Address:
    """The address of one of the job's buffers."""

    buffer: int


@frozen
class Encoding:
    """The arguments of cuTensorMapEncodeTiled, or with corners of cuTensorMapEncodeIm2col."""

    buffer: int
    type: str
    dims: tuple[int, ...]
    strides: tuple[int, ...]
    box: tuple[int, ...]
    """For im2col: the channels per pixel and the pixels per column."""
    corners: tuple[tuple[int, ...], ...]
    element_strides: tuple[int, ...]
    interleave: int
    swizzle: int
    l2_promotion: int
    nan_fill: bool


Parameter = bytes | Address | Encoding


@frozen
class Geometry:
    grid: tuple[int, ...] = (1, 1, 1)
    block: tuple[int, ...] = (1, 1, 1)
    cluster: tuple[int, ...] | None = None
    shared_bytes: int = 0


@frozen
class Job:
    ptx: str
    kernel: str
    geometry: Geometry
    parameters: tuple[Parameter, ...]
    buffers: tuple[bytes, ...]
    timeout: float


TENSOR_MAP_BYTES = 128

Stage = Literal["starting", "loading the PTX", "preparing the launch", "launching", "running"]


@frozen
class DeviceFailure:
    stage: Stage
    name: str
    meaning: str
    log: str = ""
    """What the driver's compiler had to say."""
