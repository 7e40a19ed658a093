class Three<string text, dag source>
    : Instruction<(outs B32:$d), (ins B32:$a, B32:$b, B32:$c), text, [(set i32:$d, source)]>;

def MAJORITY : Three<"lop3.b32 \t$d, $a, $b, $c, 0xE8;",
                     (or (and i32:$a, i32:$b), (and i32:$c, (or i32:$a, i32:$b)))>;

def ERROR_SUM : Three<"sad.s32 \t$d, $a, $b, $c;",
                      (add (sub (smax i32:$a, i32:$b), (smin i32:$a, i32:$b)), i32:$c)>;

def NONE_OF : Three<"lop3.b32 \t$d, $a, $b, $c, 0x01;", (not (or (or i32:$a, i32:$b), i32:$c))>;
