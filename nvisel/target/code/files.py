"""The C++ files that belong to a description, as one program, and the small questions that it answers.

A checkout's files are its own. Any other description has those beside its main file, then those beside an
NVPTX.td that it includes, then the built-in target's: a function is the first that any of them defines.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from nvisel.cpp.lexer import CppError
from nvisel.cpp.program import Program, Unit
from nvisel.diagnostics import Source, Span, error
from nvisel.files import digest
from nvisel.target.code.answers import Answers, remembered

if TYPE_CHECKING:
    from nvisel import ir
    from nvisel.cpp.outline import Outline
    from nvisel.target.subtarget import Subtarget

_TARGET_FOLDER = os.path.join("lib", "Target", "NVPTX")
_GROUPS = (
    ("{}Subtarget.h", "{}Subtarget.cpp"),
    ("{}.h",),
    ("{}Utilities.h",),
    ("{}ISelLowering.cpp", "{}ISelLowering.h"),
    ("{}ISelDAGToDAG.cpp", "{}ISelDAGToDAG.h"),
    ("{}AsmPrinter.cpp",),
    ("{}InstPrinter.cpp", "{}InstPrinter.h"),
    ("MCTargetDesc/{}InstPrinter.cpp", "MCTargetDesc/{}InstPrinter.h"),
)
"""The files that are read, by the name of the main .td file. A group is there if its first file is."""
_OF_CHECKOUT = (
    "lib/CodeGen/TargetLoweringBase.cpp",
    "include/llvm/IR/NVVMIntrinsicUtils.h",
    "include/llvm/Support/NVPTXAddrSpace.h",
)
_SMALL = 1024
_BASICS = os.path.join(os.path.dirname(__file__), "basics.h")


MemoryInfo = tuple[str, str, int]
"""Of a memory intrinsic: its opcode and the type in memory, if they are stated, and the address space."""


def outline_of(source: Source) -> Outline:
    from nvisel.cpp.outline import outline

    try:
        declarations, namespaces, removed = outline(source.text)
    except CppError as problem:
        raise error(f"this C++ has {problem.what}", Span(source, problem.start, problem.end)) from None
    # A description that is not called NVPTX may name its classes after itself.
    own_class = re.compile(r"^\w+?(?=(Subtarget|TargetLowering|DAGToDAGISel|InstPrinter)::)")
    return {own_class.sub("NVPTX", name): each for name, each in declarations.items()}, namespaces, removed


class TargetCode:
    def __init__(
        self, td_files: Sequence[str], built_in: str, read: Callable[[str], Source] = Source.read
    ) -> None:
        """Reads the files at once, and parses nothing. `td_files` starts with the main one."""
        mains = [td_files[0], *[each for each in td_files[1:] if os.path.basename(each) == "NVPTX.td"]]
        folders = [os.path.dirname(each) for each in mains]
        in_checkout = [each for each in folders if os.path.abspath(each).endswith(os.sep + _TARGET_FOLDER)]
        self.llvm = os.path.normpath(os.path.join(in_checkout[0], "../../..")) if in_checkout else None
        """A checkout's `llvm` folder."""
        homes = [
            os.path.split(os.path.splitext(each)[0]) for each in mains + ([] if self.llvm else [built_in])
        ]
        layers: list[list[Source]] = []
        self.subtarget_sources: tuple[Source, ...] = ()
        """The first header of the subtarget, and its .cpp file. No later one is read."""
        for folder, stem in {os.path.abspath(os.path.join(*home)): home for home in homes}.values():
            layers.append([])
            for group in _GROUPS[bool(self.subtarget_sources) :]:
                paths = [os.path.join(folder, each.format(stem)) for each in group]
                found = (
                    [read(each) for each in paths if os.path.isfile(each)] if os.path.isfile(paths[0]) else []
                )
                layers[-1] += found
                if group is _GROUPS[0]:
                    self.subtarget_sources = tuple(found)
        paths = [os.path.join(self.llvm, each) for each in _OF_CHECKOUT if self.llvm]
        layers[-1] += [read(each) for each in paths if os.path.isfile(each)]
        self._layers = [*layers, [read(_BASICS)]]
        self.sources = tuple([source for layer in self._layers for source in layer])
        """The last is nvisel's own."""

    def reads_like(self, other: TargetCode) -> bool:
        return [(each.name, each.text) for each in self.sources] == [(e.name, e.text) for e in other.sources]

    @cached_property
    def digest(self) -> str:
        """Of the text of every file."""
        return "".join([digest(each) for each in self.sources])

    @cached_property
    def answers(self) -> Answers:
        """Small answers that depend on nothing but this C++ and their question."""
        return Answers("answers", self.digest)

    @cached_property
    def program(self) -> Program:
        outlines = remembered(("outlines", self.digest), lambda: list(map(outline_of, self.sources)))
        units = {
            source: Unit(source, outline) for source, outline in zip(self.sources, outlines, strict=True)
        }
        return Program([[units[source] for source in layer] for layer in self._layers])

    def printed(
        self, method: str, modifier: str, opcode: str, shapes: Sequence[int | str], own: range
    ) -> tuple[list[str | int], bool]:
        """See `printers.run_printer`. The answers for small immediates are kept, as they recur."""
        question = (method, modifier, own.start, *shapes[own.start : own.stop])
        if (pieces := self.answers.known.get(question)) is not None:
            return pieces, False
        from nvisel.target.code.printers import run_printer

        pieces, is_particular = run_printer(self.program, method, modifier, opcode, shapes, own)
        if not is_particular and all(isinstance(each, str) or abs(each) <= _SMALL for each in question):
            self.answers.add(question, pieces)
        return pieces, is_particular

    def memory_info(self, subtarget: Subtarget, call: ir.Instruction, enumerator: str) -> MemoryInfo | None:
        question = (enumerator, str(call.type), *[str(each.type) for each in call.operands])
        if question in self.answers.known:
            info: MemoryInfo | None = self.answers.known[question]
            return info
        from nvisel.target.code.intrinsics import memory_info

        info, is_particular = memory_info(subtarget, call, enumerator)
        if not is_particular:
            self.answers.add(question, info)
        return info
