"""The Python API for launching: an IR file and numpy arrays in; those arrays, changed by the kernel, out.

This module can be imported without numpy, which is missed only when a kernel is launched.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence

from nvisel.device.gpu.worker import Worker, require_package
from nvisel.device.settings import Setting
from nvisel.diagnostics import Diagnostic
from nvisel.options import Options
from nvisel.target.description import Description
from nvisel.target.loading import load_description


def launch(
    path: str | os.PathLike[str],
    arguments: Sequence[object] = (),
    description: Description | None = None,
    options: Options | None = None,
    *,
    kernel: str | None = None,
    grid: int | Sequence[int] | None = None,
    block: int | Sequence[int] | None = None,
    cluster: int | Sequence[int] | None = None,
    shared_bytes: int = 0,
    timeout: float | None = None,
    device: str = "gpu",
) -> None:
    """Run a kernel of an IR or PTX file on the "gpu" or "cpu". Array arguments are updated in place.

    An argument is a number, a numpy array, a TiledMap or an Im2colMap. `options.mcpu` defaults to the
    device's own. Raises NoGpuError, LaunchError, or for any other mistake their base, NviselError.
    """
    require_package("numpy", Setting(device, ("device",)).name_among(("gpu", "cpu"), "device"))
    from nvisel.device.launching import LAUNCH_KEYS, Cpu, plan_launch, run_plan

    values = kernel, arguments, grid, block, cluster, shared_bytes, timeout
    settings = Setting(dict(zip(LAUNCH_KEYS, values, strict=True)))
    description = description or load_description()
    remarks: list[Diagnostic] = []
    with Worker() as worker:
        chosen = Cpu() if device == "cpu" else worker
        plan = plan_launch(path, settings, description, options or Options(), chosen, remarks.append)
        for remark in remarks:
            warnings.warn(str(remark), stacklevel=2)
        run_plan(plan, chosen)
