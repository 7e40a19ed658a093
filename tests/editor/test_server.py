"""`nvisel lsp`, as a client sees it."""

import asyncio
import shutil

import pytest
from lsprotocol import types as lsp

pytestmark = pytest.mark.asyncio(loop_scope="module")
TABLE, PROGRAM = "td/Twice.td", "tests/twice.ll"


def saying(text):
    return lambda found: any(text in message for _, message in found)


async def test_hints_use_the_run_line_and_follow_unsaved_tables(opened, client):
    program, table = opened(PROGRAM), opened(TABLE)
    assert (await program.hints())[4] == "DOUBLE32_rr"
    client.refreshes.clear()
    table.replace("defm DOUBLE32", "defm DOUBLE032")
    table.replace('"DOUBLE" #', '"DOUBLE0" #')
    assert (await program.hints())[4] == "DOUBLE032_rr"
    assert client.refreshes
    assert "DOUBLE032" not in table.path.read_text()


async def test_why_a_pattern_won_and_where_it_is(opened):
    program = opened(PROGRAM)
    text = await program.hover("@llvm.nvvm.twice")
    assert "DOUBLE32_rr" in text
    assert "Twice.td:12" in text
    assert "add.s32 %r" in text
    assert "complexity" in await program.hover("mul")
    assert await program.definition("@llvm.nvvm.twice") == [("Twice.td", 12, 2)]


async def test_why_nothing_matched(opened):
    program = opened(PROGRAM)
    program.replace("sm_90", "sm_80")
    assert [line for line, _ in await program.diagnostics(saying("llvm.nvvm.twice"))] == [4]
    text = await program.hover("@llvm.nvvm.twice")
    assert "Nothing selects" in text
    assert "sm_90 or later" in text
    program.replace("-mcpu=sm_80", "-mcpu=sm_90 -no-such-flag")
    assert [line for line, _ in await program.diagnostics(saying("no-such-flag"))] == [1]
    program.replace(" -no-such-flag", "")
    program.replace("mul i32", "mull i32")
    assert [line for line, _ in await program.diagnostics(saying("mull"))] == [5]


async def test_every_error_is_shown_and_the_last_good_tables_serve(opened):
    program, table = opened(PROGRAM), opened(TABLE)
    await program.hints()
    table.replace('"add.s32", B32>', '"add.s32", B33>')
    table.replace("(i32 1)), (DOUBLE64", "(i32 1) (DOUBLE64")
    table.replace("// Doubles", "\n// Doubles")
    found = await table.diagnostics(lambda found: len(found) > 1)
    assert [line for line, _ in found] == [9, 16]
    assert "'B33' is not defined" in found[0][1]
    assert (await program.hints())[4] == "DOUBLE32_rr"
    assert await program.diagnostics(saying("last good tables"))
    assert "DOUBLE64_rr" in await table.hover("defm |DOUBLE64")
    assert await table.definition('|Twice<"add.s64"') == [("Twice.td", 5, 11)]


async def test_lint_findings_come_move_and_go(opened):
    table = opened(TABLE)
    table.replace("shl i64:$a", "shl i32:$a")
    assert (15, True) in [
        (line, "type" in text) for line, text in await table.diagnostics(saying("contradiction"))
    ]
    table.replace("// Doubles", "\n\n// Doubles")
    await table.diagnostics(lambda found: [line for line, _ in found] == [17])
    table.replace("shl i32:$a", "shl i64:$a")
    table.replace("$d, $a, $a;", "$d, $a, $b;")
    await table.diagnostics(lambda found: saying("'$b'")(found) and not saying("contradiction")(found))


async def test_a_wrong_pattern_is_refuted(opened):
    pytest.importorskip("z3")
    table = opened(TABLE)
    table.replace("(i32 1)), (DOUBLE64", "(i32 2)), (DOUBLE64")
    assert [line for line, _ in await table.diagnostics(saying("add.s64"))] == [15]
    table.replace("(i32 2))", "(i32 1))")
    await table.diagnostics(lambda found: found == [])


async def test_definitions_through_defm_and_pasting(opened):
    table = opened(TABLE)
    assert await table.definition("(DOUBLE64|_rr") == [("Twice.td", 5, 6), ("Twice.td", 9, 16)]
    assert await table.definition('# "_|rr"') == [("Twice.td", 5, 6), ("Twice.td", 8, 16)]
    assert await table.definition("|mnemonic #") == [("Twice.td", 4, 24)]
    assert await table.definition("# |width") == [("Twice.td", 11, 8)]
    assert await table.definition("(|int_nvvm_twice i32") == [("Twice.td", 2, 4)]
    assert "class Intrinsic<" in await table.hover("|Intrinsic<[")


async def test_references_through_defm_and_pasting(opened):
    table = opened(TABLE)
    cast, named = ("Twice.td", 12, 38), ("Twice.td", 15, 43)
    assert await table.references("defm |DOUBLE32") == [cast]
    assert await table.references("defm |DOUBLE64") == [named]
    assert await table.references("def |_rr") == [cast, named]
    assert await table.references("multiclass |Twice") == [("Twice.td", 8, 16), ("Twice.td", 9, 16)]


async def test_what_a_line_expands_to(opened):
    table = opened(TABLE)
    text = await table.hover("|def _rr")
    assert all(
        each in text for each in ("2 instructions", "add.s32 $d, $a, $a;", "DOUBLE64_rr", "sm_90 or later")
    )
    for _ in range(600):
        if "Tests:" in (text := await table.hover("|def _rr")):
            break
        await asyncio.sleep(0.2)
    assert "Tests: twice.ll. No test reaches 1 of the 2." in text
    assert "No test reaches this" in await table.hover("defm |DOUBLE64")
    assert "-> (DOUBLE32_rr $a)" in await table.hover("        |Requires")
    assert await table.hover("// Dou|bles") == ""


async def test_completion_in_broken_text(opened):
    table = opened(TABLE)
    table.replace("/* ", "def X : Instructi\ndefm Y : Twi\ndef : Pat<(int_nvvm_twi (sh\n/* ")
    assert (await table.completions("X : Instructi|"))[0] == "Instruction"
    assert await table.completions("Y : Twi|") == ["Twice"]
    assert await table.completions("(int_nvvm_twi| ") == ["int_nvvm_twice"]
    assert (await table.completions("twi (sh|"))[0] == "shl"


async def test_a_slow_file_holds_up_nothing_and_can_be_cancelled(opened, project, client):
    body = "".join(
        f"  %v{n + 1} = xor i32 %v{n}, %a\n  store volatile i32 %v{n}, ptr %p\n" for n in range(40_000)
    )
    (project / "slow.ll").write_text(f"define void @f(i32 %v0, i32 %a, ptr %p) {{\n{body}  ret void\n}}\n")
    slow, program = opened("slow.ll"), opened(PROGRAM)
    waiting = asyncio.ensure_future(slow.hints())
    params = lsp.HoverParams(slow.id, lsp.Position(1, 4))
    cancelled = asyncio.ensure_future(
        client.protocol.send_request_async(lsp.TEXT_DOCUMENT_HOVER, params, "slow")
    )
    assert "DOUBLE32" in await program.hover("@llvm.nvvm.twice")
    assert not waiting.done()
    client.protocol.notify(lsp.CANCEL_REQUEST, lsp.CancelParams("slow"))
    with pytest.raises(Exception, match="cancel"):
        await cancelled
    slow.replace(body, "")
    assert await waiting == {2: "Return"}


async def test_files_that_change_on_the_disk_are_followed(opened, project):
    shutil.copytree(project / "td", project / "other/td")
    shutil.copytree(project / "tests", project / "other/tests")
    program, table = opened("other/tests/twice.ll"), project / "other/td/Twice.td"
    program.replace("sm_90", "sm_80")
    await program.diagnostics(saying("twice"))
    table.write_text(table.read_text().replace("hasSM<90>", "hasSM<80>").replace("add.s32", "sub.s32"))
    await program.diagnostics(lambda found: found == [])
    assert "sub.s32" in await program.hover("@llvm.nvvm.twice")


async def test_a_run_line_starts_no_program(opened, project):
    trap = project / "trap"
    trap.write_text(f"#!/bin/sh\ntouch {project}/sprung\n")
    trap.chmod(0o755)
    program = opened(PROGRAM)
    program.replace("-mcpu", f"--prepare-with={trap} -mcpu")
    assert (await program.hints())[4] == "DOUBLE32_rr"
    assert not (project / "sprung").exists()


async def test_llvms_own_files(opened, llvm_tree):
    program = opened(llvm_tree / "llvm/test/CodeGen/NVPTX/prmt.ll")
    assert any("PRMT_B32" in each for each in (await program.hints()).values())
    name, line, _ = (await program.definition("= call i32 @llvm.nvvm.prmt("))[0]
    assert "int_nvvm_prmt," in (llvm_tree / "llvm/lib/Target/NVPTX" / name).read_text().split("\n")[line - 1]
