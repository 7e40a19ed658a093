"""Combines for loads and stores, and for what folds into a load: extensions, masks and shifts."""

from __future__ import annotations

from nvisel.dag.combine.chains import FURTHEST_CHAIN, are_apart
from nvisel.dag.combine.demanded import bypass, simplify
from nvisel.dag.combine.table import Rules, constant_operand
from nvisel.dag.factory import DAG, Replacement, part_of
from nvisel.dag.folding import INTEGER_EXTENDS
from nvisel.dag.legalize.memory import is_plain, load_part
from nvisel.dag.node import Memory, Node, Value
from nvisel.semantics import valuetypes as vts
from nvisel.semantics.valuetypes import bits, integer, is_integer, is_vector, ones, trailing_zeros

RULES = Rules()


@RULES.on("load")
def drop_unused_load(dag: DAG, node: Node) -> Replacement:
    return (dag.undef(node.type), node.operands[0]) if node.memory.is_simple and not node.users else None


def _same_start(first: Value, second: Value) -> bool:
    a, b = first.memory, second.memory
    alike = a.address_space == b.address_space and a.is_simple and b.is_simple
    return alike and first.operands[-1] is second.operands[-1]


def _same_place(first: Value, second: Value) -> bool:
    return _same_start(first, second) and bits(first.memory.type) == bits(second.memory.type)


@RULES.on("load", over="store")
def forward_stored_value(dag: DAG, node: Node) -> Replacement:
    """A load of what was just stored is that value. Stores to other places may lie between."""
    chain = store = node.operands[0]
    for _ in range(FURTHEST_CHAIN):
        if store.opcode != "store" or not are_apart(store, node):
            break
        store = store.operands[0]
    if store.opcode != "store" or not _same_start(store, node) or not dag.context.options.opt_level:
        return None
    value, memory = store.operands[1], node.memory
    if bits(memory.type) != bits(store.memory.type):
        is_low_part = bits(memory.type) < bits(store.memory.type) and dag.lowering.is_legal_type(memory.type)
        if is_low_part and all(is_integer(vt) and not is_vector(vt) for vt in (value.type, memory.type)):
            return dag.resize(dag.resize(value, memory.type), node.type, memory.extension or "any"), chain
        return None
    if value.type == node.type:
        return dag.extend_in_register(value, bits(memory.type), memory.extension), chain
    if bits(value.type) == bits(node.type) == bits(memory.type):
        return dag.bitcast(value, node.type), chain
    return None


def reload(dag: DAG, load: Value, vt: str, stored: str, offset: int, extension: str) -> Value:
    """Replace a load on its chain by a new one, of `stored` at `offset` extended to `vt`, and return that."""
    dag.locate(load.node)
    new = load_part(dag, load.node, vt, stored, offset, extension)
    dag.replace(load.node.results[1], new.results[1])
    dag.rewired[load.node] = None
    return new


@RULES.on(*INTEGER_EXTENDS)
def extend_in_load(dag: DAG, node: Node) -> Replacement:
    """ext(load) is an extending load."""
    (load,), wanted = node.operands, node.opcode.partition("_")[0]
    if load.opcode != "load" or not load.has_one_use or is_vector(node.type) or bits(node.type) > 64:
        return None
    memory = load.memory
    if memory.ordering or (dag.has_legal_operations and not is_plain(memory)):
        return None
    if wanted != "any" and memory.extension not in ("", "any", wanted):
        return None
    order, extension = dag.order, memory.extension if wanted == "any" else wanted
    if not dag.can_create_access(extension or "any", node.type, memory.type):
        return None
    new = reload(dag, load, node.type, memory.type, 0, extension)
    if memory.extension or wanted == "any":
        new.node.order = order
    return new


@RULES.on("and", "sign_extend_inreg")
def choose_load_extension(dag: DAG, node: Node) -> Replacement:
    """A load that leaves its upper bits undefined may as well define them, for all its users."""
    load, other = node.operands
    if load.opcode != "load" or load.memory.extension != "any" or load.memory.ordering:
        return None
    width = bits(load.memory.type)
    if node.opcode == "and":
        if other.opcode != "Constant" or other.number & ~ones(width) or not is_plain(load.memory):
            return None
    elif bits(other.name) != width or not is_plain(load.memory):
        return None
    extension = "zero" if node.opcode == "and" else "sign"
    if dag.lowering.is_legal_access(extension, load.type, load.memory.type):
        dag.replace(load, reload(dag, load, load.type, load.memory.type, 0, extension))
    return None


def _field_of_load(node: Node, memory: Memory) -> tuple[int, int, str]:
    """The first bit, the width and the extension of the one field that a node keeps of its operand."""
    if node.opcode == "truncate":
        return 0, bits(node.type), ""
    if node.opcode == "sign_extend_inreg":
        return 0, bits(node.operands[1].name), "sign"
    number = (constant_operand(node, node.opcode) or 0) & ones(bits(node.type))
    if node.opcode == "and":
        start = trailing_zeros(number)
        return start, number.bit_count() * (number.bit_length() == start + number.bit_count()), "zero"
    extension = "zero" if node.opcode == "srl" else "sign"
    is_extended_so = number > 0 and memory.extension in ("", extension)
    return number, (bits(memory.type) - number) * is_extended_so, extension


@RULES.on("truncate", "and", "sign_extend_inreg", "srl", "sra")
def load_only_what_is_used(dag: DAG, node: Node) -> Replacement:
    """A field of whole bytes that is cut out of a loaded integer is loaded by itself."""
    load, skipped = node.operands[0], 0
    if node.opcode not in ("srl", "sra") and load.has_one_use and (amount := constant_operand(load, "srl")):
        load, skipped = load.operands[0], amount
    if load.opcode != "load" or not load.has_one_use or not load.memory.is_simple or is_vector(node.type):
        return None
    memory = load.memory
    start, width, extension = _field_of_load(node, memory)
    if node.opcode == "truncate" and not skipped and bits(memory.type) < width:
        return reload(dag, load, node.type, memory.type, 0, memory.extension)
    offset, stray_bits = divmod(skipped + start, 8)
    if stray_bits or width not in (8, 16, 32, 64) or not 0 <= 8 * offset <= bits(memory.type) - width:
        return None
    if (offset or dag.has_legal_operations) and not is_plain(part_of(memory, integer(width), offset)):
        return None
    if not dag.can_create_access(extension, node.type, integer(width)):
        return None
    field = reload(dag, load, node.type, integer(width), offset, extension)
    return dag.shift("shl", field, start) if node.opcode == "and" else field


@RULES.on("bitcast")
def bitcast_in_load(dag: DAG, node: Node) -> Replacement:
    """bitcast(load) loads the new type."""
    (load,), vt = node.operands, node.type
    if load.opcode != "load" or not load.has_one_use or load.memory.extension or not load.memory.is_simple:
        return None
    if 8 * load.memory.align < bits(vt) or vts.scalar_bits(vt) < 8 or bits(vt).bit_count() > 1:
        return None
    if not dag.can_create("load", vt):
        return None
    order = dag.order
    new = reload(dag, load, vt, vt, 0, "")
    new.node.order = order
    return new


@RULES.on("store", over="undef load store")
def drop_needless_store(dag: DAG, node: Node) -> Replacement:
    """A store of undef, of what was just loaded from there, or of what the next store overwrites."""
    chain, value, _ = node.operands
    if value.opcode == "undef" and node.memory.is_simple:
        return chain
    if value.opcode == "load" and _same_place(value, node):
        loaded = value.node.results[1]
        if chain is loaded or (
            chain.opcode == "TokenFactor" and loaded in chain.operands and loaded.has_one_use
        ):
            return chain
    overwrites = chain.opcode == "store" and _same_place(chain, node) and chain.has_one_use
    if overwrites and dag.context.options.opt_level:
        return dag.store(chain.operands[0], value, node.operands[2], node.memory)
    return None


@RULES.on("store", over="ConstantFP bitcast")
def store_without_bitcast(dag: DAG, node: Node) -> Replacement:
    """Store the source of a bitcast, and a float constant as its bits."""
    (chain, value, pointer), memory = node.operands, node.memory
    if value.type != memory.type or memory.ordering or not 8 <= bits(value.type) <= 8 * memory.align:
        return None
    if value.opcode == "ConstantFP" and bits(value.type) > 16:
        value = dag.as_integer(value)
    elif value.opcode == "bitcast":
        (source,) = value.operands
        value = source if memory.is_simple or dag.lowering.is_legal_type(source.type) else value
    return dag.store(chain, value, pointer, memory._replace(type=value.type))


@RULES.on("store")
def truncate_in_store(dag: DAG, node: Node) -> Replacement:
    """Drop the extensions, truncations and operations that do not change the bits stored."""
    (chain, value, pointer), memory = node.operands, node.memory
    if is_vector(value.type) or not is_integer(value.type) or (memory.ordering and value.type == memory.type):
        return None
    source, width = value.operands[0] if value.operands else value, bits(memory.type)
    if width < bits(value.type):
        if (
            value.opcode in INTEGER_EXTENDS
            and source.type == memory.type
            and dag.lowering.is_legal_type(source.type)
        ):
            return dag.store(chain, source, pointer, memory)
        if simplify(dag, dag.queue(value), ones(width)):
            return node
        masked = dag.binary("and", value, ones(width)) if value.opcode == "Constant" else None
        if shorter := masked or bypass(dag, value, ones(width)):
            return dag.store(chain, shorter, pointer, memory)
    if value.opcode == "truncate" and value.has_one_use and width in (8, 16, 32):
        can_truncate = dag.lowering.is_legal_access("truncate", source.type, memory.type)
        if can_truncate and dag.lowering.is_legal_type(source.type):
            return dag.store(chain, source, pointer, memory)
    return None
