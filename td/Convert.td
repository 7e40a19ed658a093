// Conversions. One instruction, `cvt.<to>.<from>`, does them all; an operand holds its modifiers.

def CvtMode : Operand<i32, "printCvtMode">;

// A mode is a way of rounding, plus any of the flags below.
class Rounding<string name, int toFloat, int toInteger> {
  string Name = name;
  int ToFloat = toFloat;      // .rn
  int ToInteger = toInteger;  // .rni
}
def Nearest : Rounding<"rn", 5, 1>;
def TowardZero : Rounding<"rz", 6, 2>;
def Down : Rounding<"rm", 7, 3>;
def Up : Rounding<"rp", 8, 4>;
defvar roundings = [Nearest, TowardZero, Down, Up];

defvar Exact = 0;
defvar Flush = 0x10;
defvar Saturate = 0x20;
defvar Relu = 0x40;

// Adds Flush to a mode if the function flushes subnormal floats.
def maybe_flush : SDNodeXForm<imm,
  "return CurDAG->getTargetConstant(N->getZExtValue() | (useF32FTZ() ? 0x10 : 0), SDLoc(N), MVT::i32);">;

// A type as `cvt` names it: integers have a sign.
class Number<string name, Scalar type> {
  string Name = name;
  Scalar Type = type;
}
defset list<Number> signedNumbers = {
  foreach type = [I16, I32, I64] in def Signed # type.Size : Number<"s" # type.Size, type>;
}
defset list<Number> unsignedNumbers = {
  foreach type = [I16, I32, I64] in def Unsigned # type.Size : Number<"u" # type.Size, type>;
}
defset list<Number> floatNumbers = {
  foreach type = [F16, BF16, F32, F64] in def Real # type : Number<type.Name, type>;
}
defvar numbers = signedNumbers # unsignedNumbers # floatNumbers;

// bfloat came with sm_80, but only to and from float; the rest came with sm_90.
foreach to = numbers in
  foreach from = numbers in {
    defvar both = to.Name # "." # from.Name;
    def CVT_ # to.Name # "_" # from.Name
        : Pure<(outs to.Type.Kind:$dst), (ins from.Type.Kind:$src, CvtMode:$mode),
               "cvt${mode:base}${mode:ftz}${mode:relu}${mode:sat}." # both # " \t$dst, $src;">,
          Requires<!cond(!lt(!find(both, "bf16"), 0): []<Predicate>,
                         !eq(both, "bf16.f32"): ampere,
                         !eq(both, "f32.bf16"): [hasSM<80>, hasPTX<71>],
                         true: hopper)>;
  }

// Selects `op` from one type to another as a cvt in the given mode.
class Convert<SDPatternOperator op, Number to, Number from, dag mode> : Pattern<?, ?> {
  defvar cvt = !cast<Instruction>("CVT_" # to.Name # "_" # from.Name);
  let PatternToMatch = (to.Type.VT (op from.Type.VT:$a));
  let ResultInstrs = [(cvt $a, mode)];
  let Predicates = cvt.Predicates;
}

// The mode, with Flush added as the function asks wherever `flushes` holds.
class Mode<int mode, bit flushes = false> { dag Value = !if(flushes, (maybe_flush (i32 mode)), (i32 mode)); }

// ---- Between integers -------------------------------------------------------------------------------

foreach wide = 1...2 in
  foreach narrow = !range(wide) in {
    def : Convert<sext, signedNumbers[wide], signedNumbers[narrow], (i32 Exact)>;
    def : Convert<zext, unsignedNumbers[wide], unsignedNumbers[narrow], (i32 Exact)>;
    def : Convert<anyext, unsignedNumbers[wide], unsignedNumbers[narrow], (i32 Exact)>;
    def : Convert<trunc, unsignedNumbers[narrow], unsignedNumbers[wide], (i32 Exact)>;
  }

foreach type = [I16, I32, I64] in {
  foreach narrow = !filter(vt, [i8, i16, i32], !lt(vt.Size, type.Size)) in
    def CVT_INREG_s # type.Size # "_s" # narrow.Size
        : Instruction<(outs type.Kind:$dst), (ins type.Kind:$src),
                      "cvt.s" # type.Size # ".s" # narrow.Size # " \t$dst, $src;",
                      [(set type.VT:$dst, (sext_inreg type.VT:$src, narrow))]>;

  // cvt knows nothing of predicates: select a number by one, or test a number's low bit.
  defvar choose = !cast<Instruction>("SELP_b" # type.Size # "ii");
  def : Pat<(type.VT (zext i1:$p)), (choose 1, 0, $p)>;
  foreach op = [sext, anyext] in def : Pat<(type.VT (op i1:$p)), (choose -1, 0, $p)>;
  def : Pat<(i1 (trunc type.VT:$a)),
            (!cast<Instruction>("SETP_" # type.Name # "ri")
                (!cast<Instruction>("ANDb" # type.Size # "ri") $a, 1), 0, NotEqual)>;
}

// ---- Between integers and floats --------------------------------------------------------------------

foreach real = floatNumbers in
  foreach signed = [true, false] in {
    defvar sign = !if(signed, "s", "u");
    defvar toReal = !if(signed, sint_to_fp, uint_to_fp);
    defvar toWhole = !if(signed, fp_to_sint, fp_to_uint);
    foreach whole = !if(signed, signedNumbers, unsignedNumbers) in {
      def : Convert<toReal, real, whole, (i32 Nearest.ToFloat)>;
      def : Convert<toWhole, whole, real, Mode<TowardZero.ToInteger, !eq(real.Type, F32)>.Value>;
    }

    // An i1 goes by way of 32 bits. Read as signed, true is -1.
    defvar widen = !cast<Instruction>("CVT_" # real.Name # "_" # sign # "32");
    defvar narrow = !cast<Instruction>("CVT_" # sign # "32_" # real.Name);
    let Predicates = widen.Predicates in {
      def : Pat<(real.Type.VT (toReal i1:$p)),
                (widen (SELP_b32ii !if(signed, -1, 1), 0, $p), Nearest.ToFloat)>;
      def : Pat<(i1 (toWhole real.Type.VT:$a)), (SETP_i32ri (narrow $a, TowardZero.ToInteger), 0, NotEqual)>;
    }
  }

// ---- Between floats ---------------------------------------------------------------------------------

foreach wide = floatNumbers in
  foreach narrow = !filter(n, floatNumbers, !lt(n.Type.Size, wide.Type.Size)) in {
    defvar flushes = !eq(narrow.Type, F32);  // the mode of floats does not apply to the 16-bit formats
    def : Convert<fpround, narrow, wide, Mode<Nearest.ToFloat, flushes>.Value>;
    def : Convert<fpextend, wide, narrow, Mode<Exact, flushes>.Value>;
  }

// exp2 of a bfloat goes by way of a float, with subnormals kept.
class BFloatPower<dag exponent> {
  dag Value = (CVT_bf16_f32 (EX2_APPROX_f32 (CVT_f32_bf16 exponent, Exact), 0), Nearest.ToFloat);
}
let Predicates = hopper in {
  def : Pat<(fexp2 bf16:$a), BFloatPower<(bf16 B16:$a)>.Value>;
  def : Pat<(fexp2 v2bf16:$a),
            (V2I16toI32 BFloatPower<(I32toI16L_Sink $a)>.Value, BFloatPower<(I32toI16H_Sink $a)>.Value)>;
}

// Rounding to a whole number is a conversion to the same type.
foreach real = floatNumbers in {
  defvar flushes = !eq(real.Type, F32);
  def : Convert<ffloor, real, real, Mode<Down.ToInteger, flushes>.Value>;
  def : Convert<fceil, real, real, Mode<Up.ToInteger, flushes>.Value>;
  def : Convert<ftrunc, real, real, Mode<TowardZero.ToInteger, flushes>.Value>;
  foreach op = [frint, fnearbyint, froundeven] in
    def : Convert<op, real, real, Mode<Nearest.ToInteger, flushes>.Value>;
}

// Two floats can be rounded and packed at once. PTX names the high one first.
def private_round : PatFrag<(ops node:$a), (fpround node:$a), "return N->hasOneUse();">;

foreach pair = [F16x2, BF16x2] in
  let Predicates = ampere in {
    defvar name = "CVT_" # pair.Name # "_f32";
    defvar part = pair.VT.ElementType;
    def "" # name : Pure<(outs B32:$dst), (ins B32:$high, B32:$low, CvtMode:$mode),
                         "cvt${mode:base}${mode:relu}." # pair.Name # ".f32 \t$dst, $high, $low;">;
    def : Pat<(pair.VT (build_vector (part (private_round f32:$low)), (part (private_round f32:$high)))),
              (!cast<Instruction>(name) $high, $low, Nearest.ToFloat)>;
  }

// ---- Floats of 8 bits -------------------------------------------------------------------------------

// They come in pairs, in 16 bits, and are named by their bits of exponent and mantissa. A result that is
// too large becomes the largest finite one.
let Predicates = [hasFP8Conversions] in
  class SmallFloats<string mnemonic, Ty result, string intrinsic, dag operands>
      : Plain<mnemonic, [result], !setdagop(operands, !cast<Intrinsic>(intrinsic))>;

foreach format = ["e4m3x2", "e5m2x2"] in
  foreach relu = ["", ".relu"] in {
    defvar ending = !subst(".", "_", relu);
    defvar narrow = "cvt.rn.satfinite" # relu # "." # format;
    defvar fromFloats = "int_nvvm_ff_to_" # format # "_rn" # ending;
    defvar fromHalves = "int_nvvm_f16x2_to_" # format # "_rn" # ending;
    defvar toHalves = "int_nvvm_" # format # "_to_f16x2_rn" # ending;

    def "" # fromFloats : PureIntrinsic<[llvm_i16_ty], [llvm_float_ty, llvm_float_ty]>;
    def CVT_ # format # _f32 # !toupper(ending)
        : SmallFloats<narrow # ".f32", I16, fromFloats, (ops F32:$high, F32:$low)>;
    def "" # fromHalves : PureIntrinsic<[llvm_i16_ty], [llvm_v2f16_ty]>;
    def CVT_ # format # _f16x2 # !toupper(ending)
        : SmallFloats<narrow # ".f16x2", I16, fromHalves, (ops F16x2:$a)>;
    def "" # toHalves : PureIntrinsic<[llvm_v2f16_ty], [llvm_i16_ty]>;
    def CVT_f16x2_ # format # !toupper(ending)
        : SmallFloats<"cvt.rn" # relu # ".f16x2." # format, F16x2, toHalves, (ops I16:$a)>;
  }
