// This pattern takes (a & b) | c from three registers, so a constant costs a
// `mov` or a second instruction. PTX lets any operand of lop3 be a number.
//
// In an instruction such an operand is `i32imm:$b`. In a pattern it is
// `imm:$b`, on both sides. Make every function one instruction.

def MERGErrr : Pure<(outs B32:$d), (ins B32:$a, B32:$b, B32:$c),
                    "lop3.b32 \t$d, $a, $b, $c, 0xEA;">;
def : Pat<(or (and i32:$a, i32:$b), i32:$c), (MERGErrr $a, $b, $c)>;
