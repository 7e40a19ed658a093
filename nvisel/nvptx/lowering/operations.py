"""The scalar operations that NVPTX lowers in a way of its own."""

from __future__ import annotations

import math

from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.legalize import floating
from nvisel.dag.legalize.expansions import expand_funnel_shift
from nvisel.dag.node import Node
from nvisel.diagnostics import error, note, warning
from nvisel.nvptx.refusal import require
from nvisel.nvptx.release import release_of
from nvisel.semantics import spaces
from nvisel.semantics.valuetypes import CHAIN, GLUE, bits

_CONTRACT = frozenset({"contract"})
_ARITHMETIC = frozenset(
    {"fadd", "fsub", "fmul", "fdiv", "fma", "fsqrt", "ftrunc", "fminnum", "fmaxnum", "fexp2", "setcc"}
)
_PERMUTATIONS = {
    f"llvm.nvvm.prmt{suffix}": mode
    for mode, suffix in enumerate(("", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"))
}


def count_in_a_word(dag: DAG, node: Node) -> Replacement:
    """Compute a 16-bit ctlz or ctpop in 32 bits, since PTX has no 16-bit clz or popc."""
    if node.opcode == "ctlz" and "zero_undef" in node.flags:
        word = dag.shift("shl", dag.resize(node.operands[0], "i32", "any"), 16)
        return dag.resize(dag.op("ctlz", "i32", word), node.type)
    count = dag.op(node.opcode, "i32", dag.resize(node.operands[0], "i32"))
    return dag.resize(dag.binary("sub", count, 16 * (node.opcode == "ctlz")), node.type)


def count_to_a_word(dag: DAG, node: Node) -> Replacement:
    """Give a 64-bit ctlz or ctpop the 32-bit result of clz.b64 and popc.b64, and extend it."""
    return dag.resize(dag.op(node.opcode, "i32", node.operands[0]), node.type)


def funnel_shift_by_words(dag: DAG, node: Node) -> Replacement:
    """A constant amount picks three of the four words, and two 32-bit funnel shifts do the rest."""
    high, low, amount = node.operands
    if amount.opcode != "Constant":
        return expand_funnel_shift(dag, node)
    upper, lower = (dag.node("NVPTXISD::UNPACK_VECTOR", ("i32", "i32"), (each,)) for each in (high, low))
    words = [*lower.results, *upper.results]
    first, middle, last = words[1:] if (node.opcode == "fshl") == (amount.number & 63 < 32) else words[:3]
    count = dag.constant(amount.number & 31, "i32")
    top = dag.op(node.opcode, "i32", last, middle, count)
    bottom = dag.op(node.opcode, "i32", middle, first, count)
    return dag.op("NVPTXISD::BUILD_VECTOR", "i64", bottom, top)


def select_predicate(dag: DAG, node: Node) -> Replacement:
    """There is no selp of predicates: select before truncating, or else use logic."""
    condition, yes, no = node.operands
    if yes.opcode == no.opcode == "truncate":
        vt = min(yes.operands[0].type, no.operands[0].type, key=bits)
        yes, no = (dag.resize(each.operands[0], vt) for each in (yes, no))
        return dag.resize(dag.select(condition, yes, no), "i1")
    with dag.standing_for(yes.node):
        yes = dag.freeze(yes)
    with dag.standing_for(no.node):
        no = dag.freeze(no)
    otherwise = dag.invert(condition)
    return dag.binary("or", dag.binary("and", condition, yes), dag.binary("and", otherwise, no))


def copy_sign(dag: DAG, node: Node) -> Replacement:
    if node.operands[1].type != node.type:
        return floating.change_sign_bit(dag, node)
    return dag.op("NVPTXISD::FCOPYSIGN", node.type, *node.operands)


def round_half_away(dag: DAG, node: Node) -> Replacement:
    """Add a half and truncate, except where the sum would round: below a half, and past the fraction."""
    (value,), vt = node.operands, node.type
    magnitude, half = dag.op("fabs", vt, value), dag.real(0.5, vt)
    if vt == "f32":
        sign = dag.binary("and", dag.as_integer(value), 1 << 31)
        signed_half = dag.bitcast(dag.binary("or", sign, half.number), vt)
        rounded = dag.op("ftrunc", vt, dag.binary("fadd", value, signed_half))
        rounded = dag.select(dag.setcc(magnitude, dag.real(2.0**23, vt), "SETOGT"), value, rounded)
        return dag.select(dag.setcc(magnitude, half, "SETOLT"), dag.op("ftrunc", vt, value), rounded)
    rounded = dag.op("ftrunc", vt, dag.binary("fadd", magnitude, half))
    rounded = dag.select(dag.setcc(magnitude, half, "SETOLT"), dag.real(0, vt), rounded)
    rounded = dag.binary("fcopysign", rounded, value)
    return dag.select(dag.setcc(magnitude, dag.real(2.0**52, vt), "SETOGT"), value, rounded)


def remainder(dag: DAG, node: Node) -> Replacement:
    """x - trunc(x / y) * y, or x itself if y is infinite."""
    (x, y), vt, flags = node.operands, node.type, node.flags
    quotient = dag.op("ftrunc", vt, dag.binary("fdiv", x, y, flags), flags=flags)
    rest = dag.binary("fsub", x, dag.binary("fmul", quotient, y, flags | _CONTRACT), flags | _CONTRACT)
    if "ninf" in flags or dag.context.allows("unsafe"):
        return rest
    return dag.select(dag.setcc(dag.op("fabs", vt, y), dag.real(math.inf, vt), "SETEQ"), x, rest)


def refuse_inexact_log2(dag: DAG, node: Node) -> Replacement:
    remedy = note("-nvptx-approx-log2f32 allows it")
    raise error("PTX has only an approximate log2, of f32", node.span, [remedy])


def mark_hidden_nan(dag: DAG, node: Node) -> Replacement:
    """Add `nnan` to an fneg or fabs beside arithmetic, which may change a NaN's bits anyway.

    A description may keep PTX's `neg` and `abs`, which alter a NaN, for nodes with that flag.
    """
    (value,) = node.operands
    is_hidden = value.opcode in _ARITHMETIC and value.has_one_use
    is_hidden = is_hidden or all(user.opcode in _ARITHMETIC for user in node.users)
    if is_hidden and release_of(dag.context.description).selects_by_flag(node.opcode, "hasNoNaNs"):
        node.flags |= {"nnan"}
    return None


def atomic_subtract(dag: DAG, node: Node) -> Replacement:
    chain, pointer, value = node.operands
    return dag.node("atomic_load_add", node.types, (chain, pointer, dag.negate(value)), node.payload).results


def _warn_if_disjoint(dag: DAG, node: Node, source: int, consequence: str) -> bool:
    pair = source, node.spaces[1]
    if spaces.GENERIC in pair or len({*pair}) == 1 or {*pair} == {spaces.SHARED, spaces.SHARED_CLUSTER}:
        return False
    names = [spaces.NAMES.get(space, f"addrspace({space})") for space in pair]
    message = f"a cast from {names[0]} to {names[1]} gives an undefined address"
    dag.context.warn(warning(message, node.span, [note(f"these spaces do not overlap, {consequence}")]))
    return True


def cast_between_spaces(dag: DAG, node: Node) -> Replacement:
    """cvta converts only to and from generic addresses, so any other cast takes two."""
    (pointer,), (source, destination) = node.operands, node.spaces
    if spaces.GENERIC in node.spaces:
        if pointer.opcode == "addrspacecast" and pointer.spaces[0] != spaces.PARAM:
            _warn_if_disjoint(dag, node, pointer.spaces[0], "even by way of a generic pointer")
        return None
    if _warn_if_disjoint(dag, node, source, "so llc silently uses an undefined register too"):
        return dag.undef(node.type)
    generic = dag.address_space_cast(pointer, source, spaces.GENERIC)
    return dag.address_space_cast(generic, spaces.GENERIC, destination)


def local_stack(dag: DAG, node: Node) -> Replacement:
    """Lower alloca, stacksave and stackrestore: PTX's take local addresses, and IR's generic ones."""
    context, opcode = dag.context, f"NVPTXISD::{node.opcode.upper()}"
    what = "dynamic alloca" if node.opcode == "dynamic_stackalloc" else node.opcode
    message, function = f"this target has no {what}", f"{context.function.name} {context.function.value_type}"
    require(
        context.subtarget, lambda t: t.ptx >= 73 and t.sm >= 52, message, node.span, node.opcode, Fn=function
    )
    local, (chain, *operands) = context.pointer_in(spaces.LOCAL), node.operands
    if node.opcode == "stackrestore":
        saved = dag.address_space_cast(operands[0], spaces.GENERIC, spaces.LOCAL)
        return dag.node(opcode, (CHAIN,), (chain, saved))
    if operands:
        operands[0] = dag.resize(operands[0], local)
    address = dag.node(opcode, (local, CHAIN), (chain, *operands))
    return dag.address_space_cast(address, spaces.LOCAL, spaces.GENERIC), address.results[1]


def refuse_stack_address(dag: DAG, node: Node) -> Replacement:
    problem = error("PTX has no stack pointer for 'llvm.stackaddress' to read", node.span)
    raise problem.as_in_llc("stackaddress", IntrinsicName="llvm.stackaddress")


def branch_table(dag: DAG, node: Node) -> Replacement:
    """The list of targets and the brx.idx that uses it, glued so that nothing comes between."""
    (chain, index, *labels), number = node.operands, dag.constant(node.number, "i32")
    chain, glue = dag.node("NVPTXISD::BrxStart", (CHAIN, GLUE), (chain, number)).results
    for label in labels[:-1]:
        chain, glue = dag.node("NVPTXISD::BrxItem", (CHAIN, GLUE), (chain, label, glue)).results
    return dag.node("NVPTXISD::BrxEnd", (CHAIN,), (chain, labels[-1], index, number, glue))


def absolute_value(dag: DAG, node: Node) -> Replacement:
    """Expand abs. A description's `abs_min_poison` serves only where the lowest integer is poison."""
    (value,), vt = node.operands, node.type
    if "zero_undef" in node.flags and "abs_min_poison" in dag.context.description.roots:
        return dag.op("abs_min_poison", vt, value)
    for opcode in ("smax", "umin"):
        if dag.lowering.is_legal(opcode, vt):
            return dag.binary(opcode, value, dag.negate(value))
    sign = dag.shift("sra", value, bits(vt) - 1)
    return dag.binary("sub", dag.binary("xor", value, sign), sign)


def plain_intrinsic(dag: DAG, node: Node) -> Replacement:
    name = node.operands[0].name
    if name in _PERMUTATIONS and not dag.context.description.patterns(name):
        _, *words, selector = node.operands
        low, high, *_ = *words, dag.constant(0, "i32")
        return dag.op("NVPTXISD::PRMT", "i32", low, high, selector, dag.constant(_PERMUTATIONS[name], "i32"))
    return node.operands[1] if name == "llvm.nvvm.internal.addrspace.wrap" else None
