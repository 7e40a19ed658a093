import json

import pytest

from nvisel.cli import main


@pytest.fixture
def command(capsys, monkeypatch):
    """Run a command in this process; give its status, standard output and standard error."""
    monkeypatch.delenv("COLUMNS", raising=False)

    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def report(command):
    return lambda *arguments: json.loads(command(*arguments, "--format", "json")[1])


@pytest.fixture(params=["built-in", "checkout"])
def either(request):
    """The flags that choose each description."""
    return ["--llvm", request.getfixturevalue("llvm_tree")] if request.param == "checkout" else []
