// Floating-point arithmetic: float and double, the 16-bit formats, and pairs packed into a register.

// A format, with what its arithmetic needs. Double and bfloat never flush subnormals, so have no `.ftz`.
class Format<Ty type, bit flushes, list<Predicate> needs = [], list<Arg> constants = []> {
  Ty Type = type;
  string Name = type.Name;
  string Flush = !if(flushes, "$ftz", "");
  string Suffix = Flush # "." # Name;
  list<Predicate> Needs = needs;
  list<Arg> Forms = [type] # constants;  // only float and double operands can be immediates
}

def Double : Format<F64, false, constants = [F64.Imm]>;
def Single : Format<F32, true, constants = [F32.Imm]>;
def SinglePair : Format<F32x2, true, [hasF32x2Instructions]>;
def Half : Format<F16, true, [useFP16Math]>;
def HalfPair : Format<F16x2, true, [useFP16Math]>;
def BFloat : Format<BF16, false, ampere>;
def BFloatPair : Format<BF16x2, false, ampere>;

defvar halves = [Half, HalfPair];
defvar bfloats = [BFloat, BFloatPair];

// ---- Add, subtract, multiply ------------------------------------------------------------------------

// ptxas may fuse a bare `mul` and `add` into an fma, which rounds once. An explicit `.rn` forbids it.
class Fusable<SDNode op> : PatFrag<(ops node:$a, node:$b), (op node:$a, node:$b),
                                   "return N->getFlags().hasAllowContract() || allowFMA();">;

multiclass Arithmetic<string mnemonic, SDNode op, bit takesConstant = true> {
  foreach format = [Double, Single, SinglePair] # halves # bfloats in {
    defvar type = format.Type;
    // sm_80 has only fma for bfloat, and a stand-in makes these out of that.
    let Predicates = !if(!eq(!find(type.Name, "bf"), 0), hopper, format.Needs) in
      foreach b = !if(takesConstant, format.Forms, [type]) in {
        defvar form = type.Name # "r" # b.Letter;
        def "" # form : Plain<mnemonic # format.Suffix, [type], (Fusable<op> type:$a, b:$b)>;
        def _rn # form : Plain<mnemonic # ".rn" # format.Suffix, [type], (op type:$a, b:$b)>;
      }
  }
}

defm FADD : Arithmetic<"add", fadd>;
defm FMUL : Arithmetic<"mul", fmul>;
defm FSUB : Arithmetic<"sub", fsub, takesConstant = false>;  // x - 1.0 has become x + -1.0

foreach format = [Double, Single, SinglePair] # halves # bfloats in {
  defvar type = format.Type;
  defvar name = "FMA_" # !subst("X", "x", !toupper(type.Name));
  foreach b = format.Forms in
    foreach c = format.Forms in
      def name # "r" # b.Letter # c.Letter
          : Plain<"fma.rn" # format.Suffix, [type], (fma type:$a, b:$b, c:$c)>, Requires<format.Needs>;
}

// ---- Sign, minimum and maximum ----------------------------------------------------------------------

// IR changes the sign bit and nothing else. `neg` and `abs` may turn a NaN into any other, so they serve only
// where that cannot show. Lowering also marks as `nnan` those whose result only arithmetic reads.
class NoNaN<SDNode op> : PatFrag<(ops node:$a), (op node:$a), "return N->getFlags().hasNoNaNs();">;

foreach format = [Double, Single] # halves # bfloats in {
  defvar type = format.Type;
  defvar isSmall = !not(!empty(format.Needs));
  defvar name = !if(isSmall, "_H", "") # type.Name;
  def FABS # name : Plain<"abs." # type.Name, [type], (NoNaN<fabs> type:$a)>,
                    Requires<format.Needs # !listsplat(hasPTX<65>, isSmall)>;
  def FNEG # name : Plain<"neg." # type.Name, [type], (NoNaN<fneg> type:$a)>,
                    Requires<format.Needs # !listsplat(hasPTX<60>, isSmall)>;

  defvar signs = !cond(!eq(type.VT.nElem, 2): 0x80008000, true: !shl(1, !sub(type.Size, 1)));
  defvar others = !cond(!eq(type.VT.nElem, 2): 0x7FFF7FFF, true: !srl(-1, !sub(65, type.Size)));
  def : Pat<(fneg type.VT:$a), (!cast<Instruction>("XORb" # type.Size # "ri") $a, signs)>;
  def : Pat<(fabs type.VT:$a), (!cast<Instruction>("ANDb" # type.Size # "ri") $a, others)>;
}

// PTX names the sign first, and the node names it last.
def copysign : SDNode<"NVPTXISD::FCOPYSIGN", SDTFPBinOp>;
class CopySign<Ty type>
    : Instruction<(outs type.Kind:$dst), (ins type.Kind:$sign, type.Kind:$value),
                  "copysign." # type.Name # " \t$dst, $sign, $value;",
                  [(set type.VT:$dst, (copysign type.VT:$value, type.VT:$sign))]>;
def COPYSIGN_F : CopySign<F32>;
def COPYSIGN_D : CopySign<F64>;

multiclass Extremum<string name, string nan, SDNode op, list<Format> formats> {
  foreach format = formats in
    foreach b = format.Forms in
      def "_" # format.Name # "_r" # b.Letter
          : Plain<name # format.Flush # nan # "." # format.Name, [format.Type], (op format.Type:$a, b:$b)>;
}

// Given one NaN, `min` returns the other operand, and `min.NaN` returns the NaN.
foreach name = ["min", "max"] in {
  defvar number = !cast<SDNode>("f" # name # "num");
  defvar strict = !cast<SDNode>("f" # name # "imum");
  defm !toupper(name) : Extremum<name, "", number, [Double, Single]>;
  let Predicates = ampere in {
    defm !toupper(name) : Extremum<name, "", number, halves # bfloats>;
    defm !toupper(name) # _NAN : Extremum<name, ".NaN", strict, [Single] # halves # bfloats>;
  }
}

// ---- Division ---------------------------------------------------------------------------------------

class Exactly<ValueType type, string value>
    : FPImmLeaf<type, "return Imm.convertToDouble() == " # value # ";">;

class Reciprocal<string mnemonic, Ty type, SDPatternOperator op, dag flags = (ins)>
    : Instruction<(outs type.Kind:$dst), !con((ins type.Kind:$b), flags), mnemonic # " \t$dst, $b;",
                  [(set type.VT:$dst, (op Exactly<type.VT, "1.0">, type.VT:$b))]>;

foreach b = Double.Forms in def FDIV64r # b.Letter : Plain<"div.rn.f64", [F64], (fdiv F64:$a, b:$b)>;
def FRCP64r : Reciprocal<"rcp.rn.f64", F64, fdiv>;
def : Pat<(fdiv Exactly<f64, "-1.0">, f64:$b), (FNEGf64 (FRCP64r $b))>;

// Float division is as exact as --nvptx-prec-divf32 and the fast-math flags ask.
class Division<string level>
    : PatFrag<(ops node:$a, node:$b), (fdiv node:$a, node:$b),
              "return getDivF32Level(N) == NVPTX::DivPrecisionLevel::" # level # ";">;
def rough_div : Division<"Approx">;          // within 2 ulp, for divisors up to 2^126
def full_div : Division<"Full">;             // within 2 ulp
def exact_div : Division<"IEEE754">;         // correctly rounded
def strict_div : Division<"IEEE754_NoFTZ">;  // and subnormals are kept, whatever the function says

foreach b = Single.Forms in {
  defvar form = "r" # b.Letter;
  def FDIV32_approx_ # form : Plain<"div.approx$ftz.f32", [F32], (rough_div F32:$a, b:$b)>;
  def FDIV32 # form : Plain<"div.full$ftz.f32", [F32], (full_div F32:$a, b:$b)>;
  def FDIV32 # form # _prec : Plain<"div.rn$ftz.f32", [F32], (exact_div F32:$a, b:$b)>;
  def : Pat<(strict_div f32:$a, b.Leaf:$b), (!cast<Instruction>("FDIV32" # form # "_prec") $a, b.Leaf:$b, 0)>;
}

def FRCP32_approx_r : Reciprocal<"rcp.approx$ftz.f32", F32, rough_div, (ins FTZFlag:$ftz)>;
def FRCP32r_prec : Reciprocal<"rcp.rn$ftz.f32", F32, exact_div, (ins FTZFlag:$ftz)>;
def : Pat<(full_div Exactly<f32, "1.0">, f32:$b), (FRCP32_approx_r $b)>;
def : Pat<(strict_div Exactly<f32, "1.0">, f32:$b), (FRCP32r_prec $b, 0)>;

// ---- Roots and transcendentals ----------------------------------------------------------------------

// Math.td has the approximate square root.
foreach format = [Double, Single] in
  def FSQRT # format.Name : Plain<"sqrt.rn" # format.Suffix, [format.Type], (fsqrt format.Type:$a)>;

// The hardware only approximates these, so sine and cosine are selected only where the IR allows it.
class Approximate<SDNode op> : PatFrag<(ops node:$a), (op node:$a),
                                       "return N->getFlags().hasApproximateFuncs() || allowUnsafeFPMath();">;
def SIN_APPROX_f32 : Plain<"sin.approx$ftz.f32", [F32], (Approximate<fsin> F32:$a)>;
def COS_APPROX_f32 : Plain<"cos.approx$ftz.f32", [F32], (Approximate<fcos> F32:$a)>;
def LG2_APPROX_f32 : Plain<"lg2.approx$ftz.f32", [F32], (flog2 F32:$a)>;
def EX2_APPROX_f32 : Plain<"ex2.approx$ftz.f32", [F32], (fexp2 F32:$a)>;

foreach type = [F16, F16x2] in
  def EX2_APPROX_ # type.Name : Plain<"ex2.approx." # type.Name, [type], (fexp2 type:$a)>, Since<75, 70>;

// On bfloat it always flushes a subnormal result. Convert.td has the form that does not.
foreach type = [BF16, BF16x2] in
  def EX2_APPROX_ # type.Name : Plain<"ex2.approx.ftz." # type.Name, [type], (Approximate<fexp2> type:$a)>,
                                Since<90, 78>;
