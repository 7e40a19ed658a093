"""docs/tutorial.md is run as a reader would follow it, in an empty folder.

A block after "Save this as `NAME`:" or "Add this to the end of `NAME`:" goes into that file. In a `console`
block, each `$` line is run and must print what follows it. There `...` stands for any text within a line, or
on its own for any lines, and the amount of white space does not count.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TUTORIAL = (Path(__file__).parent.parent / "docs" / "tutorial.md").read_text()
WITHOUT_LLVM, WITH_LLVM = TUTORIAL.split("\n## 7. ")
BLOCK = re.compile(
    r"(?:([Ss]ave this as|Add this to the end of) `([^`]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.M | re.S
)
CHECKOUT_PARTS = ["llvm/include", "llvm/lib/Target/NVPTX", "llvm/test/CodeGen/NVPTX"]


def squeezed(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def shows(expected, output):
    lines = [
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in squeezed(expected)
    ]
    return re.fullmatch("".join(lines), "".join(f"{line}\n" for line in squeezed(output))) is not None


def run(command, expected, home):
    prelude = f'set -o pipefail; nvisel() {{ {shlex.quote(sys.executable)} -m nvisel "$@"; }}'
    environment = {name: value for name, value in os.environ.items() if name != "COLUMNS"} | {
        "HOME": str(home)
    }
    done = subprocess.run(
        ["bash", "-c", f"{prelude}\n{command}"],
        cwd=home / "tutorial",
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert shows(expected, done.stdout), f"$ {command}\n{done.stdout}\nThe tutorial has:\n{expected}"
    assert done.returncode == ("error:" in expected), f"$ {command}\n{done.stdout}"


def follow(text, home, only=""):
    """Runs the commands that begin as `only` says, and returns them."""
    commands = []
    for action, name, language, body in BLOCK.findall(text):
        if action:
            path = home / name[2:] if name.startswith("~/") else home / "tutorial" / name
            with path.open("a" if action.startswith("Add") else "w") as file:
                file.write(body)
        elif language == "console":
            for step in re.split(r"^\$ ", body, flags=re.M)[1:]:
                command, expected = step.split("\n", 1)
                if re.match(only, command):
                    run(command, expected, home)
                    commands.append(command)
        else:
            assert body.startswith("git clone"), f"the reader is not told what to do with:\n{body}"
    return commands


def test_with_the_built_in_target(tmp_path):
    (tmp_path / "tutorial").mkdir()
    assert len(follow(WITHOUT_LLVM, tmp_path)) == WITHOUT_LLVM.count("\n$ ")
    assert "MAD32rri" in (tmp_path / "tutorial" / "mad.html").read_text()


def test_in_a_checkout(tmp_path, llvm_tree):
    """Of the earlier parts it needs only the files of IR, and the checks that were written into one."""
    (tmp_path / "tutorial").mkdir()
    for part in CHECKOUT_PARTS:
        shutil.copytree(llvm_tree / part, tmp_path / "llvm-project" / part, copy_function=shutil.copyfile)
    follow(WITHOUT_LLVM, tmp_path, only=r"cp |echo |nvisel update-checks")
    assert len(follow(WITH_LLVM, tmp_path)) == WITH_LLVM.count("\n$ ")


@pytest.mark.parametrize(
    ("expected", "output", "fits"),
    [
        ("a\n...\nd\n", "a\nb\nc\nd\n", True),
        ("x.td:...: note\n", "x.td:12:3:   note\n", True),
        ("a\n", "a\nb\n", False),
        ("a...d\n", "a\nd\n", False),
        ("...\nb\n...\na\n", "a\nb\n", False),
        ("a.c\n", "abc\n", False),
        ("", "a\n", False),
    ],
)
def test_only_an_ellipsis_leaves_output_open(expected, output, fits):
    assert shows(expected, output) == fits
