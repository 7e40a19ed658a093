"""NVPTXLowerUnreachable: puts `exit` before `unreachable`, or ptxas would see a path into the next block."""

from __future__ import annotations

from nvisel import ir
from nvisel.passes.work import Work

_EXIT = ir.InlineAsm("exit;", "", frozenset(("sideeffect",)))


def run(work: Work) -> None:
    if "optnone" in work.function.attributes or not work.context.subtarget.has("hasPTXASUnreachableBug"):
        return
    for end in list(work.each("unreachable")):
        if not _becomes_trap(work, end.block.instructions[-2:][0]):
            call = ir.Instruction("call", ir.VOID, [], end.span)
            call.block, call.callee, call.signature = end.block, _EXIT, ir.function_type(ir.VOID, ())
            end.block.instructions.insert(-1, call)
            work.report("an 'exit' was put before this", end)


def _becomes_trap(work: Work, previous: ir.Instruction) -> bool:
    """A trap is printed with an `exit` of its own."""
    options = work.context.options
    if previous.callee_name in ("llvm.trap", "llvm.ubsantrap"):
        return True
    never_returns = previous.opcode == "call" and work.call_has(previous, "noreturn", "IntrNoReturn")
    return options.trap_unreachable and not (never_returns and options.no_trap_after_noreturn)
