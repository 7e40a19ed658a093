"""A command that is forked or called is, to whoever starts it, an ordinary process."""

import os
import sys

import pytest

from nvisel.diagnostics import error, not_modelled
from nvisel.testing import journal
from nvisel.testing.forking import Call, Fork
from nvisel.testing.shell import Shell


def echo(arguments):
    text = sys.stdin.read()
    print(arguments, os.getcwd(), os.environ.get("A"), os.environ.get("HOME"), len(text))
    print(text, file=sys.stderr)
    return 3


@pytest.fixture(params=[Fork, Call])
def shell(tmp_path, request):
    (tmp_path / "ours").touch(0o755)
    environment = {"A": "b", "PATH": f"{tmp_path}{os.pathsep}{os.defpath}"}
    return Shell(str(tmp_path), environment, {str(tmp_path / "ours"): (request.param, echo)})


def test_it_has_its_own_arguments_folder_environment_streams_and_status(shell, tmp_path):
    (tmp_path / "in").write_text(more_than_a_pipe_holds := "x" * 1_000_000)
    own = os.getcwd(), dict(os.environ), sys.stdout, os.fstat(1).st_ino
    is_well, log = shell.run(shell.parse(["tr x y < in | not ours rest 2> errors | tr b c", "ours", "true"]))
    assert f"# | ['rest'] {str(tmp_path.resolve()).replace('b', 'c')} c None 1000000\n" in log
    assert (tmp_path / "errors").read_text() == more_than_a_pipe_holds.replace("x", "y") + "\n"
    assert not is_well
    assert log.endswith("# error: ours: status 3\n")
    assert own == (os.getcwd(), dict(os.environ), sys.stdout, os.fstat(1).st_ino)


@pytest.mark.parametrize("line", ["cd x", "ours && ours", "ours *.ll", "env A=c ours", "ours >& x", "absent"])
def test_anything_but_a_plain_pipeline_is_left_to_lit(shell, line):
    assert shell.parse(["ours", line]) is None


def test_the_journal_tells_errors_refusals_and_faults_apart(tmp_path, monkeypatch):
    monkeypatch.setenv(journal.VARIABLE, str(tmp_path / "journal"))
    for problem in (error("bad input"), not_modelled("a flag"), KeyError("ours")):
        with pytest.raises(type(problem)), journal.recording("llc"):
            raise problem
    entries = journal.take(tmp_path / "journal")
    assert [(each.not_modelled, each.crashed) for each in entries] == [
        ("", False),
        ("a flag", False),
        ("", True),
    ]
