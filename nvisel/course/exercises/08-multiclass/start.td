// max(a, b) - min(a, b) is the distance between a and b, and that is
// `sad.TYPE d, a, b, 0`. There are six types: u16, u32, u64, s16, s32, s64.
//
// Here is one. Write all six once: a `multiclass` is a template that each
// `defm` fills in, `foreach` repeats, and `#` joins text. I16, I32 and I64 have
// the fields Kind (the registers), VT and Size. Integer.td has examples.

def DISTANCE_u32
    : Instruction<(outs B32:$d), (ins B32:$a, B32:$b), "sad.u32 \t$d, $a, $b, 0;",
                  [(set i32:$d, (sub (umax i32:$a, i32:$b), (umin i32:$a, i32:$b)))]>;
