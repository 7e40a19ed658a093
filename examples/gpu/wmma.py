"""Run wmma.ll through the Python API, at both pointer widths, and hold its product against numpy's.

usage: python wmma.py [cpu]
"""

import sys
from pathlib import Path

import numpy

import nvisel

device = sys.argv[1] if sys.argv[1:] else "gpu"
random = numpy.random.default_rng(1)
a, b = random.uniform(-1, 1, (2, 16, 16)).astype(numpy.float16)
c = random.uniform(-1, 1, (16, 16)).astype(numpy.float32)
expected = a.astype(numpy.float64) @ b.astype(numpy.float64) + c

for short in (False, True):
    d = numpy.zeros_like(c)
    options = nvisel.Options(nvptx_short_ptr=short)
    nvisel.launch(Path(__file__).with_suffix(".ll"), [a, b, c, d], options=options, block=32, device=device)
    numpy.testing.assert_allclose(d, expected, rtol=0, atol=1e-5)
    print(f"{32 if short else 64}-bit shared pointers: within {abs(d - expected).max():.1e} of numpy")
