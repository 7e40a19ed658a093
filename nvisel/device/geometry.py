"""The sizes of a launch in; those sizes out, held against CUDA's limits and the kernel's own launch bounds.

The limits are the largest that any GPU allows. What is less on a particular one is left to its driver.
"""

from __future__ import annotations

import math

from nvisel.device.job import Geometry
from nvisel.device.kernels import Kernel
from nvisel.device.settings import Setting
from nvisel.diagnostics import error, note
from nvisel.ptx.syntax import Module, variables_used_by

_LARGEST_GRID = (2**31 - 1, 65535, 65535)
_LARGEST_BLOCK = (1024, 1024, 64)
_MOST_THREADS = 1024
_MOST_BLOCKS_IN_CLUSTER = 16
_MOST_SHARED_BYTES = 227 << 10


def _sizes(given: Setting, limits: tuple[int, ...]) -> tuple[int, ...]:
    sizes = given.integers(1, max(limits), 1, 3)
    for each, limit in zip(given.one_or_more(), limits, strict=False):
        each.integer(1, limit)
    return (*sizes, 1, 1)[:3]


def _group(
    given: Setting,
    kernel: Kernel,
    exactly: str,
    at_most: str,
    limits: tuple[int, ...],
    most: int,
    members: str,
) -> tuple[int, ...] | None:
    """A block's threads or a cluster's blocks. `exactly` and `at_most` are the directives that bound them."""
    sizes, bound = _sizes(given, limits) if given.given else None, kernel.bounds.get(exactly)
    because = [note(f"the kernel has {bound.spelling}", kernel.span)] if bound else []
    if bound and bound.sizes and all(bound.sizes):
        demanded = (*bound.sizes, 1, 1)[:3]
        if math.prod(demanded) > most or any(map(int.__gt__, demanded, limits)):
            allowed = f"CUDA allows {most} {members} in all, and {list(limits)} along each axis"
            raise error(f"no launch can meet {bound.spelling} of {list(demanded)}: {allowed}", kernel.span)
        if sizes not in (None, demanded):
            raise given.error(f"must be {list(demanded)}", because)
        sizes = demanded
    elif bound and not sizes and members == "blocks":
        raise given.must_be("the size of a cluster", because)
    whose, bound = "CUDA", kernel.bounds.get(at_most)
    if bound and bound.sizes and 0 < math.prod(bound.sizes) < most:
        whose, most = f"the kernel's {bound.spelling}", math.prod(bound.sizes)
    if sizes and math.prod(sizes) > most:
        raise given.error(f"has {math.prod(sizes)} {members}, but {whose} allows {most}", because)
    return sizes


def geometry_of(launch: Setting, kernel: Kernel) -> Geometry:
    block = _group(launch["block"], kernel, "reqntid", "maxntid", _LARGEST_BLOCK, _MOST_THREADS, "threads")
    most = _MOST_BLOCKS_IN_CLUSTER
    cluster = _group(
        launch["cluster"], kernel, "reqnctapercluster", "maxclusterrank", (most,) * 3, most, "blocks"
    )
    grid = _sizes(launch["grid"].otherwise(cluster or 1), _LARGEST_GRID)
    if cluster and any(blocks % size for blocks, size in zip(grid, cluster, strict=True)):
        raise launch["grid"].error(f"counts blocks, so it must be a multiple of the cluster, {list(cluster)}")
    shared_bytes = launch["shared_bytes"].otherwise(0).integer(0, _MOST_SHARED_BYTES)
    return Geometry(grid, block or (1, 1, 1), cluster, shared_bytes)


def check_memory(module: Module, kernel: Kernel, geometry: Geometry) -> None:
    """Refuse a kernel whose parameters, constants, shared memory or stack frames no GPU has room for."""
    function = module.functions[kernel.symbol]
    used = variables_used_by(module, function)
    sm = int(module.target.removeprefix("sm_").rstrip("af"))
    parameters = 0
    for each in function.parameters:
        parameters += -parameters % each.alignment + each.size
    constants = sum(each.size for each in module.variables.values() if each.space == "const")
    shared = sum(each.size for each in used if each.space == "shared" and not each.external)
    frame = max((each.size for each in used if each.space == "local"), default=0)
    is_recent, is_specific = module.version >= (8, 1) and sm >= 70, module.target.endswith(("a", "f"))
    for size, limit, what in (
        (parameters, 32764, "parameters"),
        (parameters, 32764 if is_recent else 4352, "parameters before sm_70 with PTX 8.1"),
        (constants, 64 << 10, "constant memory"),
        (shared, _MOST_SHARED_BYTES if is_specific else 48 << 10, f"static shared memory on {module.target}"),
        (shared + geometry.shared_bytes, _MOST_SHARED_BYTES, "shared memory, static and dynamic"),
        (frame, 512 << 10, "local memory"),
    ):
        if size > limit:
            raise error(
                f"'{kernel.name}' needs {size} bytes, but the limit is {limit} for {what}", kernel.span
            )
