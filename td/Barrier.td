// Barriers, at which threads wait for each other, and fences, which order one thread's accesses.

// A convergent operation involves other threads, so it must not be moved under a condition.
class Collective<list<LLVMType> results, list<LLVMType> parameters = [], string name = "">
    : Intrinsic<results, parameters, [IntrConvergent], name>;

// ---- The sixteen barriers of a block ----------------------------------------------------------------

// `bar` is the aligned form: all the threads of a warp reach the same instruction.
// __syncthreads() is llvm.nvvm.barrier.cta.sync.aligned.all(0).
foreach aligned = [true, false] in {
  defvar variant = !if(aligned, "_aligned", "");
  defvar prefix = !if(aligned, "bar.", "barrier.");

  def int_nvvm_barrier_cta_sync # variant # _all : Collective<[], [llvm_i32_ty]>;
  foreach action = ["sync", "arrive"] in
    def int_nvvm_barrier_cta_ # action # variant # _count : Collective<[], [llvm_i32_ty, llvm_i32_ty]>;

  let isConvergent = true, Predicates = !if(aligned, []<Predicate>, [hasSM<30>, hasPTX<60>]) in
    foreach id = [I32, I32.Imm] in {
      def BARRIER_CTA_SYNC # !toupper(variant) # _ALL_ # id.Letter
          : Plain<prefix # "sync", [],
                  (!cast<Intrinsic>("int_nvvm_barrier_cta_sync" # variant # "_all") id:$id)>;

      // With a count only that many threads take part; `arrive` is counted but does not wait.
      foreach action = ["sync", "arrive"] in
        foreach count = [I32, I32.Imm] in
          def BARRIER_CTA_ # !toupper(action # variant) # "_" # id.Letter # count.Letter
              : Plain<prefix # action, [],
                      (!cast<Intrinsic>("int_nvvm_barrier_cta_" # action # variant # "_count") id:$id,
                       count:$count)>;
    }
}

// Barrier 0, with a vote. The intrinsics deal in i32 and PTX in predicates, hence the little programs.
foreach vote = ["popc", "and", "or"] in {
  defvar test = "setp.ne.u32 \t%p1, $vote, 0;";
  defvar lines = !if(!eq(vote, "popc"),
      [".reg .pred \t%p1;", test, "bar.red.popc.u32 \t$dst, 0, %p1;"],
      [".reg .pred \t%p1;", ".reg .pred \t%p2;", test, "bar.red." # vote # ".pred \t%p2, 0, %p1;",
       "selp.u32 \t$dst, 1, 0, %p2;"]);

  def int_nvvm_barrier0_ # vote : Collective<[llvm_i32_ty], [llvm_i32_ty]>;
  let isConvergent = true in
    def INT_BARRIER0_ # !toupper(vote)
        : Instruction<(outs B32:$dst), (ins B32:$vote), !interleave(["{{"] # lines # ["}}"], " \n\t"),
                      [(set i32:$dst, (!cast<Intrinsic>("int_nvvm_barrier0_" # vote) i32:$vote))]>;
}

// ---- A warp, and a cluster --------------------------------------------------------------------------

def int_nvvm_bar_warp_sync : Collective<[], [llvm_i32_ty]>;
let isConvergent = true in
  foreach lanes = [I32, I32.Imm] in
    def INT_BAR_WARP_SYNC_ # !toupper(lanes.Letter)
        : Plain<"bar.warp.sync", [], (int_nvvm_bar_warp_sync lanes:$lanes)>, Since<30, 60>;

foreach action = ["arrive", "arrive.relaxed", "wait"] in
  foreach aligned = ["", ".aligned"] in {
    defvar mnemonic = "barrier.cluster." # action # aligned;
    defvar name = !subst(".", "_", mnemonic);
    def int_nvvm_ # name : Collective<[]>;
    let isConvergent = true in
      def "" # name : Plain<mnemonic, [], (!cast<Intrinsic>("int_nvvm_" # name))>,
                      Since<90, !if(!eq(action, "arrive.relaxed"), 80, 78)>;
  }

// ---- Fences -----------------------------------------------------------------------------------------

def int_nvvm_fence_sc_cluster : Intrinsic<[]>;
def INT_FENCE_SC_CLUSTER
    : Plain<"fence.sc.cluster", [], (int_nvvm_fence_sc_cluster)>, Requires<[hasClusters]>;

// A tensor map is read by another path than ordinary stores take. The thread that changes one releases
// it, and the thread that will use it acquires its 128 bytes.
foreach scope = ["cta", "cluster", "gpu", "sys"] in {
  defvar release = "fence_proxy_tensormap_generic_release_" # scope;
  defvar acquire = "fence_proxy_tensormap_generic_acquire_" # scope;
  def int_nvvm_ # release : Intrinsic<[], name = "llvm.nvvm.fence.proxy.tensormap_generic.release." # scope>;
  def int_nvvm_ # acquire : Intrinsic<[], [llvm_ptr_ty, llvm_i32_ty],
                                      [IntrArgMemOnly, ImmArg<ArgIndex<1>>, Range<ArgIndex<1>, 128, 129>],
                                      "llvm.nvvm.fence.proxy.tensormap_generic.acquire." # scope>;

  def INT_ # !toupper(release)
      : Plain<"fence.proxy.tensormap::generic.release." # scope, [],
              (!cast<Intrinsic>("int_nvvm_" # release))>,
        Since<90, 83>;
  def INT_ # !toupper(acquire)
      : Instruction<(outs), (ins ADDR_base:$map),
                    "fence.proxy.tensormap::generic.acquire." # scope # " [$map], 128;",
                    [(!cast<Intrinsic>("int_nvvm_" # acquire) iPTR:$map, 128)]>,
        Since<90, 83>;
}

// ---- Waiting for time, and for an earlier kernel ----------------------------------------------------

def int_nvvm_nanosleep : Intrinsic<[], [llvm_i32_ty], [IntrConvergent, IntrNoMem, IntrHasSideEffects]>;
foreach time = [I32, I32.Imm] in
  def INT_NVVM_NANOSLEEP_ # !toupper(time.Letter)
      : Plain<"nanosleep.u32", [], (int_nvvm_nanosleep time:$time)>, Since<70, 62>;

foreach action = ["launch_dependents", "wait"] in {
  def int_nvvm_griddepcontrol_ # action : Intrinsic<[], [], [IntrNoMem, IntrHasSideEffects]>;
  def GRIDDEPCONTROL_ # !toupper(action)
      : Plain<"griddepcontrol." # action, [], (!cast<Intrinsic>("int_nvvm_griddepcontrol_" # action))>,
        Since<90, 78>;
}
