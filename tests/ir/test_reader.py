"""What the reader makes of good IR."""

import os
import subprocess
from pathlib import Path

import pytest
from prepare.irtext import print_module

from nvisel import ir
from nvisel.diagnostics import NviselError, Source
from nvisel.ir.reader import read_file, read_module

EVERYTHING = Path(__file__).with_name("everything.ll")


def read(text):
    return read_module(Source("test.ll", text))


@pytest.fixture(scope="module")
def module():
    return read_file(EVERYTHING)


@pytest.fixture(scope="module")
def kernel(module):
    return {each.name or each.opcode: each for each in module.functions["kernel"].instructions()}


def test_globals(module):
    variables = module.variables
    assert list(variables) == ["text", "größe", "table", "later", "lanes", "0"]
    assert (variables["text"].initializer.data, variables["text"].linkage) == (b"a\\\n\0", "private")
    assert str(variables["größe"].type) == "ptr addrspace(3)"
    assert [each.value for each in variables["größe"].initializer.elements] == [1.0, -2.0]
    assert [each.signed for each in variables["lanes"].initializer.elements] == [-1] * 4
    assert variables["0"].initializer.elements[0].value == 255
    assert module.asm == [".global .b32 raw;"]


def test_a_use_ahead_of_its_definition_is_the_same_object(module, kernel):
    assert module.variables["table"].initializer.elements[0] is module.variables["later"]
    assert module.aliases["other"].aliasee is module.functions["shared"]
    assert kernel["i"].operands[1] is kernel["next"]
    assert kernel["i"].blocks[1] is kernel["i"].block


def test_attributes(module):
    thread, shared, kernel = (
        module.functions[n] for n in ("llvm.nvvm.read.ptx.sreg.tid.x", "shared", "kernel")
    )
    assert thread.attributes == {"nounwind": True, "memory": "none"}
    assert thread.result_attributes == {"noundef": True, "range": (0, 1024)}
    assert shared.attributes == {"noinline": True, "alignstack": 8, "target-cpu": "sm_90", "bare": ""}
    assert shared.align == 4
    assert kernel.is_kernel and kernel.attributes == {"key": "a;b"}
    assert kernel.arguments[0].attributes["byval"].fields[1].packed
    assert kernel.arguments[1].type is ir.PTR


def test_unnamed_values_count_up(module):
    shared = module.functions["shared"]
    assert [each.name for each in (*shared.arguments, *shared.blocks, *shared.instructions())] == [
        *"0123",
        "",
    ]


def test_instructions(module, kernel):
    seen, swap = kernel["seen"], kernel["swap"]
    assert (seen.ordering, seen.scope, seen.align, seen.flags) == ("acquire", "block", 4, {"volatile"})
    assert (swap.ordering, swap.failure_ordering, str(swap.type)) == ("acq_rel", "monotonic", "{ i32, i1 }")
    assert kernel["was"].operands[1].bits == 0x3DCCCCCD
    assert kernel["wide"].indices == (1, -1, 2)
    assert {"fast", "contract", "nnan"} < kernel["less"].flags
    assert [block.name for block in kernel["switch"].blocks] == ["the loop", "done", "done"]
    assert kernel["raw"].callee.text == "mov.u32 $0, %laneid;"
    assert kernel["count"].callee is module.functions["llvm.ctpop.i32"]
    assert kernel["id"].span.text == "%id = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x()"
    assert kernel["id"].metadata["dbg"].fields["scope"].fields["name"] == "kernel"


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("  ", "\t").rstrip(),
        lambda text: text.replace("{\n", '{ ; 注释 "\n'),
    ],
)
def test_files_as_people_save_them(module, save, tmp_path):
    path = tmp_path / "a name.ll"
    path.write_bytes(save(EVERYTHING.read_text(encoding="utf-8")).encode())
    assert print_module(read_file(path)) == print_module(module)


@pytest.mark.parametrize("text", ["", "; nothing", "\n\n"])
def test_an_empty_module(text):
    assert not read(text).functions


def test_an_undeclared_intrinsic_may_be_called_at_two_types():
    text = "define void @f() { call i32 @llvm.ctpop(i32 1) call i64 @llvm.ctpop(i64 1) ret void }"
    assert [str(each.type) for each in read(text).functions["f"].instructions()] == ["i32", "i64", "void"]


def test_what_is_read_is_what_llvm_reads(module, llvm_tool):
    """LLVM prints the functions alike from the file and from our reading of it."""

    def instructions(text):
        command = [llvm_tool("opt"), "-S", "-passes=strip", "-mtriple=nvptx64"]
        printed = subprocess.run(
            command, input=text, capture_output=True, encoding="utf-8", check=True
        ).stdout
        return [line.split(", !")[0].split(" #")[0] for line in printed.splitlines() if line.startswith("  ")]

    # The reader drops the marker of a tail call, as PTX has none.
    expected = instructions(EVERYTHING.read_text(encoding="utf-8").replace(" tail call ", " call "))
    assert len(expected) > 20
    assert instructions(print_module(module)) == expected


MLIR = """llvm.func @f(%t: !llvm.ptr<6>) {
  nvvm.tcgen05.shift %t : !llvm.ptr<6>
  llvm.return
}
"""


def test_mlir_is_translated(llvm_tool, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", os.path.dirname(llvm_tool("mlir-translate")))
    path = tmp_path / "shift.mlir"
    path.write_text(MLIR)
    assert (
        next(read_file(path).functions["f"].instructions()).callee_name == "llvm.nvvm.tcgen05.shift.down.cg1"
    )
    path.write_text(MLIR.replace("shift %t", "shift %missing"))
    with pytest.raises(NviselError, match=r"shift.mlir:2:22: error: use of undeclared SSA value"):
        read_file(path)


def test_mlir_without_its_translator(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "shift.mlir").write_text(MLIR)
    with pytest.raises(NviselError, match=r"(?s)needs mlir-translate on the PATH.*conda-forge"):
        read_file(tmp_path / "shift.mlir")
