"""The opcodes that Python code names, as a type, so that mypy rejects a comparison with a misspelt one.

They are spelt as in LLVM's DAG dumps. A description may bring others, which only its patterns name, and a
machine node's opcode is its instruction's name.
"""

from typing import Literal

Opcode = Literal[
    # Leaves
    "EntryToken", "undef", "Constant", "ConstantFP", "GlobalAddress", "ExternalSymbol", "FrameIndex",
    "TargetConstant", "TargetConstantFP", "TargetGlobalAddress", "TargetExternalSymbol", "TargetFrameIndex",
    "BasicBlock", "Register", "CondCode", "ValueType", "IntrinsicID",
    # Chains and control
    "TokenFactor", "CopyToReg", "CopyFromReg", "br", "brcond", "br_jt", "trap", "callseq_start",
    "callseq_end", "inlineasm", "intrinsic_void", "intrinsic_w_chain", "intrinsic_wo_chain",
    # Integers
    "add", "sub", "mul", "mulhs", "mulhu", "sdiv", "udiv", "srem", "urem", "and", "or", "xor", "shl", "srl",
    "sra", "fshl", "fshr", "smin", "smax", "umin", "umax", "abs", "abs_min_poison", "ctpop", "ctlz", "cttz",
    "bswap", "bitreverse", "saddsat", "uaddsat", "ssubsat", "usubsat", "scmp", "ucmp", "addc",
    # Floats
    "fadd", "fsub", "fmul", "fdiv", "frem", "fma", "fneg", "fabs", "fcopysign", "fsqrt", "ftrunc",
    "fcanonicalize", "fminnum", "fmaxnum", "fminimum", "fmaximum",
    # Casts
    "truncate", "any_extend", "sign_extend", "zero_extend", "sign_extend_inreg", "assertsext", "assertzext",
    "bitcast", "addrspacecast", "fp_round", "fp_extend", "fp_to_sint", "fp_to_uint", "fp_to_sint_sat",
    "fp_to_uint_sat", "sint_to_fp", "uint_to_fp", "freeze",
    # Choices and vectors
    "setcc", "select", "vselect", "build_vector", "extract_vector_elt", "insert_vector_elt",
    "vector_shuffle", "scalar_to_vector",
    # Memory
    "load", "store", "atomic_fence", "atomic_load_add", "atomic_load_sub", "dynamic_stackalloc",
    "stacksave", "stackrestore", "stackaddress", "masked_load",
    # Type legalisation's markers
    "promoted", "build_pair", "extract_element", "pieces",
    # The target's own
    "NVPTXISD::PRMT", "NVPTXISD::BUILD_VECTOR", "NVPTXISD::ProxyReg",
]  # fmt: skip
