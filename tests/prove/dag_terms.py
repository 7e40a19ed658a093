"""A DAG's values as solver terms, by the operation table, and whether a rewritten DAG refines the original.

Whatever the table has no meaning for, such as a load, is a variable. Bits that an operation leaves open are
variables too: the original may choose its own, and the rewritten DAG must be right whatever its own are.
"""

import re
from dataclasses import replace
from typing import NamedTuple

import z3

from nvisel.ptx.meanings import meaning
from nvisel.semantics import derived
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.operations import OPERATIONS, Site
from nvisel.semantics.outcomes import Outcome, allows, outcome
from nvisel.semantics.terms import TERMS as v
from nvisel.semantics.terms import holds
from nvisel.semantics.valuetypes import GLUE, bits, scalar, scalar_bits

_NO = v.constant(0, 1)


def _ptx(mnemonic, *operands):
    return meaning(mnemonic, 1, len(operands)).compute(v, operands)[0]


_TARGET_NODES = {
    "MUL_WIDE_SIGNED": lambda node, a, b: _ptx(f"mul.wide.s{a.size()}", a, b),
    "MUL_WIDE_UNSIGNED": lambda node, a, b: _ptx(f"mul.wide.u{a.size()}", a, b),
    "PRMT": lambda node, a, b, selector, mode: (
        None if node.operands[3].number else _ptx("prmt.b32", a, b, selector)
    ),
    "BFI": lambda node, *operands: _ptx("bfi.b32", *operands),
    "FCOPYSIGN": lambda node, magnitude, sign: _ptx(f"copysign.{node.type}", sign, magnitude),
    "BUILD_VECTOR": lambda node, low, high: v.concat(high, low, low.size()),
    "UNPACK_VECTOR": lambda node, a: v.extract(a, node.index * bits(node.type), bits(node.type)),
}


_FROM_INTEGER = re.compile(r"llvm\.nvvm\.(u?)(?:i|ll)2f\.(r.)")


def _loaded(value):
    """A variable. A load fills the rest of its register as it says, and a vector load with zeros."""
    variable, is_vector_load = v.variable(repr(value), bits(value.type)), "LoadV" in value.opcode
    if value.type[0] != "i" or not (
        is_vector_load or (value.opcode == "load" and value.memory.extension in ("sign", "zero"))
    ):
        return variable
    stored = min(scalar_bits(value.memory.type), variable.size())
    return derived.resize(
        v, v.extract(variable, 0, stored), stored, variable.size(), value.memory.extension == "sign"
    )


class Known(NamedTuple):
    bits: z3.BitVecRef
    poison: z3.BitVecRef = _NO
    allowed: Outcome | None = None


class Reading:
    """The terms of some values. If they replace an `original`, only new nodes are held to their flags."""

    def __init__(self, values, original=None):
        self.original = original
        self.known, self.choices, self.unknowns, self.undefined = {}, {}, set(), []
        self.results = [(each.type, self._read(each)) for each in values]

    def _read(self, value):
        if value not in self.known:
            self.known[value] = self._evaluate(value)
        return self.known[value]

    def _choice(self, value):
        return self.choices.setdefault(value, v.variable(f"open {value!r}", bits(value.type)))

    def _evaluate(self, value):
        opcode, width = value.opcode, bits(value.type)
        if opcode in ("Constant", "ConstantFP"):
            return Known(v.constant(value.number, width))
        if opcode == "undef":
            return Known(self._choice(value))
        if opcode in OPERATIONS:
            return self._operate(value)
        if function := _TARGET_NODES.get(opcode.removeprefix("NVPTXISD::")):
            given = [self._read(each) for each in value.operands]
            if (result := function(value, *(each.bits for each in given))) is not None:
                return Known(result, derived.any_of(v, [each.poison for each in given]))
        if opcode == "intrinsic_wo_chain" and (match := _FROM_INTEGER.fullmatch(value.operands[0].name)):
            source = self._read(value.operands[1])
            type = f"{match[1] or 's'}{source.bits.size()}"
            return Known(_ptx(f"cvt.{match[2]}.f32.{type}", source.bits), source.poison)
        self.unknowns.add(value)
        return Known(_loaded(value))

    def _with_any_nan(self, value):
        """An operand whose bits are looked at. Arithmetic may have given it any NaN."""
        known, format = self._read(value), FORMATS.get(value.type)
        if not (known.allowed and format and OPERATIONS[value.opcode].kind == "float"):
            return known
        nan = self._choice(value) | format.infinity | format.quiet
        return known._replace(bits=v.select(derived.is_nan(v, known.bits, format), nan, known.bits))

    def _operate(self, value):
        node = value.node
        detail = "".join(each.name for each in node.operands if each.type == "Other")
        operands = [each for each in node.operands if each.type != "Other"]
        site = Site(node.type, ["i1" if each.type == GLUE else each.type for each in operands], detail)
        given = [
            *map(self._with_any_nan if node.opcode in ("fcopysign", "bitcast") else self._read, operands)
        ]
        allowed = outcome(v, OPERATIONS[node.opcode], site, [each.bits for each in given], node.flags)
        if node.opcode == "fneg" and given[0].allowed:
            allowed = replace(allowed, any_nan=given[0].allowed.any_nan)
        self.undefined.append(allowed.undefined)
        poison = [each.poison for each in given]
        if node.opcode == "select":
            poison[1:] = [v.select(given[0].bits, *poison[1:])]
        if self._can_be_poison(value):
            poison.append(derived.differs(v, allowed.poison, v.constant(0, allowed.poison.size())))
        result = allowed.carry if value.type == GLUE else allowed.value
        if not z3.simplify(allowed.open_bits == 0).eq(z3.BoolVal(True)):
            result ^= allowed.open_bits & self._choice(value)
        return Known(result, derived.any_of(v, poison), allowed)

    def _can_be_poison(self, value):
        """A rule may make an oversized shift or conversion, as PTX clamps those, but no false promise.

        `nnan` on fneg and fabs promises nothing: lowering marks with it that no NaN's bits are looked at.
        """
        promises = value.opcode == "setcc" or (value.node.flags and value.opcode not in ("fneg", "fabs"))
        return not self.original or (promises and value not in self.original.known)


def verdict(before, values, effort=10_000_000):
    """`proved`, `unknown`, `not on values` if they read memory anew, or else a counterexample.

    The effort is in z3's own units, so that a verdict does not depend on the machine.
    """
    after = Reading(values, before)
    if not after.unknowns <= before.unknowns:
        return "not on values"
    claims = []
    for (vt, old), (_, new) in zip(before.results, after.results, strict=True):
        agrees = allows(v, vt, old.allowed, new.bits) if old.allowed else _NO
        claims.append(holds(old.poison | (~new.poison & (agrees | v.eq(old.bits, new.bits)))))
    wrong = z3.Not(z3.Or(z3.And(claims), holds(derived.any_of(v, before.undefined))))
    chosen = [variable for value, variable in before.choices.items() if value not in after.choices]
    solver = z3.SolverFor("BV") if chosen and _is_integral(before) else z3.Solver()
    solver.set("rlimit", effort)
    solver.add(z3.ForAll(chosen, wrong) if chosen else wrong)
    answer = solver.check()
    return (
        "proved"
        if answer == z3.unsat
        else "unknown"
        if answer == z3.unknown
        else f"refuted by {solver.model()}"
    )


def _is_integral(reading):
    return all(scalar(value.type)[0] not in "fb" for value in reading.known)
