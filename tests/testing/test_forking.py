"""A forked command is, to whoever starts it, an ordinary process."""

import os
import subprocess
import sys

import pytest

from nvisel.diagnostics import error, not_modelled
from nvisel.testing import journal
from nvisel.testing.forking import forking


def echo(arguments):
    text = sys.stdin.read()
    print(arguments, os.getcwd(), dict(os.environ), len(text))
    print(text, file=sys.stderr)
    return 3


def test_a_fork_has_its_own_arguments_folder_environment_streams_and_status(tmp_path):
    more_than_a_pipe_holds = "x" * 1_000_000
    options = {
        "executable": "/no/echo",
        "cwd": tmp_path,
        "env": {"A": "b"},
        "capture_output": True,
        "text": True,
    }
    with forking(echo, {"/no/echo": ["first"]}):
        result = subprocess.run(["echo", "rest"], input=more_than_a_pipe_holds, check=False, **options)
        assert subprocess.check_output(["echo", "real"]) == b"real\n"
    assert result.stdout == f"['first', 'rest'] {tmp_path.resolve()} {{'A': 'b'}} 1000000\n"
    assert (result.stderr, result.returncode) == (more_than_a_pipe_holds + "\n", 3)


def test_the_journal_tells_errors_refusals_and_faults_apart(tmp_path, monkeypatch):
    monkeypatch.setenv(journal.VARIABLE, str(tmp_path / "journal"))
    for problem in (error("bad input"), not_modelled("a flag"), KeyError("ours")):
        with pytest.raises(type(problem)), journal.recording():
            raise problem
    entries = journal.read(tmp_path / "journal")
    assert [(each.not_modelled, each.crashed) for each in entries] == [
        ("", False),
        ("a flag", False),
        ("", True),
    ]
