"""Refutations of a pattern in; the best of them out, with IR that shows it and how far that IR gets.

The IR goes through the whole compiler, and its PTX through the CPU executor, which shares no code with the
prover's reading of PTX but the table of meanings.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from nvisel.device.cpu.execution import call
from nvisel.diagnostics import NviselError
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.valuetypes import bits, is_float, signed, unsigned
from nvisel.target.description import Description
from nvisel.target.model import Pattern, Position
from nvisel.tools import choices
from nvisel.tools.prove.claims import RESULT, STORED, Obligation
from nvisel.tools.prove.instances import input_name
from nvisel.tools.prove.refutations import Refutation
from nvisel.tools.prove.results import Judgement
from nvisel.tools.witness.model import NAME, Output, Witness
from nvisel.tools.witness.running import Compiler
from nvisel.tools.witness.subjects import RETURN
from nvisel.tools.witness.tests import absence_test, calling_test
from nvisel.tools.witness.writer import Plan, UnwritableError, parameter_name, write_witness

_RECIPES = 3
_REGISTERS = {
    **dict.fromkeys(["i16", "half", "bfloat"], (16, "h")),
    **dict.fromkeys(["i32", "float"], (32, "r")),
    **dict.fromkeys(["i64", "double"], (64, "l")),
}
_BEST_FIRST = ("confirmed", "reached", "unreached")


class _Pinned(choices.Oracle):
    """An oracle that makes the witness writer use a refutation's own constants, flags and accesses."""

    def __init__(self, refutation: Refutation) -> None:
        self._case, self._numbers = refutation.case, refutation.trial.numbers
        setting = self._case.setting
        super().__init__(self._case.target, choices.Setting(setting.attributes, setting.options))

    def _payload(self, position: Position) -> list[Any]:
        return [self._case.payloads[position.path]] if position.path in self._case.payloads else []

    def _accesses(self, position: Position, vt: str) -> list[Any]:
        return self._payload(position)

    def casts(self, position: Position) -> list[Any]:
        return self._payload(position)

    def integers(self, position: Position, vt: str, wished: Sequence[int]) -> list[int]:
        return [signed(self._numbers.get(input_name(position), 0), bits(vt))]

    def reals(self, position: Position, vt: str, wished: float) -> list[float]:
        return [FORMATS[vt].decode(self._numbers[input_name(position)])]

    def conditions(self, position: Position, compared: str) -> list[str]:
        return self._payload(position) or super().conditions(position, compared)

    def flags(self, position: Position, vt: str) -> list[str]:
        return [" ".join(sorted(self._case.flags.get(position.path, ())))]


def _shielded(witness: Witness) -> Witness:
    """With each argument passed through a move that the compiler cannot see into, or fold a load into."""
    head, brace, body = witness.text.partition(" {\n")
    moves = []
    for type, name in re.findall(r"\b(i16|i32|i64|half|bfloat|float|double) (%a[\d_]*)\b", head):
        width, letter = _REGISTERS[type]
        body = re.sub(rf"{name}\b", f"{name}.moved", body)
        moves.append(
            f'  {name}.moved = call {type} asm "mov.b{width} $0, $1;", "={letter},{letter}"({type} {name})\n'
        )
    return Witness("".join([head, brace, *moves, body]), witness.options)


def _witnesses(description: Description, pattern: Pattern, refutation: Refutation) -> list[Witness]:
    oracle, written = _Pinned(refutation), []
    for alternative in range(_RECIPES):
        plan = Plan(oracle, alternative=alternative, pointers=oracle.setting.options)
        with suppress(UnwritableError):
            witness = write_witness(description, pattern, plan, RETURN in description.roots)
            written.append(witness.on(refutation.case.target))
    return [*written, *map(_shielded, written)]


def _arguments(pattern: Pattern, refutation: Refutation, witness: Witness) -> list[int | bytearray]:
    numbers, types = refutation.trial.numbers, refutation.trial.types
    given = {parameter_name(each): numbers.get(input_name(each), 0) for each in pattern.positions}
    memory = numbers.get("memory", 0).to_bytes(bits(types.get("memory", "i64")) // 8, "little")
    header = next(line for line in witness.text.splitlines() if line.startswith("define"))
    return [
        bytearray(memory) if is_pointer and "memory" in numbers else given.get(name, 0)
        for is_pointer, name in re.findall(r"(ptr[^,%]*)?(%\w+)", header)
    ]


def _executed(output: Output, arguments: list[int | bytearray], failed: Obligation[int]) -> int | None:
    arguments = [bytearray(each) if isinstance(each, bytearray) else each for each in arguments]
    try:
        returned = call(output.header.directives + output.ptx, NAME, arguments)
    except NviselError:
        return None
    if failed.subject == STORED:
        return next(
            (int.from_bytes(each, "little") for each in arguments if isinstance(each, bytearray)), None
        )
    return None if returned is None else unsigned(returned, bits(failed.type))


def _has_one_answer(pattern: Pattern, refutation: Refutation, failed: Obligation[int]) -> bool:
    case = refutation.case
    if is_float(failed.type):
        is_number = failed.type in FORMATS and not math.isnan(FORMATS[failed.type].decode(failed.wanted))
        return is_number and not case.flags and not case.setting.flags and not case.setting.flushed
    return all(each.opcode not in ("any_extend", "scalar_to_vector", "load") for each in pattern.positions)


def _words(arguments: list[int | bytearray], failed: Obligation[int]) -> list[str]:
    """As `nvisel call` takes them."""
    words = [
        f"{each:#x}" if isinstance(each, int) else f"mem{8 * len(each)}={int.from_bytes(each, 'little'):#x}"
        for each in arguments
    ]
    return [*words, f"--bits {bits(failed.type)}"]


def _check(pattern: Pattern, refutation: Refutation, failed: Obligation[int]) -> str:
    name = RESULT if failed.subject == RESULT else f"mem{bits(failed.type)}"
    if _has_one_answer(pattern, refutation, failed):
        return f"CHECK: {name}={failed.wanted:#x}{{{{$}}}}"
    return f"CHECK-NOT: {name}={failed.found:#x}{{{{$}}}}"


def _tried(
    compiler: Compiler, pattern: Pattern, forms: Sequence[Pattern], refutation: Refutation
) -> Judgement:
    judgement, failed = refutation.judgement()._replace(reach="unreached"), refutation.claim.failed
    summary = f"{pattern.source_text[:80]}: {judgement.reason}"
    for witness in dict.fromkeys(_witnesses(compiler.description, pattern, refutation)):
        compiler.compile([witness])
        output = compiler[witness]
        if not isinstance(output, Output) or all(id(each) not in output.winners for each in forms):
            continue
        if failed and failed.subject in (RESULT, STORED):
            arguments = _arguments(pattern, refutation, witness)
            if _executed(output, arguments, failed) == failed.found:
                test = calling_test(
                    summary, witness, _words(arguments, failed), _check(pattern, refutation, failed)
                )
                return judgement._replace(reach="confirmed", test=test)
        lines = [text for opcode, text in output.code if opcode in pattern.result.opcodes[-1:]]
        judgement = judgement._replace(reach="reached", test=absence_test(summary, witness, lines[-1:]))
    return judgement


def confirmed(
    description: Description, pattern: Pattern, forms: Sequence[Pattern], refutations: Iterable[Refutation]
) -> Judgement | None:
    """`forms` are the pattern and its commuted twins. Only as many refutations are drawn as it takes."""
    compiler, tried = Compiler(description), []
    for refutation in refutations:
        tried.append(_tried(compiler, pattern, forms, refutation))
        failed = refutation.claim.failed
        can_run = failed is not None and failed.subject in (RESULT, STORED)
        if tried[-1].reach == ("confirmed" if can_run else "reached"):
            break
    return min(tried, key=lambda each: _BEST_FIRST.index(each.reach), default=None)
