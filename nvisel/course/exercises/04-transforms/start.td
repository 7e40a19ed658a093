// (a << n) + b is a * 2^n + b, and the target has an instruction for that:
// `(MAD32rri $a, $b, imm:$c)` is a * b + c with a constant c, and MAD32rir
// has the constant in the middle.
//
// The constant that you need is not the one in the DAG. An SDNodeXForm
// computes it, in C++, from the matched node N: write `(factor imm:$n)` in a
// result. Mend `factor`, and add the pattern. The node for << is `shl`, and
// its amount needs a type: `(i32 imm:$n)`.

def factor : SDNodeXForm<imm, [{
  return CurDAG->getTargetConstant(N->getZExtValue(), SDLoc(N), MVT::i32);
}]>;
