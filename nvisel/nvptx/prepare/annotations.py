"""Moves what `!nvvm.annotations` says onto the functions, arguments and variables that it speaks of.

A kernel gets the `ptx_kernel` convention, and launch bounds become "nvvm.*" attributes, as in LLVM 21.
An argument gets "nvvm.grid_constant". The metadata stays, for what it says of image and sampler arguments.
"""

from __future__ import annotations

from nvisel import ir
from nvisel.diagnostics import error
from nvisel.passes.editing import Log

_NUMBERS = {
    "maxclusterrank": "nvvm.maxclusterrank",
    "cluster_max_blocks": "nvvm.maxclusterrank",
    "minctasm": "nvvm.minctasm",
    "maxnreg": "nvvm.maxnreg",
}
_AXES = {
    prefix + axis: ("nvvm." + prefix.rstrip("_"), index)
    for prefix in ("maxntid", "reqntid", "cluster_dim_")
    for index, axis in enumerate("xyz")
}


def upgrade_annotations(module: ir.Module, log: Log) -> None:
    for node in dict.fromkeys(module.metadata.get("nvvm.annotations", ())):
        subject, *pairs = node.operands or [None]
        if not isinstance(subject, ir.GlobalValue):
            continue
        if len(pairs) % 2 or not all(isinstance(key, str) for key in pairs[::2]):
            raise error(
                f"an annotation of '@{subject.name}' must be pairs of a string and a value", subject.span
            )
        for key, value in zip(map(str, pairs[::2]), pairs[1::2], strict=True):
            members = value.operands if isinstance(value, ir.MetadataNode) else [value]
            for number in [member.value for member in members if isinstance(member, ir.ConstantInt)]:
                if isinstance(subject, ir.GlobalVariable):
                    subject.annotations[key] = number
                elif isinstance(subject, ir.Function) and (became := _annotate(subject, key, number)):
                    log("upgrade-annotation", f"the annotation '{key}' became {became}", subject.span)


def _annotate(function: ir.Function, key: str, number: int) -> str | None:
    """Apply one annotation, and say what it became."""
    if key == "kernel" and number:
        function.convention = "ptx_kernel"
        return "the ptx_kernel convention"
    if key in _NUMBERS:
        function.attributes[_NUMBERS[key]] = str(number)
        return f"the attribute '{_NUMBERS[key]}'"
    if key in _AXES:
        name, axis = _AXES[key]
        sizes = [size.strip() for size in function.attributes.get(name, "").split(",") if size]
        sizes += ["1"] * (axis + 1 - len(sizes))
        sizes[axis] = str(number)
        function.attributes[name] = ",".join(sizes)
        return f"the attribute '{name}'"
    # These two count the result as 0 and the arguments from 1.
    slots = [function.result_attributes, *(argument.attributes for argument in function.arguments)]
    if key == "align" and number >> 16 < len(slots) and (number & 0xFFFF).bit_count() == 1:
        slots[number >> 16]["alignstack"] = number & 0xFFFF
        return "the attribute 'alignstack'"
    if key == "grid_constant" and 0 < number < len(slots):
        slots[number]["nvvm.grid_constant"] = ""
        return "the attribute 'nvvm.grid_constant'"
    return None
