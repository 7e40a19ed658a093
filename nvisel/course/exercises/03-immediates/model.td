def MERGErrr : Pure<(outs B32:$d), (ins B32:$a, B32:$b, B32:$c),
                    "lop3.b32 \t$d, $a, $b, $c, 0xEA;">;
def : Pat<(or (and i32:$a, i32:$b), i32:$c), (MERGErrr $a, $b, $c)>;

def MERGErir : Pure<(outs B32:$d), (ins B32:$a, i32imm:$b, B32:$c),
                    "lop3.b32 \t$d, $a, $b, $c, 0xEA;">;
def : Pat<(or (and i32:$a, imm:$b), i32:$c), (MERGErir $a, imm:$b, $c)>;

def MERGErri : Pure<(outs B32:$d), (ins B32:$a, B32:$b, i32imm:$c),
                    "lop3.b32 \t$d, $a, $b, $c, 0xEA;">;
def : Pat<(or (and i32:$a, i32:$b), imm:$c), (MERGErri $a, $b, imm:$c)>;
