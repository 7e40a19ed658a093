"""A simulator of LLVM's NVPTX instruction selection.

The names in `__all__` are the Python API, which docs/python.md describes. Everything else is private.
"""

from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` is quicker after `cli.main` has turned down the collector.
if TYPE_CHECKING:
    from nvisel.api import Compiled, compile_file, compile_ir, extend_description, selection_dags
    from nvisel.device.api import launch
    from nvisel.device.job import LaunchError, NoGpuError
    from nvisel.device.tensormaps import Im2colMap, TiledMap
    from nvisel.diagnostics import NotModelledError, NviselError
    from nvisel.options import Options
    from nvisel.reports import dag_page, explain, lint, matrix, prove
    from nvisel.target.loading import load_description

__all__ = [
    "Compiled",
    "Im2colMap",
    "LaunchError",
    "NoGpuError",
    "NotModelledError",
    "NviselError",
    "Options",
    "TiledMap",
    "compile_file",
    "compile_ir",
    "dag_page",
    "explain",
    "extend_description",
    "launch",
    "lint",
    "load_description",
    "matrix",
    "prove",
    "selection_dags",
]

_HOMES = (
    "diagnostics",
    "options",
    "target.loading",
    "api",
    "device.job",
    "device.tensormaps",
    "device.api",
    "reports",
)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    """Import on first use, so that a command pays only for what it runs."""
    if name in __all__:
        for home in _HOMES:
            if found := getattr(import_module(f"nvisel.{home}"), name, None):
                return found
    raise AttributeError(f"module 'nvisel' has no attribute '{name}'")
