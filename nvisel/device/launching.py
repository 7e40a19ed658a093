"""An IR file and the settings of a launch in; the kernel compiled, checked and run, and its arrays updated.

Given a processor to compile for, all that can be checked without a GPU is checked before one is asked for.
"""

from __future__ import annotations

import os
from collections.abc import Callable

import numpy
from attrs import frozen

from nvisel import ir
from nvisel.device.arguments import Binding
from nvisel.device.buffers import Array
from nvisel.device.geometry import geometry_of
from nvisel.device.gpu.hazards import likely_causes, misaligned_coordinates
from nvisel.device.gpu.worker import Gpu, Worker, no_gpu
from nvisel.device.job import Job, LaunchError
from nvisel.device.settings import Setting
from nvisel.diagnostics import Diagnostic, error, note, warning
from nvisel.ir.reader import read_file, read_module
from nvisel.nvptx import abi
from nvisel.nvptx.prepare.annotations import upgrade_annotations
from nvisel.options import Options
from nvisel.pipeline import compile_module
from nvisel.target.description import Description

LAUNCH_KEYS = ("kernel", "arguments", "grid", "block", "cluster", "shared_bytes", "timeout")

_DEFAULT_SECONDS = 30
_MOST_SECONDS = 86400


@frozen
class Plan:
    job: Job
    target: str
    arrays: list[Array]
    """The job's buffers, as the caller holds them."""
    causes: dict[str, list[Diagnostic]]


def _kernel(module: ir.Module, given: Setting) -> ir.Function:
    upgrade_annotations(module, lambda *step: None)
    kernels = {name: each for name, each in module.functions.items() if each.is_kernel and each.blocks}
    if given.given and given.text() in module.functions and given.text() not in kernels:
        function = module.functions[given.text()]
        declared = note("a kernel is written 'define ptx_kernel void ...'", function.span)
        raise error(f"'{given.text()}' is not a kernel", given.span, [declared])
    if not kernels:
        raise error(f"'{module.source.name}' has no kernel; one is written 'define ptx_kernel void ...'")
    if not given.given and len(kernels) > 1:
        raise given.must_be(f"one of {', '.join(kernels)}")
    return kernels[given.otherwise(next(iter(kernels))).name_among(kernels, "kernel")]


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
    module = read_file(path)
    kernel = _kernel(module, launch["kernel"])
    if worker and not options.mcpu:
        options = options._replace(mcpu=_own_processor(description, worker.gpu()))
    # Compiling rewrites a module, and the checks are about the kernel as it was written.
    rewritten = read_module(module.source)
    entry = rewritten.functions[kernel.name]
    compilation = compile_module(rewritten, description, options, warn)
    context = compilation.context
    if context.layout.pointer_bits() != 64:
        raise error(
            "the driver runs only 64-bit code: use nvptx64, and --nvptx-short-ptr for 32-bit shared pointers"
        )
    binding = Binding(kernel, launch["arguments"], context.layout, warn)
    job = Job(
        compilation.ptx(),
        abi.symbol(entry),
        geometry_of(launch, kernel),
        binding.parameters,
        tuple(array.tobytes() for array in binding.arrays),
        launch["timeout"].otherwise(_DEFAULT_SECONDS).number(0.001, _MOST_SECONDS),
    )
    for hazard in misaligned_coordinates(kernel, job.parameters):
        warn(warning(hazard.message, hazard.span))
    return Plan(job, context.subtarget.name, binding.arrays, likely_causes(kernel, job.parameters))


def run_plan(plan: Plan, worker: Worker) -> None:
    gpu = worker.gpu()
    if not gpu.runs(plan.target):
        is_older = gpu.sm < int(plan.target[3:].rstrip("af"))
        reason = "too old" if is_older else "of another family"
        raise no_gpu(f"the GPU, {gpu}, is {reason} for {plan.target} code")
    try:
        results = worker.run(plan.job)
    except LaunchError as problem:
        notes = (*problem.diagnostic.notes, *plan.causes.get(problem.name, ()))
        problem.diagnostic = problem.diagnostic._replace(notes=notes)
        raise
    for array, content in zip(plan.arrays, results, strict=True):
        if array.flags.writeable:
            array[...] = numpy.frombuffer(content, array.dtype).reshape(array.shape)
