// The built-in target, and patterns that exercise what it does not.
include "NVPTX.td"

class Op<string text, dag operands, dag source>
    : Instruction<(outs B32:$d), operands, text, [(set i32:$d, source)]>;
defvar one = (ins B32:$a);

// Two operands with one name; a mask that combining trims; a literal that is not sign-extended.
def int_nvvm_pair : PureIntrinsic<[llvm_i32_ty], [llvm_i32_ty, llvm_i32_ty]>;
def TWICE : Op<"twice $d, $a;", one, (int_nvvm_pair i32:$a, i32:$a)>;
def ONES : Op<"ones $d, $a;", one, (int_nvvm_pair i32:$a, -1)>;
def NEVER : Op<"never $d, $a;", one, (int_nvvm_pair i32:$a, 0xFFFFFFFE)>;
def MASK : Op<"mask $d, $a;", one, (and i32:$a, 0xFFF)>;

// A leaf with a transform, a nested result, and a result that is only its operand.
def halved : SDNodeXForm<imm, [{ return getI32Imm(N->getZExtValue() / 2, SDLoc(N)); }]>;
def even : ImmLeaf<i32, [{ return Imm % 2 == 0 && isUInt<4>(Imm); }], halved>;
def int_nvvm_scale : PureIntrinsic<[llvm_i32_ty], [llvm_i32_ty, llvm_i32_ty]>;
def SCALE : Instruction<(outs B32:$d), (ins B32:$a, i32imm:$n), "scale $d, $a, $n;">;
def : Pat<(int_nvvm_scale i32:$a, even:$n), (SCALE (TWICE $a), even:$n)>;
def : Pat<(int_nvvm_scale i32:$a, 1), (i32 $a)>;

// A node with a chain under another.
def int_nvvm_fetch : Intrinsic<[llvm_i32_ty], [llvm_i32_ty]>;
def FETCH : Op<"fetch $d, $a;", one, (int_nvvm_fetch i32:$a)>;
def FETCH_SUB : Op<"fetch.sub $d, $a, $b;", (ins B32:$a, B32:$b), (sub (int_nvvm_fetch i32:$a), i32:$b)>;

// Predicates: a method of the header, one that nvisel cannot know, and one of the function.
def int_nvvm_new : PureIntrinsic<[llvm_i32_ty], [llvm_i32_ty]>;
def hasNew : Predicate<"Subtarget->hasNew()">;
def hasMagic : Predicate<"Subtarget->getSmVersion() == 80 && isMagic()">;
def NEW : Op<"new $d, $a;", one, (int_nvvm_new i32:$a)>, Requires<[hasNew]>;
def MAGIC : Op<"magic $d;", (ins), (int_nvvm_new 7)>, Requires<[hasMagic]>;
def FLUSH : Op<"flush $d;", (ins), (int_nvvm_new 8)>, Requires<[doF32FTZ]>;

// A flag word whose patterns take less than its layout allows, and an immediate with no layout.
def int_nvvm_packed : Intrinsic<[], [llvm_i32_ty], [ImmArg<ArgIndex<0>>]>;
def : FlagWord<int_nvvm_packed, 0, [FlagField<"Fast">, FlagField<"Mode", 1, 2, ["near", "far", "lost"]>]>;
multiclass Packed<int word> { def "" : Instruction<(outs), (ins), "packed;", [(int_nvvm_packed word)]>; }
foreach word = [0, 1, 2] in defm PACKED # word : Packed<word>;

def int_nvvm_wrong_leaf : Intrinsic<[], [llvm_i32_ty], [ImmArg<ArgIndex<0>>]>;
def WRONG : Instruction<(outs), (ins i32imm:$n), "wrong $n;", [(int_nvvm_wrong_leaf imm:$n)]>;

def int_nvvm_orphan : Intrinsic<[], [llvm_i32_ty]>;
def GUARDED : Instruction<(outs), (ins B32:$a), "guarded $a;">, Since<90, 80>;
