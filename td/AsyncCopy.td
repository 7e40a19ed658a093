// cp.async: one thread starts a copy of 4, 8 or 16 bytes from global to shared memory, and goes on.
// It commits its copies in groups, and later waits until no more than some number of groups are pending.

defvar copyEnds = [llvm_shared_ptr_ty, llvm_global_ptr_ty];

// `ca` caches at all levels; `cg` passes L1 by, and moves 16 bytes only.
foreach cache = ["ca", "cg"] in
  foreach bytes = !if(!eq(cache, "ca"), [4, 8, 16], [16]) in {
    defvar name = "cp_async_" # cache # "_shared_global_" # bytes;
    defvar text = "cp.async." # cache # ".shared.global [$dst], [$src], " # bytes;

    def int_nvvm_ # name : Intrinsic<[], copyEnds, [IntrArgMemOnly]>;
    def !toupper(name) : Instruction<(outs), (ins ADDR:$dst, ADDR:$src), text # ";",
                                     [(!cast<Intrinsic>("int_nvvm_" # name) addr:$dst, addr:$src)]>,
                         Since<80, 70>;

    // Only $size bytes are read, and the rest are written as zero.
    def int_nvvm_ # name # _s : Intrinsic<[], copyEnds # [llvm_i32_ty], [IntrArgMemOnly]>;
    foreach size = [I32, I32.Imm] in
      def !toupper(name) # _s # !subst("r", "", size.Letter)
          : Instruction<(outs), (ins ADDR:$dst, ADDR:$src, size.Kind:$size), text # ", $size;",
                        [(!cast<Intrinsic>("int_nvvm_" # name # "_s") addr:$dst, addr:$src,
                          size.Leaf:$size)]>,
            Since<80, 70>;
  }

def int_nvvm_cp_async_commit_group : Intrinsic<[]>;
def int_nvvm_cp_async_wait_group : Intrinsic<[], [llvm_i32_ty], [ImmArg<ArgIndex<0>>]>;
def int_nvvm_cp_async_wait_all : Intrinsic<[]>;

let Predicates = ampere in {
  def CP_ASYNC_COMMIT_GROUP : Plain<"cp.async.commit_group", [], (int_nvvm_cp_async_commit_group)>;
  def CP_ASYNC_WAIT_GROUP : Plain<"cp.async.wait_group", [], (int_nvvm_cp_async_wait_group Literal:$pending)>;
  def CP_ASYNC_WAIT_ALL : Plain<"cp.async.wait_all", [], (int_nvvm_cp_async_wait_all)>;
}
