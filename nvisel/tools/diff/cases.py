"""Witnesses that need no search: the user's own, and a function for each operation whose legality changed."""

from __future__ import annotations

import os
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from typing import NamedTuple

from nvisel.diagnostics import Source, error
from nvisel.ir.reader import read_module
from nvisel.options import Options
from nvisel.semantics import valuetypes as vts
from nvisel.target.description import Description
from nvisel.target.model import INTRINSIC_OPCODES, Pattern, Position, Result
from nvisel.tools.choices import plain_oracle
from nvisel.tools.diff.changes import Changes
from nvisel.tools.witness.model import NAME, Witness
from nvisel.tools.witness.programs import function
from nvisel.tools.witness.subjects import Subject
from nvisel.tools.witness.writer import Plan, UnwritableError, write_witness

_INTEGERS, _FLOATS = ("i1", "i16", "i32", "i64"), ("f16", "bf16", "f32", "f64")
_CASTS = {
    **dict.fromkeys(["truncate", "zero_extend", "sign_extend"], (_INTEGERS, _INTEGERS)),
    **dict.fromkeys(["fp_round", "fp_extend"], (_FLOATS, _FLOATS)),
    **dict.fromkeys(["fp_to_sint", "fp_to_uint"], (_INTEGERS, _FLOATS)),
    **dict.fromkeys(["sint_to_fp", "uint_to_fp"], (_FLOATS, _INTEGERS)),
}
"""The types of a result and of an operand."""
_DEFINITION = re.compile(r"^define [^@\n]*@([\w.$-]+)\(.*?^\}", re.MULTILINE | re.DOTALL)


class Case(NamedTuple):
    subject: Subject
    witness: Witness
    targets: int
    """Where to compare it, as a set of `Changes.pairs`."""
    opcodes: tuple[str, ...] = ()


def split_functions(source: Source, options: Options) -> dict[str, Witness]:
    """Each function of a user's file, by name, in a module without the other definitions."""
    read_module(source)  # Its mistakes should be shown where they are.
    text = re.sub(rf"(?<=[@%]){NAME}", "users_function", re.sub(r"(?m)^\s*;.*", "", source.text))
    definitions, witnesses = {each[1]: each[0] for each in _DEFINITION.finditer(text)}, {}
    for name, own in definitions.items():
        callees = [other for callee, other in definitions.items() if callee != name and f"@{callee}(" in own]
        module = "\n".join([f"; {name}", _DEFINITION.sub("", text), *callees, own, ""])
        renamed = re.sub(rf"@{re.escape(name)}(?![\w.$-])", f"@{NAME}", module)
        witnesses[f"@{name} of {os.path.basename(source.name)}"] = Witness(renamed, options)
    if not witnesses:
        raise error(f"'{source.name}' defines no function to be a witness")
    return witnesses


def _signatures(opcode: str, vt: str) -> Iterator[tuple[str, tuple[tuple[str, str | None], ...]]]:
    """The type of a node's result, and each operand's type and literal value."""

    def like(scalar: str) -> str:
        return vts.vector(vts.lanes(vt), scalar) if vts.is_vector(vt) else scalar

    same = vt, None
    if opcode in _CASTS:
        results, operands = ([*map(like, each)] for each in _CASTS[opcode])
        pairs = [(result, operand) for result in results for operand in operands if vt in (result, operand)]
        yield from ((result, ((operand, None),)) for result, operand in pairs if result != operand)
    elif opcode.startswith("set"):
        yield like("i1"), (same, same, ("Other", None if opcode == "setcc" else opcode.upper()))
    elif opcode == "sign_extend_inreg":
        yield from ((like(each), ((like(each), None), ("Other", vt))) for each in ("i32", "i64"))
    else:
        index, lane = ("i32", None), (vts.scalar(vt), None)
        special = {
            "select": (vt, (("i1", None), same, same)),
            "vselect": (vt, ((like("i1"), None), same, same)),
            "extract_vector_elt": (lane[0], (same, index)),
            "insert_vector_elt": (vt, (same, lane, index)),
            "build_vector": (vt, (lane, lane)),
            "scalar_to_vector": (vt, (lane,)),
        }
        yield special.get(opcode, (vt, (same, same, same)))


def _operation(description: Description, opcode: str, vt: str) -> Iterator[Witness]:
    """The writer of witnesses is given a pattern that takes the operation on any operands."""
    for result, operands in _signatures(opcode, vt):
        root = "setcc" if opcode.startswith("set") else opcode
        top = Position((), "", root, len(operands), (), None, (), (), "", None, False, root, (result,))
        leaves = [
            top._replace(path=(at,), opcode="", arity=None, value=value, inferred=(type,))
            for at, (type, value) in enumerate(operands)
        ]
        pattern = Pattern("", (top, *leaves), Result("", "", ()), (), 0, (), "", "", description.span, ())
        with suppress(UnwritableError):
            yield write_witness(description, pattern, Plan(plain_oracle(description)), True)


def _access(kind: str, vt: str, stored: str) -> Witness:
    wide, narrow, is_float = vts.ir_name(vt), vts.ir_name(stored), vts.is_float(vt)
    if kind == "truncate":
        cast = f"%n = {'fptrunc' if is_float else 'trunc'} {wide} %v to {narrow}"
        return Witness(function("void", f"ptr %p, {wide} %v", cast, f"store {narrow} %n, ptr %p"))
    cast = "fpext" if is_float else "sext" if kind == "sign" else "zext"
    return Witness(
        function(wide, "ptr %p", f"%n = load {narrow}, ptr %p", f"%r = {cast} {narrow} %n to {wide}")
    )


def legality_cases(changes: Changes, roots: Container[str]) -> Iterator[Case]:
    description = changes.descriptions[1]
    for change in changes.code.legality:
        operation, witnesses = change.operation, []
        if change.root not in roots or change.root in INTRINSIC_OPCODES:
            continue
        if len(operation) == 3:
            witnesses = [_access(*operation)]
        elif len(operation) == 2 and vts.bits(operation[1]):
            witnesses = [*_operation(description, *operation)]
        subject = Subject(description, change.root, change.name, (), change.span)
        yield from (Case(subject, Witness(each.text, change.options), change.targets) for each in witnesses)
