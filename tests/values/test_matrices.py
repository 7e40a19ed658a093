"""The example of mma.sync, ldmatrix and stmatrix multiplies."""

import pytest

from nvisel import Options, launch

numpy = pytest.importorskip("numpy")


def test_the_example_multiplies(root):
    source = numpy.random.default_rng(0)
    a, b = (source.integers(-5, 6, (rows, 16)).astype(numpy.float16) for rows in (16, 8))
    d = numpy.zeros((16, 8), numpy.float16)
    launch(root / "examples" / "mma.ll", [a, b, d], options=Options(mcpu="sm_90"), block=32, device="cpu")
    assert (d == a @ b.T).all()
