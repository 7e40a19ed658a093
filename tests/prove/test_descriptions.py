"""The prover on whole descriptions, and on seeded faults in them."""

import shutil

import pytest

import nvisel
from nvisel.target.inventory import pattern_records
from nvisel.tools.prove import prove

pytest.importorskip("z3")

from prove import mutate

SHARES = 8


@pytest.mark.parametrize("share", range(SHARES))
def test_the_built_in_target_is_right(share):
    description = nvisel.load_description()
    records = list(pattern_records(description).items())
    own = dict(records[len(records) * share // SHARES : len(records) * (share + 1) // SHARES])
    proofs = prove(description, own, jobs=1).values()
    assert [each.finding() for each in proofs if each.judgement.verdict == "refuted"] == []
    assert sum(each.judgement.verdict == "proved" for each in proofs) >= 0.9 * len(own)


def test_seeded_faults_are_refuted_and_harmless_edits_are_not(root, tmp_path):
    """Another sign or constant can mean the same by chance, so those kinds are left to the script."""
    description = nvisel.load_description(shutil.copytree(root / "td", tmp_path / "td") / "NVPTX.td")
    kinds = {name: mutate.CHANGES[name] for name in ("rounding", "operand order", "modifier")}
    changed = [judgement.verdict for *_, judgement in mutate.mutants(description, kinds, 20, seed=1)]
    assert changed == ["refuted"] * 20
    kinds = {name: each for name, each in mutate.KEEPS.items() if name != "narrower bound"}
    assert {judgement.verdict for *_, judgement in mutate.mutants(description, kinds, 8, seed=1)} == {
        "proved"
    }


@pytest.mark.parametrize(
    ("root", "text"),
    [
        ("fp_to_uint", "(fp_to_uint:i1 f32:$a)"),
        ("sint_to_fp", "(sint_to_fp:bf16 i1:$a)"),
        ("fneg", "(fneg:f32 f32:$a)"),
        ("fexp2", "(fexp2:bf16 bf16:$src)"),
    ],
)
def test_faults_that_a_gpu_shows_in_llvm_21_are_found(llvm_tree, root, text):
    description = nvisel.load_description(llvm=llvm_tree)
    records = pattern_records(description, [root])
    (proof,) = prove(description, {k: v for k, v in records.items() if v.first.source_text == text}).values()
    assert (proof.judgement.verdict, proof.judgement.reach) == ("refuted", "confirmed")
