"""What the tools try: targets, settings, an intrinsic's flags, and the values that a pattern accepts.

Likely values are put to the real snippet interpreter, on nodes made for the purpose. A predicate that needs
more of the DAG than that is given the benefit of the doubt: the matcher has the last word anyway.
"""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import cache, cached_property
from itertools import product
from typing import TypeVar

import attrs

from nvisel.caching import owned_cache
from nvisel.context import Context, ModuleContext
from nvisel.cpp.snippet import Snippet
from nvisel.dag.graph import SelectionDAG
from nvisel.dag.node import NO_FLAGS, Memory, Node
from nvisel.diagnostics import NviselError, Source
from nvisel.ir.reader import read_module
from nvisel.nvptx.hooks import snippet_hooks
from nvisel.nvptx.triple import data_layout
from nvisel.options import Options
from nvisel.select.memory_checks import memory_test
from nvisel.select.nodes import CONSTANTS
from nvisel.select.scope import SelectorScope
from nvisel.select.targets import all_subtargets
from nvisel.semantics import conditions, spaces
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.orderings import ORDERINGS, SCOPES
from nvisel.semantics.valuetypes import bits, is_float, signed
from nvisel.target.description import Description
from nvisel.target.flagwords import FlagWord
from nvisel.target.intrinsics import Intrinsic
from nvisel.target.loading import builtin_target, load_description
from nvisel.target.model import Position
from nvisel.target.subtarget import Subtarget

_FLUSHING = ' "denormal-fp-math-f32"="preserve-sign"'
_FLAGS = ("", "contract", "afn", "nnan", "nsz", "nnan nsz", "fast", "nsw", "nuw", "exact", "disjoint")
_ORDERINGS = tuple(each for each in ORDERINGS if each != "unordered")
_SPACES = (spaces.GENERIC, spaces.GLOBAL, spaces.SHARED, spaces.SHARED_CLUSTER, spaces.CONSTANT, spaces.LOCAL)
_SCOPES = tuple(sorted(SCOPES))
_INTEGER_CONDITIONS = ("SETEQ", "SETLT", "SETULT", "SETNE", "SETGT", "SETUGT")
_FLOAT_CONDITIONS = ("SETOLT", "SETOEQ", "SETULT", "SETEQ", "SETLT", "SETO", "SETUO")
_REALS = (3.0, 5.0, 7.0, 0.0, 1.0, -1.0, 2.0, 0.5, -0.0, math.inf, -math.inf, math.nan)
_INTEGERS = (3, 5, 7, 0, 1, 2, 4, 8, 16, 32, 64, 128, 255, -1, -3, 1 << 16, (1 << 31) - 1, 1 << 32)


@attrs.frozen
class Setting:
    """What a predicate may ask about, beside the target and the node."""

    attributes: str = ""
    options: Options = attrs.Factory(Options)


_FLAG_SETS = (
    Options(),
    *(Options(nvptx_prec_divf32=level) for level in (1, 3)),
    Options(nvptx_approx_log2f32=True),
    Options(nvptx_rsqrt_approx_opt=False),
    Options(opt_level=0),
)
SETTINGS = (
    *(Setting(attributes, options) for options in _FLAG_SETS for attributes in ("", _FLUSHING)),
    Setting(" minsize"),
)


_MOST_FLAG_VALUES = 1024
_Item = TypeVar("_Item")


@owned_cache
def compilable(description: Description) -> Description:
    """The description, with the built-in target's processors and PTX versions if it has none."""
    if description.processors and any(each.field == "PTXVersion" for each in description.features.values()):
        return description
    built_in, completed = load_description(builtin_target()), copy(description)
    completed.caches, completed.processors = {}, description.processors or built_in.processors
    completed.features = built_in.features | description.features
    return completed


def all_targets(description: Description) -> list[Subtarget]:
    """Each processor with each PTX version that it can use, the oldest first."""
    return [each for versions in all_subtargets(compilable(description)).values() for each in versions]


def partition(items: Iterable[_Item], question: Callable[[_Item], object]) -> list[list[_Item]]:
    """The items, grouped by their answer, in the order in which the answers first come."""
    classes: dict[object, list[_Item]] = {}
    for item in items:
        classes.setdefault(question(item), []).append(item)
    return list(classes.values())


def flag_values(intrinsic: Intrinsic, argument: int, words: Iterable[FlagWord]) -> list[int]:
    """Every value that an argument's flag word, range or type allows; empty if there are too many."""
    ranges = [range(low, high) for at, low, high in intrinsic.ranges if at == argument]
    values: Sequence[int] = (
        ranges[0] if ranges else range(2 if intrinsic.parameters[argument].vt == "i1" else 0)
    )
    for word in words:
        counts = [len(field.values) or 1 << field.width for field in word.fields]
        if word.argument == argument and math.prod(counts) <= _MOST_FLAG_VALUES:
            parts = [
                range(0, n << each.low, 1 << each.low) for n, each in zip(counts, word.fields, strict=True)
            ]
            values = [
                each
                for each in map(sum, product(*parts))
                if set(word.without).isdisjoint(word.decode(each).values())
                and all(each in one for one in ranges)
            ]
    return [] if values[_MOST_FLAG_VALUES:] else list(values)


def _node(opcode: str, vt: str, payload: object = None, flags: str = "") -> Node:
    words = "nnan ninf nsz arcp contract afn reassoc" if flags == "fast" else flags
    node = Node(0, opcode, (vt,), [], payload, frozenset(words.split()) or NO_FLAGS, 0, None)
    node.users[node] = 1
    return node


def function_context(subtarget: Subtarget, options: Options, attributes: str, before: str = "") -> Context:
    """What selection would know of an empty function with these attributes, after the IR in `before`."""
    if options != Options():  # C++ reads llc's flags from the subtarget.
        options = options._replace(mcpu=subtarget.options.mcpu, mattr=subtarget.options.mattr)
        subtarget = Subtarget(subtarget.description, options, lambda _: None)
    text = f"{before}define void @f(){attributes} {{\n  ret void\n}}\n"
    module = read_module(Source("<setting>", text))
    description, layout = subtarget.description, data_layout(module, options)
    parent = ModuleContext(module, options, description, subtarget, layout, lambda _: None)
    context = Context(parent, module.functions["f"], 0)
    context.hooks = snippet_hooks(context)
    return context


class Oracle:
    """Says which constants, flags and accesses a pattern's predicates accept, for one target and setting."""

    def __init__(self, subtarget: Subtarget, setting: Setting) -> None:
        self.setting = setting
        self._subtarget = subtarget
        self.accesses = cache(self._accesses)

    @cached_property
    def _scope(self) -> SelectorScope:
        context = function_context(self._subtarget, self.setting.options, self.setting.attributes)
        return SelectorScope(SelectionDAG(), context)

    def allows(self, requires: Iterable[Snippet]) -> bool:
        """Whether the predicates that no target settles hold."""
        try:
            return all(self._scope.holds(each) for each in requires if self._subtarget.decides(each) is None)
        except NviselError:
            return True

    def _accepts(self, position: Position, node: Node) -> bool:
        if isinstance(node.payload, Memory) and not all(memory_test(*each)(node) for each in position.memory):
            return False
        try:
            return all(self._scope.accepts(predicate, node) for predicate in position.predicates)
        except NviselError:
            return True

    def takes(self, position: Position, vt: str, value: int) -> bool:
        """Whether a position matches this constant."""
        value = signed(value, bits(vt) or 64)
        if position.value not in (None, value) or position.opcode not in ("", *CONSTANTS):
            return False
        return not position.predicates or self._accepts(position, _node("Constant", vt, value))

    def integers(self, position: Position, vt: str, wished: Sequence[int]) -> list[int]:
        """The accepted constants: the wished ones, then common ones, then those near numbers in its C++."""
        code = " ".join(each.code for each in position.predicates)
        named = [
            int(text, 0) for text in re.findall(r"\b(?:0x[\da-fA-F]{1,16}|[1-9]\d{0,18})(?![\d.])", code)
        ]
        likely = [*wished, *_INTEGERS, *(number + step for number in named for step in (0, -1, 1))]
        values = list(dict.fromkeys(signed(each, bits(vt)) for each in likely))
        return [each for each in values if self.takes(position, vt, each)]

    def reals(self, position: Position, vt: str, wished: float) -> list[float]:
        code = " ".join(each.code for each in position.predicates)
        named = [float(text) for text in re.findall(r"-?\b\d{1,4}\.\d+", code)]
        return [
            each
            for each in (wished, *_REALS, *named)
            if self._accepts(position, _node("ConstantFP", vt, FORMATS[vt].constant(each)))
        ]

    def conditions(self, position: Position, compared: str) -> list[str]:
        if isinstance(position.value, str):
            return [position.value] if position.value in conditions.OUTCOMES else []
        codes = _FLOAT_CONDITIONS if is_float(compared) else _INTEGER_CONDITIONS
        return [each for each in codes if self._accepts(position, _node("CondCode", "Other", each))]

    def flags(self, position: Position, vt: str) -> list[str]:
        return [each for each in _FLAGS if self._accepts(position, _node(position.opcode, vt, None, each))]

    def casts(self, position: Position) -> list[tuple[int, int]]:
        """The source and destination that an address-space cast may have."""
        pairs = [pair for each in spaces.NAMES if each for pair in ((each, 0), (0, each))]
        return [each for each in pairs if self._accepts(position, _node("addrspacecast", "i64", each))]

    def _accesses(self, position: Position, vt: str) -> list[Memory]:
        """The address spaces and orderings that a node which touches memory may have."""
        orderings = _ORDERINGS if position.opcode.startswith("atomic") else ("",)
        likely = [Memory(vt, space, 16, ordering=ordering) for ordering in orderings for space in _SPACES]
        if position.opcode == "atomic_fence":
            likely = [Memory("", 0, 1, ordering=each, scope=scope) for each in orderings for scope in _SCOPES]
        elif position.opcode == "load":
            likely.append(Memory(vt, spaces.GLOBAL, 16, invariant=True))
        return [each for each in likely if self._accepts(position, _node(position.opcode, vt, each))]


@owned_cache
def plain_oracle(description: Description) -> Oracle:
    """For the newest target, with no flag set."""
    return Oracle(all_targets(description)[-1], Setting())
