"""Where the compiler reuses an answer or skips work, the inputs that the shortcut does not suit."""

import re
import shutil
from pathlib import Path

import pytest

import nvisel
from nvisel.target.loading import builtin_target

OPTIONS = nvisel.Options(mtriple="nvptx64", mcpu="sm_90", mattr="+ptx80")
LOADS = """
define void @f(ptr %p) {
  %p4 = getelementptr i8, ptr %p, i64 4
  %p8 = getelementptr i8, ptr %p, i64 8
  load volatile i32, ptr %p4
  load volatile i32, ptr %p
  load volatile i32, ptr %p8
  ret void
}
"""


def ptx(text, description=None):
    return nvisel.compile_ir(text, description, OPTIONS).ptx


@pytest.mark.parametrize(
    ("condition", "offsets"), [("Offset.getImm()", ["+4", "", "+8"]), ("Offset.getImm() > 4", ["", "", "+8"])]
)
def test_a_printer_may_ask_more_of_an_offset_than_whether_it_is_zero(tmp_path, condition, offsets):
    shutil.copytree(Path(builtin_target()).parent, tmp_path / "td")
    printer = tmp_path / "td/NVPTXInstPrinter.cpp"
    printer.write_text(printer.read_text().replace("|| Offset.getImm())", f"|| {condition})"))
    printed = ptx(LOADS, nvisel.load_description(tmp_path / "td/NVPTX.td"))
    assert re.findall(r"ld\.volatile.*\[%rd1(.*)\]", printed) == offsets


def test_functions_share_answers_only_with_those_of_the_same_attributes():
    flushing = '"denormal-fp-math-f32"="preserve-sign"'
    text = "".join(
        f"define float @f{number}(float %x) {attributes} {{\n%y = fadd float %x, %x\nret float %y\n}}\n"
        for number, attributes in enumerate(["", flushing, "", flushing])
    )
    assert re.findall(r"add\.rn(\S*)\.f32", ptx(text)) == ["", ".ftz", "", ".ftz"]


def test_an_aggregate_in_the_middle_of_a_long_chain_keeps_its_members():
    body = "".join(f"%v{n + 1} = insertvalue [200 x i32] %v{n}, i32 {n + 10}, 0\n" for n in range(4))
    printed = ptx(f"""
        define void @f(ptr %p) {{
          %v0 = insertvalue [200 x i32] poison, i32 9, 0
          {body}
          %early = extractvalue [200 x i32] %v2, 0
          store volatile i32 %early, ptr %p
          store volatile [200 x i32] %v4, ptr %p
          store volatile [200 x i32] %v2, ptr %p
          ret void
        }}""")
    assert re.findall(r"st\.volatile.*\[%rd1\], (\d+);", printed) == ["11", "13", "11"]


def test_a_stride_is_shared_between_bases_that_are_equal_but_spelt_apart():
    text = """
        define void @f(i32 %a, i32 %b, i32 %s, ptr %p) {
          %difference = sub i32 %a, %b
          %base = add i32 %difference, %b
          %six = mul i32 %s, 6
          %one = add i32 %a, %six
          store volatile i32 %one, ptr %p
          %seven = mul i32 %s, 7
          %other = add i32 BASE, %seven
          store volatile i32 %other, ptr %p
          ret void
        }"""
    assert ", 7," not in ptx(text.replace("BASE", "%base"))
    assert ", 7," in ptx(text.replace("BASE", "%difference"))


@pytest.mark.parametrize("character", ["\u00a0", "\x1c"])
def test_what_only_python_takes_for_space_does_not_end_the_file(character):
    with pytest.raises(nvisel.NviselError, match=f"found U\\+{ord(character):04X}"):
        ptx(f"{LOADS}{character}\ndeclare void @g()\n")
