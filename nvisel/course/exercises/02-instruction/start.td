// `lop3.b32 d, a, b, c, TABLE` computes any function of three bits, at each
// of 32 places. To find the table, apply the function to a = 0xF0, b = 0xCC
// and c = 0xAA.
//
// An instruction has results, operands, the text to print, and a list that
// may hold its pattern, written `(set i32:$d, SOURCE)`. Fill in the table and
// the pattern, so that @toggle is one instruction.

def ANDXOR : Instruction<(outs B32:$d), (ins B32:$a, B32:$b, B32:$c),
                         "lop3.b32 \t$d, $a, $b, $c, 0x00;",
                         []>;
