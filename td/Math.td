// The llvm.nvvm math intrinsics, which CUDA's headers and libdevice are written in. Unlike IR's own
// operations, each states its rounding and its treatment of subnormals, whatever the function's options.

// The end of an intrinsic's name says float, float with subnormals flushed, or double.
class Precision<string suffix, Scalar type, bit flushes> {
  string Suffix = suffix;
  Scalar Type = type;
  bit Flushes = flushes;
  string Text = !if(flushes, ".ftz", "") # "." # type.Name;
}
def Kept : Precision<"_f", F32, false>;
def Flushed : Precision<"_ftz_f", F32, true>;
def Wide : Precision<"_d", F64, false>;

class MathIntrinsic<Scalar type, int count, Scalar result = type>
    : PureIntrinsic<[result.IR], !listsplat(type.IR, count)>;

// `count` operands of one type, named $a, $b and $c, under llvm.nvvm.<name>.
class Call<string name, Ty type, int count> {
  defvar names = !foreach(at, !range(count), !substr("abc", at, 1));
  dag Args = !setdagop(!dag(ops, !listsplat(type, count), names), !cast<Intrinsic>("int_nvvm_" # name));
  dag Leaves = !dag(ops, !listsplat(type.VT, count), names);
}

class MathInstruction<string name, string mnemonic, Ty type, int count>
    : Plain<mnemonic, [type], Call<name, type, count>.Args>;

// Selects llvm.nvvm.<name> as an instruction that IR's own operations use too, with `flags` after it.
class Borrow<string name, Ty type, int count, string opcode, dag flags = (ops)>
    : Select<!cast<Intrinsic>("int_nvvm_" # name), [Call<name, type, count>.Leaves],
             opcode, [Call<name, type, count>.Leaves, flags]>;

// ---- Correctly rounded: operation x rounding x precision --------------------------------------------

foreach rounding = roundings in
  foreach p = [Kept, Flushed, Wide] in
    foreach operation = ["rcp", "sqrt", "add", "mul", "div", "fma"] in {
      defvar count = !cond(!eq(operation, "fma"): 3, !ge(!find("rcp sqrt", operation), 0): 1, true: 2);
      defvar name = operation # "_" # rounding.Name # p.Suffix;
      defvar text = "." # rounding.Name # p.Text;
      def int_nvvm_ # name : MathIntrinsic<p.Type, count>;
      def INT_NVVM_ # !if(!eq(count, 3), "FMA" # !subst(".", "_", text), !toupper(name))
          : MathInstruction<name, operation # text, p.Type, count>;
    }

// ---- Approximations ---------------------------------------------------------------------------------

foreach type = [F32, F64] in
  def RSQRT_APPROX_ # type.Name : Pure<(outs type.Kind:$dst), (ins type.Kind:$a, FTZFlag:$ftz),
                                       "rsqrt.approx$ftz." # type.Name # " \t$dst, $a;">;

foreach p = [Kept, Flushed] in {
  defvar flush = (ops !if(p.Flushes, 1, 0));
  foreach operation = ["sin", "cos", "ex2", "lg2", "rsqrt"] in {
    defvar name = operation # "_approx" # p.Suffix;
    def int_nvvm_ # name : MathIntrinsic<F32, 1>;
    def : Borrow<name, F32, 1, !toupper(operation) # "_APPROX_f32", flush>;
  }

  foreach operation = ["sqrt", "div"] in {
    defvar name = operation # "_approx" # p.Suffix;
    defvar count = !if(!eq(operation, "div"), 2, 1);
    def int_nvvm_ # name : MathIntrinsic<F32, count>;
    def INT_NVVM_ # !toupper(name) : MathInstruction<name, operation # ".approx" # p.Text, F32, count>;
  }

  defvar ftz = !if(p.Flushes, "_ftz", "");
  def int_nvvm_div_full # ftz : MathIntrinsic<F32, 2>;
  def : Borrow<"div_full" # ftz, F32, 2, "FDIV32rr", flush>;
  def int_nvvm_rsqrt_approx # ftz # _d : MathIntrinsic<F64, 1>;
  let Predicates = !if(p.Flushes, [hasPTX<40>], []<Predicate>) in
    def : Borrow<"rsqrt_approx" # ftz # "_d", F64, 1, "RSQRT_APPROX_f64", flush>;
}

foreach p = [Kept, Wide] in {
  defvar name = "rcp_approx_ftz" # p.Suffix;
  def int_nvvm_ # name : MathIntrinsic<p.Type, 1>;
  def INT_NVVM_ # !toupper(name) : MathInstruction<name, "rcp.approx.ftz" # p.Text, p.Type, 1>;
}

// llvm.nvvm.sqrt.f is the exception: like llvm.sqrt, it follows the options.
def int_nvvm_sqrt_f : MathIntrinsic<F32, 1>;
def rough_sqrt
    : PatFrags<(ops node:$a), [(fsqrt node:$a), (int_nvvm_sqrt_f node:$a)], "return !usePrecSqrtF32(N);">;

foreach p = [Kept, Flushed] in
  let Predicates = [!if(p.Flushes, doF32FTZ, Not<doF32FTZ>)] in {
    def : Pat<(rough_sqrt f32:$a), (!cast<Instruction>("INT_NVVM_SQRT_APPROX" # !toupper(p.Suffix)) $a)>;
    def : Pat<(int_nvvm_sqrt_f f32:$a), (!cast<Instruction>("INT_NVVM_SQRT_RN" # !toupper(p.Suffix)) $a)>;
  }

// Where a rough root will do, so will a rough reciprocal root.
def : Pat<(fdiv Exactly<f32, "1.0">, (rough_sqrt f32:$a)), (RSQRT_APPROX_f32 $a)>,
      Requires<[Predicate<"doRsqrtOpt()">]>;

// ---- Minimum, maximum, absolute value, and rounding to a whole number -------------------------------

def int_nvvm_fabs : FloatFunction<1>;
def int_nvvm_fabs_ftz : FloatFunction<1>;
foreach format = [Double, Single] # halves # bfloats in
  foreach ftz = !if(!empty(format.Flush), [""], ["", "_ftz"]) in
    def ABS_ # !toupper(format.Name # ftz)
        : MathInstruction<"fabs" # ftz, "abs" # !subst("_", ".", ftz) # "." # format.Name, format.Type, 1>,
          Requires<format.Needs # !if(!empty(format.Needs), []<Predicate>, [hasPTX<65>])>;

class Whole<string name, int mode> {
  string Name = name;
  int Mode = mode;
}

foreach p = [Kept, Flushed, Wide] in {
  defvar type = p.Type.Name;
  foreach extreme = ["min", "max"] in {
    def int_nvvm_f # extreme # p.Suffix : MathIntrinsic<p.Type, 2>;
    def : Borrow<"f" # extreme # p.Suffix, p.Type, 2, !toupper(extreme) # "_" # type # "_rr",
                 !if(!eq(p, Wide), (ops), (ops !if(p.Flushes, 1, 0)))>;
  }

  // `round` goes to the nearest even number, and `saturate` clamps between 0 and 1.
  foreach whole = [Whole<"floor", Down.ToInteger>, Whole<"ceil", Up.ToInteger>,
                   Whole<"round", Nearest.ToInteger>, Whole<"trunc", TowardZero.ToInteger>,
                   Whole<"saturate", Saturate>] in {
    def int_nvvm_ # whole.Name # p.Suffix : MathIntrinsic<p.Type, 1>;
    def : Borrow<whole.Name # p.Suffix, p.Type, 1, "CVT_" # type # "_" # type,
                 (ops !or(whole.Mode, !if(p.Flushes, Flush, 0)))>;
  }
}

// ---- Conversions, named as C names the types: llvm.nvvm.f2ui.rz is float to unsigned int ------------

class CType<string name, string ptx, Scalar type> : Number<ptx, type> { string CName = name; }
defvar cIntegers = [CType<"i", "s32", I32>, CType<"ui", "u32", I32>, CType<"ll", "s64", I64>,
                    CType<"ull", "u64", I64>];
def CFloat : CType<"f", "f32", F32>;
def CDouble : CType<"d", "f64", F64>;

class CConversion<CType from, CType to> {
  CType From = from;
  CType To = to;
  // Only a float that is read, or made from a double, can be subnormal.
  list<int> Flushes = !if(!or(!eq(from, CFloat), !and(!eq(from, CDouble), !eq(to, CFloat))), [0, Flush], [0]);
}

foreach c = [CConversion<CDouble, CFloat>] # !listflatten(!foreach(whole, cIntegers,
                [CConversion<whole, CFloat>, CConversion<whole, CDouble>,
                 CConversion<CFloat, whole>, CConversion<CDouble, whole>])) in
  foreach rounding = roundings in
    foreach flush = c.Flushes in {
      defvar name = c.From.CName # "2" # c.To.CName # "_" # rounding.Name # !if(flush, "_ftz", "");
      defvar mode = !if(c.To.Type.VT.isFP, rounding.ToFloat, rounding.ToInteger);
      def int_nvvm_ # name : MathIntrinsic<c.From.Type, 1, c.To.Type>;
      def : Borrow<name, c.From.Type, 1, "CVT_" # c.To.Name # "_" # c.From.Name, (ops !or(mode, flush))>;
    }

// To the 16-bit formats, one or two at a time. `relu` turns a negative result into zero.
foreach rounding = [Nearest, TowardZero] in
  foreach relu = [0, Relu] in {
    defvar variant = "_" # rounding.Name # !if(relu, "_relu", "");
    defvar mode = (ops !or(rounding.ToFloat, relu));
    def int_nvvm_f2bf16 # variant : MathIntrinsic<F32, 1, BF16>;
    def : Borrow<"f2bf16" # variant, F32, 1, "CVT_bf16_f32", mode>;
    foreach pair = ["f16", "bf16"] in {
      defvar name = "ff2" # pair # "x2" # variant;
      def int_nvvm_ # name
          : PureIntrinsic<[!cast<LLVMType>("llvm_v2" # pair # "_ty")], [llvm_float_ty, llvm_float_ty]>;
      def : Borrow<name, F32, 2, "CVT_" # pair # "x2_f32", mode>;
    }
  }

// The half comes back as its bits.
foreach flush = [0, Flush] in {
  defvar name = "f2h_rn" # !if(flush, "_ftz", "");
  def int_nvvm_ # name : MathIntrinsic<F32, 1, I16>;
  def : Borrow<name, F32, 1, "CVT_f16_f32", (ops !or(Nearest.ToFloat, flush))>;
}

// tf32, the input of WMMA's m16n16k8, is a float with ten bits of fraction.
def int_nvvm_f2tf32_rna : MathIntrinsic<F32, 1, I32>;
def CVT_to_tf32_rna : Plain<"cvt.rna.tf32.f32", [I32], (int_nvvm_f2tf32_rna F32:$a)>, Since<80, 70>;

// ---- Integers ---------------------------------------------------------------------------------------

// `mulhi` is the top half of a product, `mul24` multiplies the low 24 bits, and `sad` is |a - b| + c.
foreach c = [CType<"s", "s16", I16>, CType<"us", "u16", I16>] # cIntegers in {
  def int_nvvm_mulhi_ # c.CName : MathIntrinsic<c.Type, 2>;
  def INT_NVVM_MULHI_ # !toupper(c.CName)
      : MathInstruction<"mulhi_" # c.CName, "mul.hi." # c.Name, c.Type, 2>;
  def int_nvvm_sad_ # c.CName : MathIntrinsic<c.Type, 3>;
  def INT_NVVM_SAD_ # !toupper(c.CName) : MathInstruction<"sad_" # c.CName, "sad." # c.Name, c.Type, 3>;
  if !eq(c.Type, I32) then {
    def int_nvvm_mul24_ # c.CName : MathIntrinsic<I32, 2>;
    def INT_NVVM_MUL24_ # !toupper(c.CName)
        : MathInstruction<"mul24_" # c.CName, "mul24.lo." # c.Name, I32, 2>;
  }
}

// The dot product of four bytes with four bytes, added to $c.
foreach a = ["s", "u"] in
  foreach b = ["s", "u"] in {
    def int_nvvm_idp4a_ # a # "_" # b : MathIntrinsic<I32, 3>;
    def DOT4_ # a # b : MathInstruction<"idp4a_" # a # "_" # b, "dp4a." # a # "32." # b # "32", I32, 3>,
                        Requires<[hasDotInstructions]>;
  }
