"""The table of PTX meanings, against a recording of an H100, ptxas, and the formats' definitions."""

import json
import lzma
import math
import shutil
import subprocess
from pathlib import Path

import pytest
from ptx import silicon

from nvisel.ptx.meanings import NoMeaning, every_form, is_pure, meaning
from nvisel.semantics.formats import BF16, F16, F32
from nvisel.semantics.numbers import NUMBERS


def run(mnemonic, *operands):
    return meaning(mnemonic, 1, len(operands)).compute(NUMBERS, operands)[0]


def test_each_form_gives_what_the_gpu_gave():
    recording = json.loads(lzma.decompress(Path(__file__).with_name("h100.json.xz").read_bytes()))
    recorded = {tuple(form): results for form, results in recording}
    assert set(recorded) == set(silicon.hopper_forms())
    for form, results in recorded.items():
        assert not list(silicon.differences(form, silicon.rows_of(form, is_recording=True), results))


@pytest.mark.skipif(not shutil.which("ptxas"), reason="needs ptxas")
def test_the_forms_that_hopper_lacks_assemble(tmp_path):
    later = sorted(set(every_form()) - set(silicon.hopper_forms()))
    text = silicon.module(["\n".join(map(silicon.statement, later))], "sm_100a")
    (tmp_path / "k.ptx").write_text(text.replace(".version 8.7", ".version 8.8"))
    done = subprocess.run(["ptxas", "-arch=sm_100a", "k.ptx"], cwd=tmp_path, capture_output=True, text=True)
    assert not done.returncode, done.stderr


@pytest.mark.parametrize(
    ("name", "fraction_bits", "bias", "count"), [("e2m1", 1, 1, 8), ("e2m3", 3, 1, 32), ("e3m2", 2, 3, 32)]
)
def test_formats_without_infinity_round_to_the_nearest_and_saturate(name, fraction_bits, bias, count):
    fields = (divmod(bits, 1 << fraction_bits) for bits in range(count))
    numbers = [(bool(e) + f / 2**fraction_bits) * 2.0 ** (max(e, 1) - bias) for e, f in fields]

    def narrowed(number):
        return run(f"cvt.rn.satfinite.{name}x2.f32", 0, F32.encode(number))

    for bits, number in enumerate(numbers):
        assert F16.decode(run(f"cvt.rn.f16x2.{name}x2", bits)) == number
        assert narrowed(-number) == bits + count
        if bits:
            half = (number + numbers[bits - 1]) / 2
            assert [narrowed(half * by) for by in (0.999, 1, 1.001)] == [bits - 1, bits & ~1, bits]
    assert narrowed(1e9) == narrowed(math.inf) == narrowed(math.nan) == count - 1


def test_other_forms_that_hopper_lacks():
    f = F32.encode
    assert run("add.rn.f32x2", f(1) << 32 | f(2), f(3) << 32 | f(5)) == f(4) << 32 | f(7)
    assert run("fma.rn.sat.f32.bf16", BF16.encode(0.5), BF16.encode(0.5), f(0.125)) == f(0.375)
    assert run("sub.f32.f16", F16.encode(3), f(1)) == f(2)
    assert run("max.abs.f32", f(1), f(-3), F32.nan) == f(3)
    assert run("cvt.rp.ue8m0x2.f32", f(3), f(2.0**-127)) == 0x8100
    assert run("cvt.rz.satfinite.ue8m0x2.f32", F32.infinity, F32.nan) == 0xFEFF
    assert run("cvt.rn.bf16x2.ue8m0x2", 0x8000) == BF16.encode(2) << 16 | BF16.encode(2.0**-127)


def test_modifiers_may_come_in_any_order():
    assert run("cvt.sat.rn.f16.f32", F32.encode(2)) == F16.one
    assert run("prmt.rc8.b32", 0x11223344, 0, 1) == 0x33333333


def test_what_a_meaning_says_of_itself():
    assert is_pure("cvt.anything") and not is_pure("ld.global.u32")
    assert meaning("div.full.f32", 1, 2).is_approximate and not meaning("div.rn.f32", 1, 2).is_approximate
    carrying = meaning("madc.hi.cc.u64", 1, 3)
    assert (carrying.operand_widths, carrying.result_widths) == ((64, 64, 64, 1), (64, 1))


@pytest.mark.parametrize(
    ("mnemonic", "operands", "message"),
    [
        ("vadd.u32.u32.u32", 2, "the instruction 'vadd' is not modelled"),
        ("cvt.rs.f16x2.f32", 3, "'.rs' in 'cvt.rs.f16x2.f32' is not modelled"),
        ("add.sat.u32", 2, "'add.sat.u32' is no valid combination"),
        ("add.rn.rn.f32", 2, "no valid combination"),
        ("cvt.f32.s32", 1, "no valid combination"),
        ("min.xorsign.f32", 2, "no valid combination"),
        ("add", 2, "no valid combination"),
        ("add..s32", 2, "'.' in 'add..s32' is not modelled"),
        ("add.s32", 3, "must number 1 and 2, not 1 and 3"),
    ],
)
def test_refusals(mnemonic, operands, message):
    with pytest.raises(NoMeaning, match=message):
        meaning(mnemonic, 1, operands)
