"""`nvisel call` on a function written by hand."""

import pytest

from nvisel.cli import main

PTX = """
.version 8.0
.target sm_90
.address_size 64
.func (.param .b32 out) add_to(.param .b64 p, .param .b32 n) {
  .reg .b32 %r<2>; .reg .b64 %rd;
  ld.param.b64 %rd, [p];
  ld.param.b32 %r0, [n];
  atom.add.u32 %r1, [%rd], %r0;
  st.param.b32 [out], %r1;
  ret;
}
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "add.ptx").write_text(PTX)
    return str(tmp_path / "add.ptx")


def test_it_prints_the_result_and_the_memory(file, capsys):
    assert main(["call", file, "add_to", "mem32=0x1ff", "-1", "--bits", "8"]) == 0
    assert capsys.readouterr().out == "result=0xff\nmem32=0x1fe\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["add"], "defines no function 'add'"), (["add_to", "1"], "takes 2 arguments, not 1")],
)
def test_a_wrong_call_is_named(file, capsys, arguments, message):
    assert main(["call", file, *arguments]) == 1
    assert message in capsys.readouterr().err
