"""Leaving SSA form: phis and tied operands become copies.

Each phi gets a register of its own, which every predecessor writes just before it branches and which is
read only at the head of the phi's block. No other value ever lives in it, so this is right on critical
edges and for phis that swap values, and no edge needs splitting. Equal phis may share that register.
"""

from __future__ import annotations

from nvisel.machine.passes.flow import Flow
from nvisel.machine.passes.uses import first_terminator, phi_count, phi_edges, registers_read
from nvisel.machinecode import MachineBlock, MachineFunction, MachineInstruction, Register


def eliminate_phis(machine: MachineFunction) -> None:
    if not any(map(phi_count, machine.blocks)):
        return
    instructions = machine.instructions()
    defined = {
        register for each in instructions if each.opcode != "IMPLICIT_DEF" for register in each.outputs
    }
    tails: dict[MachineBlock, list[MachineInstruction]] = {}
    undefined_inputs: set[Register] = set()
    shared: dict[tuple[object, ...], Register] = {}
    predecessors = Flow(machine.blocks).predecessors
    for block in machine.blocks:
        count = phi_count(block)
        heads = []
        sources = predecessors[block]
        may_share = len(sources) > 1 and all(len(source.successors) > 1 for source in sources)
        for phi in block.instructions[:count]:
            result, edges = phi.outputs[0], phi_edges(phi)
            known = shared.get(tuple(phi.inputs)) if may_share else None
            if known or defined.isdisjoint(phi.inputs):
                heads.append(_copy(result, known, phi))
                continue
            incoming = machine.new_register(result.register_class)
            if may_share:
                shared[tuple(phi.inputs)] = incoming
            heads.append(_copy(result, incoming, phi))
            for value, predecessor in edges:
                tails.setdefault(predecessor, []).append(
                    _copy(incoming, value if value in defined else None, phi)
                )
            undefined_inputs.update(value for value, _ in edges if value not in defined)
        block.instructions[:count] = reversed(heads)
    for block, copies in tails.items():
        at = first_terminator(block)
        block.instructions[at:at] = copies
    if undefined_inputs:
        undefined_inputs -= {r for each in instructions if each.opcode != "PHI" for r in registers_read(each)}
        machine.erase(lambda each: not undefined_inputs.isdisjoint(each.outputs))


def tie_operands(machine: MachineFunction) -> None:
    """An inline asm's tied input is copied into the output's register, which then stands for both."""
    buckets = 4
    for block in machine.blocks:
        if not block.holds("INLINEASM"):
            continue
        rewritten = []
        for instruction in block.instructions:
            if instruction.opcode == "INLINEASM":
                # The copies come in the order of LLVM's hash table of input registers.
                asm, *inputs = instruction.inputs
                while 4 * len(asm.ties) >= 3 * buckets:
                    buckets = max(2 * buckets, 64)
                for _, output, input in sorted((37 * inputs[i].number % buckets, o, i) for o, i in asm.ties):
                    register = instruction.outputs[output]
                    rewritten.append(_copy(register, instruction.inputs[1 + input], instruction))
                    instruction.inputs[1 + input] = register
            rewritten.append(instruction)
        block.instructions = rewritten


def _copy(target: Register, source: Register | None, origin: MachineInstruction) -> MachineInstruction:
    opcode, inputs = ("COPY", [source]) if source else ("IMPLICIT_DEF", [])
    return MachineInstruction(opcode, None, [target], inputs, origin.span, origin.node_id)
