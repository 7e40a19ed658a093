// What a description's own C++ may leave out. First, what every subtarget can answer.

static cl::opt<bool> NoF16Math("nvptx-no-f16-math");

class NVPTXSubtarget {
  unsigned getFullSmVersion() { return FullSmVersion; }
  unsigned getSmVersion() { return SmVersion; }
  unsigned getPTXVersion() { return PTXVersion; }
  StringRef getCPU() { return TargetName; }
  StringRef getTargetName() { return hasTargetName() ? TargetName : "sm_30"; }
  bool hasTargetName() { return TargetName.size() > 0; }
  bool hasArchAccelFeatures() { return PTXVersion >= 80 && FullSmVersion % 2 == 1; }
  bool hasFamilySpecificFeatures() { return FullSmVersion % 10 && PTXVersion >= 88 || hasArchAccelFeatures(); }
  bool hasFP16Math() { return SmVersion >= 53; }
  bool allowFP16Math() { return !NoF16Math && hasFP16Math(); }
  bool hasBF16Math() { return SmVersion >= 80; }
  bool hasF32x2Instructions() { return SmVersion >= 100 && PTXVersion >= 86; }
  bool has256BitVectorLoadStore(unsigned Space) { return Space == 1 && SmVersion >= 100 && PTXVersion >= 88; }
};

// For a sparse checkout without TargetLoweringBase.cpp: what LLVM 21 expands unless a target says otherwise,
// of the operations that nvisel builds.
void TargetLoweringBase::initActions() {
  for (MVT VT : MVT::all_valuetypes()) {
    setOperationAction({ISD::ABS, ISD::SMIN, ISD::SMAX, ISD::UMIN, ISD::UMAX, ISD::SCMP, ISD::UCMP, ISD::FSHL,
                        ISD::FSHR, ISD::BITREVERSE, ISD::SADDSAT, ISD::UADDSAT, ISD::SSUBSAT, ISD::USUBSAT,
                        ISD::ADDC, ISD::ADDE, ISD::SUBC, ISD::SUBE, ISD::FP_TO_SINT_SAT, ISD::FP_TO_UINT_SAT,
                        ISD::FMINNUM, ISD::FMAXNUM, ISD::FMINIMUM, ISD::FMAXIMUM, ISD::FMINIMUMNUM,
                        ISD::FMAXIMUMNUM, ISD::FCEIL, ISD::FFLOOR, ISD::FTRUNC, ISD::FROUND, ISD::FROUNDEVEN,
                        ISD::FRINT, ISD::FNEARBYINT, ISD::FEXP2, ISD::FLOG2, ISD::FTANH}, VT, Expand);
    if (VT.isVector())
      setOperationAction({ISD::FCOPYSIGN, ISD::SIGN_EXTEND_INREG}, VT, Expand);
  }
  setOperationAction(ISD::FCANONICALIZE, {MVT::f16, MVT::f32, MVT::f64}, Expand);
  setOperationAction(ISD::FTANH, MVT::f16, Promote);
}
