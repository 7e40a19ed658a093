def power_of_two : ImmLeaf<i32, [{ return Imm > 0 && (Imm & (Imm - 1)) == 0; }]>;
def less_one : SDNodeXForm<imm, [{
  return CurDAG->getTargetConstant(N->getZExtValue() - 1, SDLoc(N), MVT::i32);
}]>;

let AddedComplexity = 10 in
def : Pat<(int_nvvm_wrap i32:$a, power_of_two:$n), (ANDb32ri $a, (less_one imm:$n))>;
