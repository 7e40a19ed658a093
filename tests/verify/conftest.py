"""Run a command in this process on a small description, and read its JSON."""

import json

import pytest
from target.toy import HERE

from nvisel.cli import main


@pytest.fixture
def report(capsys):
    def run(*arguments):
        status = main([*map(str, arguments), "-I", str(HERE), "--format", "json"])
        document = json.loads(capsys.readouterr().out)
        assert status == (document["errors"] > 0)
        document["messages"] = ["{message} [{check}]".format(**each) for each in document["findings"]]
        return document

    return run


@pytest.fixture
def failure(capsys):
    def run(*arguments):
        assert main([*map(str, arguments), "-I", str(HERE)]) == 1
        return capsys.readouterr().err

    return run
