"""The executor's effects and faults, against a recording of an H100."""

import json
from pathlib import Path

import attrs
import pytest
from device.silicon import cases, outcome, tensor_store

from nvisel import LaunchError, NotModelledError
from nvisel.device.cpu.execution import execute

RECORDED = json.loads(Path(__file__).with_name("h100.json").read_text())
REFUSED = ["interleave 16", "interleave 32"]
UNNOTICED_BY_THE_GPU = ["atomic on local", "atomic on a constant", "store to a constant", "odd bulk size"]
ADDED_AS_INTEGERS_BY_THE_GPU = ["atom add f16x2 shared::cluster", "atom add bf16x2 shared::cluster"]


def test_each_kernel_gives_what_the_gpu_gave():
    makers = cases()
    assert [*makers] == [*RECORDED]
    found = {name: outcome(execute, make()) for name, make in makers.items() if name not in REFUSED}
    different = {name for name in found if found[name] != RECORDED[name]}
    assert different == {*UNNOTICED_BY_THE_GPU, *ADDED_AS_INTEGERS_BY_THE_GPU}
    assert {found[name] for name in UNNOTICED_BY_THE_GPU} == {"UNDEFINED_BEHAVIOUR"}


@pytest.mark.parametrize("name", REFUSED)
def test_an_interleaved_tensor_is_refused(name):
    with pytest.raises(NotModelledError, match="an interleaved layout"):
        execute(cases()[name]())


def test_the_last_unit_of_a_tensor_store_must_lie_in_the_buffer():
    launch = tensor_store("uint32", (21,), (32,), (0,))
    exact = attrs.evolve(launch, buffers=(launch.buffers[0], bytes(21 * 4)))
    with pytest.raises(LaunchError, match=r"(?s)past the end of 'out'.*16 bytes at a time"):
        execute(exact)
