"""A compilation in; for each function, the pass of llc that might make it differ from nvisel's text, out.

A CHECK line must hold to the last register number, so a function is in doubt unless all that happens to it is
known to be modelled in full. A step that is not listed here is in doubt. The code that is left must be simple
and straight, or else `plain`.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from nvisel import ir
from nvisel.context import Context
from nvisel.diagnostics import Diagnostic, NviselError, Span, error, note
from nvisel.ir.cfg import reverse_postorder
from nvisel.nvptx.prepare.borrowed import run_llc
from nvisel.nvptx.prepare.table import PASSES
from nvisel.options import Options
from nvisel.passes.editing import users
from nvisel.select.trace import Observer
from nvisel.testing.checks.bodies import function_checks, plain_name
from nvisel.testing.checks.plain import unplain


class Doubt(NamedTuple):
    llc_pass: str
    subject: str
    span: Span | None


_EXACT_PASSES = "expand-atomics infer-address-spaces invariant-loads lower-arguments reflect"
_EXACT_LEGALISATIONS = """atomic-subtract bfloat-arithmetic-as-fma cast-between-spaces copy-sign
    count-in-a-word count-to-a-word cut-vector expand-funnel-shift expand-minimum from-bfloat plain-intrinsic
    promote promote-constant promote-load promote-resize promote-setcc promote-store remainder round-half-away
    target-types to-bfloat"""
_MOVING = "load store call ret getelementptr addrspacecast extractvalue insertvalue fence atomicrmw cmpxchg"
_SYMMETRIC = (
    "add sub mul and or xor shl lshr ashr udiv sdiv urem srem fadd fsub fmul fdiv fneg icmp fcmp call"
)


class Doubts(Observer):
    def __init__(self) -> None:
        self.by_function: dict[str, Doubt] = {}
        self._steps: list[Doubt] = []
        self._calls: list[ir.Instruction] = []
        self._numbers_are_sure = True
        """Calls are numbered through the module, so one that llc drops changes those of later functions."""

    def started(self, context: Context) -> None:
        self._calls = [each for each in context.function.instructions() if _is_numbered_call(each)]
        used_by, self._steps = users(context.function), []
        for each in context.function.instructions() if context.options.opt_level else ():
            if each not in used_by and each.type is not ir.VOID and _is_pure(each):
                self._steps.append(Doubt("early-cse", "what only this unused value needs", each.span))

    def step(self, kind: str, rule: str, detail: str, span: Span | None) -> None:
        if kind == "pass" and rule not in _EXACT_PASSES.split():
            name = next((each.llc_name for each in PASSES if each.name == rule), rule)
            self._steps.append(Doubt(name, "this instruction", span))
        elif kind == "legalise" and rule not in _EXACT_LEGALISATIONS.split():
            self._steps.append(Doubt("dag-combine", "what this is legalised into", span))

    def finished(self, context: Context) -> None:
        in_code = _in_straight_code(context)
        if not context.options.prepare_with and any(_in_straight_code(context)):  # It may still be plain.
            in_code = _in_plain_code(context)
        doubt = next(chain(self._steps, _in_any_code(context), in_code), None)
        if doubt and self._calls and not _keeps_its_calls(context, self._calls):
            self._numbers_are_sure = False
        elif not doubt and self._calls and not self._numbers_are_sure:
            doubt = Doubt(
                "nvptx-isel", "this call's number, which follows from those above", self._calls[0].span
            )
        if doubt:
            self.by_function[context.function.name] = doubt


def _is_pure(each: ir.Instruction) -> bool:
    """Also if it may be, and has operands that would be left behind."""
    if each.opcode == "call":
        return each.callee_name.startswith("llvm.") and any(
            isinstance(one, ir.Instruction) for one in each.operands
        )
    return not each.ordering and "volatile" not in each.flags


def _is_numbered_call(each: ir.Instruction) -> bool:
    is_other = isinstance(each.callee, ir.InlineAsm) or each.callee_name.startswith("llvm.")
    return each.opcode == "call" and not is_other


def _keeps_its_calls(context: Context, calls: list[ir.Instruction]) -> bool:
    """Whether no pass can remove one: each has an effect, and no branch may turn out to skip it."""
    attributes = {
        name for each in calls for name in (*each.attributes, *getattr(each.callee, "attributes", ()))
    }
    is_sure = len({each.block for each in calls} | {context.function.blocks[0]}) == 1
    return not context.parent.options.opt_level or (
        is_sure and attributes.isdisjoint(("memory", "readnone", "readonly"))
    )


def refusals(doubts: Doubts, output: str, module: ir.Module, options: Options) -> dict[str, Diagnostic]:
    """The functions in doubt, but for those that the llc of `--prepare-with` prints just as `output` does."""
    ours, found = function_checks(output), {}
    try:
        theirs = function_checks(run_llc(module, options)) if options.prepare_with else {}
    except NviselError:  # It may lack the pattern that is being tested.
        theirs = {}
    for name, doubt in doubts.by_function.items():
        notes = [
            note(
                f"its pass '{doubt.llc_pass}' is not modelled in full, and may change {doubt.subject}",
                doubt.span,
            )
        ]
        if not options.prepare_with:
            notes.append(
                note("give --prepare-with LLC to have a real llc settle it, or --force to go on without")
            )
        elif plain_name(name) in theirs:
            pairs = zip_longest(*(each[plain_name(name)] for each in (theirs, ours)), fillvalue="")
            if not (unlike := [pair for pair in pairs if pair[0] != pair[1]]):
                continue
            first = next((pair for pair in unlike if ".reg" not in "".join(pair)), unlike[0])
            its, our = (line.partition(":")[2].strip() for line in first)
            notes.append(note(f"the llc of --prepare-with prints '{its}' where nvisel has '{our}'"))
        if options.prepare_with:
            notes.append(note("if your change to the checkout explains that, give --force"))
        span = module.functions[name].span if name in module.functions else None
        found[name] = error(f"no checks for '{name}', as LLVM's llc might fail them", span, notes).diagnostic
    return found


def _in_any_code(context: Context) -> Iterator[Doubt]:
    function = context.function
    if "dbg" in function.metadata:
        yield Doubt("dwarf-debug", "the debug lines", function.span)
    if function.name.isdigit() or function.name.startswith("__unnamed"):
        yield Doubt("nvptx-asm-printer", "a function without a name", function.span)
    if context.options.opt_level == 3 and sum(map(_touches_memory, function.instructions())) > 1:
        yield Doubt("gvn", "the accesses at -O3", function.span)
    loaded: set[tuple[ir.Block, ir.Value]] = set()
    for each in function.instructions() if context.options.opt_level else ():
        if each.opcode == "load" and not each.flags and not each.ordering:
            if (each.block, each.operands[0]) in loaded:
                yield Doubt("dag-combine", "a second load from this address", each.span)
            loaded.add((each.block, each.operands[0]))
    for argument in function.arguments:
        if "byval" in argument.attributes:
            yield Doubt("sroa", "the copy of a byval parameter", function.span)


def _in_plain_code(context: Context) -> Iterator[Doubt]:
    function, level = context.function, context.options.opt_level
    order = {block: at for at, block in enumerate(reverse_postorder(function))}
    for block, at in order.items():
        if context.parent.options.opt_level and any(order[each] <= at for each in block.successors):
            yield Doubt("loop-reduce", "this loop", block.terminator.span)
        for each in block.instructions:
            if each.opcode == "alloca" and (level or at or not isinstance(each.operands[0], ir.ConstantInt)):
                yield Doubt("sroa", "this slot", each.span)
    if level == 3:
        yield Doubt("gvn", "the function at -O3", function.span)
    for what, each in unplain(function):
        yield Doubt("dag-combine", what, each.span)


def _touches_memory(instruction: ir.Instruction) -> bool:
    return instruction.opcode in ("load", "store")


def _computes(value: ir.Value) -> bool:
    if not isinstance(value, ir.Instruction):
        return False
    name = value.callee_name
    return value.opcode not in _MOVING.split() or (name.startswith("llvm.") and ".nvvm." not in name)


def _is_regular(type: ir.Type) -> bool:
    """Whether it fills whole registers, in a number that one access can take."""
    if type.kind == "vector":
        is_packed = type.count == 2 and type.element.bits == 16
        return is_packed or (type.count.bit_count() == 1 < type.count and type.element.bits in (32, 64))
    if type.kind == "array":
        return _is_regular(type.element)
    return type.bits in (0, 1, 8, 16, 32, 64) and all(map(_is_regular, type.fields))


def _is_odd(each: ir.Instruction) -> bool:
    """Whether it may fold though it stands alone."""
    last = each.operands[-1] if each.operands else None
    if each.opcode in ("shl", "lshr", "ashr") and isinstance(last, ir.ConstantInt):
        return last.value >= each.type.bits
    if each.opcode in ("udiv", "sdiv", "urem", "srem") and isinstance(last, ir.ConstantInt):
        return last.signed <= 0
    is_narrow = each.type in (ir.I8, ir.I16) and each.opcode in ("select", "trunc")
    return is_narrow or each.type.count > 2 or (isinstance(last, ir.ConstantFloat) and not last.bits)


def _in_straight_code(context: Context) -> Iterator[Doubt]:
    """LLVM has many more folds, and they need a constant, a conversion, a choice or a value used twice."""
    function = context.function
    if len(context.machine.blocks) > 1 or len(function.blocks) > 1:
        yield Doubt("machine-sink", "code with branches", function.span)
    computing = list(filter(_computes, function.instructions()))
    uses = Counter(operand for each in computing for operand in each.operands)
    for each in function.instructions():
        if each.opcode == "alloca":
            yield Doubt("sroa", "this slot", each.span)
        indices = each.operands[1:] if each.opcode == "getelementptr" else ()
        if any(_computes(index) and index.type is not ir.I64 for index in indices):
            yield Doubt("dag-combine", "how this index is extended", each.span)
        is_byte_call = (
            each.opcode == "call" and each.type is ir.I8 and not each.callee_name.startswith("llvm.")
        )
        if is_byte_call or not all(_is_regular(value.type) for value in (each, *each.operands)):
            yield Doubt("dag-combine", "the parts of a value of this type", each.span)
    for each in computing:
        values = [operand for operand in each.operands if not isinstance(operand, ir.Constant)]
        invites_folds = len(values) < len(each.operands) or each.opcode not in _SYMMETRIC.split()
        is_chained = uses[each] or any(map(_computes, values))
        if (invites_folds and is_chained) or any(uses[value] > 1 for value in values) or _is_odd(each):
            yield Doubt("dag-combine", "this instruction", each.span)
