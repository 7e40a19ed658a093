"""Every command that reads IR, on files and terminals as users really have them."""

import os

import pytest

from nvisel.cli import main

CLEAN = """\
; комментарий, 日本語
define i32 @f(i32 %"引数", i32 %b) {
  %"和" = add i32 %"引数", %b
  ret i32 %"和"
}
"""


@pytest.fixture(params=["llc -o -", "explain", "dag", "dag --format dot"])
def command(request, capsys, tmp_path):
    """Run on a file with this content; give the status, standard output and standard error."""

    def run(content):
        path = tmp_path / "my [red] kernel.ll"
        path.write_bytes(content)
        return main([*request.param.split(), str(path)]), *capsys.readouterr()

    return run


def test_a_file_saved_on_windows_gives_the_same(command):
    expected = command(CLEAN.encode())
    assert expected[0] == 0
    assert "add" in expected[1]
    assert command(CLEAN.replace("  ", "\t").replace("\n", "\r\n").rstrip().encode("utf-8-sig")) == expected


def test_an_empty_module_is_no_error(command):
    status, output, messages = command(b"")
    assert status == 0
    assert ".address_size 64" in output or "warning: " in messages


def test_utf_16_is_named(command):
    status, _, messages = command(CLEAN.encode("utf-16"))
    assert status == 1
    assert "is UTF-16, not LLVM IR text\nnvisel: note: save it as UTF-8" in messages


def test_a_locale_that_lacks_the_inputs_script(nvisel, tmp_path):
    (tmp_path / "k.ll").write_text(CLEAN, encoding="utf-8")
    done = nvisel("explain", tmp_path / "k.ll", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (0, "")
    assert '%"?" = add i32 %"??", %b' in done.stdout
