"""Combines for floating-point arithmetic. None changes a result unless a flag or an option allows it."""

from __future__ import annotations

import math

from nvisel.dag.combine.negation import negation
from nvisel.dag.combine.table import Rules, both_ways, constant
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.legalize.floating import change_sign_bit
from nvisel.dag.legalize.shapes import piece_types
from nvisel.dag.node import Node, Value
from nvisel.semantics import conditions
from nvisel.semantics.formats import FORMATS
from nvisel.semantics.valuetypes import is_integer, is_vector, scalar, scalar_bits

RULES = Rules()
_LONGEST_SUM = 256
_ROUNDINGS = ("ftrunc", "ffloor", "fceil", "frint", "fnearbyint", "froundeven")


def number(value: Value) -> float | None:
    """A constant, or what every lane of a constant vector holds."""
    if value.opcode == "build_vector" and len(set(value.operands)) == 1:
        value = value.operands[0]
    return FORMATS[value.type].decode(value.number) if value.opcode == "ConstantFP" else None


def _is_zero(dag: DAG, node: Node, value: Value, sign: float) -> bool:
    """Whether it is the zero of this sign, or the other one where signs of zero do not matter."""
    held = number(value)
    if held is None or held != 0:
        return False
    return math.copysign(1, held) == sign or "nsz" in node.flags or dag.context.allows("no-signed-zeros")


def _negate(dag: DAG, value: Value) -> Value:
    return dag.op("fneg", value.type, value)


@RULES.on("fadd")
def simplify_sum(dag: DAG, node: Node) -> Replacement:
    """x + -0 is x, and x + -y is x - y."""
    for left, right in both_ways(node):
        if _is_zero(dag, node, right, -1):
            return left
        if (opposite := negation(dag, right)) and opposite.saves:
            return dag.binary("fsub", left, opposite.make(), node.flags)
    for product, addend in both_ways(node):
        if product.opcode == "fmul" and product.has_one_use and number(product.operands[1]) == -2:
            twice = dag.binary("fadd", product.operands[0], product.operands[0], node.flags)
            return dag.binary("fsub", addend, twice, node.flags)
    return None


@RULES.on("fsub")
def simplify_difference(dag: DAG, node: Node) -> Replacement:
    """x - 0 is x, -0 - x is -x, and x - -y is x + y."""
    left, right = node.operands
    if _is_zero(dag, node, right, 1):
        return left
    if _is_zero(dag, node, left, -1) and dag.can_create("fneg", node.type):
        return _negate(dag, right)
    opposite = negation(dag, right)
    return opposite and dag.binary("fadd", left, opposite.make(), node.flags)


@RULES.on("fmul")
def simplify_product(dag: DAG, node: Node) -> Replacement:
    """x * 1 is x, x * 2 is x + x, and x * -1 is -x."""
    left, right = node.operands
    factor = number(right)
    if factor == 1:
        return left
    if factor == 2:
        return dag.binary("fadd", left, left, node.flags)
    if factor == -1 and dag.can_create("fneg", node.type):
        return _negate(dag, left)
    return None


@RULES.on("fadd", "fmul")
def reassociate_constants(dag: DAG, node: Node) -> Replacement:
    """(x + A) + B is x + (A + B)."""
    inner, outer = node.operands
    if inner.opcode != node.opcode or not outer.opcode == inner.operands[1].opcode == "ConstantFP":
        return None
    needed = {"reassoc", "nsz"} if node.opcode == "fadd" else {"reassoc"}
    if not needed <= node.flags & inner.node.flags:
        return None
    x, first = inner.operands
    return dag.binary(node.opcode, x, dag.binary(node.opcode, first, outer), node.flags)


@RULES.on("fdiv")
def multiply_by_reciprocal(dag: DAG, node: Node) -> Replacement:
    """x / C is x * (1 / C), if that is a normal number, and exact or allowed by `arcp`."""
    left, right = node.operands
    divisor = number(right)
    if not divisor or not math.isfinite(divisor):
        return None
    reciprocal = dag.real(1 / divisor, node.type)
    exponent_bits = dag.lanes(dag.real(math.inf, node.type))[0].number
    if (dag.lanes(reciprocal)[0].number & exponent_bits) in (0, exponent_bits):
        return None
    if abs(math.frexp(divisor)[0]) == 0.5 or "arcp" in node.flags:
        return dag.binary("fmul", left, reciprocal, node.flags)
    return None


def _is_power_of_two(value: Value) -> bool:
    if value.opcode in ("uint_to_fp", "sint_to_fp") and value.operands[0].opcode == "shl":
        return constant(value.operands[0].operands[0]) == 1
    return abs(math.frexp(number(value) or 0)[0]) == 0.5


@RULES.on("frem")
def remainder_by_power(dag: DAG, node: Node) -> Replacement:
    """Dividing by a power of two is exact, and so the short formula is too."""
    (x, y), vt, flags = node.operands, node.type, node.flags
    steps = ("fmul", "fdiv", "ftrunc")
    if not _is_power_of_two(y) or not all(dag.lowering.is_legal(op, vt) for op in steps):
        return None
    whole = dag.op("ftrunc", vt, dag.binary("fdiv", x, y, flags), flags=flags)
    rest = dag.op("fma", vt, dag.op("fneg", vt, whole, flags=flags), y, x, flags=flags)
    return rest if "nsz" in flags or x.opcode == "fabs" else dag.op("fcopysign", vt, rest, x, flags=flags)


@RULES.on("fmul", "fdiv", "fma")
def cancel_negations(dag: DAG, node: Node) -> Replacement:
    """-x * -y is x * y."""
    left, right, *addend = node.operands
    first = negation(dag, left)
    second = first and negation(dag, right)
    if first and second and (first.saves or second.saves):
        return dag.op(node.opcode, node.type, first.make(), second.make(), *addend, flags=node.flags)
    return None


@RULES.on("fneg")
def absorb_negation(dag: DAG, node: Node) -> Replacement:
    """-(x * C) is x * -C."""
    opposite = negation(dag, node.operands[0])
    return opposite and opposite.make()


@RULES.on("setcc")
def compare_before_negation(dag: DAG, node: Node) -> Replacement:
    """-x < C is x > -C."""
    left, right, condition = node.operands
    if left.opcode != "fneg" or right.opcode != "ConstantFP":
        return None
    return dag.setcc(left.operands[0], _negate(dag, right), conditions.swapped(condition.name), node.flags)


@RULES.on("fdiv")
def share_a_reciprocal(dag: DAG, node: Node) -> Replacement:
    """a / d and b / d are a * r and b * r, where r is 1 / d."""
    divisor = node.operands[1]
    always = dag.context.allows("unsafe")
    is_allowed = always or "arcp" in node.flags
    if not is_allowed or dag.has_legal_operations or number(node.operands[0]) in (1, -1):
        return None
    divisions = [each for each in divisor.users if each.opcode == "fdiv" and (always or "arcp" in each.flags)]
    divisions = [each for each in divisions if each.operands[1] is divisor is not each.operands[0]]
    if len(divisions) < 2 or node not in divisions:
        return None
    reciprocal = dag.binary("fdiv", dag.real(1, node.type), divisor, node.flags)
    for each in divisions:
        if each is not node and each is not reciprocal:
            dag.locate(each)
            dag.replace_node(each, [dag.binary("fmul", each.operands[0], reciprocal, node.flags)])
    dag.locate(node)
    return dag.binary("fmul", node.operands[0], reciprocal, node.flags)


def _subtracted_run(dag: DAG, node: Node) -> Replacement:
    """(a * b + c * d) - e, or the opposite, is two fmas, if the sum is one already."""
    for total, other in both_ways(node):
        product = total.operands[2] if total.opcode == "fma" and total.has_one_use else total
        if product.opcode != "fmul" or product is total or not {"reassoc", "contract"} <= product.node.flags:
            continue
        (a, b, _), (c, d) = total.operands, product.operands
        if total is node.operands[0] and product.has_one_use:
            other = _negate(dag, other)
        elif total is node.operands[1] and ("nsz" in node.flags or dag.context.allows("no-signed-zeros")):
            a, c = _negate(dag, a), _negate(dag, c)
        else:
            continue
        return dag.op(
            "fma", node.type, a, b, dag.op("fma", node.type, c, d, other, flags=node.flags), flags=node.flags
        )
    return None


@RULES.on("fadd", "fsub")
def fuse_multiply_add(dag: DAG, node: Node) -> Replacement:
    """a * b + c is an fma. Of two products, the one with fewer users is fused.

    Where sums may be reordered, c goes to the product at the bottom of a run of fmas.
    """
    context, vt = dag.context, node.type
    always = context.options.fp_contract == "fast" or context.allows("unsafe")
    if not (always or "contract" in node.flags) or not dag.can_create("fma", vt):
        return None

    def is_product(value: Value) -> bool:
        return value.opcode == "fmul" and (always or "contract" in value.node.flags)

    def fused(a: Value, b: Value, c: Value) -> Value:
        return dag.op("fma", vt, a, b, c, flags=node.flags)

    (left, right), subtracts = node.operands, node.opcode == "fsub"
    if is_product(right) and (not is_product(left) or len(left.users) > len(right.users)):
        a, b = right.operands
        return fused(_negate(dag, a) if subtracts else a, b, left)
    if is_product(left):
        return fused(left.operands[0], left.operands[1], _negate(dag, right) if subtracts else right)
    if subtracts and left.opcode == "fneg" and is_product(left.operands[0]):
        a, b = left.operands[0].operands
        return fused(_negate(dag, a), b, _negate(dag, right))
    if subtracts:
        return _subtracted_run(dag, node) if {"reassoc", "contract"} <= node.flags else None
    if not ("reassoc" in node.flags or context.allows("unsafe")):
        return None
    outer, addend = (left, right) if left.opcode == "fma" and left.has_one_use else (right, left)
    steps: list[Value] = []
    while outer.opcode == "fma" and outer.has_one_use and len(steps) < _LONGEST_SUM:
        steps.append(outer)
        outer = outer.operands[2]
    if not steps or outer.opcode != "fmul" or not outer.has_one_use:
        return None
    total = fused(outer.operands[0], outer.operands[1], addend)
    for step in reversed(steps):
        dag.locate(step.node)
        total = dag.op("fma", vt, step.operands[0], step.operands[1], total, flags=step.node.flags)
    return total


@RULES.on("fmul")
def distribute_over_one(dag: DAG, node: Node) -> Replacement:
    """(x + 1) * y is x * y + y, an fma, and likewise with a difference. An infinite y would give a NaN."""
    context, vt = dag.context, node.type
    if not ("contract" in node.flags or context.options.fp_contract == "fast") or not dag.can_create(
        "fma", vt
    ):
        return None
    asked = node.operands[node.operands[0].opcode != "fadd"]  # LLVM reads this one's flags, sum or not.
    for total, y in both_ways(node):
        if total.opcode in ("fadd", "fsub") and (
            "ninf" in total.node.flags & asked.node.flags or context.allows("no-infs")
        ):
            (a, b), sign = total.operands, -1 if total.opcode == "fsub" else 1
            if sign < 0 and (one := number(a)) in (1, -1):
                x = _negate(dag, b)
            elif (one := (number(b) or 0) * sign) in (1, -1):
                x = a
            else:
                continue
            return dag.op("fma", vt, x, y, y if one == 1 else _negate(dag, y), flags=node.flags)
    return None


@RULES.on("select", "vselect")
def select_as_min_max(dag: DAG, node: Node) -> Replacement:
    """x > C ? x : C is maxnum, wherever a NaN and the signs of zero would come out the same."""
    condition, yes, no = node.operands
    if condition.opcode != "setcc" or is_integer(node.type) or set(condition.operands[:2]) != {yes, no}:
        return None
    (x, bound, code), flags = condition.operands, node.flags | condition.node.flags
    # The outcomes of the comparison for which x is selected.
    keeps_x = conditions.OUTCOMES[code.name] ^ (0 if yes is x else conditions.ORDERED | conditions.UNORDERED)
    direction = keeps_x & (conditions.GREATER | conditions.LESS)
    opcode = {conditions.GREATER: "fmaxnum", conditions.LESS: "fminnum"}.get(direction)
    limit = number(bound)
    held = piece_types(dag.lowering, node.type)[0] if is_vector(node.type) else node.type
    if opcode is None or not dag.lowering.is_legal(opcode, held):
        return None
    drops_nan = limit is not None and not math.isnan(limit) and not keeps_x & conditions.UNORDERED
    is_plus_zero = limit == 0 and math.copysign(1, limit) > 0
    keeps_zeros = limit or (is_plus_zero and opcode == "fmaxnum" and not keeps_x & conditions.EQUAL)
    if not (drops_nan or "nnan" in flags or dag.context.allows("no-nans")):
        return None
    if keeps_zeros or "nsz" in flags or dag.context.allows("no-signed-zeros"):
        return dag.binary(opcode, x, bound, node.flags)
    return None


@RULES.on("fminnum", "fmaxnum", "fminimum", "fmaximum")
def drop_neutral_bound(dag: DAG, node: Node) -> Replacement:
    """minnum(x, NaN) is x, and so is minimum(x, infinity)."""
    x, bound = node.operands[0], number(node.operands[1])
    if bound is None:
        return None
    skips_nan, far = node.opcode.endswith("num"), math.inf if "min" in node.opcode else -math.inf
    is_neutral = (skips_nan and math.isnan(bound)) or (
        bound == far and (not skips_nan or "nnan" in node.flags)
    )
    return x if is_neutral else None


@RULES.on("fma")
def simplify_fma(dag: DAG, node: Node) -> Replacement:
    """A constant factor goes second and takes up a negation, and a factor of 1 or -1 leaves a sum."""
    a, b, c = node.operands
    if a.opcode == "fneg" and b.opcode == "ConstantFP":
        return dag.op("fma", node.type, a.operands[0], _negate(dag, b), c, flags=node.flags)
    if number(a) is not None and number(b) is None:
        return dag.op("fma", node.type, b, a, c, flags=node.flags)
    if number(b) == 1 and number(c) != 0 and dag.can_create("fadd", node.type):
        return dag.binary("fadd", a, c, node.flags)
    if number(b) == -1 and number(c) != 0 and dag.can_create("fsub", node.type):
        return dag.binary("fsub", c, a, node.flags)
    opposite = negation(dag, node)
    return dag.op("fneg", node.type, opposite.make()) if opposite and opposite.saves else None


@RULES.on("fneg", "fabs")
def change_sign_in_integer(dag: DAG, node: Node) -> Replacement:
    """The sign of a float that was just an integer is changed in the integer."""
    (value,) = node.operands
    if value.opcode == "bitcast" and value.has_one_use and not is_vector(node.type):
        source = value.operands[0].type
        return change_sign_bit(dag, node) if is_integer(source) and not is_vector(source) else None
    return None


@RULES.on("fcopysign")
def copy_constant_sign(dag: DAG, node: Node) -> Replacement:
    """copysign(x, C) is |x| or -|x|."""
    sign = number(node.operands[1])
    if sign is None or dag.has_legal_operations:
        return None
    magnitude = dag.op("fabs", node.type, node.operands[0])
    return _negate(dag, magnitude) if math.copysign(1, sign) < 0 else magnitude


@RULES.on("fcopysign")
def copy_sign_unconverted(dag: DAG, node: Node) -> Replacement:
    """A conversion keeps the sign, so the sign is taken from before it. The magnitude's own is lost."""
    magnitude, sign = node.operands
    if magnitude.opcode in ("fabs", "fneg", "fcopysign"):
        return dag.op("fcopysign", node.type, magnitude.operands[0], sign)
    if sign.opcode not in ("fp_round", "fp_extend") or is_vector(node.type):
        return None
    return dag.op("fcopysign", node.type, magnitude, sign.operands[0])


@RULES.on("ftrunc")
def truncate_whole_number(dag: DAG, node: Node) -> Replacement:
    """What has been rounded to an integer has no fraction."""
    return node.operands[0] if node.operands[0].opcode in _ROUNDINGS else None


@RULES.on("bitcast")
def change_sign_in_float(dag: DAG, node: Node) -> Replacement:
    """A float whose sign bit is flipped, cleared or set as an integer has its own operation for that."""
    (logic,), vt = node.operands, node.type
    if (
        logic.opcode not in ("and", "or", "xor")
        or vt not in ("f32", "f64")
        or logic.operands[0].opcode != "bitcast"
    ):
        return None
    (x,), sign = logic.operands[0].operands, -1 << scalar_bits(vt) - 1
    if x.type != vt or constant(logic.operands[1]) != (~sign if logic.opcode == "and" else sign):
        return None
    if not dag.can_create("fneg", vt) or not dag.can_create("fabs", vt):
        return None
    magnitude = x if logic.opcode == "xor" else dag.op("fabs", vt, x)
    return magnitude if logic.opcode == "and" else _negate(dag, magnitude)


@RULES.on("fp_round", "fp_extend")
def convert_of_extension(dag: DAG, node: Node) -> Replacement:
    """An extension is exact, so a conversion of it may start from its source."""
    (value,) = node.operands
    if value.opcode != "fp_extend":
        return None
    source = value.operands[0]
    if source.type == node.type:
        return source
    is_direct = node.opcode == "fp_extend" and not dag.has_legal_operations
    return dag.op("fp_extend", node.type, source) if is_direct else None


@RULES.on("sint_to_fp", "uint_to_fp")
def convert_comparison(dag: DAG, node: Node) -> Replacement:
    """The float of a comparison's outcome is one of two constants. As a signed number, true is -1."""
    (value,), true = node.operands, 1
    if node.opcode == "sint_to_fp" and value.opcode == "zero_extend":
        (value,) = value.operands
    elif node.opcode == "sint_to_fp":
        true = -1
    if value.opcode != "setcc" or is_vector(node.type):
        return None
    return dag.select(value, dag.real(true, node.type), dag.real(0, node.type))


@RULES.on("fp_to_sint", "fp_to_uint")
def integer_round_trip(dag: DAG, node: Node) -> Replacement:
    """An integer comes back as it was from a float that holds every value which could fit at both ends."""
    (real,) = node.operands
    if real.opcode not in ("sint_to_fp", "uint_to_fp"):
        return None
    (source,), was_signed = real.operands, real.opcode == "sint_to_fp"
    digits = min(scalar_bits(source.type) - was_signed, scalar_bits(node.type))
    if digits > FORMATS[scalar(real.type)].fraction_bits + 1 or not dag.can_create_type(node.type):
        return None
    return dag.resize(source, node.type, "sign" if was_signed and node.opcode == "fp_to_sint" else "zero")


@RULES.on("sint_to_fp", "uint_to_fp", over="fp_to_sint fp_to_uint")
def truncate_as_a_float(dag: DAG, node: Node) -> Replacement:
    """Converting to an integer and back is ftrunc, but for the sign of a zero."""
    (whole,), vt = node.operands, node.type
    if whole.opcode != f"fp_to_{node.opcode[:4]}" or whole.operands[0].type != vt:
        return None
    is_allowed = dag.context.allows("no-signed-zeros") and dag.lowering.is_legal("ftrunc", vt)
    return dag.op("ftrunc", vt, whole.operands[0]) if is_allowed else None
