"""Run a command in this process on a small description, and read its JSON."""

import json
import shutil
import subprocess

import pytest
from target.toy import HERE

from nvisel.cli import main


@pytest.fixture
def report(capsys):
    def run(*arguments):
        status = main([*map(str, arguments), "-I", str(HERE), "--format", "json"])
        document = json.loads(capsys.readouterr().out)
        assert (status == 1) == (document["errors"] > 0)
        document["status"] = status
        document["messages"] = ["{message} [{check}]".format(**each) for each in document["findings"]]
        return document

    return run


@pytest.fixture
def failure(capsys):
    def run(*arguments):
        assert main([*map(str, arguments), "-I", str(HERE)]) == 1
        return capsys.readouterr().err

    return run


@pytest.fixture(scope="session")
def commit():
    """Make a folder a git repository whose HEAD is the folder as it is."""
    if not shutil.which("git"):
        pytest.skip("needs git")

    def run(folder):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
        for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Start"]):
            subprocess.run(["git", "-C", folder, *command], check=True)

    return run
