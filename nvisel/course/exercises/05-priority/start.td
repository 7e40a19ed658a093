// llvm.nvvm.wrap is a remainder, and by a power of two that is only a mask.
// The pattern below is right, but @ring and @page still get `rem`.
//
// Patterns are tried in order of complexity, which is roughly their size,
// and the first that fits wins. Ask for the explanation of @ring to see what
// beats yours, and by how much. Then make yours win, where it should.

def power_of_two : ImmLeaf<i32, [{ return Imm > 0 && (Imm & (Imm - 1)) == 0; }]>;
def less_one : SDNodeXForm<imm, [{
  return CurDAG->getTargetConstant(N->getZExtValue() - 1, SDLoc(N), MVT::i32);
}]>;

def : Pat<(int_nvvm_wrap i32:$a, power_of_two:$n), (ANDb32ri $a, (less_one imm:$n))>;
