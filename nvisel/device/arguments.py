"""A kernel and the values given for its parameters in; the bytes and buffers to hand to the driver out.

The driver copies as many bytes as the kernel declares, whatever it is given, so every argument is held
against its parameter here. One array is one buffer, however many arguments lead to it.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Integral

import numpy
from attrs import asdict, evolve, frozen

from nvisel.device.buffers import Array
from nvisel.device.job import TENSOR_MAP_ALIGNMENT, TENSOR_MAP_BYTES, Address, Parameter
from nvisel.device.kernels import Formal, Kernel
from nvisel.device.settings import Setting
from nvisel.device.tensormaps import TensorMap, encode
from nvisel.diagnostics import Diagnostic, NviselError, note, warning
from nvisel.semantics import spaces


@frozen(eq=False)
class PlacedMap:
    """A tensor map as a table of its fields, which knows where each was written."""

    buffer: Array
    fields: Setting


class Binding:
    def __init__(self, kernel: Kernel, given: Setting, warn: Callable[[Diagnostic], None]) -> None:
        self.arrays: list[Array] = []
        self.names: list[str] = []
        """Where each array was first given, as in `arguments[0]`."""
        self._warn = warn
        values, wanted = given.otherwise([]).elements(), kernel.formals
        if len(values) != len(wanted):
            signature = note(
                f"its parameters are ({', '.join(each.declared for each in wanted)})", kernel.span
            )
            raise given.error(f"has {len(values)}, but '{kernel.name}' takes {len(wanted)}", [signature])
        self.parameters = tuple(map(self._bind, wanted, values))

    def _bind(self, formal: Formal, given: Setting) -> Parameter:
        if isinstance(given.value, TensorMap):
            table = evolve(given, value=asdict(given.value, recurse=False))
            given = evolve(given, value=PlacedMap(given.value.buffer, table))
        try:
            return self._convert(formal, given)
        except NviselError as problem:
            declared = note(f"for the parameter '{formal.declared}'", formal.span)
            problem.diagnostic = problem.diagnostic._replace(notes=(*problem.diagnostic.notes, declared))
            raise

    def _convert(self, formal: Formal, given: Setting) -> Parameter:
        if isinstance(given.value, PlacedMap):
            self._check_map_parameter(formal, given)
            fields = given.value.fields
            number = self._number(evolve(fields["buffer"], value=given.value.buffer))
            return encode(fields, self.arrays[number], number)
        if formal.space is not None and (isinstance(given.value, numpy.ndarray) or not formal.integer_bits):
            if formal.space not in (spaces.GENERIC, spaces.GLOBAL):
                raise given.error(f"cannot be passed: no buffer is in address space {formal.space}")
            return Address(self._number(given))
        if formal.integer_bits or formal.format:
            return _scalar(formal, given).to_bytes(formal.size, "little")
        content = _array(given, f"a buffer of {formal.size} bytes, which are passed by value")
        if content.nbytes != formal.size:
            raise given.error(f"has {content.nbytes} bytes, but its parameter has {formal.size}")
        return content.tobytes()

    def _number(self, given: Setting) -> int:
        array = _array(given, "a buffer")
        for number, other in enumerate(self.arrays):
            if array is other:
                return number
            if numpy.shares_memory(array, other):
                raise given.error("overlaps another argument; pass the very same array, or a copy")
        self.arrays.append(array)
        self.names.append(given.name)
        return len(self.arrays) - 1

    def _check_map_parameter(self, formal: Formal, given: Setting) -> None:
        if formal.block_alignment < TENSOR_MAP_ALIGNMENT or formal.size != TENSOR_MAP_BYTES:
            wanted = "'ptr byval([128 x i8]) align 64', or in PTX '.align 64 .b8 name[128]'"
            raise given.error(f"is a tensor map, which needs a parameter {wanted}")
        if formal.is_copied:
            how = f'mark it in !nvvm.annotations: !"grid_constant", !{{i32 {int(given.path[-1]) + 1}}}'
            effect = "it is copied to local memory, where the copy engine cannot read it"
            message = (
                f"the tensor map '{formal.declared.split()[-1]}' is not marked grid_constant, so {effect}"
            )
            self._warn(warning(message, formal.span, [note(how)]))


def _array(given: Setting, wanted: str) -> Array:
    array = given.value
    if not isinstance(array, numpy.ndarray):
        raise given.must_be(wanted)
    if array.dtype.hasobject or not array.dtype.isnative:
        raise given.error(f"has elements of type {array.dtype}, which a GPU cannot read")
    if not array.nbytes:
        raise given.error("is empty")
    return array


def _scalar(formal: Formal, given: Setting) -> int:
    bits, format = formal.integer_bits, formal.format
    if bits == 1 and isinstance(given.value, bool | numpy.bool_):
        return int(given.value)
    if not format or (bits and isinstance(given.value, Integral)):
        # Integers have no sign in IR, so either reading will do.
        return given.integer(-(1 << bits - 1), (1 << bits) - 1) % (1 << bits)
    encoded = format.encode(real := given.number())
    if math.isfinite(real) and math.isinf(format.decode(encoded)):
        raise given.error(f"does not fit in {formal.declared.split()[0]}")
    return encoded
