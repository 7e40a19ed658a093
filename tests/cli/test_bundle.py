"""The bundle of bytecode never stands for a source that has changed, and a damaged one is only slower."""

import os
import shutil
import subprocess
import sys

SCRIPT = "from nvisel.cli import script; script()"
PROGRAM = "define void @f() {\n  ret void\n}\n"


def test_an_edited_module_and_a_damaged_bundle(root, tmp_path):
    shutil.copytree(root / "nvisel", tmp_path / "nvisel")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    command = [sys.executable, "-v", "-c", SCRIPT, "llc", "--td", root / "td/NVPTX.td"]

    def compile_it():
        done = subprocess.run(
            command, input=PROGRAM, cwd=tmp_path, env=environment, text=True, capture_output=True
        )
        assert ".func f()" in done.stdout
        return done.stdout, "pipeline.py" in done.stderr

    compile_it()
    clean, has_opened_the_module = compile_it()
    assert not has_opened_the_module
    with (tmp_path / "nvisel/pipeline.py").open("a") as module:
        module.write("print('edited')\n")
    assert compile_it() == ("edited\n" + clean, True)
    assert compile_it() == ("edited\n" + clean, False)
    (bundle,) = (tmp_path / "nvisel/cli/__pycache__").glob("*.modules")
    bundle.write_bytes(bundle.read_bytes()[:5000])
    assert compile_it() == ("edited\n" + clean, True)
