// Patterns that use what LLVM's NVPTX does not, to compare with llvm-tblgen -gen-dag-isel.
include "llvm/Target/Target.td"

def Info : InstrInfo;
def Awkward : Target { let InstructionSet = Info; }
let Namespace = "Awkward" in
  foreach name = ["R0", "D0", "H0", "P0"] in def name : Register<name>;
def P : RegisterClass<"Awkward", [i1], 8, (add P0)>;
def H : RegisterClass<"Awkward", [i16, f16], 16, (add H0)>;
def W : RegisterClass<"Awkward", [f32, i32, v2i16], 32, (add R0)>;
def X : RegisterClass<"Awkward", [i64, f64, v4i16], 64, (add D0)>;
def New : Predicate<"Subtarget->getSmVersion() >= 90">;

class Op<dag results, dag operands, list<dag> pattern = []> : Instruction {
  let Namespace = "Awkward";
  let OutOperandList = results;
  let InOperandList = operands;
  let Pattern = pattern;
}
class Two<list<dag> pattern = []> : Op<(outs W:$d), (ins W:$a, W:$b), pattern>;
class Three<dag source> : Op<(outs W:$d), (ins W:$a, W:$b, W:$c), [(set i32:$d, source)]>;

// Reassociation, commuting, and a name that is used twice.
def MAD : Three<(add (mul i32:$a, i32:$b), i32:$c)>;
def ADD3 : Three<(add (add i32:$a, (shl i32:$b, (i32 2))), (not i32:$c))>;
def ADDI3 : Op<(outs W:$d), (ins W:$a, W:$b, i32imm:$c), [(set i32:$d, (add (add i32:$a, i32:$b), imm:$c))]>;
def MUX : Three<(or (and i32:$a, i32:$b), (and (not i32:$a), i32:$c))>;
def ANDN : Two<[(set i32:$d, (and (not i32:$a), i32:$b))]>;
def NAND : Two<[(set i32:$d, (and i32:$a, (not i32:$b)))]>;
def NAND_NEW : Two<[(set i32:$d, (and i32:$a, (ineg i32:$b)))]>, Requires<[New]>;

// Alternatives, and fragments on both sides.
def either : PatFrags<(ops node:$x, node:$y), [(smin node:$x, node:$y), (umin node:$y, (ineg node:$x))]>;
def EITHER : Three<(sub (either i32:$a, i32:$b), i32:$c)>;
def narrow : PatFrag<(ops node:$x), (zext (i16 node:$x)), [{ return N->hasOneUse(); }]>;
def WIDEN : Op<(outs W:$d), (ins H:$a), [(set i32:$d, (narrow i16:$a))]>;
def Twice : OutPatFrag<(ops node:$x), (ANDN $x, $x)>;
def : Pat<(i32 (ctpop i32:$a)), (NAND (Twice $a), $a)>;

// Transforms, implicit and explicit, and default operands.
def Halve : SDNodeXForm<imm, [{ return CurDAG->getTargetConstant(N->getZExtValue() / 2, SDLoc(N), MVT::i32); }]>;
def even : ImmLeaf<i32, [{ return Imm % 2 == 0; }], Halve>;
def Mode : OperandWithDefaultOps<i32, (ops (i32 77))>;
def SHIFT : Op<(outs W:$d), (ins W:$a, Mode:$mode, i32imm:$n), [(set i32:$d, (sra i32:$a, even:$n))]>;
def TAIL : Op<(outs W:$d), (ins W:$a, Mode:$mode)>;
def : Pat<(i32 (srl i32:$a, even:$n)), (SHIFT $a, even:$n)>;
def : Pat<(i32 (srl i32:$a, (i32 imm:$n))), (SHIFT $a, (Halve imm:$n))>;
def : Pat<(i32 (bswap i32:$a)), (TAIL $a)>;
def : Pat<(i32 (bitreverse i32:$a)), (TAIL $a, 3)>;

// Priority: added complexity, then the cost and size of the result.
let CodeSize = 8 in def BIG : Two;
let usesCustomInserter = true in def CUSTOM : Two;
def SMALL : Two;
class When<int n> : Requires<[Predicate<"when(" # n # ")">]>;
def : Pat<(sdiv i32:$a, i32:$b), (CUSTOM $a, $b)>, When<1>;
def : Pat<(sdiv i32:$a, i32:$b), (SMALL (SMALL $a, $b), $b)>, When<2>;
def : Pat<(sdiv i32:$a, i32:$b), (BIG $a, $b)>, When<3>;
def : Pat<(sdiv i32:$a, i32:$b), (SMALL $a, $b)>, When<4>;
let AddedComplexity = 1 in def : Pat<(sdiv i32:$a, i32:$b), (CUSTOM $b, $a)>, When<5>;

// Types that come from relations between operands.
def LOW : Op<(outs H:$d), (ins X:$a), [(set H:$d, (extractelt v4i16:$a, 0))]>;
def PART : Op<(outs W:$d), (ins X:$a), [(set W:$d, (extract_subvector v4i16:$a, (i64 2)))]>;
def ROUND : Op<(outs W:$d), (ins X:$a), [(set W:$d, (fpround X:$a))]>;
def SEXT : Op<(outs W:$d), (ins W:$a), [(set i32:$d, (sext_inreg W:$a, i8))]>;
def LESS : Op<(outs P:$d), (ins W:$a, W:$b), [(set P:$d, (setlt i32:$a, W:$b))]>;
def : Pat<(i32 (bitconvert (i32 (abs i32:$a)))), (TAIL $a)>;

// Complex patterns, memory fragments and null_frag.
def address : ComplexPattern<iPTR, 2, "SelectADDR">;
def Memory : Operand<iPTR> { let MIOperandInfo = (ops X, i32imm); }
def LOAD : Op<(outs W:$d), (ins Memory:$p), [(set i32:$d, (sextloadi8 address:$p))]>;
def : Pat<(i32 (zextloadi16 (add i64:$base, 4))), (LOAD $base, 4)>;
def ADD_LOAD : Op<(outs W:$d), (ins W:$a, Memory:$p), [(set i32:$d, (add i32:$a, (load address:$p)))]>;
def NEVER : Two<[(set i32:$d, (null_frag i32:$a, i32:$b))]>;
