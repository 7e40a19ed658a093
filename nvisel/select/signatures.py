"""A function and a description in; an error out if a call does not fit its intrinsic's TableGen signature."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nvisel import ir
from nvisel.caching import owned_cache
from nvisel.context import Context
from nvisel.diagnostics import Diagnostic, NviselError, error, note
from nvisel.semantics.valuetypes import ir_name
from nvisel.target.intrinsics import Intrinsic, IntrinsicType

if TYPE_CHECKING:
    from nvisel.target.description import Description

_MAX_ERRORS = 20
_OVERLOADS = {
    "iAny": ("integer", "an integer or a vector of them"),
    "fAny": ("float", "a float or a vector of them"),
    "vAny": ("vector", "a vector"),
    "pAny": ("pointer", "a pointer"),
    "iPTRAny": ("pointer", "a pointer"),
}
# What LLVM's verifier asks in C++, beyond the tables.
_MULTIPLES = {"llvm.nvvm.setmaxnreg.inc.sync.aligned.u32": 8, "llvm.nvvm.setmaxnreg.dec.sync.aligned.u32": 8}


class _CallError(NviselError):
    """llc's verifier reports these for the whole module at once."""


def with_later_calls(problem: NviselError, context: Context) -> NviselError:
    """An error of `check_calls` goes on to name the faulty calls of the functions that follow."""
    functions = list(context.module.functions.values())
    for function in functions[functions.index(context.function) + 1 :]:
        first = problem.diagnostic
        if (
            not isinstance(problem, _CallError)
            or sum(each.severity == "error" for each in first.notes) >= _MAX_ERRORS
        ):
            break
        try:
            check_calls(function, context.description)
        except _CallError as later:
            notes = (*first.notes, later.diagnostic._replace(notes=()), *later.diagnostic.notes)
            problem.diagnostic = first._replace(notes=notes)
    return problem


def check_calls(function: ir.Function, description: Description) -> None:
    """Raise one error, which carries those of the function's other faulty calls after its own notes."""
    found: list[Diagnostic] = []
    for call in function.instructions():
        if call.callee is not None and call.callee_name.startswith("llvm.") and len(found) < _MAX_ERRORS:
            try:
                _check_call(call, description)
            except NviselError as problem:
                found.append(problem.diagnostic)
    if found:
        raise _CallError(found[0]._replace(notes=(*found[0].notes, *found[1:])))


def _check_call(call: ir.Instruction, description: Description) -> None:
    intrinsic = description.intrinsic(call.callee_name)
    if intrinsic is None:
        from nvisel.select.why.nearest import unknown_intrinsic

        raise unknown_intrinsic(
            description,
            call.callee_name,
            call.span,
            lambda each: not signature_mismatch(call.signature, each),
        )
    if not fits_signature(description, call) and (mismatch := signature_mismatch(call.signature, intrinsic)):
        raise error(mismatch, call.span, [_declaration(intrinsic)])
    for index in sorted(intrinsic.immargs):
        if index < len(call.operands):
            _check_constant(call, index, intrinsic, description)


def fits_signature(description: Description, call: ir.Instruction) -> bool:
    """Whether a call is to an intrinsic of the description, with types that it takes."""
    fitting, name = _last_fitting(description), call.callee_name
    if fitting.get(name) is not call.signature:
        intrinsic = description.intrinsic(name)
        if intrinsic is None or signature_mismatch(call.signature, intrinsic):
            return False
        fitting[name] = call.signature
    return True


@owned_cache
def _last_fitting(description: Description) -> dict[str, ir.Type]:
    """By name, a signature that has been found to fit."""
    return {}


def _declaration(intrinsic: Intrinsic) -> Diagnostic:
    return note(f"'{intrinsic.name}' is declared here", intrinsic.span)


def signature_mismatch(signature: ir.Type, intrinsic: Intrinsic) -> str | None:
    """Why an intrinsic cannot be called with a function type, or None if it can."""
    name, wanted = intrinsic.name, intrinsic.parameters
    variadic = bool(wanted) and wanted[-1].kind == "vararg"
    wanted = wanted[:-1] if variadic else wanted
    if len(wanted) != len(signature.fields) or variadic != signature.variadic:
        listed = ", ".join(_spell(each, {}) for each in intrinsic.parameters)
        return f"'{name}' takes {len(wanted)} arguments ({listed}), but {len(signature.fields)} are given"
    result = signature.element
    results: tuple[ir.Type, ...] = () if result is ir.VOID else (result,)
    if len(intrinsic.results) > 1 and result.kind == "struct":
        results = result.fields
    if len(results) != len(intrinsic.results):
        listed = ", ".join(_spell(each, {}) for each in intrinsic.results) or "void"
        return f"'{name}' returns {f'{{ {listed} }}' if intrinsic.results[1:] else listed}, not '{result}'"
    pairs = list(zip(intrinsic.results + wanted, results + signature.fields, strict=True))
    overloads = {each.number: type for each, type in pairs if each.kind == "any"}
    for position, (each, type) in enumerate(pairs):
        if not _fits(each, type, overloads):
            what = f"argument {position - len(results)}"
            if position < len(results):
                what = f"member {position} of the result" if results[1:] else "the result"
            return f"{what} of '{name}' must be {_spell(each, overloads)}, not {type}"
    return None


def _fits(wanted: IntrinsicType, type: ir.Type, overloads: dict[int, ir.Type]) -> bool:
    if wanted.kind == "value":
        return type.name == wanted.vt or type.mangled == wanted.vt
    if wanted.kind == "pointer":
        return type.kind == "pointer" and type.address_space == wanted.number
    if wanted.kind == "any":
        kind = _OVERLOADS[wanted.vt][0] if wanted.vt in _OVERLOADS else type.kind
        return kind == (type.scalar.kind if kind in ("integer", "float") else type.kind)
    if wanted.kind == "match":
        return overloads.get(wanted.number) is type
    return wanted.kind in ("derived", type.kind)


def _spell(wanted: IntrinsicType, overloads: dict[int, ir.Type]) -> str:
    if wanted.kind == "value":
        return ir_name(wanted.vt)
    if wanted.kind == "pointer":
        return str(ir.pointer_type(wanted.number))
    if wanted.kind == "match" and wanted.number in overloads:
        return str(overloads[wanted.number])
    if wanted.kind in ("any", "match", "derived"):
        return _OVERLOADS[wanted.vt][1] if wanted.vt in _OVERLOADS else "any type"
    return "..." if wanted.kind == "vararg" else wanted.kind


def _check_constant(call: ir.Instruction, index: int, intrinsic: Intrinsic, description: Description) -> None:
    argument = call.operands[index]
    if not isinstance(argument, ir.ConstantInt | ir.ConstantFloat):
        from nvisel.target.flagwords import not_constant

        raise not_constant(description, intrinsic, index, call.span)
    if not isinstance(argument, ir.ConstantInt):
        return
    what = f"argument {index} of '{intrinsic.name}'"
    for position, low, high in intrinsic.ranges:
        if position == index and not (low <= argument.value < high or low <= argument.signed < high):
            from nvisel.target.flagwords import flag_words

            words = [word for word in flag_words(description, intrinsic.name) if word.argument == index]
            message = f"immarg value {argument.signed} out of range [{low}, {high}) in {what}"
            raise error(message, call.span, [*(word.layout() for word in words), _declaration(intrinsic)])
    if argument.value % _MULTIPLES.get(intrinsic.name, 1):
        raise error(f"{what} must be a multiple of {_MULTIPLES[intrinsic.name]}", call.span)
