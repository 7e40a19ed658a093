"""A launch file in; the launch, its buffers and what is expected of them out.

Every key is known, or an error. Paths are relative to the file. Nothing in it is executed.
"""

from __future__ import annotations

import os

from attrs import evolve, fields_dict, frozen

from nvisel.device.arguments import PlacedMap
from nvisel.device.buffers import Array, ArrayReader, Expectation
from nvisel.device.cpu import faults
from nvisel.device.launching import LAUNCH_KEYS
from nvisel.device.places import read_toml
from nvisel.device.settings import Setting
from nvisel.device.tensormaps import Im2colMap, TiledMap, encode
from nvisel.diagnostics import Source, error, listed, note

_KEYS = ["ir", "mcpu", "mattr", *LAUNCH_KEYS, "expect_error", "buffers", "tensor_maps", "expect"]
_KERNEL_SUFFIXES = (".ll", ".mlir", ".bc", ".ptx", ".cu", ".s")
_OWN_ERRORS = ("TIMEOUT", faults.DEADLOCK, faults.RACE, faults.UNFINISHED_COPY, faults.UNDEFINED)
_MOST_CHARACTERS = 4 << 20


@frozen
class LaunchFile:
    ir: str
    mcpu: str
    mattr: str
    launch: Setting
    """A table with LAUNCH_KEYS, in which names have given way to arrays and tensor maps."""
    buffers: dict[str, Array]
    expectations: dict[str, Expectation]
    expected_error: str


def read_launch_file(path: str) -> LaunchFile:
    if path.endswith(_KERNEL_SUFFIXES):
        example = 'ir = "kernel.ll", block = 32 and arguments = [...], one a line (see docs/gpu.md)'
        raise error(
            f"'{path}' is not a launch file", None, [note(f"write a .toml file with keys such as {example}")]
        )
    source = Source.read(path)
    if len(source.text) > _MOST_CHARACTERS:
        raise error(f"'{path}' is over {_MOST_CHARACTERS >> 20} MiB; keep large arrays in .npy files")
    table, places = read_toml(source)
    file, folder = Setting(table, (), places), os.path.dirname(path)
    file.table(_KEYS)
    _refuse_misplaced_keys(file)
    reader = ArrayReader(folder)
    buffers = {name: reader.buffer(given) for name, given in file["buffers"].table().items()}
    maps = {name: _tensor_map(given, buffers) for name, given in file["tensor_maps"].table().items()}
    named = buffers | maps
    arguments = [
        named[each.name_among(named, "buffer or tensor map")] if isinstance(each.value, str) else each.value
        for each in file["arguments"].otherwise([]).elements()
    ]
    used = {id(each.buffer if isinstance(each, PlacedMap) else each) for each in arguments}
    expectations = {}
    for name, given in file["expect"].table().items():
        evolve(given, value=name).name_among(buffers, "buffer")
        if id(buffers[name]) not in used:
            raise error(
                f"the buffer '{name}' is checked, but no argument gives it to the kernel", given.key_span
            )
        expectations[name] = reader.expectation(given, buffers[name], buffers)
    launch = evolve(file, value=table | {"arguments": arguments})
    mcpu, mattr = (file[key].otherwise("").text() for key in ("mcpu", "mattr"))
    return LaunchFile(
        _ir_path(file["ir"], source, folder),
        mcpu,
        mattr,
        launch,
        buffers,
        expectations,
        _expected_error(file),
    )


def _ir_path(given: Setting, source: Source, folder: str) -> str:
    if not given.given:
        raise error(
            f"'{source.name}' names no IR file or PTX file: it needs a line such as ir = \"kernel.ll\""
        )
    path = os.path.join(folder, given.text())
    if not os.path.isfile(path):
        raise error(f"no file '{path}'", given.span)
    return path


def _refuse_misplaced_keys(file: Setting) -> None:
    """A line added at the end of a TOML file joins the last table, which is seldom what was meant."""
    for group in ("buffers", "tensor_maps", "expect"):
        for owner in file[group].table().values():
            for key, entry in owner.table().items():
                if key in _KEYS:
                    raise error(
                        f"'{key}' is inside [{owner.name}]; move it above the first table", entry.key_span
                    )


def _tensor_map(given: Setting, buffers: dict[str, Array]) -> PlacedMap:
    if given.path[-1] in buffers:
        raise error(f"'{given.path[-1]}' is the name of a buffer too", given.key_span)
    tiled, im2col = fields_dict(TiledMap), fields_dict(Im2colMap)
    entries = given.table([*(tiled | im2col)])
    gathering = [key for key in entries if key not in tiled]
    if ("box" in entries) == bool(gathering):
        raise given.error("needs either 'box', for tiles, or 'channels' and 'pixels', for im2col")
    buffer = buffers[given["buffer"].name_among(buffers, "buffer")]
    encode(given, buffer, 0)  # One that no argument names is checked too.
    return PlacedMap(buffer, given)


def _expected_error(file: Setting) -> str:
    given = file["expect_error"]
    if not given.given:
        return ""
    if given.text() not in _OWN_ERRORS and not given.text().startswith("CUDA_ERROR_"):
        ours = listed([f'"{each}"' for each in _OWN_ERRORS], "or")
        raise given.must_be(
            f'the name of a driver error, such as "CUDA_ERROR_ILLEGAL_INSTRUCTION", or {ours}'
        )
    if file["expect"].value:
        raise given.error("leaves no buffers to check; remove it or the [expect] tables")
    return given.text()
