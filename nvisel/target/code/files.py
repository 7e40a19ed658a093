"""The C++ files that belong to a description, as one program.

A checkout's are its own. Any other description has those beside its main file, or beside an NVPTX.td that it
includes, and the built-in target's for the rest.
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
    from nvisel.cpp.outline import Outline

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
"""The files that are read, by the name of the main .td file. A group comes from where its first is."""
_OF_CHECKOUT = (
    "lib/CodeGen/TargetLoweringBase.cpp",
    "include/llvm/IR/NVVMIntrinsicUtils.h",
    "include/llvm/Support/NVPTXAddrSpace.h",
)
_BASICS = os.path.join(os.path.dirname(__file__), "basics.h")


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
        paths: dict[str, str] = {}
        for group in _GROUPS:
            found = ([os.path.join(folder, each.format(stem)) for each in group] for folder, stem in homes)
            paths |= zip(group, next((each for each in found if os.path.isfile(each[0])), []), strict=False)
        paths |= {each: os.path.join(self.llvm, each) for each in _OF_CHECKOUT if self.llvm}
        sources = {role: read(path) for role, path in paths.items() if os.path.isfile(path)}
        self.sources = (*sources.values(), read(_BASICS))
        """The last is nvisel's own."""
        self.subtarget_sources = tuple([sources[role] for role in _GROUPS[0] if role in sources])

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
        units = [Unit(source, outline) for source, outline in zip(self.sources, outlines, strict=True)]
        return Program([units[:-1], units[-1:]])
