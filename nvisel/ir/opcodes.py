"""The opcodes of instructions, as a type, so that mypy rejects a comparison with a misspelt one."""

from typing import Literal

Opcode = Literal[
    # Arithmetic
    "add", "sub", "mul", "sdiv", "udiv", "srem", "urem", "and", "or", "xor", "shl", "lshr", "ashr", "fneg",
    "fadd", "fsub", "fmul", "fdiv", "frem",
    # Casts
    "trunc", "zext", "sext", "fptrunc", "fpext", "fptosi", "fptoui", "sitofp", "uitofp", "bitcast",
    "addrspacecast", "ptrtoint", "ptrtoaddr", "inttoptr", "freeze",
    # Choices, vectors and aggregates
    "icmp", "fcmp", "select", "phi", "extractelement", "insertelement", "shufflevector", "extractvalue",
    "insertvalue",
    # Memory
    "alloca", "getelementptr", "load", "store", "atomicrmw", "cmpxchg", "fence", "va_arg",
    # Control. Only the lowering of a switch makes a jump table.
    "call", "ret", "br", "switch", "unreachable", "jump_table",
]  # fmt: skip
