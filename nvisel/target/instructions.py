"""An Instruction record in, an `Instruction` out, with the properties that LLVM infers from its pattern."""

from __future__ import annotations

from nvisel.target.catalog import Catalog, Slot
from nvisel.target.flatten import flatten_default
from nvisel.target.inference import infer_alone
from nvisel.target.intrinsics import Intrinsic
from nvisel.target.model import Instruction, Operand
from nvisel.target.store.frozen import INFERRED_BITS, INSTRUCTION_BITS, Entry
from nvisel.target.trees import Reader

_NODE_EFFECTS = {"SDNPMayLoad": "mayLoad", "SDNPMayStore": "mayStore", "SDNPSideEffect": "hasSideEffects"}
_BOUNDED_MEMORY = frozenset(
    {"IntrNoMem", "IntrReadMem", "IntrWriteMem", "IntrArgMemOnly"}
    | {"IntrInaccessibleMemOnly", "IntrInaccessibleMemOrArgMemOnly"}
)


def build_instruction(catalog: Catalog, entry: Entry) -> Instruction:
    signature = catalog.signatures[entry.name]
    reader = Reader(catalog, entry, infer_alone)
    return Instruction(
        entry.name,
        tuple([_operand(reader, slot) for slot in signature.outs]),
        tuple([_operand(reader, slot) for slot in signature.ins]),
        entry["AsmString"],
        catalog.requires(entry),
        _properties(catalog, entry),
        entry.span,
    )


def _operand(reader: Reader, slot: Slot) -> Operand:
    catalog, entry = reader.catalog, slot.entry
    register_class = None
    if entry.kind in ("RegisterClass", "RegisterOperand"):
        register_class = catalog.register_classes[entry.fields.get("RegClass", entry.name)]
    return Operand(
        slot.name,
        entry.name,
        register_class,
        register_class.types if register_class else tuple(sorted(catalog.types[entry.name] or ())),
        entry.fields.get("PrintMethod", "printOperand"),
        len(slot.parts) or 1,
        flatten_default(reader, slot) if slot.default else None,
    )


def _properties(catalog: Catalog, entry: Entry) -> frozenset[str]:
    found = {bit for bit in INSTRUCTION_BITS + INFERRED_BITS if entry.fields.get(bit)}
    rules = catalog.records.tables.emitters.get(entry.name)
    if rules:
        found |= _effects(catalog, entry if entry.name in rules else catalog.records.in_order(rules)[0])
    elif entry["hasSideEffects"] is None:
        found.add("hasSideEffects")  # With no pattern to go by, LLVM assumes the worst.
    return frozenset(found)


def _effects(catalog: Catalog, rule: Entry) -> set[str]:
    """What the nodes in a rule's source do, through all its fragments."""
    found: set[str] = set()
    stack = [rule["PatternToMatch"]] if rule.kind == "Pattern" else list(rule["Pattern"])
    seen: set[object] = set()
    while stack:
        value = stack.pop()
        if type(value) is tuple and id(value) not in seen:
            seen.add(id(value))
            stack += (value[0], *value[2])
        elif type(value) is str and value not in seen:
            seen.add(value)
            entry = catalog.records[value]
            stack += entry.fields.get("Fragments", ())
            found.update(
                _NODE_EFFECTS[each] for each in entry.fields.get("Properties", ()) if each in _NODE_EFFECTS
            )
            if entry.kind == "Intrinsic":
                found |= _intrinsic_effects(catalog.intrinsics[value])
    return found


def _intrinsic_effects(intrinsic: Intrinsic) -> set[str]:
    properties = intrinsic.properties
    effects = {
        "mayLoad": properties.isdisjoint({"IntrNoMem", "IntrWriteMem"}),
        "mayStore": properties.isdisjoint({"IntrNoMem", "IntrReadMem"}),
        "hasSideEffects": "IntrHasSideEffects" in properties or properties.isdisjoint(_BOUNDED_MEMORY),
    }
    return {effect for effect, applies in effects.items() if applies}
