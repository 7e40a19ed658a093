"""Fixtures shared by all tests: the command line, and the reference tools where they are installed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests out of the user's cache, and the user's settings out of the tests."""
    base = tmp_path_factory.getbasetemp()
    shared_by_workers = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(shared_by_workers / "cache"))
        patch.delenv("NVISEL_LLVM", raising=False)
        yield


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parent.parent


@pytest.fixture(scope="session")
def nvisel():
    """Run `nvisel ARGUMENTS` as a process."""

    def run(*arguments, stdin="", **options):
        command = [sys.executable, "-m", "nvisel", *map(str, arguments)]
        return subprocess.run(command, input=stdin, capture_output=True, text=True, check=False, **options)

    return run


@pytest.fixture(scope="session")
def llvm_tool():
    """Find a program of LLVM 21 in the folder NVISEL_TEST_LLVM_BIN, or skip the test."""

    def find(name):
        folder = os.environ.get("NVISEL_TEST_LLVM_BIN")
        return (folder and shutil.which(name, path=folder)) or pytest.skip(f"needs LLVM 21's {name}")

    return find


@pytest.fixture(scope="session")
def llvm_tree():
    """The LLVM 21 source tree in NVISEL_TEST_LLVM_TREE, or skip the test."""
    return Path(os.environ.get("NVISEL_TEST_LLVM_TREE") or pytest.skip("needs an LLVM 21 source tree"))


@pytest.fixture(scope="session")
def llvm_22_tree():
    return Path(os.environ.get("NVISEL_TEST_LLVM_22_TREE") or pytest.skip("needs an LLVM 22 source tree"))


@pytest.fixture(scope="session")
def ptxas():
    return shutil.which("ptxas") or pytest.skip("needs ptxas")
