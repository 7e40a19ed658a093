// Which operations this target has at which types. A node reaches the patterns only if it is Legal, and all
// that is not named here is. nvisel interprets this file: change a line, and `nvisel explain` cites it.
//
//   Promote  do it in a wider type
//   Expand   spell it in other operations; for a vector, do it lane by lane
//   Custom   as nvisel/nvptx/lowering does it for this target

static cl::opt<bool> AllowApproximateLog2("nvptx-approx-log2f32");

NVPTXTargetLowering::NVPTXTargetLowering(const NVPTXSubtarget &STI) {
  auto Integers = {MVT::i1, MVT::i16, MVT::i32, MVT::i64};
  auto Floats = {MVT::f16, MVT::bf16, MVT::f32, MVT::f64};
  auto Vectors = {MVT::v2f16, MVT::v2bf16, MVT::v2i16, MVT::v4i8, MVT::v2f32};
  auto Since = [&](unsigned Sm, unsigned Ptx) { return STI.getSmVersion() >= Sm && STI.getPTXVersion() >= Ptx; };
  bool Ampere = Since(80, 70), Hopper = Since(90, 78);

  // A value of any other type is widened or cut up until it has one of these.
  addRegisterClass(MVT::i1, &NVPTX::B1RegClass);
  for (MVT VT : {MVT::i16, MVT::f16, MVT::bf16})
    addRegisterClass(VT, &NVPTX::B16RegClass);
  for (MVT VT : {MVT::i32, MVT::f32, MVT::v2f16, MVT::v2bf16, MVT::v2i16, MVT::v4i8})
    addRegisterClass(VT, &NVPTX::B32RegClass);
  for (MVT VT : {MVT::i64, MVT::f64, MVT::v2f32})
    addRegisterClass(VT, &NVPTX::B64RegClass);

  // Integers.
  setOperationAction({ISD::SADDSAT, ISD::UADDSAT, ISD::SSUBSAT, ISD::USUBSAT, ISD::SCMP, ISD::UCMP, ISD::CTTZ,
                      ISD::FSHL, ISD::FSHR, ISD::FP_TO_SINT_SAT, ISD::FP_TO_UINT_SAT}, Integers, Expand);
  if (STI.hasHWROT32()) {
    setOperationAction({ISD::FSHL, ISD::FSHR}, MVT::i32, Legal);
    setOperationAction({ISD::FSHL, ISD::FSHR}, MVT::i64, Custom);
  }
  setOperationAction({ISD::CTPOP, ISD::CTLZ}, MVT::i16, Promote);
  setOperationAction({ISD::CTPOP, ISD::CTLZ}, MVT::i64, Custom); // They give 32 bits.
  setOperationAction({ISD::BSWAP, ISD::BITREVERSE}, MVT::i16, Expand);
  setOperationAction(ISD::ATOMIC_LOAD_SUB, {MVT::i32, MVT::i64}, Expand);
  setOperationAction({ISD::ADDC, ISD::ADDE, ISD::SUBC, ISD::SUBE}, MVT::i16, Expand);
  setOperationAction({ISD::ADDC, ISD::ADDE, ISD::SUBC, ISD::SUBE}, MVT::i64, Since(0, 43) ? Legal : Expand);

  // Predicates have only logic.
  setOperationAction({ISD::SETCC, ISD::SIGN_EXTEND_INREG, ISD::ABS, ISD::BITREVERSE}, MVT::i1, Expand);
  setOperationAction(ISD::SELECT, MVT::i1, Custom);

  // Vectors. Each fills one register; the lines further down give some of them arithmetic.
  auto Roundings = {ISD::FCEIL, ISD::FFLOOR, ISD::FNEARBYINT, ISD::FRINT, ISD::FROUNDEVEN, ISD::FTRUNC};
  auto Extremes = {ISD::FMINNUM, ISD::FMAXNUM, ISD::FMINIMUMNUM, ISD::FMAXIMUMNUM};
  auto NaNExtremes = {ISD::FMINIMUM, ISD::FMAXIMUM};
  auto Arithmetic = {ISD::FADD, ISD::FSUB, ISD::FMUL, ISD::FMA};
  auto Functions = {ISD::FDIV, ISD::FREM, ISD::FSQRT, ISD::FSIN, ISD::FCOS, ISD::FTANH, ISD::FLOG2, ISD::FROUND};
  setOperationAction({ISD::ADD, ISD::SUB, ISD::MUL, ISD::MULHS, ISD::MULHU, ISD::SDIV, ISD::UDIV, ISD::SREM,
                      ISD::UREM, ISD::SHL, ISD::SRL, ISD::SRA, ISD::FSHL, ISD::FSHR, ISD::ABS, ISD::CTPOP,
                      ISD::CTLZ, ISD::CTTZ, ISD::BITREVERSE, ISD::SMIN, ISD::SMAX, ISD::UMIN, ISD::UMAX,
                      ISD::SADDSAT, ISD::UADDSAT, ISD::SSUBSAT, ISD::USUBSAT, ISD::SCMP, ISD::UCMP,
                      ISD::FP_TO_SINT, ISD::FP_TO_UINT, ISD::FP_TO_SINT_SAT, ISD::FP_TO_UINT_SAT,
                      ISD::SINT_TO_FP, ISD::UINT_TO_FP, ISD::FP_EXTEND, ISD::FP_ROUND, ISD::FCANONICALIZE,
                      ISD::FNEG, ISD::FABS, ISD::FCOPYSIGN, ISD::FEXP2, ISD::INSERT_VECTOR_ELT}, Vectors, Expand);
  for (auto Ops : {Roundings, Extremes, NaNExtremes, Functions})
    setOperationAction(Ops, Vectors, Expand);
  setOperationAction(ISD::EXTRACT_VECTOR_ELT, Vectors, Custom);
  setOperationAction(ISD::INSERT_VECTOR_ELT, MVT::v4i8, Custom);
  setOperationAction(ISD::BUILD_VECTOR, {MVT::v2f16, MVT::v2bf16, MVT::v2i16, MVT::v4i8}, Custom);
  if (Since(90, 80))
    setOperationAction({ISD::ADD, ISD::SMIN, ISD::SMAX, ISD::UMIN, ISD::UMAX}, MVT::v2i16, Legal);
  setOperationAction(Arithmetic, MVT::v2f32, STI.hasF32x2Instructions() ? Legal : Expand);

  // Floats of every size.
  setOperationAction({ISD::FROUND, ISD::FREM, ISD::FCOPYSIGN}, {MVT::f32, MVT::f64}, Custom);
  setOperationAction(NaNExtremes, MVT::f32, Ampere ? Legal : Expand);
  setOperationAction(NaNExtremes, MVT::f64, Expand);
  setOperationAction(ISD::FCANONICALIZE, Floats, Expand);
  setOperationAction(ISD::FLOG2, MVT::f32, AllowApproximateLog2 ? Legal : Expand);
  setOperationAction(ISD::FLOG2, MVT::f64, Expand);

  // Floats of 16 bits. What one of them has, a pair has too.
  auto setHalf = [&](auto Ops, MVT VT, bool IsNative, LegalizeAction Otherwise) {
    setOperationAction(Ops, VT, IsNative ? Legal : Otherwise);
    setOperationAction(Ops, VT == MVT::f16 ? MVT::v2f16 : MVT::v2bf16, IsNative ? Legal : Expand);
  };
  setOperationAction(Functions, {MVT::f16, MVT::bf16}, Promote);
  setOperationAction(ISD::FCOPYSIGN, {MVT::f16, MVT::bf16}, Expand);

  bool Half = STI.allowFP16Math();
  setHalf(Arithmetic, MVT::f16, Half, Promote);
  setHalf(Extremes, MVT::f16, Half && Ampere, Promote);
  setHalf(NaNExtremes, MVT::f16, Half && Ampere, Expand);
  setHalf(ISD::FEXP2, MVT::f16, Half && Since(75, 70), Promote);
  setHalf(ISD::FABS, MVT::f16, Half && Since(0, 65), Promote);
  setHalf(ISD::FNEG, MVT::f16, Half && Since(0, 60), Expand);
  setOperationAction(ISD::SETCC, MVT::f16, Half ? Legal : Promote);

  bool BFloat = STI.hasBF16Math();
  setHalf(Arithmetic, MVT::bf16, BFloat, Promote);
  setHalf(Extremes, MVT::bf16, BFloat && Ampere, Promote);
  setHalf(NaNExtremes, MVT::bf16, BFloat && Ampere, Expand);
  setHalf(ISD::FEXP2, MVT::bf16, Hopper, Promote);
  setHalf(ISD::FABS, MVT::bf16, BFloat, Promote);
  setHalf(ISD::FNEG, MVT::bf16, BFloat, Expand);
  if (!Hopper) { // Ampere's only bfloat arithmetic is fma, and its only conversion is from f32.
    if (BFloat)
      setOperationAction({ISD::FADD, ISD::FSUB, ISD::FMUL}, {MVT::bf16, MVT::v2bf16}, Custom);
    setOperationAction(ISD::SETCC, MVT::bf16, Promote);
    setOperationAction(Roundings, MVT::bf16, Promote);
    setOperationAction(ISD::FP_EXTEND, {MVT::f32, MVT::f64}, Custom);
    setOperationAction(ISD::FP_ROUND, MVT::bf16, Custom);
    setOperationAction({ISD::FP_TO_SINT, ISD::FP_TO_UINT, ISD::SINT_TO_FP, ISD::UINT_TO_FP}, Integers, Custom);
  }

  // The nodes that this target's own combines look at.
  setTargetDAGCombine({ISD::ADD, ISD::MUL, ISD::SHL, ISD::AND, ISD::SREM, ISD::UREM, ISD::FADD, ISD::SETCC,
                       ISD::VSELECT, ISD::BUILD_VECTOR, ISD::ADDRSPACECAST, ISD::LOAD, ISD::STORE});
}

// Which memory an intrinsic touches, for a fragment that asks: that of its first pointer.
bool NVPTXTargetLowering::getTgtMemIntrinsic(IntrinsicInfo &Info, const CallInst &Call, Intrinsic::ID Name) {
  for (unsigned Index = 0; Index < Call.arg_size(); ++Index)
    if (Call.getArgOperand(Index)->getType()->isPointerTy()) {
      Info.ptrVal = Call.getArgOperand(Index);
      return true;
    }
  return false;
}
