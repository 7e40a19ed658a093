// Clusters: groups of blocks that run together and can reach each other's shared memory.

// `mapa` gives the address that a shared variable has in the block of some rank, and `getctarank` the
// rank of the block that owns an address.
def int_nvvm_mapa : PureIntrinsic<[llvm_ptr_ty], [llvm_ptr_ty, llvm_i32_ty]>;
def int_nvvm_getctarank : PureIntrinsic<[llvm_i32_ty], [llvm_ptr_ty]>;
def int_nvvm_mapa_shared_cluster
    : PureIntrinsic<[llvm_shared_cluster_ptr_ty], [llvm_shared_ptr_ty, llvm_i32_ty]>;
def int_nvvm_getctarank_shared_cluster : PureIntrinsic<[llvm_i32_ty], [llvm_shared_ptr_ty]>;

def int_nvvm_is_explicit_cluster : PureIntrinsic<[llvm_i1_ty], name = "llvm.nvvm.is_explicit_cluster">;

let Predicates = [hasClusters] in {
  foreach space = ["", ".shared::cluster"] in
    foreach pointer = [I32, I64] in {
      defvar name = !if(!empty(space), "", "_shared_cluster");
      defvar suffix = space # ".u" # pointer.Size;
      foreach rank = [I32, I32.Imm] in
        def "mapa" # name # "_" # pointer.Size # !subst("r", "", rank.Letter)
            : Plain<"mapa" # suffix, [pointer],
                    (!cast<Intrinsic>("int_nvvm_mapa" # name) pointer:$a, rank:$rank)>;
      def "getctarank" # name # "_" # pointer.Size
          : Plain<"getctarank" # suffix, [I32], (!cast<Intrinsic>("int_nvvm_getctarank" # name) pointer:$a)>;
    }

  def is_explicit_cluster : Instruction<(outs B1:$d), (ins), "mov.pred\t$d, %is_explicit_cluster;",
                                        [(set i1:$d, (int_nvvm_is_explicit_cluster))]>;
}
