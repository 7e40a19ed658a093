"""The built-in target has a witness for every pattern, and ptxas has nothing against any of them."""

import shutil

import pytest


def test_every_pattern_has_a_witness_that_assembles(report):
    has_ptxas = bool(shutil.which("ptxas"))
    found = report("verify", *["--no-ptxas"] * (not has_ptxas))
    assert found["messages"] == []
    for kind in ("patterns", "stand_in_cases"):
        assert found[kind]["witnessed"] == found[kind]["total"] > 0
    assert (found["edges"]["checked"] > found["patterns"]["total"]) == has_ptxas


def test_llc_agrees_where_the_opcodes_are_its_own(report, llvm_tool):
    found = report(
        "verify", "--no-ptxas", "--llc", llvm_tool("llc"), "--only", "^(mul|llvm.nvvm.vote.*sync)$"
    )
    assert found["messages"] == []
    assert found["compared_with_llc"] >= found["patterns"]["total"] > 0


def test_llc_selects_other_opcodes_for_bulk_copies(report, llvm_tool):
    only = "^CP_ASYNC_BULK_G2S_SHARED32_MC_CH$"
    (message,) = report("verify", "--no-ptxas", "--llc", llvm_tool("llc"), "--only", only)["messages"]
    assert "llc selects CP_ASYNC_BULK_G2S_CH_MC, and nvisel CP_ASYNC_BULK_G2S_SHARED32_MC_CH" in message


def test_llc_ignores_the_requires_of_what_it_selects_in_code(report, llvm_tool):
    found = report("verify", "--no-ptxas", "--llc", llvm_tool("llc"), "--only", "^NVPTXISD::PACK_128")
    (message,) = [each for each in found["messages"] if "V2I64toI128" in each]
    assert message.startswith("llc emits V2I64toI128 on sm_70 with PTX 8.2")  # mov.b128 came with PTX 8.3.
    assert message.endswith("against its Requires [unguarded]")


@pytest.mark.usefixtures("ptxas")
def test_the_known_faults_of_llvm_21_are_found(report, llvm_tree):
    only = r"fma.rn.ftz.bf16$|m16n16k16.mma.row.row.f32.f32.satfinite|tcgen05.wait.ld"
    bfloat, wmma, tcgen05 = report("verify", "--llvm", llvm_tree, "--only", only)["messages"]
    assert "'fma.rn.ftz.bf16'" in bfloat and "Illegal modifier '.ftz'" in bfloat
    assert "satfinite" in wmma and wmma.endswith("[rejected]")
    assert "sm_103a with PTX 8.8" in tcgen05 and tcgen05.endswith("[refused]")
