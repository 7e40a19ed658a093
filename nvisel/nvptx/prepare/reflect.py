"""NVVMReflect, and the lowering of `llvm.is.constant` and `llvm.objectsize`: questions for the compiler.

The answers are carried into branches even at -O0, since the code that they guard may not suit the target.
"""

from __future__ import annotations

from nvisel import ir
from nvisel.diagnostics import error
from nvisel.ir.folding import is_zero
from nvisel.passes import pointers
from nvisel.passes.editing import erase, substitute, users
from nvisel.passes.fold_branches import fold_terminators
from nvisel.passes.simplify import fold_instruction
from nvisel.passes.work import Work

_REFLECT = ("__nvvm_reflect", "__nvvm_reflect_ocl", "llvm.nvvm.reflect")


def run(work: Work) -> None:
    known: dict[ir.Instruction, ir.Constant] = {}
    for call in work.each("call"):
        if (answer := _answer(work, call)) is not None:
            known[call] = ir.ConstantInt(call.type, answer)
            work.report(f"the answer is {answer}", call)
    used_by, pending = users(work.function), list(known)
    touched: set[ir.Instruction] = set()
    while pending:
        value = pending.pop()
        substitute(used_by.get(value, ()), {value: known[value]})
        for user in used_by.get(value, ()):
            touched.add(user)
            if user not in known and (folded := fold_instruction(user)):
                known[user] = folded
                pending.append(user)
    erase(known)
    fold_terminators(work, touched)


def _answer(work: Work, call: ir.Instruction) -> int | None:
    name = work.intrinsic_name(call)
    if name == "llvm.is.constant":
        return isinstance(call.operands[0], ir.ConstantInt | ir.ConstantFloat | ir.Zero)
    if name == "llvm.objectsize":
        return _object_size(work, call)
    if call.callee_name not in _REFLECT:
        return None
    question = pointers.underlying_object(call.operands[0]) if len(call.operands) == 1 else None
    text = question.initializer if isinstance(question, ir.GlobalVariable) else None
    if not isinstance(text, ir.ConstantBytes) or text.data[-1:] != b"\0" or call.type.kind != "integer":
        raise error(f"'{call.callee_name}' takes one constant C string, and gives an integer", call.span)
    if text.data == b"__CUDA_ARCH\0":
        return work.context.subtarget.sm * 10
    for flag in work.module.metadata.get("llvm.module.flags", ()) if text.data == b"__CUDA_FTZ\0" else ():
        match flag.operands:
            case [_, "nvvm-reflect-ftz", ir.ConstantInt() as value]:
                return value.signed
    return 0


def _object_size(work: Work, call: ir.Instruction) -> int:
    base, offset = pointers.split_offset(call.operands[0], work.layout)
    count = base.operands[0] if isinstance(base, ir.Instruction) and base.opcode == "alloca" else None
    if isinstance(base, ir.Instruction) and isinstance(count, ir.ConstantInt):
        size = work.layout.size(base.element_type) * count.value
        return size - offset if 0 <= offset <= size else 0
    wants_upper_bound = is_zero(call.operands[1])
    return -1 if wants_upper_bound else 0
