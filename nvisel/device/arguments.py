"""A kernel and the values given for its parameters in; the bytes and buffers to hand to the driver out.

The driver copies as many bytes as the kernel declares, whatever it is given, so every argument is held
against its parameter here. One array is one buffer, however many arguments lead to it.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy
from attrs import asdict, evolve, frozen

from nvisel import ir
from nvisel.device.buffers import Array
from nvisel.device.job import TENSOR_MAP_BYTES, Address, Parameter
from nvisel.device.settings import Setting
from nvisel.device.tensormaps import TensorMap, encode
from nvisel.diagnostics import Diagnostic, NviselError, not_modelled, note, warning
from nvisel.ir.floats import FRACTION_BITS, float_from_bits, float_to_bits
from nvisel.semantics import spaces

_TENSOR_MAP_ALIGN = 64


@frozen(eq=False)
class PlacedMap:
    """A tensor map as a table of its fields, which knows where each was written."""

    buffer: Array
    fields: Setting


class Binding:
    def __init__(
        self, kernel: ir.Function, given: Setting, layout: ir.DataLayout, warn: Callable[[Diagnostic], None]
    ) -> None:
        self.arrays: list[Array] = []
        self._layout, self._warn = layout, warn
        values, wanted = given.otherwise([]).elements(), kernel.arguments
        if len(values) != len(wanted):
            declared = ", ".join(f"{each.type} %{each.name}" for each in wanted)
            signature = note(f"its parameters are ({declared})", kernel.span)
            raise given.error(f"has {len(values)}, but '{kernel.name}' takes {len(wanted)}", [signature])
        self.parameters = tuple(self._bind(*pair) for pair in zip(wanted, values, strict=True))

    def _bind(self, parameter: ir.Argument, given: Setting) -> Parameter:
        if isinstance(given.value, TensorMap):
            table = evolve(given, value=asdict(given.value, recurse=False))
            given = evolve(given, value=PlacedMap(given.value.buffer, table))
        try:
            return self._convert(parameter, given)
        except NviselError as problem:
            declared = note(f"for the parameter '{parameter.type} %{parameter.name}'", parameter.span)
            problem.diagnostic = problem.diagnostic._replace(notes=(*problem.diagnostic.notes, declared))
            raise

    def _convert(self, parameter: ir.Argument, given: Setting) -> Parameter:
        type = parameter.attributes.get("byval", parameter.type)
        size = self._layout.size(type)
        if isinstance(given.value, PlacedMap):
            self._check_map_parameter(parameter, given, size)
            fields = given.value.fields
            number = self._number(evolve(fields["buffer"], value=given.value.buffer))
            return encode(fields, self.arrays[number], number)
        if "byval" in parameter.attributes or type.kind not in ("integer", "float", "pointer"):
            content = _array(given, f"a buffer of {size} bytes, which are passed by value")
            if content.nbytes != size:
                raise given.error(f"has {content.nbytes} bytes, but {type} has {size}")
            return content.tobytes()
        if type.kind != "pointer":
            return _scalar(type, given).ljust(size, b"\0")
        if type.address_space not in (spaces.GENERIC, spaces.GLOBAL):
            raise given.error(f"cannot be passed: no buffer is in address space {type.address_space}")
        return Address(self._number(given))

    def _number(self, given: Setting) -> int:
        array = _array(given, "a buffer")
        for number, other in enumerate(self.arrays):
            if array is other:
                return number
            if numpy.shares_memory(array, other):
                raise given.error("overlaps another argument; pass the very same array, or a copy")
        self.arrays.append(array)
        return len(self.arrays) - 1

    def _check_map_parameter(self, parameter: ir.Argument, given: Setting, size: int) -> None:
        if "byval" not in parameter.attributes or size != TENSOR_MAP_BYTES:
            raise given.error("is a tensor map, which needs a parameter 'ptr byval([128 x i8]) align 64'")
        subject = f"the tensor map '%{parameter.name}'"
        if "nvvm.grid_constant" not in parameter.attributes:
            how = f'mark it in !nvvm.annotations: !"grid_constant", !{{i32 {parameter.index + 1}}}'
            effect = "it is copied to local memory, where the copy engine cannot read it"
            message = f"{subject} is not marked grid_constant, so {effect}"
            self._warn(warning(message, parameter.span, [note(how)]))
        natural = self._layout.alignment(parameter.attributes["byval"])
        if max(parameter.attributes.get("align", 1), natural) < _TENSOR_MAP_ALIGN:
            self._warn(warning(f"{subject} needs 'align {_TENSOR_MAP_ALIGN}'", parameter.span))


def _array(given: Setting, wanted: str) -> Array:
    array = given.value
    if not isinstance(array, numpy.ndarray):
        raise given.must_be(wanted)
    if array.dtype.hasobject or not array.dtype.isnative:
        raise given.error(f"has elements of type {array.dtype}, which a GPU cannot read")
    if not array.nbytes:
        raise given.error("is empty")
    return array


def _scalar(type: ir.Type, given: Setting) -> bytes:
    if isinstance(given.value, numpy.bool_):
        given = evolve(given, value=bool(given.value))
    if type is ir.I1 and isinstance(given.value, bool):
        return bytes([given.value])
    if type.kind == "integer":  # IR integers have no sign, so either reading will do.
        number = given.integer(-(1 << type.bits - 1), (1 << type.bits) - 1)
        return (number % (1 << type.bits)).to_bytes((type.bits + 7) // 8, "little")
    if type not in FRACTION_BITS:
        raise not_modelled(f"an argument of type {type}", given.span)
    real = given.number()
    bits = float_to_bits(type, real)
    if math.isfinite(real) and math.isinf(float_from_bits(type, bits)):
        raise given.error(f"does not fit in {type}")
    return bits.to_bytes(type.bits // 8, "little")
