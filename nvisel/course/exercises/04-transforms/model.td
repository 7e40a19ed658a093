def factor : SDNodeXForm<imm, [{
  return CurDAG->getTargetConstant(1u << (N->getZExtValue() & 31), SDLoc(N), MVT::i32);
}]>;

def : Pat<(add (shl i32:$a, (i32 imm:$n)), i32:$b), (MAD32rir $a, (factor imm:$n), $b)>;
