// Comparisons, which set a predicate register, and `selp`, which chooses by one.

// The comparison is an operand, not part of the opcode. `${cmp:ICmp}` prints it as `lt`, and
// `${cmp:IType}` as the letter of a type: `s`igned, `u`nsigned, or `b`its where the sign does not matter.
def CmpMode : Operand<i32, "printCmpMode">;
def comparison : SDNodeXForm<cond, "return getPTXCmpMode(*N);">;
defvar NotEqual = 1;

multiclass SetPredicate<string mnemonic, Ty type, list<Arg> forms> {
  foreach b = forms in {
    def "r" # b.Letter : Pure<(outs B1:$dst),
                              !con((ins type.Kind:$a, b.Kind:$b, CmpMode:$cmp), FlushOperand<mnemonic>.Ins),
                              mnemonic # " \t$dst, $a, $b;">;
    def : Pat<(i1 (setcc type.VT:$a, b.Leaf:$b, cond:$cc)),
              (!cast<Instruction>(NAME # "r" # b.Letter) $a, b.Leaf:$b, (comparison $cc))>;
  }
}

foreach type = [I16, I32, I64] in
  defm SETP_ # type.Name : SetPredicate<"setp.${cmp:ICmp}.${cmp:IType}" # type.Size, type, [type, type.Imm]>;

foreach format = [Double, Single, Half, BFloat] in
  let Predicates = !if(!eq(format, BFloat), hopper, format.Needs) in
    defm SETP_ # format.Name : SetPredicate<"setp.${cmp:FCmp}" # format.Suffix, format.Type, format.Forms>;

// A pair is compared lane by lane, into two predicates.
foreach format = [HalfPair, BFloatPair] in
  let Predicates = !if(!eq(format, BFloatPair), hopper, format.Needs) in {
    defvar mnemonic = "setp.${cmp:FCmp}" # format.Suffix;
    defvar name = "SETP_" # format.Name # "rr";
    defvar pair = format.Type.VT;
    def "" # name : Pure<(outs B1:$p, B1:$q),
                         !con((ins B32:$a, B32:$b, CmpMode:$cmp), FlushOperand<mnemonic>.Ins),
                         mnemonic # " \t$p|$q, $a, $b;">;
    defvar op = SDNode<"NVPTXISD::SETP_" # !toupper(format.Name),
                       SDTypeProfile<2, 3, [SDTCisVT<0, i1>, SDTCisVT<1, i1>, SDTCisVT<4, OtherVT>]>>;
    def : Pat<(op pair:$a, pair:$b, cond:$cc), (!cast<Instruction>(name) $a, $b, (comparison $cc))>;
  }

// `|a| == infinity` is one test, provided that nothing else needs |a|.
def equal
    : PatFrags<(ops node:$a, node:$b), [(setcc node:$a, node:$b, SETOEQ), (setcc node:$a, node:$b, SETEQ)]>;
def private_abs : PatFrag<(ops node:$a), (fabs node:$a), "return N->hasOneUse();">;
foreach type = [F32, F64] in
  def TESTINF_ # type.Name # "r"
      : Instruction<(outs B1:$p), (ins type.Kind:$a), "testp.infinite." # type.Name # " \t$p, $a;",
                    [(set i1:$p, (equal (private_abs type.VT:$a),
                                        FPImmLeaf<type.VT, "return Imm.isPosInfinity();">))]>;

// ---- Select -----------------------------------------------------------------------------------------

foreach type = [I16, I32, I64, F16, BF16, F32, F64] in {
  defvar raw = "b" # type.Size;
  defvar name = !if(type.VT.isFP, type.Name, raw);
  foreach a = [type, type.Imm] in
    foreach b = [type, type.Imm] in
      def SELP_ # name # a.Letter # b.Letter
          : Instruction<(outs type.Kind:$dst), (ins a.Kind:$a, b.Kind:$b, B1:$p),
                        "selp." # !if(!eq(type.Size, 16), raw, name) # " \t$dst, $a, $b, $p;",
                        [(set type.VT:$dst, (select i1:$p, a.Leaf:$a, b.Leaf:$b))]>;
}

foreach packed = [v4i8, v2i16, v2f16, v2bf16, v2f32] in
  def : Pat<(select i1:$p, packed:$a, packed:$b),
            (!cast<Instruction>("SELP_b" # packed.Size # "rr") $a, $b, $p)>;
