"""The entry points: run a job as a GPU would, or call one function on the bits of its arguments."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence

from nvisel.device.cpu.faults import KernelFault
from nvisel.device.cpu.program import Program
from nvisel.device.cpu.reports import Origins, Reporter
from nvisel.device.cpu.scheduler import Scheduler, Stuck
from nvisel.device.cpu.threads import Frame, Index, Launch, Thread
from nvisel.device.job import TENSOR_MAP_BYTES, Address, Encoding, Geometry, Job, Parameter
from nvisel.diagnostics import NviselError, Source, error, not_modelled
from nvisel.ptx.reader import read_ptx
from nvisel.ptx.syntax import Module

_ONE_THREAD = Geometry()


def _to_standard_error(text: str) -> None:
    sys.stderr.write(text)


def execute(
    job: Job,
    module: Module | None = None,
    *,
    origins: Origins = tuple,
    traced: tuple[Index, Index] | None = None,
    output: Callable[[str], object] = _to_standard_error,
) -> list[bytes]:
    """The job's buffers after the kernel. Raises LaunchError, or NotModelledError.

    `module` is the job's PTX, if that has been read. `traced` is a block and one of its threads.
    `output` gets the trace and what the kernel prints.
    """
    buffers = [*map(bytearray, job.buffers)]
    _run(module or read_ptx(Source("<PTX>", job.ptx)), job, buffers, origins, traced, output)
    return [*map(bytes, buffers)]


def call(
    ptx: str | Module,
    name: str,
    arguments: Sequence[int | bytearray] = (),
    geometry: Geometry = _ONE_THREAD,
    seconds: float = 10,
) -> int | None:
    """Run a `.func` or a kernel, and give the bits that the first thread returns, or None if it returns none.

    An int is a parameter's bits, aggregates included, with the first byte lowest. A bytearray is passed as
    a pointer to global memory, and changed in place. Bytes of the result that were never stored are junk.
    """
    module = read_ptx(Source("<PTX>", ptx)) if isinstance(ptx, str) else ptx
    formals = module.functions[name].parameters if name in module.functions else ()
    sizes = dict(enumerate(each.size for each in formals))
    buffers: list[bytearray] = []
    parameters: list[Parameter] = []
    for at, argument in enumerate(arguments):
        if isinstance(argument, bytearray):
            parameters.append(Address(len(buffers)))
            buffers.append(argument)
        else:
            parameters.append((argument % 256 ** sizes.get(at, 0)).to_bytes(sizes.get(at, 0), "little"))
    job = Job("", name, geometry, tuple(parameters), (), seconds)
    results = _run(module, job, buffers, tuple, None, _to_standard_error)
    return int(results[0]) if results else None


def _run(
    module: Module,
    job: Job,
    buffers: list[bytearray],
    origins: Origins,
    traced: tuple[Index, Index] | None,
    output: Callable[[str], object],
) -> tuple[int, ...] | None:
    entry = module.functions.get(job.kernel)
    if not entry or not entry.body:
        raise error(f"'{module.source.name}' defines no function '{job.kernel}'")
    if len(entry.parameters) != len(job.parameters):
        raise error(
            f"'{entry.name}' takes {len(entry.parameters)} arguments, not {len(job.parameters)}", entry.span
        )
    if "blocksareclusters" in entry.directives:
        raise not_modelled("'.blocksareclusters' on the CPU", entry.span)
    launch = Launch(job.geometry, module.address_size, output)
    reporter = Reporter(job.kernel, origins, output)
    first: list[Thread] = []

    def start(thread: Thread) -> Frame:
        first[:] = first or [thread]
        thread.is_traced = (thread.block.index, thread.index) == traced
        return program.routine(entry, thread.is_traced)(thread, *arguments)

    scheduler = Scheduler(launch, start, job.timeout)
    try:
        program = Program(module, entry, launch, reporter.trace)
        arguments = []
        for formal, content in zip(entry.parameters, _parameters(launch, job, buffers), strict=True):
            content = content.ljust(formal.size, b"\0")[: formal.size]
            region = launch.memories["param"].allocate(
                formal.name, bytearray(content), max(formal.alignment, 16)
            )
            program.regions[formal.span.start] = region
            arguments.append(int.from_bytes(content, "little"))
        scheduler.run()
    except KernelFault as fault:
        assert scheduler.running
        raise reporter.fault(fault, scheduler.running) from None
    except Stuck as stuck:
        raise reporter.standstill(stuck.args[0], scheduler.threads(), job.timeout) from None
    except NviselError as problem:
        reporter.relocate(problem)
        raise
    results: tuple[int, ...] | None = first[0].answer
    return results


def _parameters(launch: Launch, job: Job, buffers: list[bytearray]) -> list[bytes]:
    """A tensor map is opaque, so its bytes are only a key to its description."""
    names = job.buffer_names or [f"buffer {number}" for number in range(len(buffers))]
    regions = [launch.memories["global"].allocate(*each, 512) for each in zip(names, buffers, strict=True)]
    contents = []
    for parameter in job.parameters:
        if isinstance(parameter, Address):
            contents.append(regions[parameter.buffer].start.to_bytes(8, "little"))
        elif isinstance(parameter, Encoding):
            contents.append(f"tensor map {len(contents)}".encode().ljust(TENSOR_MAP_BYTES, b"."))
            launch.tensor_maps[contents[-1]] = parameter, regions[parameter.buffer]
        else:
            contents.append(parameter)
    return contents
