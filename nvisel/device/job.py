"""What a device is given to run, and the errors of a launch. A job is plain data, and is checked already."""

from __future__ import annotations

from collections.abc import Iterable

from attrs import frozen

from nvisel.diagnostics import Diagnostic, NviselError, Span

TENSOR_MAP_BYTES = 128
TENSOR_MAP_ALIGNMENT = 64


class NoGpuError(NviselError):
    """This machine cannot run the kernel: it lacks the `gpu` extra, a driver, or a GPU that is new enough."""


class LaunchError(NviselError):
    """The driver refused the kernel, or the kernel faulted or ran out of time.

    `name` is the driver's name for the error, such as "CUDA_ERROR_MISALIGNED_ADDRESS", or else one of ours,
    such as "TIMEOUT" or "RACE".
    """

    name = ""


def launch_error(
    name: str, message: str, span: Span | None = None, notes: Iterable[Diagnostic] = ()
) -> LaunchError:
    problem = LaunchError(Diagnostic("error", message, span, tuple(notes)))
    problem.name = name
    return problem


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
    buffer_names: tuple[str, ...] = ()
    """For messages."""

    def failure(self, stage: str, name: str, meaning: str, notes: Iterable[Diagnostic] = ()) -> LaunchError:
        return launch_error(name, f"'{self.kernel}' failed while {stage}: {name} ({meaning})", None, notes)
