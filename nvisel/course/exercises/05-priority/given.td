// MEANS: wrap(a, n) = (urem $a, $n)
def int_nvvm_wrap : PureIntrinsic<[llvm_i32_ty], [llvm_i32_ty, llvm_i32_ty]>;

let AddedComplexity = 10 in
def : Pat<(int_nvvm_wrap i32:$a, imm:$n), (UREMi32ri $a, imm:$n)>;
