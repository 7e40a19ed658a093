"""The expected opcodes, qualifiers and targets are those of LLVM and the PTX ISA."""

import json

import pytest

BULK = "cp.async.bulk.global.to.shared.cluster"


def test_the_bulk_copy(report):
    rows = report("matrix", BULK)["rows"]
    assert len(rows) == 8
    for row in rows:
        multicast, hint = (row["flags"][name] == "on" for name in ("MultiCast", "CacheHint"))
        suffix = "_SHARED32" * (row["pointer_bits"] == 32) + "_MC" * multicast + "_CH" * hint
        assert row["opcodes"] == ["CP_ASYNC_BULK_G2S" + suffix]
        assert (".multicast::cluster" in row["ptx"], ".L2::cache_hint" in row["ptx"]) == (multicast, hint)
        assert "sm_89" not in row["targets"]
        assert row["targets"]["sm_90"][0] == 80


def test_the_text_says_once_what_all_rows_share(command, either):
    status, text, _ = command("matrix", BULK, *either)
    assert status == 0
    assert text.count("mbarrier::complete_tx::bytes") == 1
    assert text.count("CP_ASYNC_BULK_G2S") == 8
    assert "On sm_90 or later with PTX 8.0 or later" in text


def test_rows_have_their_own_targets(report, either):
    rows = report("matrix", "int_nvvm_cp_async_bulk_tensor_g2s_tile_1d", "--nvptx-short-ptr", *either)["rows"]
    assert len(rows) == 12
    for row in rows:
        assert "sm_100a" in row["targets"]
        assert ("sm_90" in row["targets"]) == (".cta_group" not in row["ptx"])


def test_a_variant_that_compiles_nowhere_says_why(report, root):
    rows = report("matrix", "packed", "--td", root / "tests/select/Extra.td", "-I", root / "td")["rows"]
    assert [row["opcodes"] for row in rows] == [["PACKED0"], ["PACKED2"], [], ["PACKED1"], [], []]
    assert rows[2]["flags"] == {"Fast": "off", "Mode": "lost"}
    assert "Mode is lost, but this intrinsic takes only near or far" in rows[2]["refusal"]


def test_overloads_are_an_axis(report, either):
    rows = report("matrix", "llvm.nvvm.wmma.m16n16k16.load.a.row.f16", *either)["rows"]
    spaces = {
        row["types"][0]: [each for each in (".global", ".shared") if each in row["ptx"]] for row in rows
    }
    assert spaces == {"p0": [], "p1": [".global"], "p3": [".shared"]}
    for row in rows:  # A node transform, not a predicate, adds .aligned from PTX 6.3 on.
        assert {version >= 63 for version in row["targets"]["sm_70"]} == {".aligned" in row["ptx"]}


def test_an_intrinsic_that_is_lowered_changes_with_the_version(report):
    widened, native = report("matrix", "llvm.exp2.f16", "-mcpu=sm_75")["rows"]
    assert ("ex2.approx.f32" in widened["ptx"], widened["targets"]["sm_75"][-1]) == (True, 65)
    assert (native["ptx"].split()[0], native["targets"]["sm_75"][0]) == ("ex2.approx.f16", 70)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cp.async.bulk.prefech.L2"], "did you mean llvm.nvvm.cp.async.bulk.prefetch.L2?"),
        ([BULK, "-mcpu=sm_9"], "unknown processor 'sm_9'"),
        (["wmma.m16n16k16.load.a.row.f16.x(y"], "'.x(y' is not a type suffix"),
    ],
)
def test_bad_arguments(command, arguments, message):
    status, _, errors = command("matrix", *arguments)
    assert status == 1
    assert message in errors


def test_a_checkout_borrows_flag_names_however_it_is_chosen(nvisel, llvm_tree, monkeypatch):
    monkeypatch.setenv("NVISEL_LLVM", str(llvm_tree))
    row, *_ = json.loads(nvisel("matrix", BULK, "-mcpu=sm_90", "--format", "json").stdout)["rows"]
    assert list(row["flags"]) == ["MultiCast", "CacheHint"]


def test_a_range_in_a_predicate_gives_a_row_for_each_value(tmp_path, root, report):
    text = """
    def int_nvvm_wait : Intrinsic<[], [llvm_i32_ty], [ImmArg<ArgIndex<0>>]>;
    def few : TImmLeaf<i32, [{ return Imm >= 1 && Imm <= 2; }]>;
    def WAIT : Instruction<(outs), (ins i32imm:$n), "wait $n;", [(int_nvvm_wait few:$n)]>;
    """
    (tmp_path / "more.td").write_text('include "NVPTX.td"\n' + text)
    rows = report("matrix", "wait", "--td", tmp_path / "more.td", "-I", root / "td")["rows"]
    assert [(each["flags"], each["opcodes"]) for each in rows] == [({"n": n}, ["WAIT"]) for n in "12"]
