// Intrinsics that no pattern names: lowering turns each into ordinary nodes, or drops it. They are
// declared so that a call can be checked against its signature.

defvar same = LLVMMatchType<0>;

// ---- Integers ---------------------------------------------------------------------------------------

class IntegerFunction<int count, list<IntrinsicProperty> properties = []>
    : PureIntrinsic<[llvm_anyint_ty], !listsplat(same, count), properties>;

foreach name = ["ctpop", "bswap", "bitreverse"] in def int_ # name : IntegerFunction<1>;
foreach name = ["fshl", "fshr"] in def int_ # name : IntegerFunction<3>;

// The flag makes the edge case (the most negative number, or zero) poison.
foreach name = ["abs", "ctlz", "cttz"] in
  def int_ # name : PureIntrinsic<[llvm_anyint_ty], [same, llvm_i1_ty], [ImmArg<ArgIndex<1>>]>;

foreach sign = ["s", "u"] in {
  foreach name = ["min", "max", "add_sat", "sub_sat", "shl_sat"] in
    def int_ # sign # name : IntegerFunction<2>;
  foreach name = ["add", "sub", "mul"] in
    def int_ # sign # name # _with_overflow
        : PureIntrinsic<[llvm_anyint_ty, LLVMScalarOrSameVectorWidth<0, llvm_i1_ty>], [same, same]>;
  def int_ # sign # "cmp" : PureIntrinsic<[llvm_anyint_ty], [llvm_anyint_ty, LLVMMatchType<1>]>;
  def int_fpto # sign # i_sat : PureIntrinsic<[llvm_anyint_ty], [llvm_anyfloat_ty]>;
}

// ---- Floating point ---------------------------------------------------------------------------------

class FloatFunction<int count> : PureIntrinsic<[llvm_anyfloat_ty], !listsplat(same, count)>;

foreach name = ["fabs", "sqrt", "sin", "cos", "exp2", "log2", "floor", "ceil", "trunc", "rint", "nearbyint",
                "round", "roundeven", "canonicalize"] in
  def int_ # name : FloatFunction<1>;
foreach name = ["minnum", "maxnum", "minimum", "maximum", "minimumnum", "maximumnum", "copysign"] in
  def int_ # name : FloatFunction<2>;
foreach name = ["fma", "fmuladd"] in def int_ # name : FloatFunction<3>;

def int_powi : PureIntrinsic<[llvm_anyfloat_ty], [same, llvm_anyint_ty]>;
def int_is_fpclass : PureIntrinsic<[LLVMScalarOrSameVectorWidth<0, llvm_i1_ty>],
                                   [llvm_anyfloat_ty, llvm_i32_ty], [ImmArg<ArgIndex<1>>]>;
def int_convert_to_fp16 : PureIntrinsic<[llvm_i16_ty], [llvm_anyfloat_ty]>;
def int_convert_from_fp16 : PureIntrinsic<[llvm_anyfloat_ty], [llvm_i16_ty]>;

// ---- Vectors ----------------------------------------------------------------------------------------

defvar lane = LLVMVectorElementType<0>;
foreach name = ["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax", "fmin", "fmax",
                "fminimum", "fmaximum"] in
  def int_vector_reduce_ # name : PureIntrinsic<[lane], [llvm_anyvector_ty]>;
foreach name = ["fadd", "fmul"] in
  def int_vector_reduce_ # name : PureIntrinsic<[lane], [lane, llvm_anyvector_ty]>;

// ---- Memory -----------------------------------------------------------------------------------------

// Destination, source or byte, length, volatile.
class BlockOperation<LLVMType source>
    : Intrinsic<[], [llvm_anyptr_ty, source, llvm_anyint_ty, llvm_i1_ty],
                [IntrArgMemOnly, ImmArg<ArgIndex<3>>]>;
foreach name = ["memcpy", "memcpy_inline", "memmove"] in def int_ # name : BlockOperation<llvm_anyptr_ty>;
foreach name = ["memset", "memset_inline"] in def int_ # name : BlockOperation<llvm_i8_ty>;

// A vector's lanes that a mask turns on: side by side, each at its own address, or packed. The i32 is the
// alignment, and a load's last vector fills the other lanes. Each becomes a branch round each lane's access.
defvar mask = LLVMScalarOrSameVectorWidth<0, llvm_i1_ty>;
foreach name = ["load", "gather"] in
  def int_masked_ # name
      : Intrinsic<[llvm_anyvector_ty], [llvm_any_ty, llvm_i32_ty, mask, same], [IntrReadMem, ImmArg<ArgIndex<1>>]>;
foreach name = ["store", "scatter"] in
  def int_masked_ # name : Intrinsic<[], [llvm_anyvector_ty, llvm_any_ty, llvm_i32_ty, mask], [ImmArg<ArgIndex<2>>]>;
def int_masked_expandload : Intrinsic<[llvm_anyvector_ty], [llvm_ptr_ty, mask, same], [IntrReadMem]>;
def int_masked_compressstore : Intrinsic<[], [llvm_anyvector_ty, llvm_ptr_ty, mask]>;

def int_ptrmask : PureIntrinsic<[llvm_any_ty], [same, llvm_anyint_ty]>;
def int_stacksave : Intrinsic<[llvm_anyptr_ty]>;
def int_stackrestore : Intrinsic<[], [llvm_anyptr_ty]>;
def int_vastart : Intrinsic<[], [llvm_anyptr_ty], name = "llvm.va_start">;
def int_vaend : Intrinsic<[], [llvm_anyptr_ty], name = "llvm.va_end">;
def int_vacopy : Intrinsic<[], [llvm_anyptr_ty, same], name = "llvm.va_copy">;

// Gives a kernel's byval parameter its real address space, which its IR type cannot state.
def int_nvvm_internal_addrspace_wrap : PureIntrinsic<[llvm_anyptr_ty], [llvm_anyptr_ty]>;

// ---- Control, and hints to the optimiser ------------------------------------------------------------

def int_trap : Intrinsic<[], [], [IntrNoReturn, IntrInaccessibleMemOnly, IntrWriteMem]>;
def int_debugtrap : Intrinsic<[]>;
foreach name = ["cycle", "steady"] in def int_read # name # "counter" : Intrinsic<[llvm_i64_ty]>;

// Answers a question about the target, such as "__CUDA_ARCH", at compile time.
def int_nvvm_reflect : PureIntrinsic<[llvm_i32_ty], [llvm_ptr_ty]>;

def int_is_constant : PureIntrinsic<[llvm_i1_ty], [llvm_any_ty]>;
def int_objectsize : PureIntrinsic<[llvm_anyint_ty], [llvm_anyptr_ty, llvm_i1_ty, llvm_i1_ty, llvm_i1_ty]>;
def int_donothing : PureIntrinsic<[]>;
def int_sideeffect : Intrinsic<[], [], [IntrInaccessibleMemOnly]>;
def int_assume : Intrinsic<[], [llvm_i1_ty], [IntrInaccessibleMemOnly]>;
def int_expect : IntegerFunction<2>;
def int_expect_with_probability : PureIntrinsic<[llvm_anyint_ty], [same, same, llvm_double_ty]>;
def int_experimental_noalias_scope_decl : Intrinsic<[], [llvm_metadata_ty], [IntrInaccessibleMemOnly]>;

foreach name = ["start", "end"] in
  def int_lifetime_ # name
      : Intrinsic<[], [llvm_i64_ty, llvm_anyptr_ty], [IntrArgMemOnly, ImmArg<ArgIndex<0>>]>;
def int_invariant_start : Intrinsic<[llvm_ptr_ty], [llvm_i64_ty, llvm_anyptr_ty], [IntrArgMemOnly]>;
def int_invariant_end : Intrinsic<[], [llvm_ptr_ty, llvm_i64_ty, llvm_anyptr_ty], [IntrArgMemOnly]>;

foreach name = ["value", "declare"] in
  def int_dbg_ # name : PureIntrinsic<[], !listsplat(llvm_metadata_ty, 3)>;
def int_dbg_label : PureIntrinsic<[], [llvm_metadata_ty]>;
