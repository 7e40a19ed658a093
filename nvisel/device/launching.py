"""An IR or PTX file and the settings of a launch in; the kernel checked and run, and its arrays updated.

Given a processor to compile for, all that can be checked without a GPU is checked before one is asked for.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Mapping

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
from nvisel.ir.reader import read_file
from nvisel.options import Options
from nvisel.ptx.reader import read_ptx
from nvisel.ptx.syntax import Module
from nvisel.target.description import Description

LAUNCH_KEYS = ("kernel", "arguments", "grid", "block", "cluster", "shared_bytes", "timeout")

_DEFAULT_SECONDS = 30
_MOST_SECONDS = 86400
_HOPPER = Gpu("", 90, "")


@frozen
class Cpu:
    """The CPU executor as a device. `traced` is a block and one of its threads."""

    traced: tuple[tuple[int, ...], tuple[int, ...]] | None = None


@frozen
class Plan:
    job: Job
    kernel: Kernel
    module: Module | None
    """The PTX as read. None if it cannot be."""
    arrays: list[Array]
    """The job's buffers, as the caller holds them."""


def _own_processor(description: Description, device: Worker | Cpu) -> str:
    """The newest processor whose PTX the device runs. The executor is modelled on Hopper."""
    gpu = _HOPPER if isinstance(device, Cpu) else device.gpu()
    numbers = [int(name[3:]) for name in description.processors if name[3:].isdigit() and gpu.runs(name)]
    return f"sm_{max(numbers)}" if numbers else ""


def plan_launch(
    path: str | os.PathLike[str],
    launch: Setting,
    description: Description,
    options: Options,
    device: Worker | Cpu | None,
    warn: Callable[[Diagnostic], None],
    buffers: Mapping[str, Array] | None = None,
) -> Plan:
    """The device gives the default processor; with none, that is llc's. `buffers` names the arrays."""
    path = os.fspath(path)

    def defaulted() -> Options:
        mcpu = options.mcpu or (_own_processor(description, device) if device else "")
        return options._replace(mcpu=mcpu)

    if path.endswith(".ptx"):
        kernel = written_kernel(path, launch["kernel"])
        if options.mcpu not in ("", kernel.target):
            raise error(f"mcpu is {options.mcpu}, but '{path}' is written for {kernel.target}")
    else:
        kernel = compiled_kernel(read_file(path), launch["kernel"], description, defaulted, warn)
    if kernel.pointer_bits != 64 and not isinstance(device, Cpu):
        raise error(
            "the driver runs only 64-bit code: use nvptx64, and --nvptx-short-ptr for 32-bit shared pointers"
        )
    binding = Binding(kernel, launch["arguments"], warn)
    names = {id(array): name for name, array in (buffers or {}).items()}
    job = Job(
        kernel.ptx.text,
        kernel.symbol,
        geometry_of(launch, kernel),
        binding.parameters,
        tuple(array.tobytes() for array in binding.arrays),
        launch["timeout"].otherwise(_DEFAULT_SECONDS).number(0.001, _MOST_SECONDS),
        tuple(names.get(id(array), name) for array, name in zip(binding.arrays, binding.names, strict=True)),
    )
    module = None
    with contextlib.suppress(NviselError):  # Inline assembly may be anything; the device will judge it.
        module = read_ptx(kernel.ptx)
    if module:
        check_memory(module, kernel, job.geometry)
    for hazard in misaligned_coordinates(kernel.function, job.parameters) if kernel.function else ():
        warn(warning(hazard.message, hazard.span))
    return Plan(job, kernel, module, binding.arrays)


def run_plan(plan: Plan, device: Worker | Cpu) -> None:
    results = _on_cpu(plan, device) if isinstance(device, Cpu) else _on_gpu(plan, device)
    for array, content in zip(plan.arrays, results, strict=True):
        if array.flags.writeable:
            array[...] = numpy.frombuffer(content, array.dtype).reshape(array.shape)


def _on_cpu(plan: Plan, cpu: Cpu) -> list[bytes]:
    from nvisel.device.cpu.execution import execute

    geometry = plan.job.geometry
    for what, index, sizes in zip(
        ("block", "thread"), cpu.traced or (), (geometry.grid, geometry.block), strict=False
    ):
        if any(map(int.__ge__, index, sizes)):
            raise error(f"there is no {what} {index} to trace: the {what}s number {sizes}")
    return execute(
        plan.job, plan.module or read_ptx(plan.kernel.ptx), origins=plan.kernel.origins, traced=cpu.traced
    )


def _on_gpu(plan: Plan, worker: Worker) -> list[bytes]:
    gpu, target = worker.gpu(), plan.kernel.target
    if not gpu.runs(target):
        reason = "too old" if gpu.sm < int(target[3:].rstrip("af")) else "of another family"
        raise no_gpu(f"the GPU, {gpu}, is {reason} for {target} code")
    try:
        return worker.run(plan.job)
    except LaunchError as problem:
        causes = likely_causes(plan.kernel.function, plan.job.parameters) if plan.kernel.function else {}
        notes = (*problem.diagnostic.notes, *causes.get(problem.name, ()))
        problem.diagnostic = problem.diagnostic._replace(notes=notes)
        raise
