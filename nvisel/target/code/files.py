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

from nvisel.diagnostics import Source, Span, error
from nvisel.files import digest
from nvisel.target.code.answers import Answers, remembered

if TYPE_CHECKING:
    from nvisel.cpp.outline import Outline
    from nvisel.cpp.program import Program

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
DEFAULTS_FILE = "lib/CodeGen/TargetLoweringBase.cpp"
_OF_CHECKOUT = (
    DEFAULTS_FILE,
    "include/llvm/IR/NVVMIntrinsicUtils.h",
    "include/llvm/Support/NVPTXAddrSpace.h",
)
GENERIC_FILES = (
    *(
        f"lib/CodeGen/SelectionDAG/{name}.cpp"
        for name in ("DAGCombiner", "SelectionDAGBuilder", "TargetLowering")
    ),
    *(
        f"lib/CodeGen/SelectionDAG/Legalize{name}.cpp"
        for name in ("DAG", "IntegerTypes", "VectorOps", "VectorTypes")
    ),
    "lib/IR/AutoUpgrade.cpp",
)
"""The files outside the target's folder of which nvisel models some by hand."""
_SMALL = 1024
_BASICS = os.path.join(os.path.dirname(__file__), "basics.h")


def file_state(path: str) -> tuple[object, int]:
    """What changes when a file does, and the time at which it last did. A missing file has time zero."""
    try:
        found = os.stat(path)
    except OSError:
        return None, 0
    return (found.st_ino, found.st_size, found.st_mtime_ns), found.st_ctime_ns


def checkout_version(llvm: str) -> tuple[int, ...]:
    """Of a checkout's `llvm` folder; empty if its CMake files are not there."""
    for name in ("../cmake/Modules/LLVMVersion.cmake", "CMakeLists.txt"):
        if os.path.isfile(path := os.path.join(llvm, name)):
            numbers = [
                line.split()[-1].strip(")")
                for line in Source.read(path).text.split("\n")
                if "set(LLVM_VERSION_" in line
            ]
            if len(numbers) >= 3 and all(map(str.isdecimal, numbers[:3])):
                return tuple(map(int, numbers[:3]))
    return ()


def _modelled_files(llvm: str) -> list[str]:
    folders = [
        folder
        for folder in ("lib/Target/NVPTX", "lib/Target/NVPTX/MCTargetDesc")
        if os.path.isdir(os.path.join(llvm, folder))
    ]
    own = [
        f"{folder}/{name}" for folder in folders for name in sorted(os.listdir(os.path.join(llvm, folder)))
    ]
    return [*[each for each in own if each.endswith((".cpp", ".h"))], *GENERIC_FILES]


def outline_of(source: Source) -> Outline:
    from nvisel.cpp.lexer import CppError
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
        self._root = os.path.normpath(os.path.join(in_checkout[0], "../../..")) if in_checkout else None
        """The `llvm` folder that the files are read from, if they are in a checkout."""
        homes = [
            os.path.split(os.path.splitext(each)[0]) for each in mains + ([] if self._root else [built_in])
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
        paths = [os.path.join(self._root, each) for each in _OF_CHECKOUT if self._root]
        layers[-1] += [read(each) for each in paths if os.path.isfile(each)]
        self._layers = [*layers, [read(_BASICS)]]
        self.sources = tuple([source for layer in self._layers for source in layer])
        """The last is nvisel's own."""
        self.checkout = self._root or ""
        """As `_root`, but for a copy of a revision it is the checkout that has that revision."""
        states = {
            file: file_state(os.path.join(self.checkout, file))
            for file in (_modelled_files(self._root) if self._root else ())
        }
        self.modelled = {file: state for file, state in states.items() if state[1]}
        """The files whose C++ nvisel models by hand, by their path in the checkout; `drift` compares them."""
        self._modelled_sources: dict[str, Source] = {}

    @property
    def paths(self) -> list[str]:
        """Of every file that it depends on."""
        return [each.name for each in self.sources[:-1]] + [
            os.path.join(self.checkout, each) for each in self.modelled
        ]

    def path_of(self, file: str) -> str | None:
        """Where one of LLVM's files is, such as `lib/IR/Verifier.cpp`, if the description has it."""
        path = os.path.join(self.checkout, file)
        return path if self.checkout and os.path.isfile(path) else None

    def modelled_source(self, file: str) -> Source:
        """The text of one of the files in `modelled`."""
        if file not in self._modelled_sources:
            self._modelled_sources[file] = Source.read(os.path.join(self._root or "", file))
        return self._modelled_sources[file]

    def reads_like(self, other: TargetCode) -> bool:
        own, others = ([(each.name, digest(each)) for each in code.sources] for code in (self, other))
        return own == others and self.modelled == other.modelled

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
        from nvisel.cpp.program import Program, Unit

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
