// lop3 came with sm_50 and PTX 4.3. This pattern uses it everywhere, so its
// code for an older GPU does not assemble.
//
// A pattern's predicates are conditions on the target. Add them with
// `, Requires<[...]>` before the semicolon; Processors.td has hasSM and hasPTX.
// @parity must be one lop3 wherever that exists, and do without it elsewhere.

def XOR3 : Instruction<(outs B32:$d), (ins B32:$a, B32:$b, B32:$c),
                       "lop3.b32 \t$d, $a, $b, $c, 0x96;",
                       [(set i32:$d, (xor (xor i32:$a, i32:$b), i32:$c))]>;
