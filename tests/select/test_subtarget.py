"""-mcpu and -mattr. The versions expected are those that llc 21 prints."""

import pytest

from nvisel.diagnostics import NotModelledError, NviselError
from nvisel.options import Options
from nvisel.target.loading import load_description
from nvisel.target.subtarget import Subtarget


def make(description=None, **options):
    warnings = []
    subtarget = Subtarget(description or load_description(), Options(**options), warnings.append)
    return subtarget, [each.message for each in warnings]


@pytest.mark.parametrize(
    ("mcpu", "mattr", "expected"),
    [
        ("", "", ("sm_30", 300, 60)),
        ("", "+ptx50", ("sm_30", 300, 50)),
        ("sm_35", "", ("sm_35", 350, 32)),
        ("sm_90a", "", ("sm_90a", 903, 80)),
        ("sm_100f", "", ("sm_100f", 1002, 88)),
        ("sm_90", "+ptx83,+ptx80", ("sm_90", 900, 83)),
        ("sm_90", "PTX80", ("sm_90", 900, 80)),
        ("sm_90", "+ptx80,-ptx80", ("sm_90", 900, 78)),
        ("sm_90", "-ptx78", ("sm_90", 900, 60)),
    ],
)
def test_versions(mcpu, mattr, expected):
    subtarget, warnings = make(mcpu=mcpu, mattr=mattr)
    assert (subtarget.name, subtarget.full_sm, subtarget.ptx) == expected
    assert warnings == []


def test_warnings():
    subtarget, warnings = make(mcpu="sm_90", mattr="+ptx70,+ptx99")
    assert subtarget.ptx == 78
    assert warnings == [
        "unknown feature '+ptx99' is ignored, as llc ignores it",
        "sm_90 needs PTX 7.8 or later, but -mattr asks for 7.0",
    ]


def test_an_unknown_processor_stops():
    with pytest.raises(NviselError, match=r"(?s)unknown processor 'sm_130'.*sm_90a, sm_100"):
        make(mcpu="sm_130")


def test_methods(extra):
    assert make(extra, mcpu="sm_100a", mattr="+ptx87")[0].has("hasNew") is True
    assert make(extra, mcpu="sm_100a")[0].has("hasNew") is False
    assert make(extra, mcpu="sm_100a")[0].has("hasPTXWithAccelSMs", 86, (90, 100)) is True
    assert make(mcpu="sm_53")[0].has("allowFP16Math") is True
    assert make(mcpu="sm_53", nvptx_no_f16_math=True)[0].has("allowFP16Math") is False
    with pytest.raises(NotModelledError, match=r"a subtarget whose header has no hasOld\(\)"):
        make()[0].has("hasOld")


def test_the_basics_need_no_header(root, tmp_path):
    (tmp_path / "Bare.td").write_text('include "Prelude.td"\ninclude "Processors.td"\n')
    subtarget, _ = make(load_description(tmp_path / "Bare.td", [root / "td"]), mcpu="sm_90a")
    assert [subtarget.has(name) for name in ("getSmVersion", "getPTXVersion", "hasArchAccelFeatures")] == [
        90,
        80,
        True,
    ]


def test_a_file_that_includes_a_target_gets_its_header(root, tmp_path):
    (tmp_path / "Mine.td").write_text('include "NVPTX.td"\n')
    (tmp_path / "NVPTX.td").write_text('include "Prelude.td"\ninclude "Processors.td"\n')
    (tmp_path / "NVPTXSubtarget.h").write_text("bool hasLDG() const { return SmVersion == 20; }")
    description = load_description(tmp_path / "Mine.td", [tmp_path, root / "td"])
    assert [make(description, mcpu=name)[0].has("hasLDG") for name in ("sm_20", "sm_90")] == [True, False]


def test_llvms_own_header(llvm_tree):
    description = load_description(llvm=llvm_tree)
    having = [
        name
        for name in description.processors
        if make(description, mcpu=name)[0].has("hasTcgen05Instructions")
    ]
    assert sorted(having) == ["sm_100a", "sm_101a"]
    subtarget, _ = make(description, mcpu="sm_80")
    assert [subtarget.has("hasNativeBF16Support", f"ISD::{op}") for op in ("FADD", "FMINNUM")] == [
        False,
        True,
    ]
