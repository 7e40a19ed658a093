// The GPUs and PTX versions, and the predicates by which a pattern asks for them.
//
// Code for sm_NN runs on every later GPU. The suffix `f` adds what only that family has (sm_100f also
// runs on sm_103), and `a` adds what only that very chip has.

foreach version = [32, 40, 41, 42, 43, 50] # !range(60, 66) # !range(70, 79) # !range(80, 89) in
  def PTX # version : SubtargetFeature<"ptx" # version, "PTXVersion", "" # version>;

// The processor sm_<number><suffix>, with the first PTX version that knows it.
multiclass GPU<int number, int ptx, string suffix = ""> {
  defvar name = "sm_" # number # suffix;
  defvar digit = !cond(!eq(suffix, "a"): 3, !eq(suffix, "f"): 2, true: 0);
  defvar chip = SubtargetFeature<name, "FullSmVersion", "" # number # digit>;
  if ptx then
    def : Processor<name, [chip, !cast<SubtargetFeature>("PTX" # ptx)]>;
  else
    def : Processor<name, [chip]>;
}

// sm_30 is the default, and comes with the default PTX version, 6.0.
foreach row = [[20, 32], [21, 32], [30, 0], [32, 40], [35, 32], [37, 41], [50, 40], [52, 41], [53, 42],
               [60, 50], [61, 50], [62, 50], [70, 60], [72, 61], [75, 63], [80, 70], [86, 71], [87, 74],
               [89, 78], [90, 78]] in
  defm : GPU<row[0], row[1]>;
defm : GPU<90, 80, "a">;

foreach row = [[100, 86], [101, 86], [103, 88], [120, 87], [121, 88]] in {
  defm : GPU<row[0], row[1]>;
  defm : GPU<row[0], row[1], "a">;
  defm : GPU<row[0], 88, "f">;
}

class hasSM<int oldest> : Predicate<"Subtarget->getSmVersion() >= " # oldest>;
class hasPTX<int oldest> : Predicate<"Subtarget->getPTXVersion() >= " # oldest>;

// Two patterns for one node exclude each other with Not, so that their order does not matter.
class Not<Predicate p> : Predicate<"!(" # p.CondString # ")">;

// The usual requirement: this GPU or a later one, and this PTX version or a later one.
class Since<int sm, int ptx> : Requires<[hasSM<sm>, hasPTX<ptx>]>;

defvar ampere = [hasSM<80>, hasPTX<70>];
defvar hopper = [hasSM<90>, hasPTX<78>];

// Methods of NVPTXSubtarget.h.
foreach method = ["hasAtomAddF64", "hasAtomScope", "hasClusters", "hasCvtaParam", "hasDotInstructions",
                  "hasF32x2Instructions", "hasPTXASUnreachableBug", "hasUnsyncedWarpInstructions",
                  "hasTcgen05Instructions", "hasTcgen05Shift", "hasFloatRedux", "hasSetMaxNReg",
                  "hasCpAsyncBulkTensorCTAGroupSupport", "hasWgmma", "hasHWROT32", "hasLDG",
                  "hasMemoryOrdering", "hasAtomCas16", "hasFP8Conversions", "hasSplitAcquireAndReleaseFences"] in
  def "" # method : Predicate<"Subtarget->" # method # "()">;

// Options, and attributes of the function.
def useFP16Math : Predicate<"Subtarget->allowFP16Math()">;
def hasOptEnabled : Predicate<"TM.getOptLevel() != CodeGenOptLevel::None">;
def doF32FTZ : Predicate<"useF32FTZ()">;  // flush subnormal floats to zero
