"""What this machine offers a test: the features for REQUIRES and `%if`, and the substitutions for ptxas."""

from __future__ import annotations

import os
import platform
import re
import shlex
import shutil
import sysconfig
from functools import cache
from importlib.util import find_spec

from nvisel.diagnostics import error, listed
from nvisel.programs import run

_OLDEST_PTXAS = 9
_ASKS_FOR_GPU = re.compile(rb"(?:REQUIRES:|UNSUPPORTED:|XFAIL:|%if )[^\n%]*\bgpu")


def host_features(search_path: str) -> set[str]:
    features = {"nvptx-registered-target", f"system-{platform.system().lower()}"}
    if shutil.which("mlir-translate", path=search_path):
        features.add("mlir-translate")
    if find_spec("numpy"):
        features.add("cpu")
    return features


def gpu_features(test: bytes) -> set[str]:
    """Starting the driver takes a while, so it is asked only if a test wants to know."""
    return _probe() if _ASKS_FOR_GPU.search(test) else set()


@cache
def _probe() -> set[str]:
    from nvisel.device.gpu import worker

    return worker.gpu_features()


def find_ptxas(*other_advice: str) -> str:
    """The one that LLVM_PTXAS_EXECUTABLE names, or the one on the PATH, or that of NVIDIA's wheel."""
    name = os.environ.get("LLVM_PTXAS_EXECUTABLE") or "ptxas"
    wheel = os.path.join(sysconfig.get_path("platlib"), "nvidia", "cuda_nvcc", "bin")
    found = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), wheel]))
    if not found:
        advice = "put ptxas on the PATH", "name it in LLVM_PTXAS_EXECUTABLE", "install nvisel[ptxas]"
        raise error(f"cannot find '{name}'; {listed([*advice, *other_advice], 'or')}")
    return os.path.abspath(found)


def ptxas_features(ptxas: str) -> set[str]:
    """As in LLVM, `ptxas-X.Y` means that release or a later one."""
    release = re.search(r"release (\d+)\.(\d+)", run([ptxas, "--version"]).stdout)
    if not release:
        raise error(f"'{ptxas} --version' names no release; is it ptxas?")
    newest = int(release[1]), int(release[2])
    releases = [(major, minor) for major in range(_OLDEST_PTXAS, newest[0] + 1) for minor in range(10)]
    return {"ptxas", *(f"ptxas-{major}.{minor}" for major, minor in releases if (major, minor) <= newest)}


def ptxas_commands(ptxas: str) -> dict[str, str]:
    """By regular expression. ptxas 13 rejects the default of sm_60 even where a later option overrides it."""
    program = shlex.quote(ptxas)
    return {
        r"%ptxas-verify(?=[^|;&]*\s--?(arch|gpu-name)\b)": f"{program} -c -",
        "%ptxas-verify": f"{program} -arch=sm_60 -c -",
        "%ptxas": program,
    }
