"""The sizes of a launch in; those sizes out, held against CUDA's limits and the kernel's own launch bounds.

What differs from GPU to GPU (shared memory, registers, clusters beyond eight) is left to the driver.
"""

from __future__ import annotations

import math

from nvisel import ir
from nvisel.device.job import Geometry
from nvisel.device.settings import Setting
from nvisel.diagnostics import note

_LARGEST_GRID = (2**31 - 1, 65535, 65535)
_LARGEST_BLOCK = (1024, 1024, 64)
_MOST_THREADS = 1024
_MOST_BLOCKS_IN_CLUSTER = 16


def _sizes(given: Setting, limits: tuple[int, ...]) -> tuple[int, ...]:
    sizes = given.integers(1, max(limits), 1, 3)
    for each, limit in zip(given.one_or_more(), limits, strict=False):
        each.integer(1, limit)
    return (*sizes, 1, 1)[:3]


def _bound(kernel: ir.Function, name: str) -> tuple[int, ...] | None:
    """A launch bound. The compiler has refused one that is malformed."""
    sizes = [int(part, 0) for part in kernel.attributes.get(name, "").split(",") if part]
    return (*sizes, 1, 1)[:3] if sizes and all(sizes) else None


def _required(
    given: Setting, kernel: ir.Function, name: str, limits: tuple[int, ...]
) -> tuple[int, ...] | None:
    """Sizes that default to the kernel's attribute, and must equal it."""
    demanded = _bound(kernel, name)
    sizes = _sizes(given, limits) if given.given else demanded
    if demanded and sizes != demanded:
        raise given.error(f"must be {list(demanded)}", [note(f'the kernel has "{name}"', kernel.span)])
    return sizes


def geometry_of(launch: Setting, kernel: ir.Function) -> Geometry:
    block = _required(launch["block"], kernel, "nvvm.reqntid", _LARGEST_BLOCK) or (1, 1, 1)
    most = math.prod(_bound(kernel, "nvvm.maxntid") or (_MOST_THREADS,))
    if math.prod(block) > min(most, _MOST_THREADS):
        whose = 'the kernel\'s "nvvm.maxntid"' if most < _MOST_THREADS else "CUDA"
        raise launch["block"].error(
            f"has {math.prod(block)} threads, but {whose} allows {min(most, _MOST_THREADS)}"
        )
    cluster = _required(launch["cluster"], kernel, "nvvm.cluster_dim", (_MOST_BLOCKS_IN_CLUSTER,) * 3)
    grid = _sizes(launch["grid"].otherwise(cluster or 1), _LARGEST_GRID)
    if cluster:
        [most, *_] = _bound(kernel, "nvvm.maxclusterrank") or (_MOST_BLOCKS_IN_CLUSTER,)
        if math.prod(cluster) > most:
            raise launch["cluster"].error(f"has {math.prod(cluster)} blocks, but at most {most} are allowed")
        if any(blocks % size for blocks, size in zip(grid, cluster, strict=True)):
            raise launch["grid"].error(
                f"counts blocks, so it must be a multiple of the cluster, {list(cluster)}"
            )
    return Geometry(grid, block, cluster, launch["shared_bytes"].otherwise(0).integer(0, 2**31 - 1))
