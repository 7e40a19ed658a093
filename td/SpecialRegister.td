// Special registers: where a thread is in its block, cluster and grid, and the clocks.

// llvm.nvvm.read.ptx.sreg.<name> reads %<name>.
class ReadRegister<string name, Ty type = I32, string spelling = "%" # name>
    : Instruction<(outs type.Kind:$d), (ins), "mov.u" # type.Size # " \t$d, " # spelling # ";",
                  [(set type.VT:$d, (!cast<Intrinsic>("int_nvvm_read_ptx_sreg_" # !subst(".", "_", name))))]>;

class FixedRegister<list<IntrinsicProperty> range = []> : PureIntrinsic<[llvm_i32_ty], [], range>;

// ---- Positions and sizes ----------------------------------------------------------------------------

// The largest size along x, y and z. `%tid` is a position and `%ntid` a size; w is always 0.
class Extent<string position, string size, list<int> largest, list<Predicate> needs = []> {
  list<string> Names = [position, size];
  list<int> Largest = largest # [1];
  list<Predicate> Needs = needs;
}
defvar gridLimits = [0x7fffffff, 0xffff, 0xffff];

foreach extent = [Extent<"tid", "ntid", [1024, 1024, 64]>,
                  Extent<"ctaid", "nctaid", gridLimits>,
                  Extent<"clusterid", "nclusterid", gridLimits, [hasClusters]>,
                  Extent<"cluster_ctaid", "cluster_nctaid", gridLimits, [hasClusters]>] in
  foreach isSize = [0, 1] in
    foreach axis = 0...3 in {
      defvar name = extent.Names[isSize];
      defvar letter = !substr("xyzw", axis, 1);
      defvar lowest = !if(!eq(letter, "w"), 0, isSize);
      defvar limit = !add(lowest, extent.Largest[axis]);
      def int_nvvm_read_ptx_sreg_ # name # "_" # letter : FixedRegister<[Range<RetIndex, lowest, limit>]>;
      def INT_PTX_SREG_ # !toupper(name) # "_" # letter
          : ReadRegister<name # "." # letter>, Requires<extent.Needs>;
    }

foreach name = ["cluster_ctarank", "cluster_nctarank"] in {
  def int_nvvm_read_ptx_sreg_ # name : FixedRegister;
  def INT_PTX_SREG_ # !toupper(name) : ReadRegister<name>, Requires<[hasClusters]>;
}

foreach name = ["warpid", "nwarpid", "smid", "nsmid", "gridid"] in {
  def int_nvvm_read_ptx_sreg_ # name : FixedRegister;
  def SREG_ # !toupper(name) : ReadRegister<name>;
}

// ---- Lanes ------------------------------------------------------------------------------------------

def int_nvvm_read_ptx_sreg_laneid : FixedRegister<[Range<RetIndex, 0, 32>]>;
def SREG_LANEID : ReadRegister<"laneid">;

def int_nvvm_read_ptx_sreg_warpsize : FixedRegister<[Range<RetIndex, 32, 33>]>;
def INT_PTX_SREG_WARPSIZE : ReadRegister<"warpsize", spelling = "WARP_SZ">;

// A bit for each lane whose number compares so with this thread's.
foreach relation = ["eq", "lt", "le", "gt", "ge"] in {
  def int_nvvm_read_ptx_sreg_lanemask_ # relation : FixedRegister;
  def INT_PTX_SREG_LANEMASK_ # !toupper(relation) : ReadRegister<"lanemask_" # relation>;
}

// ---- Counters: they change, so two reads are never merged -------------------------------------------

class Counter<Scalar type> : Intrinsic<[type.IR], [], [IntrInaccessibleMemOnly]>;

foreach name = ["clock", "clock64", "globaltimer"] in {
  defvar type = !if(!eq(name, "clock"), I32, I64);
  def int_nvvm_read_ptx_sreg_ # name : Counter<type>;
  let hasSideEffects = true, Predicates = !if(!eq(name, "globaltimer"), [hasSM<30>], []<Predicate>) in
    def SREG_ # !toupper(name) : ReadRegister<name, type>;
}
def : Pat<(i64 (readcyclecounter)), (SREG_CLOCK64)>;
def : Pat<(i64 (readsteadycounter)), (SREG_GLOBALTIMER)>, Requires<SREG_GLOBALTIMER.Predicates>;

foreach number = 0...3 in {
  def int_nvvm_read_ptx_sreg_pm # number : Counter<I32>;
  def INT_PTX_SREG_PM # number : ReadRegister<"pm" # number>;
}

// ---- Registers that the driver sets -----------------------------------------------------------------

def MOV_SPECIAL : Pure<(outs B32:$d), (ins i32imm:$number), "mov.b32 \t$d, %envreg$number;">;
foreach number = 0...31 in {
  def int_nvvm_read_ptx_sreg_envreg # number : FixedRegister;
  def : Pat<(!cast<Intrinsic>("int_nvvm_read_ptx_sreg_envreg" # number)), (MOV_SPECIAL number)>;
}
