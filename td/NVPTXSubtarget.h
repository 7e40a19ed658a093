// What each GPU and PTX version can do. Predicates and the lowering call these methods, which nvisel
// interprets: add one here and a pattern can use it at once.

class NVPTXSubtarget {
  // Both are set by the features in Processors.td.
  unsigned PTXVersion;    // 8.6 is 86
  unsigned FullSmVersion; // sm_100 is 1000, sm_100f is 1002 and sm_100a is 1003

public:
  unsigned getPTXVersion() const { return PTXVersion; }
  unsigned getFullSmVersion() const { return FullSmVersion; }
  unsigned getSmVersion() const { return FullSmVersion / 10; }

  bool since(unsigned Sm, unsigned Ptx) const { return getSmVersion() >= Sm && PTXVersion >= Ptx; }

  // An `a` target has all that the `f` target of its family has.
  bool hasArchAccelFeatures() const { return FullSmVersion % 10 == 3; }
  bool hasFamilySpecificFeatures() const { return FullSmVersion % 10 >= 2; }
  bool hasFamily(unsigned Major) const { return FullSmVersion / 100 == Major && hasFamilySpecificFeatures(); }

  // Arithmetic.
  bool hasHWROT32() const { return getSmVersion() >= 32; }
  bool hasFP16Math() const { return getSmVersion() >= 53; }
  bool hasBF16Math() const { return getSmVersion() >= 80; }
  bool hasDotInstructions() const { return since(61, 50); }
  bool hasF32x2Instructions() const { return since(100, 86); }
  bool hasFP8Conversions() const { return since(89, 81) || since(90, 78); }
  bool allowFP16Math() const; // hasFP16Math(), unless --nvptx-no-f16-math is given

  // Memory. Address space 1 is global memory.
  bool hasLDG() const { return getSmVersion() >= 32; }
  bool hasCvtaParam() const { return since(70, 77); }
  bool has256BitVectorLoadStore(unsigned Space) const { return Space == 1 && since(100, 88); }
  unsigned getMaxRequiredAlignment() const { return 8; }

  // Atomics and ordering.
  bool hasAtomBitwise64() const { return getSmVersion() >= 32; }
  bool hasAtomMinMax64() const { return getSmVersion() >= 32; }
  bool hasAtomAddF64() const { return getSmVersion() >= 60; }
  bool hasAtomScope() const { return getSmVersion() >= 60; }
  bool hasAtomCas16() const { return since(70, 63); }
  bool hasMemoryOrdering() const { return since(70, 60); }
  bool hasRelaxedMMIO() const { return since(70, 82); }
  bool hasSplitAcquireAndReleaseFences() const { return since(90, 86); }
  unsigned getMinCmpXchgSizeInBits() const { return 32; }

  // Warps and clusters. From sm_70 the threads of a warp run apart, and PTX 6.4 stopped pretending.
  bool hasUnsyncedWarpInstructions() const { return !since(70, 64); }
  bool hasClusters() const { return since(90, 78); }
  bool hasWgmma() const { return FullSmVersion == 903; }
  bool hasSetMaxNReg() const { return hasFamilySpecificFeatures(); }
  bool hasFloatRedux() const { return hasFamily(10) && getSmVersion() != 101; }

  // Tensor memory is the sm_100 family's: sm_120 has none.
  bool hasTcgen05Instructions() const { return hasFamily(10); }
  bool hasTcgen05Shift() const { return hasFamily(10) && hasArchAccelFeatures(); }
  bool hasCpAsyncBulkTensorCTAGroupSupport() const { return hasFamily(10); }

  // Syntax. An older ptxas thinks that control goes on after `trap`.
  bool hasNoReturn() const { return since(30, 64); }
  bool hasMaskOperator() const { return PTXVersion >= 71; }
  bool hasPTXASUnreachableBug() const { return PTXVersion < 83; }
};
