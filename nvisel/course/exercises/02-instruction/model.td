def ANDXOR : Instruction<(outs B32:$d), (ins B32:$a, B32:$b, B32:$c),
                         "lop3.b32 \t$d, $a, $b, $c, 0x6A;",
                         [(set i32:$d, (xor (and i32:$a, i32:$b), i32:$c))]>;
