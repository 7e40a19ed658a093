// Bulk copies: one thread asks the copy engine (TMA) to move a run of bytes, and goes on.
//
// A copy into shared memory reports its bytes to an mbarrier. A copy out of it joins a bulk group, which
// the thread commits and waits for. Sizes and addresses are multiples of 16.
//
// An intrinsic always takes every operand, and then flags that say which of them count. Each setting of
// the flags is a pattern of its own, and an operand whose flag is off is matched but not passed on.

// ---- The axes ---------------------------------------------------------------------------------------

// Multicast writes the same bytes into each block of the cluster that has a bit in the mask.
def MultiCast : FlagField<"MultiCast">;
class MulticastOption<bit on> : Option<on, "_MC", ".multicast::cluster", I16, "mask">;
def OneBlock : MulticastOption<false>;
def ManyBlocks : MulticastOption<true>;
defvar multicasts = [OneBlock, ManyBlocks];

// A cache hint is an eviction policy for L2, as `createpolicy` makes.
def CacheHint : FlagField<"CacheHint">;
class HintOption<bit on> : Option<on, "_CH", ".L2::cache_hint", I64, "policy">;
def NoHint : HintOption<false>;
def WithHint : HintOption<true>;
defvar hints = [NoHint, WithHint];

// A pointer to shared memory is 32 bits wide under --nvptx-short-ptr. No flag says so: its type does.
def Shared64 : Ty<i64, B64, "">;
def Shared32 : Ty<i32, B32, "_SHARED32">;
defvar sharedPointers = [Shared64, Shared32];

// ---- What the copies have in common -----------------------------------------------------------------

// The arguments numbered in `flags` must be constants.
class CopyIntrinsic<list<LLVMType> parameters, list<int> flags, list<IntrinsicProperty> more = []>
    : Intrinsic<[], parameters, [IntrConvergent] # !foreach(at, flags, ImmArg<ArgIndex<at>>) # more>;

class Copy<dag operands, string text> : Instruction<(outs), operands, text # ";">, Since<90, 80> {
  let mayLoad = true;
  let mayStore = true;
  let hasSideEffects = true;
}

// ---- Global to shared: pointer width x multicast x cache hint ---------------------------------------

// Destination, mbarrier, source; size, mask, policy; and the two flags.
def int_nvvm_cp_async_bulk_global_to_shared_cluster
    : CopyIntrinsic<[llvm_shared_cluster_ptr_ty, llvm_shared_ptr_ty, llvm_global_ptr_ty,
                     llvm_i32_ty, llvm_i16_ty, llvm_i64_ty,
                     llvm_i1_ty, llvm_i1_ty], flags = [6, 7]>;
def : FlagWord<int_nvvm_cp_async_bulk_global_to_shared_cluster, 6, [MultiCast]>;
def : FlagWord<int_nvvm_cp_async_bulk_global_to_shared_cluster, 7, [CacheHint]>;

foreach shared = sharedPointers in
  foreach multicast = multicasts in
    foreach hint = hints in {
      defvar name = "CP_ASYNC_BULK_G2S" # shared.Name # multicast.Name # hint.Name;
      def "" # name
          : Copy<!con((ins ADDR:$dst, ADDR:$mbar, ADDR:$src, B32:$size), multicast.Ins, hint.Ins),
                 "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes" # multicast.Modifier #
                 hint.Modifier # " [$dst], [$src], $size, [$mbar]" # multicast.Text # hint.Text>;
      def : Select<int_nvvm_cp_async_bulk_global_to_shared_cluster,
                   [(ops (shared.VT addr:$dst), (shared.VT addr:$mbar), addr:$src, i32:$size),
                    multicast.Matched, hint.Matched, (ops multicast.Flag, hint.Flag)],
                   name, [(ops addr:$dst, addr:$mbar, addr:$src, $size), multicast.Passed, hint.Passed]>;
    }

// ---- Shared to global: pointer width x cache hint x byte mask ---------------------------------------

defvar storeParameters = [llvm_global_ptr_ty, llvm_shared_ptr_ty, llvm_i32_ty, llvm_i64_ty, llvm_i1_ty];
def int_nvvm_cp_async_bulk_shared_cta_to_global : CopyIntrinsic<storeParameters, flags = [4]>;
def : FlagWord<int_nvvm_cp_async_bulk_shared_cta_to_global, 4, [CacheHint]>;

// The mask says which bytes of every 16 are written.
def int_nvvm_cp_async_bulk_shared_cta_to_global_bytemask
    : CopyIntrinsic<storeParameters # [llvm_i16_ty], flags = [4]>;
def : FlagWord<int_nvvm_cp_async_bulk_shared_cta_to_global_bytemask, 4, [CacheHint]>;

foreach shared = sharedPointers in
  foreach hint = hints in
    foreach masked = [false, true] in {
      defvar bytes = Option<masked, "_BM", ".cp_mask", I16, "bytes">;
      defvar op = !if(masked, int_nvvm_cp_async_bulk_shared_cta_to_global_bytemask,
                      int_nvvm_cp_async_bulk_shared_cta_to_global);
      defvar name = "CP_ASYNC_BULK_S2G" # shared.Name # hint.Name # bytes.Name;
      let Predicates = !if(masked, [hasSM<100>, hasPTX<86>], [hasSM<90>, hasPTX<80>]) in
        def "" # name : Copy<!con((ins ADDR:$dst, ADDR:$src, B32:$size), hint.Ins, bytes.Ins),
                             "cp.async.bulk.global.shared::cta.bulk_group" # hint.Modifier # bytes.Modifier #
                             " [$dst], [$src], $size" # hint.Text # bytes.Text>;
      def : Select<op, [(ops addr:$dst, (shared.VT addr:$src), i32:$size), hint.Matched, (ops hint.Flag),
                        bytes.Passed],
                   name, [(ops addr:$dst, addr:$src, $size), hint.Passed, bytes.Passed]>;
    }

// ---- From this block's shared memory to another block's ---------------------------------------------

def int_nvvm_cp_async_bulk_shared_cta_to_cluster
    : CopyIntrinsic<[llvm_shared_cluster_ptr_ty, llvm_shared_ptr_ty, llvm_shared_ptr_ty, llvm_i32_ty], []>;

foreach shared = sharedPointers in
  def CP_ASYNC_BULK_CTA_TO_CLUSTER # shared.Name
      : Copy<(ins ADDR:$dst, ADDR:$mbar, ADDR:$src, B32:$size),
             "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes"
             " [$dst], [$src], $size, [$mbar]"> {
    let Pattern = [(int_nvvm_cp_async_bulk_shared_cta_to_cluster
                        (shared.VT addr:$dst), (shared.VT addr:$mbar), (shared.VT addr:$src), i32:$size)];
  }

// ---- Prefetch into L2 -------------------------------------------------------------------------------

def int_nvvm_cp_async_bulk_prefetch_L2
    : CopyIntrinsic<[llvm_global_ptr_ty, llvm_i32_ty, llvm_i64_ty, llvm_i1_ty], flags = [3]>;
def : FlagWord<int_nvvm_cp_async_bulk_prefetch_L2, 3, [CacheHint]>;

foreach hint = hints in {
  defvar name = "CP_ASYNC_BULK_PREFETCH" # hint.Name;
  def "" # name : Copy<!con((ins ADDR:$src, B32:$size), hint.Ins),
                       "cp.async.bulk.prefetch.L2.global" # hint.Modifier # " [$src], $size" # hint.Text>;
  def : Select<int_nvvm_cp_async_bulk_prefetch_L2,
               [(ops addr:$src, i32:$size), hint.Matched, (ops hint.Flag)],
               name, [(ops addr:$src, $size), hint.Passed]>;
}

// ---- Bulk groups ------------------------------------------------------------------------------------

def int_nvvm_cp_async_bulk_commit_group : Intrinsic<[]>;
def CP_ASYNC_BULK_COMMIT_GROUP
    : Plain<"cp.async.bulk.commit_group", [], (int_nvvm_cp_async_bulk_commit_group)>, Since<90, 80>;

// Waits until at most $pending groups are unfinished, or with `.read`, have yet to read their source.
foreach mnemonic = ["cp.async.bulk.wait_group", "cp.async.bulk.wait_group.read"] in {
  defvar name = !subst(".", "_", mnemonic);
  def int_nvvm_ # name : Intrinsic<[], [llvm_i32_ty], [ImmArg<ArgIndex<0>>]>;
  def !toupper(name)
      : Plain<mnemonic, [], (!cast<Intrinsic>("int_nvvm_" # name) Literal:$pending)>, Since<90, 80>;
}
