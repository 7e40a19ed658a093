"""Combines for setcc, select and the conditional branch."""

from __future__ import annotations

from nvisel.dag.combine.table import Rules, constant, constant_operand
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.knownbits import sign_bits
from nvisel.dag.legalize.expansions import expand_one_bit_setcc
from nvisel.dag.node import Node
from nvisel.semantics import conditions
from nvisel.semantics.valuetypes import bits, integer, is_integer, is_vector, ones, signed, unsigned

RULES = Rules()
_BINARY = frozenset(
    {"add", "sub", "mul", "and", "or", "xor", "shl", "srl", "sra", "smin", "smax", "umin", "umax"}
    | {"sdiv", "udiv", "srem", "urem", "fadd", "fsub", "fmul", "fdiv", "fminnum", "fmaxnum"}
)


@RULES.on("setcc")
def compare_predicates(dag: DAG, node: Node) -> Replacement:
    """A comparison of two i1s is logic on them."""
    if node.operands[0].type != "i1":
        return None
    logic = expand_one_bit_setcc(dag, node)
    for each in logic.operands:
        if each.opcode == "xor":
            dag.queue(each)
    return logic


@RULES.on("setcc")
def compare_low_part(dag: DAG, node: Node) -> Replacement:
    """x & 0xFFFF == C compares the low half of x."""
    left, right, condition = node.operands
    if dag.has_legal_types or right.opcode != "Constant" or condition.name not in conditions.EQUALITY:
        return None
    mask, is_signed = constant_operand(left, "and") or 0, False
    if mask > 0 and mask & mask + 1 == 0:
        source, width = left.operands[0], mask.bit_length()
    elif left.opcode == "sign_extend":
        source, width, is_signed = left.operands[0], bits(left.operands[0].type), True
    else:
        return None
    fits = right.number == (signed if is_signed else unsigned)(right.number, width)
    if not fits or not left.has_one_use or not dag.lowering.is_legal_type(integer(width)):
        return None
    return dag.setcc(dag.resize(source, integer(width)), right.number, condition.name)


@RULES.on("setcc")
def shift_tested_bit_down(dag: DAG, node: Node) -> Replacement:
    """x & BIT != 0 is that bit. A branch keeps the comparison."""
    left, right, condition = node.operands
    bit = (constant_operand(left, "and") or 0) & ones(bits(left.type))
    if bit.bit_count() != 1 or constant(right) != 0 or condition.name != "SETNE":
        return None
    if node.has_one_use and next(iter(node.users)).opcode == "brcond":
        return None
    return dag.resize(dag.shift("srl", left, bit.bit_length() - 1), "i1")


@RULES.on("setcc")
def compare_before_extension(dag: DAG, node: Node) -> Replacement:
    """ext(x) < C compares x itself, or is settled if C is outside the range of x."""
    left, right, condition = node.operands
    code, width = condition.name, bits(left.type)
    if right.opcode != "Constant":
        return None
    if left.opcode == "zero_extend":
        narrow = left.operands[0]
        number = right.number if code in conditions.SIGNED else right.number & ones(width)
        if not 0 <= number <= ones(bits(narrow.type)):
            return dag.constant(conditions.holds(code, 0, number), "i1")
        return None if code in conditions.SIGNED else dag.setcc(narrow, number, code)
    if code not in conditions.EQUALITY or left.opcode not in ("sign_extend", "sign_extend_inreg"):
        return None
    narrow = left.operands[0]
    inner = bits(left.operands[1].name if left.operands[1:] else narrow.type)
    if signed(right.number, inner) != right.number:
        return dag.constant(code == "SETNE", "i1")
    if left.opcode == "sign_extend":
        return dag.setcc(narrow, right.number, code) if inner == 1 else None
    return dag.setcc(dag.extend_in_register(narrow, inner, "zero"), right.number & ones(inner), code)


@RULES.on("setcc")
def make_bound_strict(dag: DAG, node: Node) -> Replacement:
    """x >= C is x > C - 1, and a bound at the edge of the range is an equality."""
    left, right, condition = node.operands
    code, width = condition.name, bits(left.type)
    if right.opcode != "Constant" or code in conditions.EQUALITY:
        return None
    lowest = -1 << width - 1 if code in conditions.SIGNED else 0
    bound, highest = right.number if lowest else right.number & ones(width), lowest + ones(width)
    near, far, step = (lowest, highest, 1) if code[-2] == "L" else (highest, lowest, -1)
    if code.endswith("E"):
        return dag.constant(1, "i1") if bound == far else dag.setcc(left, bound + step, code[:-1] + "T")
    if bound == near:
        return dag.constant(0, "i1")
    if bound == far:
        return dag.setcc(left, bound, "SETNE")
    if bound == near + step:
        return dag.setcc(left, near, "SETEQ")
    if (code, bound) == ("SETUGT", ones(width - 1)):
        return dag.setcc(left, 0, "SETLT")
    return dag.setcc(left, -1, "SETGT") if (code, bound) == ("SETULT", 1 << width - 1) else None


@RULES.on("setcc")
def solve_equality(dag: DAG, node: Node) -> Replacement:
    """x + A == B is x == B - A, x ^ y == 0 is x == y, and x & BIT == BIT is x & BIT != 0."""
    left, right, condition = node.operands
    code = condition.name
    if code not in conditions.EQUALITY or left.opcode not in ("add", "sub", "xor", "and"):
        return None
    x, y = left.operands
    if left.opcode == "and":
        mask = constant(y) if y is right else None
        is_one_bit = mask is not None and (mask & ones(bits(y.type))).bit_count() == 1
        return dag.setcc(left, 0, conditions.inverse(code, True)) if is_one_bit else None
    if x is right:
        return dag.setcc(y, 0, code)
    if constant(right) == 0 and left.opcode == "xor":
        return dag.setcc(x, y, code)
    if y.opcode == right.opcode == "Constant" and left.has_one_use:
        undoing = {"add": "sub", "sub": "add", "xor": "xor"}[left.opcode]
        return dag.setcc(x, dag.binary(undoing, right, y), code)
    return None


@RULES.on("setcc")
def compare_with_itself(dag: DAG, node: Node) -> Replacement:
    """Only a NaN can make a difference, and an ordered constant is none."""
    left, right, condition = node.operands
    code = condition.name
    if right.opcode == "ConstantFP" and code in ("SETO", "SETUO"):
        is_number = dag.setcc(right, right, "SETO")
        return dag.setcc(left, left, code) if constant(is_number) else None
    if left is not right or is_integer(left.type):
        return None
    if_equal, if_nan = conditions.holds(code, 0, 0), bool(conditions.OUTCOMES[code] & conditions.UNORDERED)
    ignores_nan = code == conditions.without_nan(code) and code not in ("SETO", "SETUO")
    if if_equal == if_nan or ignores_nan:
        return dag.integer(if_equal, node.type)
    return dag.setcc(left, left, "SETUO" if if_nan else "SETO")


@RULES.on("select")
def select_on_inverse(dag: DAG, node: Node) -> Replacement:
    """!c ? a : b is c ? b : a."""
    condition, yes, no = node.operands
    if constant_operand(condition, "xor") == -1:
        return dag.select(condition.operands[0], no, yes, node.flags)
    return None


@RULES.on("select")
def select_as_logic(dag: DAG, node: Node) -> Replacement:
    """c ? true : b is c | b, c ? a : false is c & a, and so on. As an arm, c itself is a constant."""
    condition, yes, no = node.operands
    if node.type != "i1":
        return None
    for taken_if, arm, other in ((True, yes, no), (False, no, yes)):
        if arm.opcode == "Constant" or arm is condition:
            is_true = bool(arm.number) if arm.opcode == "Constant" else taken_if
            chooses = condition if is_true == taken_if else dag.invert(condition)
            return dag.binary("or" if is_true else "and", chooses, dag.freeze(other))
    return None


@RULES.on("select")
def select_as_extension(dag: DAG, node: Node) -> Replacement:
    """c ? 1 : 0 is zext(c), and c ? -1 : 0 is sext(c)."""
    condition, yes, no = node.operands
    if dag.has_legal_operations:
        return None
    if constant(no) == 0 and constant(yes) in (1, -1):
        return dag.resize(condition, node.type, "zero" if yes.number == 1 else "sign")
    if constant(yes) == 0 and constant(no) in (1, -1):
        return dag.resize(dag.invert(condition), node.type, "zero" if no.number == 1 else "sign")
    return None


@RULES.on("select")
def select_by_one_bit(dag: DAG, node: Node) -> Replacement:
    """x < 0 ? y : 0 masks y with the sign of x, and a test of another bit shifts that to the sign first."""
    condition, yes, no = node.operands
    if condition.opcode != "setcc" or constant(condition.operands[1]) != 0:
        return None
    (x, _, code), width = condition.operands, bits(node.type)
    bit = (constant_operand(x, "and") or 0) & ones(width)
    if code.name == "SETEQ" and constant(yes) == 0 and x.type == node.type and bit.bit_count() == 1:
        x, yes = dag.shift("shl", x.operands[0], width - bit.bit_length()), no
    elif code.name != "SETLT" or constant(no) != 0 or bits(x.type) < width:
        return None
    return dag.binary("and", dag.resize(dag.shift("sra", x, bits(x.type) - 1), node.type), yes)


@RULES.on("sign_extend")
def spread_the_sign(dag: DAG, node: Node) -> Replacement:
    """x < 0, as all ones or none, is the sign of x in every bit."""
    test = node.operands[0]
    if test.opcode != "setcc" or test.operands[2].name != "SETLT" or constant(test.operands[1]) != 0:
        return None
    if (x := test.operands[0]).type != node.type or is_vector(x.type):
        return None
    return x if sign_bits(dag, x) == bits(x.type) else dag.shift("sra", x, bits(x.type) - 1)


@RULES.on("select")
def select_the_operand(dag: DAG, node: Node) -> Replacement:
    """c ? f(a, x) : f(b, x) is f(c ? a : b, x)."""
    condition, yes, no = node.operands
    if yes.opcode != no.opcode or yes.opcode not in _BINARY or not all(v.has_one_use for v in node.operands):
        return None
    pairs = list(zip(yes.operands, no.operands, strict=True))
    if not any(a is b for a, b in pairs):
        return None
    operands = [dag.select(condition, a, b) for a, b in pairs]
    return dag.op(yes.opcode, node.type, *operands, flags=yes.node.flags & no.node.flags)


@RULES.on("select")
def select_in_sequence(dag: DAG, node: Node) -> Replacement:
    """c & d ? a : b is c ? (d ? a : b) : b, and likewise for an `or`."""
    condition, yes, no = node.operands
    if condition.opcode not in ("and", "or") or not condition.has_one_use or node.type == "i1":
        return None
    if not dag.lowering.is_legal_type(node.type) and not is_vector(node.type) and bits(node.type) > 64:
        return None
    first, second = condition.operands
    inner = dag.select(second, yes, no, node.flags)
    yes, no = (inner, no) if condition.opcode == "and" else (yes, inner)
    return dag.select(first, yes, no, node.flags)


@RULES.on("select")
def wrapping_select_as_minimum(dag: DAG, node: Node) -> Replacement:
    """x < C ? x : x - C is the smaller of the two, as x - C wraps round wherever x is chosen."""
    condition, yes, no = node.operands
    if condition.opcode != "setcc" or (bound := constant(condition.operands[1])) is None:
        return None
    x, _, code = condition.operands
    kept, reduced, step = (yes, no, -bound) if code.name == "SETULT" else (no, yes, ~bound)
    if code.name not in ("SETULT", "SETUGT") or kept is not x or constant_operand(reduced, "add") != step:
        return None
    return dag.binary("umin", yes, no) if reduced.operands[0] is x and step else None
