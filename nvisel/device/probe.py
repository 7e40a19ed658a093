"""What this machine can run, as lit features. Without the extra or a driver, no process is started."""

from __future__ import annotations

from nvisel.device.job import NoGpuError
from nvisel.device.worker import Worker, require_package

_GENERATIONS = (70, 75, 80, 86, 89, 90, 100, 120)


def gpu_features() -> set[str]:
    """`gpu`, and for each target whose PTX the GPU runs a feature such as `gpu-sm_90` or `gpu-sm_90a`."""
    try:
        require_package("numpy")
        with Worker() as worker:
            gpu = worker.gpu()
    except NoGpuError:
        return set()
    targets = [f"sm_{sm}{suffix}" for sm in (*_GENERATIONS, gpu.sm) for suffix in ("", "f", "a")]
    return {"gpu", *(f"gpu-{target}" for target in targets if gpu.runs(target))}
