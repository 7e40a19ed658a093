"""The combines that only some releases of LLVM have. Each asks the `Release` once its shape has matched."""

from __future__ import annotations

from nvisel.dag.combine.table import Rules, both_ways, constant
from nvisel.dag.factory import DAG, Replacement
from nvisel.dag.knownbits import ANALYSES
from nvisel.dag.legalize.vectors import insert_on_the_stack, suits_the_stack
from nvisel.dag.node import Node, Value
from nvisel.diagnostics import note, warning
from nvisel.nvptx.lowering.operations import mark_hidden_nan
from nvisel.nvptx.release import Release, release_of
from nvisel.semantics import conditions, spaces
from nvisel.semantics.knownbits import Known
from nvisel.semantics.valuetypes import bits, is_vector

RULES = Rules()
THREE_WAY = {
    **{
        f"f{name}{ending}": f"NVPTXISD::F{name.upper()}NUM3"
        for name in ("min", "max")
        for ending in ("num", "imumnum")
    },
    **{f"f{name}imum": f"NVPTXISD::F{name.upper()}IMUM3" for name in ("min", "max")},
}
_LONGEST_SEARCH = 8192


def _release(dag: DAG) -> Release:
    return release_of(dag.context.description)


def has_three_way_extremes(dag: DAG, vt: str) -> bool:
    subtarget = dag.context.subtarget
    return vt == "f32" and subtarget.sm >= 100 and subtarget.ptx >= 88 and _release(dag).joins_extremes


@RULES.on(*THREE_WAY)
def three_way_extreme(dag: DAG, node: Node) -> Replacement:
    """min(min(a, b), c) is one instruction."""
    for inner, other in both_ways(node):
        if inner.opcode == node.opcode and inner.has_one_use and has_three_way_extremes(dag, node.type):
            operands = (*inner.operands, other) if inner is node.operands[0] else (other, *inner.operands)
            return dag.op(THREE_WAY[node.opcode], node.type, *operands, flags=node.flags)
    return None


def reduce_by_tree(dag: DAG, node: Node) -> Replacement:
    """The least or greatest of some floats, by joining neighbours: three at a time where that is one step."""
    vt, lanes, flags, opcode = node.type, node.operands, node.flags, node.name
    if opcode not in THREE_WAY or vt not in ("f32", "f64") or not _release(dag).reduces_in_the_dag:
        return None
    while len(lanes) > 1:
        count = 3 if len(lanes) > 2 and has_three_way_extremes(dag, vt) else 2
        step, whole = THREE_WAY[opcode] if count == 3 else opcode, len(lanes) - len(lanes) % count
        joined = [dag.op(step, vt, *lanes[at : at + count], flags=flags) for at in range(0, whole, count)]
        lanes = joined + lanes[whole:]
    return lanes[0]


@RULES.on("sign_extend", "zero_extend")
def widen_exact_product(dag: DAG, node: Node) -> Replacement:
    """The extension of a product that does not wrap is mul.wide, and so is that of a constant shift."""
    (product,), is_signed = node.operands, node.opcode == "sign_extend"
    if product.opcode not in ("mul", "shl") or ("nsw" if is_signed else "nuw") not in product.node.flags:
        return None
    if not product.has_one_use or (product.type, node.type) not in (("i16", "i32"), ("i32", "i64")):
        return None
    left, right = product.operands
    if product.opcode == "shl":
        if right.opcode != "Constant":
            return None
        right = dag.constant(1 << right.number, product.type)
    if not dag.context.parent.options.opt_level or not _release(dag).widens_exact_products:
        return None
    return dag.op(f"NVPTXISD::MUL_WIDE_{'SIGNED' if is_signed else 'UNSIGNED'}", node.type, left, right)


@RULES.on("select")
def clamped_shift(dag: DAG, node: Node) -> Replacement:
    """PTX's shifts give zero for an amount past the width, so they need no guard that does the same."""
    test, yes, no = node.operands
    if test.opcode != "setcc" or node.type not in ("i16", "i32", "i64"):
        return None
    (amount, bound, code), width = test.operands, bits(node.type)
    guards = {("SETUGT", width - 1): (no, yes), ("SETULT", width): (yes, no)}
    if (guard := guards.get((code.name, constant(bound) or 0))) is None:
        return None
    shift, zero = guard
    if shift.opcode not in ("shl", "srl") or constant(zero) != 0:
        return None
    by = shift.operands[1]
    if (
        amount not in (by, by.operands[0] if by.opcode == "truncate" else by)
        or not _release(dag).clamps_shifts
    ):
        return None
    return dag.op(f"NVPTXISD::{shift.opcode.upper()}_CLAMP", node.type, *shift.operands)


def _depends_on(start: list[Value], loads: tuple[Node, Node]) -> bool:
    pending = [each.node for each in start]
    seen: set[Node] = set()
    while pending and len(seen) < _LONGEST_SEARCH:
        if (node := pending.pop()) in loads:
            return True
        if node not in seen:
            seen.add(node)
            pending += [each.node for each in node.operands]
    return bool(pending)


@RULES.on("select")
def select_the_address(dag: DAG, node: Node) -> Replacement:
    """A choice between two loads is one load from a choice of addresses."""
    test, yes, no = node.operands
    if not yes.opcode == no.opcode == "load" or not (yes.has_one_use and no.has_one_use):
        return None
    (chain, first), (other_chain, second), a, b = yes.operands, no.operands, yes.memory, no.memory
    if chain is not other_chain or not (a.is_simple and b.is_simple) or first.type != second.type:
        return None
    if (a.type, a.address_space) != (b.type, b.address_space) or {a.extension, b.extension} == {
        "sign",
        "zero",
    }:
        return None
    if a.address_space != spaces.GENERIC and not _release(dag).selects_addresses_in_any_space:
        return None
    if _depends_on([test, first, second], (yes.node, no.node)):
        return None
    memory = a._replace(
        align=min(a.align, b.align),
        invariant=a.invariant and b.invariant,
        extension=b.extension if a.extension == "any" else a.extension,
    )
    load = dag.load(node.type, chain, dag.select(test, first, second), memory)
    for old in (yes, no):
        dag.replace(old.node.results[1], load.results[1])
    return load


def _untruncated(value: Value, flag: str) -> Value | None:
    """The source of a truncation that loses nothing."""
    return value.operands[0] if value.opcode == "truncate" and flag in value.node.flags else None


@RULES.on("sint_to_fp", "uint_to_fp")
def convert_untruncated(dag: DAG, node: Node) -> Replacement:
    source = _untruncated(node.operands[0], "nsw" if node.opcode == "sint_to_fp" else "nuw")
    if source and dag.lowering.is_legal_type(source.type) and _release(dag).looks_through_exact_truncations:
        return dag.op(node.opcode, node.type, source)
    return None


@RULES.on("setcc")
def compare_untruncated(dag: DAG, node: Node) -> Replacement:
    left, right, code = node.operands
    is_unsigned, is_equality = code.name in conditions.UNSIGNED, code.name in ("SETEQ", "SETNE")
    for flag, extension, applies in (
        ("nsw", "sign", not is_unsigned),
        ("nuw", "zero", is_unsigned or is_equality),
    ):
        source = _untruncated(left, flag) if applies else None
        if source is None or is_vector(source.type) or not dag.lowering.is_legal_type(source.type):
            continue
        other = (
            dag.resize(right, source.type, extension)
            if right.opcode == "Constant"
            else _untruncated(right, flag)
        )
        if other and other.type == source.type and _release(dag).looks_through_exact_truncations:
            return dag.setcc(source, other, code.name)
    return None


_CASTS = ("truncate", "any_extend", "sign_extend", "zero_extend", "bitcast")
_LOADS = ("load", "NVPTXISD::LoadV2", "NVPTXISD::LoadV4")


def _proxied(dag: DAG, chain: Value, value: Value) -> Value | None:
    """The same value, with a ProxyReg on each load that it is pieced together from."""
    if value.opcode == "Constant":
        return value
    if value.opcode in _LOADS:
        return dag.op("NVPTXISD::ProxyReg", value.type, chain, value)
    is_vector_step = dag.has_legal_types and value.opcode in ("build_vector", "extract_vector_elt")
    if not is_vector_step and value.opcode not in (*_CASTS, "shl", "srl", "sra", "or"):
        return None
    operands = [each for operand in value.operands if (each := _proxied(dag, chain, operand))]
    if len(operands) < len(value.operands):
        return None
    dag.locate(value.node)
    return dag.op(value.opcode, value.type, *operands)


@RULES.on("NVPTXISD::ProxyReg")
def sink_proxy(dag: DAG, node: Node) -> Replacement:
    """Only the loads of a call's result stay inside the call's scope."""
    chain, value = node.operands
    return _proxied(dag, chain, value) if value.opcode not in _LOADS and _release(dag).sinks_proxies else None


@RULES.on("fneg", "fabs")
def mark_late_sign_change(dag: DAG, node: Node) -> Replacement:
    """Fusing a difference makes a negation, which legalisation may no longer see."""
    return mark_hidden_nan(dag, node) if dag.has_legal_operations else None


@RULES.on("store")
def round_in_store(dag: DAG, node: Node) -> Replacement:
    """LLVM leaves a rounding to the store unless the target forbids that, though no `st` rounds."""
    chain, value, pointer = node.operands
    if value.opcode != "fp_round" or not value.has_one_use:
        return None
    (wide,), stored = value.operands, node.memory.type
    if not dag.lowering.is_legal_type(wide.type) or not dag.lowering.is_legal_access(
        "truncate", wide.type, stored
    ):
        return None
    if not _release(dag).stores_without_rounding:
        return None
    why = note(f"this LLVM lacks setTruncStoreAction(MVT::{wide.type}, MVT::{stored}, Expand)")
    dag.context.warn(
        warning("llc stores the low bits of this value and does not round it", value.node.span, [why])
    )
    return dag.store(chain, wide, pointer, node.memory)


@RULES.on("insert_vector_elt")
def insert_all_on_the_stack(dag: DAG, node: Node) -> Replacement:
    """A run of insertions, several at variable lanes, shares one stack slot."""
    run: list[Value] = [node]
    while (inner := run[-1].operands[0]).opcode == "insert_vector_elt":
        run.append(inner)
    variable = [each for each in run if each.operands[2].opcode != "Constant"]
    if node not in variable or len(variable) < 2 or dag.has_legal_types or node.type == "v4i8":
        return None
    if not suits_the_stack(node, node.operands[2]) or not _release(dag).shares_insertion_slots:
        return None
    return insert_on_the_stack(dag, run[::-1])


def _loaded_bits(dag: DAG, value: Value, depth: int) -> Known:
    width = bits(value.memory.type) // (len(value.node.results) - 1)
    is_known = width < bits(value.type) and value.memory.extension != "sign"
    return (-1 << width if is_known and _release(dag).knows_bits_of_vector_loads else 0), 0


ANALYSES.update({f"NVPTXISD::LoadV{count}": _loaded_bits for count in (2, 4, 8)})
