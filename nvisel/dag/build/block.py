"""One basic block in, its SelectionDAG out."""

from __future__ import annotations

from nvisel import ir
from nvisel.dag import graph
from nvisel.dag.build.builder import Builder, CallingConvention
from nvisel.dag.build.control import CONTROL
from nvisel.dag.build.function import Ending, FunctionState
from nvisel.dag.build.instructions import OPERATIONS, build_expression
from nvisel.dag.build.intrinsics import build_call
from nvisel.dag.build.memory import MEMORY
from nvisel.dag.factory import DAG
from nvisel.dag.knownbits import leading_zeros, sign_bits
from nvisel.dag.trace import StageObserver
from nvisel.diagnostics import error, not_modelled
from nvisel.machinecode import Register
from nvisel.semantics.valuetypes import is_integer, is_vector

_BUILDERS = {**OPERATIONS, **MEMORY, **CONTROL, "call": build_call}


def build_block(
    function: FunctionState, block: ir.Block, convention: CallingConvention, observer: StageObserver | None
) -> DAG:
    limit = graph.NODES_A_MODULE + graph.NODES_A_CHARACTER * len(function.context.module.source.text)
    if function.context.totals["nodes"] > limit:
        raise error(f"this module expands to more than the limit of {limit:,} nodes", block.terminator.span)
    builder = Builder(function, block, convention, build_expression)
    dag, values, registers = builder.dag, builder.values, function.registers
    dag.node_limit += graph.NODES_AN_INSTRUCTION * len(block.instructions)
    dag.order, dag.observer = 1, observer if observer and observer.wants_steps else None
    if block is function.context.function.blocks[0]:
        _define_arguments(builder)
    ending = function.endings.get(block) or Ending(len(block.instructions) - 1, {}, (), None)
    if function.context.options.opt_level:
        function.know_phis(block)
    for at, instruction in enumerate(block.instructions):
        if instruction.opcode == "phi":
            continue
        dag.span = instruction.span
        if at == ending.start:
            _feed_phis(
                builder,
                ending.edges if block in function.endings else {each: [block] for each in block.successors},
            )
        dag.order += at <= ending.start
        if (
            at == ending.start
            and ending.value
            and ending.value in ending.passed_on
            and ending.value not in registers
        ):
            _export(builder, ending.value)
        build = _BUILDERS.get(instruction.opcode)
        if build is None:
            raise not_modelled(f"the instruction '{instruction.opcode}'", instruction.span)
        built = build(builder, instruction)
        if built is not None:
            values[instruction] = built
            if instruction in registers:
                builder.export(instruction, registers[instruction])
            elif at >= ending.start and instruction in ending.passed_on:
                _export(builder, instruction)
    builder.control_root()
    if observer:
        observer.built(dag, values)
    dag.remove_dead_nodes()
    return dag


def _export(builder: Builder, value: ir.Value) -> None:
    registers = builder.function.registers[value] = builder.function.new_registers(
        value.type, builder.dag.span
    )
    builder.export(value, registers)


def _define_arguments(builder: Builder) -> None:
    function = builder.function
    builder.convention.lower_arguments(builder, function.used)
    for argument in function.context.function.arguments:
        # At -O0, LLVM gives every argument a register, which shows in the order and numbering of its loads.
        if argument in (function.exported if builder.context.options.opt_level else function.used):
            _export(builder, argument)


def _feed_phis(builder: Builder, edges: dict[ir.Block, list[ir.Block]]) -> None:
    """Add this block's incoming registers to the machine PHIs of its successors."""
    function, block = builder.function, builder.block
    made: dict[object, list[Register]] = {}
    for successor, sources in edges.items():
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
                for source in sources:
                    machine_phi.inputs += (register, function.blocks[source])


def record_live_outs(function: FunctionState, dag: DAG) -> None:
    """Record the leading zeros and sign bits of each register that the block writes, for later blocks."""
    function.context.totals["nodes"] += dag.next_id
    if function.context.options.opt_level and len(function.blocks) > 1:
        for node in dag.nodes:
            if node.opcode == "CopyToReg":
                _, register, value = node.operands
                if is_integer(value.type) and not is_vector(value.type) and value.type != "i1":
                    function.extensions[register.register] = leading_zeros(dag, value), sign_bits(dag, value)
