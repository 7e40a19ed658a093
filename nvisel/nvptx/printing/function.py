"""A machine function that has been through the machine passes in, its PTX out."""

from typing import NamedTuple

from nvisel import ir
from nvisel.context import Context
from nvisel.machine.mir import quoted
from nvisel.machine.passes.flow import Flow, Loop
from nvisel.machinecode import MachineBlock
from nvisel.nvptx.printing.comments import COLUMN, commented
from nvisel.nvptx.printing.instruction import InstructionPrinter
from nvisel.nvptx.printing.signature import definition_heading


class FunctionText(NamedTuple):
    """A function's PTX, in the pieces between which the module adds comments and shared variables."""

    heading: str
    declarations: str
    body: str

    def __str__(self) -> str:
        return "\n".join(filter(None, (self.heading, "{", self.declarations, self.body, "}")))


def print_function(context: Context) -> FunctionText:
    machine, printer = context.machine, InstructionPrinter(context)
    verbose = context.options.asm_verbose
    declarations = []
    if machine.depot.size:
        size, align = machine.depot
        declarations.append(f"\t.local .align {align} .b8 \t__local_depot{context.function_number}[{size}];")
        declarations += [f"\t.reg .b{context.layout.pointer_bits()} \t{name};" for name in ("%SP", "%SPL")]
    flow, table = Flow(machine.blocks), None
    if "dbg" in context.function.metadata:
        from nvisel.nvptx.printing.lines import LineTable, has_line_table

        table = LineTable(context) if has_line_table(context.function, context.module) else None
    opening = [table.opening()] if table else []
    lines = []
    previous: MachineBlock | None = None
    for block in machine.blocks:
        comments = _block_comments(block, flow, context.function_number) if verbose else []
        if _needs_label(block, previous, flow):
            lines.append(commented(f"{printer.label(block)}:", comments))
        elif verbose:
            lines.append(commented(f"// %bb.{block.number}:", comments))
        if _forbids_unrolling(block, flow):
            lines.append('\t.pragma "nounroll";')
        for instruction in block.instructions:
            if instruction.opcode != "IMPLICIT_DEF":
                text = "\t" + printer.text(instruction)
                lines += table.around(text, instruction, block) if table else [text]
            elif verbose:
                lines.append(" " * COLUMN + printer.text(instruction))
        previous = block
    return FunctionText(
        definition_heading(context.function, machine.image_handles, context),
        "\n".join(declarations + printer.register_declarations() + opening),
        "\n".join([*lines, table.closing()] if table else lines),
    )


def _needs_label(block: MachineBlock, previous: MachineBlock | None, flow: Flow) -> bool:
    predecessors = flow.predecessors[block]
    if predecessors != [previous]:
        return bool(predecessors)
    for instruction in reversed(predecessors[0].instructions):
        if not instruction.has("isTerminator"):
            break
        if block in instruction.inputs:
            return True
    return False


def _block_comments(block: MachineBlock, flow: Flow, function_number: int) -> list[str]:
    def label(loop: Loop) -> str:
        return f"BB{function_number}_{loop.header.number}"

    name = block.source.name
    comments = [f"%{quoted(name)}"] if name and not name.isdigit() else []
    loop = flow.loop_of.get(block)
    if loop is None:
        return comments
    if loop.header is not block:
        return [*comments, f"  in Loop: Header={label(loop)} Depth={loop.depth}"]
    for outer in reversed(list(loop.outwards())[1:]):
        comments.append(f"{'  ' * outer.depth}Parent Loop {label(outer)} Depth={outer.depth}")
    kind = "Loop" if loop.children else "Inner Loop"
    comments.append(f"=>{'  ' * (loop.depth - 1)}This {kind} Header: Depth={loop.depth}")
    pending = loop.children[::-1]
    while pending:
        inner = pending.pop()
        comments.append(f"{'  ' * inner.depth}Child Loop {label(inner)} Depth {inner.depth}")
        pending += reversed(inner.children)
    return comments


def _forbids_unrolling(block: MachineBlock, flow: Flow) -> bool:
    """Whether this is a loop's header, and the `!llvm.loop` of a branch back to it rules unrolling out."""
    loop = flow.loop_of.get(block)
    if loop is None or loop.header is not block:
        return False
    for latch in flow.predecessors[block]:
        hints = latch.source.terminator.metadata.get("llvm.loop")
        if flow.loop_of.get(latch) is not loop or hints is None:
            continue
        for hint in hints.operands[1:]:
            match hint:
                case ir.MetadataNode(
                    operands=["llvm.loop.unroll.disable"]
                    | ["llvm.loop.unroll.count", ir.ConstantInt(value=1)]
                ):
                    return True
    return False
