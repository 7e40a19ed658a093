// What every subtarget can answer, whether or not its description's header says so.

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
