"""A launch file's description of an array in; the array out. And two arrays in; how they differ out.

Random contents come from numpy's RandomState, whose streams never change, so a seed means the same for ever.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from typing import Any

import numpy
from attrs import frozen
from numpy.typing import NDArray

from nvisel.device.settings import Setting
from nvisel.diagnostics import error

Array = NDArray[Any]
Shape = tuple[int, ...]

MOST_BYTES = 1 << 28
"""For all the arrays of a launch file together."""

_TYPES = [
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
    "float16",
    "float32",
    "float64",
]
_FIRST_FEW = 5


def _element(given: Setting, type: numpy.dtype[Any]) -> float:
    if type.kind != "f":
        return given.integer(int(numpy.iinfo(type).min), int(numpy.iinfo(type).max))
    if math.isfinite(number := given.number()) and abs(number) > float(numpy.finfo(type).max):
        raise given.error(f"does not fit in {type.name}")
    return number


def _finite(given: Setting, type: numpy.dtype[Any]) -> float:
    if not math.isfinite(number := _element(given, type)):
        raise given.must_be("finite")
    return number


def _fill(given: Setting, type: numpy.dtype[Any], shape: Shape) -> Array:
    return numpy.full(shape, _element(given, type), type)


def _range(given: Setting, type: numpy.dtype[Any], shape: Shape) -> Array:
    given.table(["start", "step"])
    start, count = _finite(given["start"].otherwise(0), type), math.prod(shape)
    stated = given["step"].otherwise(1)
    step = _finite(stated, type) if type.kind == "f" else stated.integer(-(2**63), 2**63 - 1)
    limits = numpy.finfo(type) if type.kind == "f" else numpy.iinfo(type)
    bound = float if type.kind == "f" else int
    if not bound(limits.min) <= (last := start + step * (count - 1)) <= bound(limits.max):
        raise given.error(f"would end at {last}, which does not fit in {type.name}")
    if type.kind == "f":
        return (numpy.arange(count) * step + start).astype(type).reshape(shape)
    # Unsigned arithmetic wraps, so it gives the right bits for any sign of the start and the step.
    bits = numpy.dtype(f"u{type.itemsize}")
    step_bits, start_bits = (bits.type(int(number) % 256**type.itemsize) for number in (step, start))
    wrapped: Array = numpy.arange(count, dtype="u4").astype(bits) * step_bits + start_bits
    return wrapped.view(type).reshape(shape)


def _random(given: Setting, type: numpy.dtype[Any], shape: Shape) -> Array:
    given.table(["seed", "min", "max"])
    generator = numpy.random.RandomState(given["seed"].integer(0, 2**32 - 1))
    widest = (0, 1) if type.kind == "f" else (numpy.iinfo(type).min, numpy.iinfo(type).max)
    least, most = (
        _finite(given[key].otherwise(end), type) for key, end in zip(("min", "max"), widest, strict=True)
    )
    if least > most:
        raise given.error(f"has its min, {least}, above its max, {most}")
    if type.kind != "f":
        return generator.randint(int(least), int(most) + 1, shape, type)
    if math.isinf(most - least):
        raise given.error("has too wide a range")
    return generator.uniform(least, most, shape).astype(type)


def _nested(given: Setting) -> tuple[list[Setting], Shape]:
    """The numbers of a nested list, and its shape."""
    level = [given]
    shape: list[int] = []
    while not shape or (level and isinstance(level[0].value, list)):
        rows = [row.elements() for row in level]
        for row, elements in zip(level, rows, strict=True):
            if len(elements) != len(rows[0]):
                raise row.error(f"has {len(elements)} elements, but the first row has {len(rows[0])}")
        shape.append(len(rows[0]))
        level = [element for elements in rows for element in elements]
    return level, tuple(shape)


def _values(given: Setting, type: numpy.dtype[Any], shape: Shape) -> Array:
    numbers, own_shape = _nested(given)
    if own_shape not in (shape, (math.prod(shape),)):
        raise given.error(f"has the shape {list(own_shape)}, but the buffer's is {list(shape)}")
    return numpy.array([_element(each, type) for each in numbers], type).reshape(shape)


_CONTENTS: dict[str, Callable[[Setting, numpy.dtype[Any], Shape], Array]] = {
    "fill": _fill,
    "range": _range,
    "random": _random,
    "values": _values,
}


@frozen
class Expectation:
    array: Array
    rtol: float
    atol: float


class ArrayReader:
    """Makes the arrays of one launch file. `folder` is where its .npy files are looked for."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._bytes = 0

    def buffer(self, given: Setting) -> Array:
        given.table(["type", "shape", *_CONTENTS, "file"])
        key = _content_key(given, [*_CONTENTS, "file"]) or "fill"
        stored = self._load(given["file"]) if key == "file" else None
        type_given, shape_given = given["type"], given["shape"]
        if stored is not None:
            type_given = type_given.otherwise(stored.dtype.name)
            shape_given = shape_given.otherwise(stored.shape)
        elif key == "values":
            shape_given = shape_given.otherwise(_nested(given["values"])[1])
        type = numpy.dtype(type_given.name_among(_TYPES, "element type"))
        shape = shape_given.integers(1, MOST_BYTES, 1, 8)
        if stored is not None and stored.dtype.name != type.name:
            raise type_given.error(f"is {type.name}, but the file holds {stored.dtype.name}")
        self._count(shape_given, math.prod(shape) * type.itemsize)
        if stored is not None:
            return numpy.array(_shaped(given["file"], stored, shape), type, order="C")
        return _CONTENTS[key](given[key].otherwise(0), type, shape)

    def expectation(self, given: Setting, buffer: Array, buffers: dict[str, Array]) -> Expectation:
        sources = [*_CONTENTS, "file", "buffer"]
        given.table([*sources, "rtol", "atol"])
        key = _content_key(given, sources)
        if key is None:
            raise given.error(f"needs one of the keys {', '.join(sources)}")
        self._count(given, buffer.nbytes)
        if key in _CONTENTS:
            array = _CONTENTS[key](given[key], buffer.dtype, buffer.shape)
        else:
            whole = (
                self._load(given[key]) if key == "file" else buffers[given[key].name_among(buffers, "buffer")]
            )
            array = numpy.array(_shaped(given[key], whole, buffer.shape))
        rtol, atol = (given[name].otherwise(0).number(0, 1e300) for name in ("rtol", "atol"))
        return Expectation(array, rtol, atol)

    def _count(self, given: Setting, size: int) -> None:
        self._bytes += size
        if self._bytes > MOST_BYTES:
            raise given.error(
                f"takes this file's arrays past {MOST_BYTES >> 20} MiB; use the Python API for more"
            )

    def _load(self, given: Setting) -> Array:
        path = os.path.join(self._folder, given.text())
        try:
            # A mapping reads nothing until the size has been checked, and never unpickles.
            stored = numpy.lib.format.open_memmap(path, "r")
        except OSError as problem:
            raise error(f"cannot read '{path}': {problem.strerror}", given.span) from None
        except Exception:  # numpy's header parser lets errors of many types escape.
            raise error(f"'{path}' is not a whole .npy file of numbers", given.span) from None
        if stored.dtype.name not in _TYPES:
            raise error(f"'{path}' holds {stored.dtype.name}, not one of {', '.join(_TYPES)}", given.span)
        return stored


def _content_key(given: Setting, keys: list[str]) -> str | None:
    present = [key for key in given.value if key in keys]
    if len(present) > 1:
        message = f"'{present[0]}' and '{present[1]}' both say what '{given.name}' holds; give only one"
        raise error(message, given[present[1]].key_span)
    return present[0] if present else None


def _shaped(given: Setting, array: Array, shape: Shape) -> Array:
    if array.shape != shape:
        raise given.error(f"has the shape {list(array.shape)}, but the buffer's is {list(shape)}")
    return array


def mismatches(found: Array, expected: Expectation) -> tuple[int, list[Shape]]:
    """How many elements are wrong, and where the first few are. NaN equals NaN."""
    wanted = expected.array
    right = (found == wanted) | ((found != found) & (wanted != wanted))
    if expected.rtol or expected.atol:
        with numpy.errstate(all="ignore"):
            right |= numpy.isclose(found.astype(float), wanted.astype(float), expected.rtol, expected.atol)
    wrong = numpy.flatnonzero(~right)
    return len(wrong), [tuple(map(int, numpy.unravel_index(at, found.shape))) for at in wrong[:_FIRST_FEW]]
