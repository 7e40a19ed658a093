"""One basic block in, its SelectionDAG out."""

from __future__ import annotations

from nvisel import ir
from nvisel.dag.build.builder import Builder, CallingConvention
from nvisel.dag.build.control import CONTROL
from nvisel.dag.build.function import FunctionState
from nvisel.dag.build.instructions import OPERATIONS, build_expression
from nvisel.dag.build.intrinsics import build_call
from nvisel.dag.build.memory import MEMORY
from nvisel.dag.factory import DAG
from nvisel.dag.graph import NODES_AN_INSTRUCTION
from nvisel.dag.knownbits import leading_zeros
from nvisel.dag.trace import StageObserver
from nvisel.diagnostics import not_modelled
from nvisel.machinecode import Register
from nvisel.semantics.valuetypes import is_integer, is_vector

_BUILDERS = {**OPERATIONS, **MEMORY, **CONTROL, "call": build_call}


def build_block(
    function: FunctionState, block: ir.Block, convention: CallingConvention, observer: StageObserver | None
) -> DAG:
    builder = Builder(function, block, convention, build_expression)
    dag, values, registers = builder.dag, builder.values, function.registers
    dag.node_limit += NODES_AN_INSTRUCTION * len(block.instructions)
    dag.order, dag.observer = 1, observer
    if block is function.context.function.blocks[0]:
        _define_arguments(builder)
    terminator = block.terminator
    for instruction in block.instructions:
        if instruction.opcode == "phi":
            continue
        dag.span = instruction.span
        if instruction is terminator:
            _feed_phis(builder)
        dag.order += 1
        build = _BUILDERS.get(instruction.opcode)
        if build is None:
            raise not_modelled(f"the instruction '{instruction.opcode}'", instruction.span)
        built = build(builder, instruction)
        if built is not None:
            values[instruction] = built
            if instruction in registers:
                builder.export(instruction, registers[instruction])
    builder.control_root()
    if observer:
        observer.built(dag, values)
    dag.remove_dead_nodes()
    return dag


def _define_arguments(builder: Builder) -> None:
    function = builder.function
    builder.convention.lower_arguments(builder, function.used)
    for argument in function.context.function.arguments:
        # At -O0, LLVM gives every argument a register, which shows in the order and numbering of its loads.
        if argument in (function.exported if builder.context.options.opt_level else function.used):
            function.registers[argument] = function.new_registers(argument.type, argument.span)
            builder.export(argument, function.registers[argument])


def _feed_phis(builder: Builder) -> None:
    """Tell each phi that this block leads to in which registers its value arrives."""
    function, block = builder.function, builder.block
    made: dict[object, list[Register]] = {}
    for successor in dict.fromkeys(block.successors):
        for phi in successor.phis():
            if phi not in function.phis:
                continue
            value = function.incoming(phi, block)
            registers = function.registers.get(value)
            if registers is None:
                key = tuple(builder.parts(value))
                if key not in made:
                    made[key] = function.new_registers(value.type, phi.span)
                    builder.export(value, made[key])
                registers = made[key]
            for machine_phi, register in zip(function.phis[phi], registers, strict=True):
                machine_phi.inputs += (register, function.blocks[block])


def record_live_outs(function: FunctionState, dag: DAG) -> None:
    """Remember the leading zeros of what a legal DAG leaves in registers, for the blocks to come."""
    if function.context.options.opt_level and len(function.blocks) > 1:
        for node in dag.nodes:
            if node.opcode == "CopyToReg":
                _, register, value = node.operands
                if is_integer(value.type) and not is_vector(value.type) and value.type != "i1":
                    function.leading_zeros[register.register] = leading_zeros(dag, value)
