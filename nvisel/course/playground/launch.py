"""IR and a launch in TOML in; the buffers as the CPU executor leaves them out.

The form is that of `nvisel run`, less what needs numpy, which the browser's Python does not come with:
a buffer holds a `fill`, a `range` or a flat list of `values`, and is shown instead of being checked.
"""

from __future__ import annotations

import math
import struct
from types import SimpleNamespace
from typing import Any

from nvisel.device.cpu.execution import execute
from nvisel.device.geometry import check_memory, geometry_of
from nvisel.device.job import TENSOR_MAP_BYTES, Address, Job, Parameter
from nvisel.device.kernels import Formal, compiled_kernel
from nvisel.device.places import read_toml
from nvisel.device.settings import Setting
from nvisel.device.tensormaps import encode
from nvisel.diagnostics import Source
from nvisel.ir.reader import read_module
from nvisel.options import Options
from nvisel.ptx.reader import read_ptx
from nvisel.target.description import Description

_KEYS = ("kernel", "arguments", "grid", "block", "cluster", "shared_bytes", "buffers", "tensor_maps")
_MAP_KEYS = ("buffer", "box", "swizzle")
_CONTENTS = ("fill", "range", "values")
_CODES = {
    **{f"int{8 << at}": code for at, code in enumerate("bhiq")},
    **{f"uint{8 << at}": code for at, code in enumerate("BHIQ")},
    **{f"float{16 << at}": code for at, code in enumerate("efd")},
}
_MOST_ELEMENTS, _ELEMENTS_SHOWN = 1 << 20, 1024
_SECONDS = 60


def _number(given: Setting, type: str) -> float:
    return given.number() if type.startswith("float") else given.integer(-(2**63), 2**64 - 1)


class _Buffer:
    """It has what `encode` asks of an array."""

    def __init__(self, given: Setting) -> None:
        if sum(key in _CONTENTS for key in given.table(["type", "shape", *_CONTENTS])) > 1:
            raise given.error(f"can have only one of {', '.join(_CONTENTS)}")
        type = given["type"].name_among(_CODES, "element type")
        values = [_number(each, type) for each in given["values"].otherwise([]).elements()]
        self.shape = given["shape"].otherwise(len(values) or None).integers(1, _MOST_ELEMENTS, 1, 5)
        if (count := math.prod(self.shape)) > _MOST_ELEMENTS:
            raise given["shape"].error(f"has {count} elements, and the limit here is {_MOST_ELEMENTS}")
        if given["values"].given and len(values) != count:
            raise given["values"].error(f"has {len(values)} elements, but the buffer has {count}")
        if given["range"].given:
            given["range"].table(["start", "step"])
            start, step = (
                _number(given["range"][key].otherwise(at), type) for at, key in enumerate(("start", "step"))
            )
            values = [start + step * at for at in range(count)]
        self._layout = struct.Struct(f"<{count}{_CODES[type]}")
        try:
            self.content = self._layout.pack(*values or [_number(given["fill"].otherwise(0), type)] * count)
        except (struct.error, OverflowError):
            raise given.error(f"has a number that does not fit in {type}") from None
        self.dtype, self.nbytes = SimpleNamespace(name=type), len(self.content)
        self.itemsize = self.nbytes // count

    def shown(self, content: bytes) -> dict[str, object]:
        values = self._layout.unpack(content)
        return {
            "type": f"{self.dtype.name}{list(self.shape)}",
            "values": [
                f"{each:.9g}" if isinstance(each, float) else str(each) for each in values[:_ELEMENTS_SHOWN]
            ],
            "row": self.shape[-1],
            "further": max(len(values) - _ELEMENTS_SHOWN, 0),
            "changed": content != self.content,
        }


def _parameter(
    formal: Formal, given: Setting, buffers: dict[str, Any], maps: dict[str, Setting]
) -> Parameter:
    if formal.block_alignment and formal.size == TENSOR_MAP_BYTES:
        fields = maps[given.name_among(maps, "tensor map")]
        fields.table(_MAP_KEYS)
        fields["box"].integers(1, 256, 1, 5)
        name = fields["buffer"].name_among(buffers, "buffer")
        return encode(fields, buffers[name], list(buffers).index(name))
    if formal.space is not None:
        return Address(list(buffers).index(given.name_among(buffers, "buffer")))
    if formal.format:
        return formal.format.encode(given.number()).to_bytes(formal.size, "little")
    if not (bits := formal.integer_bits):
        raise given.error(f"is for '{formal.declared}', which only `nvisel run` can pass")
    return (given.integer(-(1 << bits - 1), (1 << bits) - 1) % (1 << bits)).to_bytes(formal.size, "little")


def run_launch(program: Source, source: Source, description: Description, options: Options) -> dict[str, Any]:
    table, places = read_toml(source)
    launch = Setting(table, (), places)
    launch.table(_KEYS)
    kernel = compiled_kernel(
        read_module(program), launch["kernel"], description, lambda: options, lambda _: None
    )
    buffers = {name: _Buffer(each) for name, each in launch["buffers"].table().items()}
    arguments, maps = launch["arguments"].otherwise([]).elements(), launch["tensor_maps"].table()
    if len(arguments) != len(kernel.formals):
        declared = ", ".join(each.declared for each in kernel.formals)
        raise launch["arguments"].error(f"has {len(arguments)}, but '{kernel.name}' takes ({declared})")
    parameters = [_parameter(*each, buffers, maps) for each in zip(kernel.formals, arguments, strict=True)]
    contents, geometry = tuple(each.content for each in buffers.values()), geometry_of(launch, kernel)
    job = Job(kernel.ptx.text, kernel.symbol, geometry, tuple(parameters), contents, _SECONDS, tuple(buffers))
    module, printed = read_ptx(kernel.ptx), list[str]()
    check_memory(module, kernel, geometry)
    results = execute(job, module, origins=kernel.origins, output=printed.append)
    shown = [{"name": name, **buffers[name].shown(each)} for name, each in zip(buffers, results, strict=True)]
    return {"kernel": kernel.name, "printed": "".join(printed), "buffers": shown}
