"""An intrinsic in; a row out for each variant, pointer width and outcome, with the targets that give it.

Every row comes from the real pipeline. Targets that answer a compilation's questions alike share its result,
so a few compilations stand for all the processors and PTX versions.
"""

from __future__ import annotations

from functools import cache

import attrs

from nvisel.diagnostics import Source, error
from nvisel.ir.reader import read_module
from nvisel.nvptx.printing.asmstring import parse_asm_string
from nvisel.nvptx.stand_ins import stand_ins
from nvisel.nvptx.triple import data_layout
from nvisel.options import Options
from nvisel.pipeline import compile_module
from nvisel.select.targets import Targets, all_subtargets
from nvisel.select.why.nearest import unknown_intrinsic
from nvisel.target.description import Description
from nvisel.target.intrinsics import Intrinsic
from nvisel.target.subtarget import Subtarget
from nvisel.tools.calls import IntrinsicCall, calls
from nvisel.tools.explain.model import Emitted
from nvisel.tools.explain.recorder import Detail, Focus, Recorder

_CALL_LINE = 2


@attrs.frozen
class CallOutcome:
    opcodes: tuple[str, ...] = ()
    ptx: str = ""
    """With `$name` for each value."""
    refusal: str = ""


@attrs.frozen
class MatrixRow:
    call: IntrinsicCall
    pointer_bits: int | None
    """Of the pointers that `--nvptx-short-ptr` shortens; None if the intrinsic has none."""
    outcome: CallOutcome
    targets: Targets

    def as_json(self) -> dict[str, object]:
        return {
            "types": list(self.call.types),
            "flags": self.call.flags,
            "pointer_bits": self.pointer_bits,
            "opcodes": list(self.outcome.opcodes),
            "ptx": self.outcome.ptx or None,
            "refusal": self.outcome.refusal or None,
            "targets": {
                name: [each.ptx for each in versions] for name, versions in self.targets.allowed.items()
            },
        }


def find_intrinsic(description: Description, name: str) -> tuple[Intrinsic, str]:
    """By its name in IR, with or without `llvm.nvvm.`, or by its record's. Also gives the name in full."""
    name = name.removeprefix("@")
    for full in (name, f"llvm.nvvm.{name}", f"llvm.{name}"):
        if intrinsic := description.intrinsic(full):
            return intrinsic, full
    for full in description.intrinsic_names:
        record_name = "int_" + full.removeprefix("llvm.").replace(".", "_")
        if name == record_name and (intrinsic := description.intrinsic(full)):
            return intrinsic, full
    dotted = "llvm." + name.removeprefix("int_").replace("_", ".") if name.startswith("int_") else name
    raise unknown_intrinsic(
        description, dotted if dotted.startswith("llvm.") else f"llvm.nvvm.{dotted}", None
    )


def _with_names(emitted: Emitted, description: Description) -> str:
    instruction = description.instruction(emitted.opcode)
    assert instruction
    slots, text = iter(emitted.slots), ""
    for part in parse_asm_string(instruction):
        if isinstance(part, str):
            text += part
        else:
            slot = next(slots)
            text += slot.text if slot.is_modifier else f"${slot.name}"
    return " ".join(text.split())


def _compile(
    call: IntrinsicCall, description: Description, options: Options
) -> tuple[Subtarget, CallOutcome]:
    """Compile a call. Returns the subtarget, which records what it was asked, and the outcome."""
    recorder = Recorder(Focus((range(_CALL_LINE, _CALL_LINE + 1),)), detail=Detail.NONE)
    module = read_module(Source("<matrix>", call.text))
    compilation = compile_module(module, description, options, observer=recorder, keep_going=True)
    subtarget = compilation.context.subtarget
    for failure in compilation.failures.values():
        return subtarget, CallOutcome(refusal=failure.diagnostic.message)
    decisions = [each for trace in recorder.explanation().functions for each in trace.decisions]
    own = [each for each in decisions if "." in each.root] or decisions
    emitted = [each for decision in own for each in decision.emitted if each.ptx is not None]
    ptx = " ".join(_with_names(each, description) for each in emitted)
    return subtarget, CallOutcome(tuple([each.opcode for each in emitted]), ptx)


@attrs.define
class _Prober:
    """Finds one call's outcome on each subtarget, with as few compilations as it can."""

    call: IntrinsicCall
    description: Description
    options: Options
    reads_versions: bool
    """Lowering and node transforms read the versions directly, so their questions are not on record."""
    known: list[tuple[Subtarget, CallOutcome]] = attrs.Factory(list)

    def _outcome(self, subtarget: Subtarget) -> CallOutcome:
        for other, outcome in () if self.reads_versions else reversed(self.known):
            if subtarget.answers_like(other):
                return outcome
        options = self.options._replace(mcpu=subtarget.options.mcpu, mattr=subtarget.options.mattr)
        self.known.append(_compile(self.call, self.description, options))
        self.reads_versions |= self.known[-1][0].was_lent
        return self.known[-1][1]

    def outcomes(self, versions: list[Subtarget]) -> list[CallOutcome]:
        """The outcome at each PTX version of a processor. Between two equal ones it is assumed the same."""
        if not self.reads_versions:
            return list(map(self._outcome, versions))
        at = cache(lambda index: self._outcome(versions[index]))

        def between(first: int, last: int) -> list[CallOutcome]:
            if at(first) == at(last):
                return [at(first)] * (last - first + 1)
            middle = (first + last) // 2
            return between(first, middle) + between(middle + 1, last)

        return between(0, len(versions) - 1)


def _outcomes(prober: _Prober) -> list[tuple[CallOutcome, Targets]]:
    """Each outcome and where it happens; or, if the call compiles nowhere, why not on the newest target."""
    everything = all_subtargets(prober.description)
    found: dict[CallOutcome, dict[str, list[Subtarget]]] = {}
    for name, versions in everything.items():
        if prober.options.mcpu in ("", name):
            for subtarget, outcome in zip(versions, prober.outcomes(versions), strict=True):
                found.setdefault(outcome, {}).setdefault(name, []).append(subtarget)
    working = [(each, Targets(everything, allowed)) for each, allowed in found.items() if not each.refusal]
    return working or [(prober.known[-1][1], Targets(everything, {}))]


def _pointer_widths(call: IntrinsicCall, options: Options) -> list[tuple[int | None, Options]]:
    module = read_module(Source("<matrix>", call.text))
    signature = module.functions["matrix"].value_type
    spaces = [each.address_space for each in (signature.element, *signature.fields) if each.kind == "pointer"]
    long, short = options._replace(nvptx_short_ptr=False), options._replace(nvptx_short_ptr=True)
    layouts = data_layout(module, long), data_layout(module, short)
    if all(layouts[0].pointer_bits(space) == layouts[1].pointer_bits(space) for space in spaces):
        return [(None, options)]
    return [(32, short)] if options.nvptx_short_ptr else [(64, long), (32, short)]


def rows(
    description: Description, intrinsic: Intrinsic, called_name: str, options: Options
) -> list[MatrixRow]:
    """`-mcpu` and `--nvptx-short-ptr` narrow the table; the other options apply to every row."""
    Subtarget(description, options, lambda _: None)  # Refuses an unknown processor.
    if not description.processors:
        raise error("the description has no processors, so there is no target to try")
    is_lowered = not description.patterns(intrinsic.name) and not stand_ins(intrinsic.name)
    made = [
        MatrixRow(call, width, outcome, targets)
        for call in calls(description, intrinsic, called_name)
        for width, flags in _pointer_widths(call, options)
        for outcome, targets in _outcomes(_Prober(call, description, flags, is_lowered))
    ]
    usable = {row.call.types for row in made if not row.outcome.refusal}
    made = [row for row in made if not usable or row.call.types in usable]
    order = list(dict.fromkeys(row.call.types for row in made))
    return sorted(made, key=lambda row: (order.index(row.call.types), -(row.pointer_bits or 0)))
