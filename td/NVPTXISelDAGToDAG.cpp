// Functions for predicates and transforms to call. nvisel interprets this file: add one here and use it.
// MF is the function being compiled, TM holds llc's options, and CurDAG makes nodes.

static cl::opt<unsigned> FMALevel("nvptx-fma-level");
static cl::opt<unsigned> DivisionLevel("nvptx-prec-divf32");
static cl::opt<bool> ExactRoots("nvptx-prec-sqrtf32");
static cl::opt<bool> FuseReciprocalRoots("nvptx-rsqrt-approx-opt", cl::init(true));

namespace NVPTX {
enum DivPrecisionLevel { Approx, Full, IEEE754, IEEE754_NoFTZ };
}

class NVPTXDAGToDAGISel {
  // `.ftz` flushes both results and operands, so the function must allow both.
  bool flushes(DenormalMode Mode) const {
    return Mode.Output == DenormalMode::PreserveSign && Mode.Input == DenormalMode::PreserveSign;
  }
  bool useF32FTZ() const { return flushes(MF->getDenormalMode(APFloat::IEEEsingle())); }
  bool useF16FTZ() const { return flushes(MF->getDenormalMode(APFloat::IEEEhalf())); }

  // How far from the exact result an instruction may be. A flag that is given overrides the function.
  bool allowUnsafeFPMath() const { return TM.Options.UnsafeFPMath; }
  bool mayApproximate(const SDNode *N) const {
    return allowUnsafeFPMath() || (N && N->getFlags().hasApproximateFuncs());
  }
  bool allowFMA() const {
    if (FMALevel.getNumOccurrences())
      return FMALevel != 0;
    bool MayFuse = TM.Options.AllowFPOpFusion == FPOpFusion::Fast || allowUnsafeFPMath();
    return MayFuse && OptLevel != CodeGenOptLevel::None;
  }
  unsigned getDivF32Level(const SDNode *N) const {
    if (DivisionLevel.getNumOccurrences())
      return DivisionLevel;
    return mayApproximate(N) ? NVPTX::Approx : NVPTX::IEEE754;
  }
  bool usePrecSqrtF32(const SDNode *N = nullptr) const {
    return ExactRoots.getNumOccurrences() ? ExactRoots : !mayApproximate(N);
  }
  bool doRsqrtOpt() const { return FuseReciprocalRoots; }

  // A condition as the number that printCmpMode spells. One that leaves NaN open counts as ordered.
  SDValue getPTXCmpMode(const CondCodeSDNode &N) {
    return getI32Imm(compareMode(N.get()), SDLoc());
  }
  unsigned compareMode(ISD::CondCode Condition) {
    switch (Condition) {
    case ISD::SETEQ: case ISD::SETOEQ: return 0;
    case ISD::SETNE: case ISD::SETONE: return 1;
    case ISD::SETLT: case ISD::SETOLT: return 2;
    case ISD::SETLE: case ISD::SETOLE: return 3;
    case ISD::SETGT: case ISD::SETOGT: return 4;
    case ISD::SETGE: case ISD::SETOGE: return 5;
    case ISD::SETUEQ: return 6;
    case ISD::SETUNE: return 7;
    case ISD::SETULT: return 8;
    case ISD::SETULE: return 9;
    case ISD::SETUGT: return 10;
    case ISD::SETUGE: return 11;
    case ISD::SETO: return 12;
    case ISD::SETUO: return 13;
    }
  }

  // An atomic's ordering and address space, as the numbers that printLdStCode spells.
  unsigned getMemOrder(const MemSDNode *N) const {
    AtomicOrdering Order = N->getMergedOrdering();
    if (!Subtarget->hasMemoryOrdering())
      return 0;
    return unsigned(Order == AtomicOrdering::Unordered ? AtomicOrdering::Monotonic : Order);
  }
  unsigned getAddrSpace(const MemSDNode *N) const { return getAccessSpace(N); }
};
