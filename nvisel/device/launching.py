"""An IR or PTX file and the settings of a launch in; the kernel checked and run, and its arrays updated.

Given a processor to compile for, all that can be checked without a GPU is checked before one is asked for.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable

import numpy
from attrs import frozen

from nvisel.device.arguments import Binding
from nvisel.device.buffers import Array
from nvisel.device.geometry import check_memory, geometry_of
from nvisel.device.gpu.hazards import likely_causes, misaligned_coordinates
from nvisel.device.gpu.worker import Gpu, Worker, no_gpu
from nvisel.device.job import Job, LaunchError
from nvisel.device.kernels import Kernel, compiled_kernel, written_kernel
from nvisel.device.settings import Setting
from nvisel.diagnostics import Diagnostic, NviselError, error, warning
from nvisel.options import Options
from nvisel.ptx.reader import read_ptx
from nvisel.target.description import Description

LAUNCH_KEYS = ("kernel", "arguments", "grid", "block", "cluster", "shared_bytes", "timeout")

_DEFAULT_SECONDS = 30
_MOST_SECONDS = 86400


@frozen
class Plan:
    job: Job
    kernel: Kernel
    arrays: list[Array]
    """The job's buffers, as the caller holds them."""


def _own_processor(description: Description, gpu: Gpu) -> str:
    """The newest processor whose PTX the GPU runs."""
    numbers = [int(name[3:]) for name in description.processors if name[3:].isdigit() and gpu.runs(name)]
    return f"sm_{max(numbers)}" if numbers else ""


def plan_launch(
    path: str | os.PathLike[str],
    launch: Setting,
    description: Description,
    options: Options,
    worker: Worker | None,
    warn: Callable[[Diagnostic], None],
) -> Plan:
    """The worker is asked only for the default processor. With none, that is llc's."""
    path = os.fspath(path)

    def defaulted() -> Options:
        mcpu = options.mcpu or (_own_processor(description, worker.gpu()) if worker else "")
        return options._replace(mcpu=mcpu)

    if path.endswith(".ptx"):
        kernel = written_kernel(path, launch["kernel"])
        if options.mcpu not in ("", kernel.target):
            raise error(f"mcpu is {options.mcpu}, but '{path}' is written for {kernel.target}")
    else:
        kernel = compiled_kernel(path, launch["kernel"], description, defaulted, warn)
    if kernel.pointer_bits != 64:
        raise error(
            "the driver runs only 64-bit code: use nvptx64, and --nvptx-short-ptr for 32-bit shared pointers"
        )
    binding = Binding(kernel, launch["arguments"], warn)
    job = Job(
        kernel.ptx.text,
        kernel.symbol,
        geometry_of(launch, kernel),
        binding.parameters,
        tuple(array.tobytes() for array in binding.arrays),
        launch["timeout"].otherwise(_DEFAULT_SECONDS).number(0.001, _MOST_SECONDS),
    )
    module = None
    with contextlib.suppress(NviselError):  # Inline assembly may be anything; the device will judge it.
        module = read_ptx(kernel.ptx)
    if module:
        check_memory(module, kernel, job.geometry)
    for hazard in misaligned_coordinates(kernel.function, job.parameters) if kernel.function else ():
        warn(warning(hazard.message, hazard.span))
    return Plan(job, kernel, binding.arrays)


def run_plan(plan: Plan, worker: Worker) -> None:
    gpu, target = worker.gpu(), plan.kernel.target
    if not gpu.runs(target):
        reason = "too old" if gpu.sm < int(target[3:].rstrip("af")) else "of another family"
        raise no_gpu(f"the GPU, {gpu}, is {reason} for {target} code")
    try:
        results = worker.run(plan.job)
    except LaunchError as problem:
        causes = likely_causes(plan.kernel.function, plan.job.parameters) if plan.kernel.function else {}
        notes = (*problem.diagnostic.notes, *causes.get(problem.name, ()))
        problem.diagnostic = problem.diagnostic._replace(notes=notes)
        raise
    for array, content in zip(plan.arrays, results, strict=True):
        if array.flags.writeable:
            array[...] = numpy.frombuffer(content, array.dtype).reshape(array.shape)
