// MEANS: fetch(destination, barrier, source, size, mask, policy, multicast, hint)
//   = cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes<multicast:|.multicast::cluster><hint:|.L2::cache_hint>
//   [$destination], [$source], $size, [$barrier] <multicast:|, $mask> <hint:|, $policy>;
def int_nvvm_fetch
    : CopyIntrinsic<[llvm_shared_cluster_ptr_ty, llvm_shared_ptr_ty, llvm_global_ptr_ty,
                     llvm_i32_ty, llvm_i16_ty, llvm_i64_ty, llvm_i1_ty, llvm_i1_ty], flags = [6, 7]>;
def : FlagWord<int_nvvm_fetch, 6, [MultiCast]>;
def : FlagWord<int_nvvm_fetch, 7, [CacheHint]>;
