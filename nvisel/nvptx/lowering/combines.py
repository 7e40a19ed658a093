"""The combines that NVPTX adds to the generic ones."""

from __future__ import annotations

from nvisel.dag.combine.table import Rules, both_ways, constant, constant_operand
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.knownbits import is_non_negative
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import error
from nvisel.nvptx.hooks import allows_fma, flushes_denormals, needs_exact_root
from nvisel.nvptx.lowering.packed import permute
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.valuetypes import bits

RULES = Rules()

_PAIRS = ("v2f16", "v2bf16", "v2i16", "v2f32", "v2i32")
_DOUBLED = {
    "load": "NVPTXISD::LoadV2",
    "store": "NVPTXISD::StoreV2",
    "NVPTXISD::StoreParam": "NVPTXISD::StoreParamV2",
    **{f"NVPTXISD::{kind}V2": f"NVPTXISD::{kind}V4" for kind in ("Load", "Store", "LoadParam", "StoreParam")},
    **{f"NVPTXISD::{kind}V4": f"NVPTXISD::{kind}V8" for kind in ("Load", "Store")},
}
"""The form of each access that moves twice as many registers."""
_MOST_FUSED_USES = 4


def _narrow_factor(value: Value, half: int) -> str | None:
    """The opcode that extended a value from no more than `half` bits, if one did."""
    if value.opcode in ("sign_extend", "zero_extend") and bits(value.operands[0].type) <= half:
        return value.opcode
    return None


@RULES.on("mul", "shl", over="sign_extend zero_extend")
def widening_multiply(dag: DAG, node: Node) -> Replacement:
    """ext(a) * ext(b) is mul.wide, and so is such a product with a small constant, or a shift by one."""
    (left, right), half = node.operands, bits(node.type) // 2
    extension = _narrow_factor(left, half)
    if extension is None or node.type not in ("i32", "i64") or not dag.context.options.opt_level:
        return None
    if any(each.opcode == "sign_extend" and is_non_negative(dag, each.operands[0]) for each in node.operands):
        return None  # It is about to become a zero extension.
    if right.opcode == "Constant":
        factor = right.number if node.opcode == "mul" else 1 << right.number
        if factor != (vts.signed if extension == "sign_extend" else vts.unsigned)(factor, half):
            return None
        right = dag.constant(factor, node.type)
    elif node.opcode == "shl" or _narrow_factor(right, half) != extension:
        return None
    opcode = f"NVPTXISD::MUL_WIDE_{'SIGNED' if extension == 'sign_extend' else 'UNSIGNED'}"
    return dag.op(opcode, node.type, dag.resize(left, f"i{half}"), dag.resize(right, f"i{half}"))


@RULES.on("mul", over="add select")
def multiply_by_successor(dag: DAG, node: Node) -> Replacement:
    """x * (y + 1) is the mad x * y + x, also when a select stands between."""
    if node.type not in ("i16", "i32", "i64") or not dag.context.options.opt_level:
        return None
    for x, factor in both_ways(node):
        if constant_operand(factor, "add") == 1:
            return dag.binary("add", dag.binary("mul", x, factor.operands[0]), x)
        if factor.opcode == "select":
            condition, *arms = factor.operands
            for one, other in (arms, arms[::-1]):
                if constant(one) == 1 and constant_operand(other, "add") == 1:
                    yes, no = (x if arm is one else dag.binary("mul", x, arm) for arm in arms)
                    return dag.select(condition, yes, no)
    return None


@RULES.on("add", over="select")
def add_selected_product(dag: DAG, node: Node) -> Replacement:
    """select(c, 0, a * b) + x puts the addition beside the product, to make a mad."""
    if node.type != "i32" or not dag.context.options.opt_level:
        return None
    for select, x in both_ways(node):
        if select.opcode == "select" and select.has_one_use:
            condition, *arms = select.operands
            for zero, product in (arms, arms[::-1]):
                if constant(zero) == 0 and product.opcode == "mul" and product.has_one_use:
                    yes, no = (dag.binary("add", arm, x) for arm in arms)
                    return dag.select(condition, yes, no)
    return None


@RULES.on("fadd")
def contract_by_fma_level(dag: DAG, node: Node) -> Replacement:
    """a * b + c is an fma even without `contract`, if the options allow and only a few sums use a * b."""
    for product, addend in both_ways(node):
        if product.opcode == "fmul" and node.type in ("f32", "f64") and allows_fma(dag.context):
            users = product.users
            if sum(users.values()) <= _MOST_FUSED_USES and all(user.opcode == "fadd" for user in users):
                return dag.op("fma", node.type, *product.operands, addend)
    return None


def _refinements(dag: DAG, vt: str) -> tuple[bool | None, int]:
    """What "reciprocal-estimates" says of a type's roots: whether to estimate them, and in how many steps."""
    setting = dag.context.function.attributes.get("reciprocal-estimates") or "default"
    for entry in setting.split(","):
        name, _, steps = entry.partition(":")
        if steps and not (len(steps) == 1 and steps.isdecimal()):
            raise error(f"'{entry}' in \"reciprocal-estimates\" needs one digit after its colon", dag.span)
        if name in ("all", "none", "default"):
            return {"all": True, "none": False}.get(name), int(steps or 0)
        if name.removeprefix("!") in ("sqrt", "sqrtf" if vt == "f32" else "sqrtd"):
            return not name.startswith("!"), int(steps or 0)
    return None, 0


def _refined(dag: DAG, value: Value, estimate: Value, as_root: bool, flags: frozenset[str]) -> Value:
    """One step of Newton's method from an estimate of 1 / sqrt(value), to that or to the root itself."""
    root = dag.binary("fmul", value, estimate, flags)
    off = dag.binary("fadd", dag.binary("fmul", root, estimate, flags), dag.real(-3, value.type), flags)
    half = dag.binary("fmul", root if as_root else estimate, dag.real(-0.5, value.type), flags)
    return dag.binary("fmul", half, off, flags)


def _root_estimate(dag: DAG, value: Value, reciprocal: bool, flags: frozenset[str]) -> Value | None:
    if value.type not in ("f32", "f64") or dag.has_legal_operations:
        return None
    is_wanted, steps = _refinements(dag, value.type)
    if is_wanted is False or (is_wanted is None and needs_exact_root(dag.context)):
        return None
    inverts = reciprocal or steps > 0
    dag.locate(value.node)
    if value.type == "f32":
        root, flush = "rsqrt" if inverts else "sqrt", ".ftz" if flushes_denormals(dag.context) else ""
        estimate = dag.intrinsic(f"llvm.nvvm.{root}.approx{flush}.f", "f32", value)
    else:
        estimate = dag.intrinsic("llvm.nvvm.rsqrt.approx.d", "f64", value)
        estimate = estimate if inverts else dag.intrinsic("llvm.nvvm.rcp.approx.ftz.d", "f64", estimate)
    for step in range(1, steps + 1):
        estimate = _refined(dag, value, estimate, step == steps and not reciprocal, flags)
    return estimate


@RULES.on("fsqrt")
def estimate_root(dag: DAG, node: Node) -> Replacement:
    """The estimate is not trusted at zero or for a denormal."""
    (value,), vt = node.operands, node.type
    is_allowed = "afn" in node.flags and ("ninf" in node.flags or dag.context.allows("no-infs"))
    estimate = _root_estimate(dag, value, reciprocal=False, flags=node.flags) if is_allowed else None
    if estimate is None:
        return None
    if vt == "f32" and flushes_denormals(dag.context):
        is_tiny = dag.setcc(value, dag.real(0, vt), "SETEQ")
    else:
        least_normal = 2.0 ** (-126 if vt == "f32" else -1022)
        is_tiny = dag.setcc(dag.op("fabs", vt, value), dag.real(least_normal, vt), "SETLT")
    return dag.select(is_tiny, dag.real(0, vt), estimate)


@RULES.on("fdiv")
def estimate_reciprocal_root(dag: DAG, node: Node) -> Replacement:
    """x / sqrt(y) is x * rsqrt(y), and x / (z * sqrt(y)) is x * (rsqrt(y) / z)."""
    (left, divisor), flags = node.operands, node.flags
    factors = both_ways(divisor.node) if divisor.opcode == "fmul" else [(divisor, None)]
    root, factor = next((each for each in factors if each[0].opcode == "fsqrt"), (None, None))
    if not root or "arcp" not in flags:
        return None
    (value,) = root.operands
    if factor and "reassoc" in flags & divisor.node.flags and divisor.has_one_use and root.has_one_use:
        is_magnitude = factor.opcode == "fabs" and factor.has_one_use
        if is_magnitude or factor is value:  # It is not negative, so it can go under the root.
            z = factor.operands[0] if is_magnitude else factor
            value, factor = dag.binary("fmul", dag.binary("fmul", z, z, flags), value, flags), None
    estimate = _root_estimate(dag, value, reciprocal=True, flags=flags)
    if estimate and factor:
        dag.locate(divisor.node)
        estimate = dag.binary("fdiv", estimate, factor, flags)
    dag.locate(node)
    return estimate and dag.binary("fmul", left, estimate, flags)


@RULES.on("and")
def bytes_load_as_unsigned(dag: DAG, node: Node) -> Replacement:
    """A vector load clears the top of each byte's register, so a mask of 0xFF does nothing."""
    value = node.operands[0]
    byte = value.operands[0] if value.opcode == "any_extend" else value
    is_byte = byte.opcode.startswith("NVPTXISD::LoadV") and byte.memory.type == "v2i8"
    return dag.resize(byte, node.type) if is_byte and constant(node.operands[1]) == 0xFF else None


@RULES.on("srem", "urem")
def remainder_from_quotient(dag: DAG, node: Node) -> Replacement:
    """x % y is x - x / y * y, where that quotient is computed anyway."""
    x, y = node.operands
    quotient = dag.existing(f"{node.opcode[0]}div", node.type, x, y)
    if quotient is None or dag.context.options.opt_level < 2:
        return None
    return dag.binary("sub", x, dag.binary("mul", quotient, y))


@RULES.on("setcc")
def compare_pairs(dag: DAG, node: Node) -> Replacement:
    """One setp compares both lanes of a pair of halves."""
    vt, subtarget = node.operands[0].type, dag.context.subtarget
    if (vt == "v2f16" and subtarget.has("allowFP16Math")) or (vt == "v2bf16" and subtarget.sm >= 90):
        both = dag.node(f"NVPTXISD::SETP_{vt[2:].upper()}X2", ("i1", "i1"), node.operands)
        return dag.vector(both.results)
    return None


@RULES.on("addrspacecast")
def cast_back(dag: DAG, node: Node) -> Replacement:
    """A cast to another address space and back is no cast."""
    (inner,) = node.operands
    returns = inner.opcode == "addrspacecast" and inner.spaces[0] == node.spaces[1]
    return inner.operands[0] if returns else None


@RULES.on("extract_vector_elt")
def shift_lane_down(dag: DAG, node: Node) -> Replacement:
    """A lane of an integer is shifted out of it, unless a register holds the vector as it is."""
    (vector, index), element = node.operands, vts.scalar(node.operands[0].type)
    if vector.opcode != "bitcast" or not constant(index) or dag.lowering.is_legal_type(vector.type):
        return None
    if vector.operands[0].type not in ("i16", "i32", "i64") or vector.type == "v8i8":
        return None
    shifted = dag.shift("sra", vector.operands[0], index.number * bits(element))
    return dag.resize(dag.bitcast(dag.resize(shifted, vts.integer(bits(element))), element), node.type, "any")


@RULES.on("vselect")
def select_bytes_as_words(dag: DAG, node: Node) -> Replacement:
    """A select of four bytes is four selects of words."""
    if node.type != "v4i8":
        return None
    # Its indices are i32s, and so these lanes are not the ones that a comparison takes.
    tests, *arms = node.operands
    columns = [
        [dag.op("extract_vector_elt", "i8", arm, dag.constant(at, "i32")) for at in range(4)] for arm in arms
    ]
    rows = zip(dag.lanes(tests), *columns, strict=True)
    picked = [
        dag.select(test, dag.resize(a, "i32", "any"), dag.resize(b, "i32", "any")) for test, a, b in rows
    ]
    return dag.vector([dag.resize(each, "i8") for each in picked])


def _without_bitcast(value: Value) -> Value:
    return value.operands[0] if value.opcode == "bitcast" else value


def _low_half(lane: Value) -> Value | None:
    """The word whose low half a lane is."""
    lane = _without_bitcast(lane)
    is_half = lane.opcode == "truncate" and lane.type == "i16" and lane.operands[0].type == "i32"
    return lane.operands[0] if is_half else None


@RULES.on("build_vector")
def permute_halves(dag: DAG, node: Node) -> Replacement:
    """A pair that is built from halves of two words is one prmt."""
    is_ready = dag.has_legal_operations and node.type in _PAIRS
    if not is_ready or not all(lane.has_one_use for lane in node.operands):
        return None
    words, selector = [], 0x5410
    for at, word in enumerate(map(_low_half, node.operands)):
        if word is None:
            return None
        if constant_operand(word, "srl") == 16:
            word, selector = word.operands[0], selector + (0x22 << 8 * at)
        words.append(word)
    return dag.bitcast(permute(dag, words[0], words[1], selector), node.type)


def _can_double(dag: DAG, pair: str, count: int) -> bool:
    """Whether an access of so many pairs has a form with each lane in a register of its own."""
    return dag.has_legal_operations and pair in _PAIRS and (count < 4 or bits(pair) == 64)


def _lane_memory(node: Node, pair: str) -> object:
    return node.memory._replace(type=vts.scalar(pair)) if "Param" in node.opcode else node.memory


@RULES.on(*(opcode for opcode in _DOUBLED if "load" in opcode.lower()))
def unpack_in_load(dag: DAG, node: Node) -> Replacement:
    """Pairs that are only taken apart are loaded as separate lanes."""
    if node.type not in _PAIRS:
        return None
    pairs = [result for result in node.results if result.type == node.type]
    if not _can_double(dag, node.type, len(pairs)) or node.memory.ordering:
        return None
    if any(user.opcode != "extract_vector_elt" for pair in pairs for user in pair.users):
        return None
    count = 2 * len(pairs)
    types = (vts.scalar(node.type),) * count + node.types[len(pairs) :]
    results = dag.node(_DOUBLED[node.opcode], types, node.operands, _lane_memory(node, node.type)).results
    return [dag.vector(results[at : at + 2]) for at in range(0, count, 2)] + results[count:]


@RULES.on(*(opcode for opcode in _DOUBLED if "store" in opcode.lower()))
def pack_in_store(dag: DAG, node: Node) -> Replacement:
    """Pairs that are built only to be stored are stored as lanes, unless a prmt or a cvt builds them."""
    first = 3 if "Param" in node.opcode else 1
    pairs = node.operands[first:-1]
    if not _can_double(dag, pairs[0].type, len(pairs)) or node.memory.ordering:
        return None
    if any(pair.opcode != "build_vector" or not pair.has_one_use for pair in pairs):
        return None
    lanes = [lane for pair in pairs for lane in pair.operands]
    if any(_low_half(lane) or _without_bitcast(lane).opcode == "fp_round" for lane in lanes):
        return None
    operands = [*node.operands[:first], *lanes, node.operands[-1]]
    return dag.node(_DOUBLED[node.opcode], node.types, operands, _lane_memory(node, pairs[0].type)).results


@RULES.on("NVPTXISD::StoreParam", "NVPTXISD::StoreParamV2", "NVPTXISD::StoreParamV4")
def skip_undefined_argument(dag: DAG, node: Node) -> Replacement:
    chain, _, _, *values, glue = node.operands
    return (chain, glue) if all(value.opcode == "undef" for value in values) else None
