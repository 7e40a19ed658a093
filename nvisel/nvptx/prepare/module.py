"""What is done once to a whole module, before any of its functions is prepared."""

from __future__ import annotations

from operator import attrgetter
from typing import TYPE_CHECKING

from nvisel import ir
from nvisel.diagnostics import Diagnostic
from nvisel.nvptx.abi import assign_valid_names, keeps_variadics
from nvisel.nvptx.prepare.marks import check_globals
from nvisel.passes.editing import Log, rewrite
from nvisel.passes.pointers import accessed_type
from nvisel.select.signatures import fits_signature
from nvisel.semantics.spaces import GENERIC, GLOBAL

if TYPE_CHECKING:
    from nvisel.context import ModuleContext
    from nvisel.target.description import Description

_HAVE_ALIGNMENT = ("load", "store", "alloca", "atomicrmw", "cmpxchg")
_HANDLES = ("texture", "surface", "sampler")


def upgrade_module(module: ir.Module, description: Description, log: Log) -> list[Diagnostic]:
    """Bring old annotations and intrinsics up to date. Gives warnings of the upgrades worth knowing about."""
    check_globals(module, description)
    if "nvvm.annotations" in module.metadata:
        from nvisel.nvptx.prepare.annotations import upgrade_annotations

        upgrade_annotations(module, log)

    def is_outdated(call: ir.Instruction) -> bool:
        is_intrinsic = call.callee is not None and call.callee_name.startswith("llvm.")
        return is_intrinsic and not fits_signature(description, call)

    outdated = [
        each
        for each in module.functions.values()
        if any(map(is_outdated, filter(attrgetter("callee"), each.instructions())))
    ]
    if not outdated:
        return []
    from nvisel.nvptx.prepare.upgrades import Upgrader

    upgrader = Upgrader(description, log)
    for function in outdated:
        rewrite(module, function, is_outdated, upgrader.upgrade)
    return list(upgrader.warnings.values())


def prepare_module(context: ModuleContext) -> None:
    module, layout = context.module, context.layout
    for function in module.functions.values():
        for instruction in function.instructions():
            if instruction.opcode in _HAVE_ALIGNMENT and not instruction.align:
                instruction.align = _default_alignment(instruction, layout)
        if "dbg" in function.metadata:
            placed = (each for each in function.instructions() if "dbg" in each.metadata)
            function.locations = {each.span: each.metadata["dbg"] for each in placed}
        if function.value_type.variadic and not function.is_intrinsic and not keeps_variadics(context):
            from nvisel.nvptx.prepare.variadics import add_buffer_parameter

            add_buffer_parameter(function)
    assign_valid_names(module)
    _move_generic_variables(module)


def _default_alignment(access: ir.Instruction, layout: ir.DataLayout) -> int:
    if access.opcode == "alloca":
        return layout.preferred_alignment(access.element_type)
    measure = layout.store_size if access.opcode in ("atomicrmw", "cmpxchg") else layout.alignment
    return measure(accessed_type(access))


def _move_generic_variables(module: ir.Module) -> None:
    """GenericToNVVM: PTX has no generic variables, so each becomes global and its uses cast it back."""
    moved: dict[ir.Constant, ir.Constant] = {}
    for variable in module.variables.values():
        is_special = variable.name.startswith("llvm.") or any(map(variable.annotations.get, _HANDLES))
        if variable.type.address_space == GENERIC and not is_special:
            variable.type = ir.pointer_type(GLOBAL)
            moved[variable] = ir.ConstantExpression("addrspacecast", ir.PTR, [variable])
    if not moved:
        return

    def remap(constant: ir.Constant) -> ir.Constant:
        if isinstance(constant, ir.ConstantAggregate) and constant not in moved:
            moved[constant] = ir.ConstantAggregate(constant.type, list(map(remap, constant.elements)))
        elif isinstance(constant, ir.ConstantExpression) and constant not in moved:
            opcode, type, operands = constant.opcode, constant.type, constant.operands
            if opcode == "addrspacecast" and operands[0].type is type:
                return operands[0]
            operands = list(map(remap, operands))
            moved[constant] = ir.ConstantExpression(
                opcode, type, operands, constant.flags, constant.element_type
            )
        return moved.get(constant, constant)

    for variable in module.variables.values():
        variable.initializer = variable.initializer and remap(variable.initializer)
    for alias in module.aliases.values():
        alias.aliasee = remap(alias.aliasee)
    for function in module.functions.values():
        for user in function.instructions():
            user.operands = [remap(each) if isinstance(each, ir.Constant) else each for each in user.operands]
            if isinstance(user.callee, ir.Constant):
                user.callee = remap(user.callee)
