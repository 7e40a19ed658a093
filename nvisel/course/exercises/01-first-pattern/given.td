// $d = $a & ~$b
def ANDN : Pure<(outs B32:$d), (ins B32:$a, B32:$b), "lop3.b32 \t$d, $a, $b, 0, 0x30;">;
