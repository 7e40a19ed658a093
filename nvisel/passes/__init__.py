"""IR to IR passes that suit any target. Each is a module with a `run(work)`, imported on first use."""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING


def submodule_loader(package: str) -> Callable[[str], object]:
    """A `__getattr__` for a package, with which naming one of its modules imports it."""

    def load(name: str) -> object:
        if name.startswith("_"):
            raise AttributeError(name)
        return import_module(f"{package}.{name}")

    return load


if not TYPE_CHECKING:
    __getattr__ = submodule_loader(__name__)
