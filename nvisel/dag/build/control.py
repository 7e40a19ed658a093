"""The nodes that end a block."""

from __future__ import annotations

from nvisel import ir
from nvisel.dag.build.builder import Builder
from nvisel.dag.build.instructions import Build
from nvisel.dag.node import Value
from nvisel.semantics.valuetypes import CHAIN


def _label(builder: Builder, block: ir.Block) -> Value:
    return builder.dag.leaf("BasicBlock", "Other", builder.function.blocks[block])


def _falls_through_to(builder: Builder, block: ir.Block) -> bool:
    return builder.function.following.get(builder.block) is block


def _br(builder: Builder, instruction: ir.Instruction) -> None:
    dag, target, is_as_written = builder.dag, instruction.blocks[-1], "as_written" in instruction.flags
    if instruction.operands:
        condition, taken = builder.value(instruction.operands[0]), instruction.blocks[0]
        if _falls_through_to(builder, taken) and not is_as_written:
            condition, taken, target = dag.invert(condition), target, taken
        dag.root = dag.node("brcond", (CHAIN,), (builder.control_root(), condition, _label(builder, taken)))
    may_fall = is_as_written or (not instruction.operands and builder.context.options.opt_level)
    if may_fall and _falls_through_to(builder, target):
        return
    dag.root = dag.node("br", (CHAIN,), (builder.control_root(), _label(builder, target)))


def _jump_table(builder: Builder, instruction: ir.Instruction) -> None:
    dag, function = builder.dag, builder.function
    operands = [builder.control_root(), builder.value(instruction.operands[0])]
    operands += [_label(builder, block) for block in instruction.blocks]
    dag.root = dag.node("br_jt", (CHAIN,), operands, function.jump_tables)
    function.jump_tables += 1


def _ret(builder: Builder, instruction: ir.Instruction) -> None:
    builder.convention.lower_return(builder, instruction)


def _unreachable(builder: Builder, instruction: ir.Instruction) -> None:
    options, before = builder.context.options, builder.block.instructions[-2:][0]
    callee = before.callee
    ends_itself = "noreturn" in before.attributes or (
        isinstance(callee, ir.Function) and "noreturn" in callee.attributes
    )
    if before.callee_name == "llvm.trap" or (ends_itself and options.no_trap_after_noreturn):
        return
    if options.trap_unreachable:
        builder.dag.root = builder.dag.node("trap", (CHAIN,), (builder.dag.root,))


CONTROL: dict[str, Build] = {"br": _br, "jump_table": _jump_table, "ret": _ret, "unreachable": _unreachable}
