// An address in PTX may be a register plus a constant, as in [%rd1+128], or
// the name of a variable. This instruction takes only a register, so @ahead
// needs an `add` and @table a `mov`.
//
// Operands.td has the operand ADDR, which prints a base and an offset, and the
// complex pattern `addr`, which splits a pointer into those two. Make every
// function one instruction.

def WARM : Instruction<(outs), (ins B64:$p), "prefetch.global.L2 \t[$p];">;
def : Pat<(int_nvvm_warm i64:$p), (WARM $p)>;
