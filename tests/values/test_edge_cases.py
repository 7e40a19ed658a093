"""Floating point on awkward operands gives the bits that exact arithmetic does."""

import pytest
from values import edge_cases

from nvisel import Options, launch

numpy = pytest.importorskip("numpy")
ROWS = 6
FLUSHING = '"denormal-fp-math-f32"="preserve-sign,preserve-sign"'


@pytest.mark.parametrize(
    ("first", "processor", "attributes"), [(0, "sm_52", ""), (1, "sm_80", ""), (2, "sm_90", FLUSHING)]
)
def test_each_operation_rounds_once(first, processor, attributes, tmp_path):
    cases, path = edge_cases.CASES[first::3], tmp_path / "cases.ll"
    path.write_text(edge_cases.kernel(cases, attributes))
    rows = [[[*row, 0] for row in edge_cases.rows(case, ROWS)] for case in cases]
    slots = numpy.array(rows, dtype=numpy.uint64).transpose(1, 0, 2).copy()
    launch(path, [slots], options=Options(mcpu=processor, mattr="+ptx80"), block=ROWS, device="cpu")
    assert not list(edge_cases.mistakes(cases, slots, bool(attributes)))
