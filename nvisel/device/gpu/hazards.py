"""A kernel and its arguments in; the reasons why its copies would fault, or may have faulted, out.

The GPU reports a misaligned copy as a bare "illegal instruction" or "misaligned address", with no place.
A coordinate is followed through constants, arguments and plain arithmetic; any other is left unjudged.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from nvisel import ir
from nvisel.device.job import Encoding, Parameter
from nvisel.device.tensormaps import ELEMENT_BYTES, misaligned_coordinate
from nvisel.diagnostics import Diagnostic, note
from nvisel.semantics.operations import BY_IR_NAME, Site
from nvisel.semantics.valuetypes import signed

_BULK = "llvm.nvvm.cp.async.bulk."
_TENSOR = _BULK + "tensor."
_ALIGNMENT = 16
_FOLLOWED = ("add", "sub", "mul", "or", "and")
_DEEPEST = 8


def _known_integer(value: ir.Value, parameters: Sequence[Parameter], depth: int = 0) -> int | None:
    if isinstance(value, ir.ConstantInt):
        return value.signed
    if isinstance(value, ir.Argument) and isinstance(given := parameters[value.index], bytes):
        return ir.ConstantInt(value.type, int.from_bytes(given, "little")).signed
    if isinstance(value, ir.Instruction) and value.opcode in _FOLLOWED and depth < _DEEPEST:
        left, right = (_known_integer(each, parameters, depth + 1) for each in value.operands)
        if left is not None and right is not None:
            site = Site(value.type.name, [value.type.name] * 2)
            return signed(BY_IR_NAME[value.opcode].of_bits(site, [left, right]), site.width)
    return None


def _tensor_copies(
    kernel: ir.Function, parameters: Sequence[Parameter]
) -> Iterator[tuple[ir.Instruction, int, ir.Value]]:
    """Each copy through a tensor map that is an argument: the call, the element size and the x coordinate."""
    for call in kernel.instructions():
        if call.callee_name.startswith(_TENSOR):
            for pointer, following in zip(call.operands, call.operands[1:], strict=False):
                while isinstance(pointer, ir.Instruction) and pointer.opcode in ("addrspacecast", "bitcast"):
                    pointer = pointer.operands[0]
                given = parameters[pointer.index] if isinstance(pointer, ir.Argument) else None
                if isinstance(given, Encoding) and not given.interleave and following.type is ir.I32:
                    yield call, ELEMENT_BYTES[given.type], following


def misaligned_coordinates(kernel: ir.Function, parameters: Sequence[Parameter]) -> list[Diagnostic]:
    """A note for each tensor copy that is sure to fault if it is reached."""
    found = []
    for call, size, coordinate in _tensor_copies(kernel, parameters):
        x = _known_integer(coordinate, parameters)
        if x is not None and x * size % _ALIGNMENT:
            found.append(note(misaligned_coordinate(x, size), call.span))
    return found


def likely_causes(kernel: ir.Function, parameters: Sequence[Parameter]) -> dict[str, list[Diagnostic]]:
    """For each driver error that a misaligned copy can cause, the notes that say which copy may have."""
    unjudged = [
        note(f"this copy faults so if its x coordinate is not a multiple of {_ALIGNMENT // size}", call.span)
        for call, size, coordinate in _tensor_copies(kernel, parameters)
        if _known_integer(coordinate, parameters) is None
    ]
    bulk_rule = "a bulk copy needs addresses and a size that are multiples of 16"
    rules = {
        _TENSOR: "a tensor copy needs a shared-memory address that is a multiple of 128",
        _BULK + "global": bulk_rule,
        _BULK + "shared": bulk_rule,
    }
    addresses = {
        rule: note(rule, call.span)
        for call in reversed([*kernel.instructions()])
        for prefix, rule in rules.items()
        if call.callee_name.startswith(prefix)
    }
    return {
        "CUDA_ERROR_ILLEGAL_INSTRUCTION": misaligned_coordinates(kernel, parameters) or unjudged,
        "CUDA_ERROR_MISALIGNED_ADDRESS": [*addresses.values()],
    }
