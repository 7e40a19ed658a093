// Registers, the kinds of operand, and Plain, the class that most instructions here are made with.

// PTX has as many registers as it likes, and they are typed only by size.
def B1 : RegisterClass<[i1]>;
def B16 : RegisterClass<[i16, f16, bf16]>;
def B32 : RegisterClass<[i32, v2f16, v2bf16, v2i16, v4i8, f32]>;
def B64 : RegisterClass<[i64, v2f32, f64]>;
def B128 : RegisterClass<[i128]>;  // for inline assembly alone

foreach type = [i1, i8, i16, i32, i64, f16, bf16, f32, f64] in def type # "imm" : Operand<type>;

// An address is a base (a register or a symbol) and a constant offset: `addr` splits it, ADDR prints it.
def addr : ComplexPattern<pAny, 2, "SelectADDR">;
def ADDR_base : Operand<pAny>;
def ADDR : Operand<pAny, "printMemOperand"> { let MIOperandInfo = (ops ADDR_base, i32imm); }

// Prints `.ftz` or nothing. Left out of a pattern, it follows the function's denormal mode. Floats may have
// a mode of their own, so halves ask separately.
class FlushFlag<string question> : OperandWithDefaultOps<i1, (ops (SDNodeXForm<imm,
    "return CurDAG->getTargetConstant(" # question # "() ? 1 : 0, SDLoc(N), MVT::i1);"> (i1 0)))> {
  let PrintMethod = "printFTZFlag";
}
def FTZFlag : FlushFlag<"useF32FTZ">;
def HalfFTZFlag : FlushFlag<"useF16FTZ">;

// The operand that a mnemonic's `$ftz` needs, if it has one.
class FlushOperand<string mnemonic> {
  dag Ins = !cond(!lt(!find(mnemonic, "$ftz"), 0): (ins),
                  !lt(!find(mnemonic, ".f16"), 0): (ins FTZFlag:$ftz),
                  true: (ins HalfFTZFlag:$ftz));
}

// ---- Arguments --------------------------------------------------------------------------------------

// An operand is written twice: as a Kind in the instruction's list, and as a Leaf in the pattern.
// An Arg holds both, so that one `foreach` can range over a register and a constant.
class Arg<DAGOperand kind, PatternLeaf leaf, ValueType type> {
  DAGOperand Kind = kind;
  PatternLeaf Leaf = leaf;
  ValueType VT = type;
  string Letter = "r";  // its part of an opcode's name: ADDi32ri adds a register and an immediate
}

class Immediate<Operand kind, SDNode leaf> : Arg<kind, leaf, kind.Type> { let Letter = "i"; }

// A value in a register.
class Ty<ValueType type, RegisterClass registers, string name> : Arg<registers, type, type> {
  int Size = type.Size;
  string Name = name;
}

foreach type = [i1, i16, i32, i64, f16, bf16, f32, f64] in
  def !toupper(type.LLVMName) # "Imm" : Immediate<!cast<Operand>(type # "imm"), !if(type.isFP, fpimm, imm)>;

// A type that also has constants, which `Imm` stands for.
class Scalar<ValueType type, RegisterClass registers, LLVMType ir> : Ty<type, registers, type.LLVMName> {
  RegisterClass Registers = registers;
  Arg Imm = !cast<Arg>(NAME # "Imm");
  LLVMType IR = ir;
}

def I1 : Scalar<i1, B1, llvm_i1_ty>;
def I16 : Scalar<i16, B16, llvm_i16_ty>;
def I32 : Scalar<i32, B32, llvm_i32_ty>;
def I64 : Scalar<i64, B64, llvm_i64_ty>;
def F16 : Scalar<f16, B16, llvm_half_ty>;
def BF16 : Scalar<bf16, B16, llvm_bfloat_ty>;
def F32 : Scalar<f32, B32, llvm_float_ty>;
def F64 : Scalar<f64, B64, llvm_double_ty>;

def I16x2 : Ty<v2i16, B32, "16x2">;
def F16x2 : Ty<v2f16, B32, "f16x2">;
def BF16x2 : Ty<v2bf16, B32, "bf16x2">;
def F32x2 : Ty<v2f32, B64, "f32x2">;

def Address : Arg<ADDR, addr, iPTR>;        // printed in brackets
def Literal : Immediate<i32imm, timm>;      // an i32 ImmArg

// ---- Instructions -----------------------------------------------------------------------------------

// An instruction that does what one node does, on the node's operands in the node's order. So
//
//   Plain<"add.s32", [I32], (add I32:$a, I32.Imm:$b)>
//
// is short for
//
//   Instruction<(outs B32:$dst), (ins B32:$a, i32imm:$b), "add.s32 \t$dst, $a, $b;",
//               [(set i32:$dst, (add i32:$a, (i32 imm:$b)))]>
//
// A second result is a predicate, printed as `$dst|$pred`. `$ftz` in the mnemonic adds a flush flag.
// `operands` is for the few instructions that take the node's operands in another order.
class Plain<string mnemonic, list<Ty> results, dag source, dag operands = source> : Instruction {
  defvar written = !foreach(at, !range(results), !if(at, "pred", "dst"));
  defvar places = !range(!size(source));
  defvar args = !foreach(at, places, !getdagarg<Arg>(operands, at));
  defvar names = !foreach(at, places, !getdagname(operands, at));

  let OutOperandList = !dag(outs, !foreach(type, results, type.Kind), written);
  let InOperandList = !con(!dag(ins, !foreach(arg, args, arg.Kind), names), FlushOperand<mnemonic>.Ins);

  defvar printed = !if(!empty(results), []<string>, ["$" # !interleave(written, "|$")]) #
      !foreach(at, places, !if(!eq(args[at], Address), "[$" # names[at] # "]", "$" # names[at]));
  let AsmString = mnemonic # !if(!empty(printed), "", " \t" # !interleave(printed, ", ")) # ";";

  // A constant has no type of its own, so it is wrapped in one.
  defvar matched = !foreach(at, places, !getdagarg<Arg>(source, at));
  defvar bare = !foreach(at, places, !dag(ops, [matched[at].Leaf], [!getdagname(source, at)]));
  defvar leaves = !foreach(at, places, !if(!isa<Immediate>(matched[at]),
                                           (ops !setdagop(bare[at], matched[at].VT)), bare[at]));
  defvar tree = !setdagop(!foldl((ops), leaves, all, leaf, !con(all, leaf)),
                          !getdagop<SDPatternOperator>(source));
  let Pattern = [!if(!empty(results), tree,
                     !con(!dag(set, !foreach(type, results, type.VT), written), (set tree)))];
}

// An instruction with no effect but its results, left for a Pat or for the lowering to choose.
class Pure<dag results, dag operands, string text> : Instruction<results, operands, text> {
  let hasSideEffects = false;
}

// A run of registers in braces: Registers<"x", 2, I32> has the Text `{$x0, $x1}`.
class Registers<string prefix, int count, Ty type> {
  defvar names = !foreach(at, !range(count), prefix # at);
  dag Ins = !dag(ins, !listsplat(type.Kind, count), names);
  dag Outs = !dag(outs, !listsplat(type.Kind, count), names);
  dag Leaves = !dag(ops, !listsplat(type.VT, count), names);
  string Text = "{{$" # !interleave(names, ", $") # "}}";
}

// A Pat from the intrinsic `op` to the instruction called `name`, with the operands of each given in parts.
class Select<Intrinsic op, list<dag> matched, string name, list<dag> passed, list<Predicate> needs = []>
    : Pattern<?, ?> {
  defvar instruction = !cast<Instruction>(name);
  let PatternToMatch = !setdagop(!foldl((ops), matched, all, part, !con(all, part)), op);
  let ResultInstrs = [!setdagop(!foldl((ops), passed, all, part, !con(all, part)), instruction)];
  let Predicates = instruction.Predicates # needs;
}

// An optional operand, either on or off, and all that depends on which.
class Option<bit on, string name, string modifier, Ty type, string operand> {
  bit On = on;
  int Flag = !if(on, -1, 0);  // a pattern reads constants as signed, so `i1 true` is -1
  string Name = !if(on, name, "");
  string Modifier = !if(on, modifier, "");
  string Text = !if(on, ", $" # operand, "");
  dag Ins = !if(on, !dag(ins, [type.Kind], [operand]), (ins));
  dag Passed = !if(on, !dag(ops, [type.VT], [operand]), (ops));
  dag Matched = !if(on, Passed, (ops (type.VT srcvalue)));
}

// ---- Memory spaces ----------------------------------------------------------------------------------

class Space<string name, string qualifier, list<Predicate> needs = []> {
  string Name = name;
  string Qualifier = qualifier;
  list<Predicate> Needs = needs;
  code Check = "return ChkMemSDNodeAddressSpace(N, llvm::ADDRESS_SPACE_" # name # ");";
}

def GenericSpace : Space<"GENERIC", "">;
def GlobalSpace : Space<"GLOBAL", ".global">;
def SharedSpace : Space<"SHARED", ".shared">;
def ClusterSpace : Space<"SHARED_CLUSTER", ".shared::cluster", [hasClusters]>;
