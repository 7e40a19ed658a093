// Fetches a line into the L2 cache.
// MEANS: warm(p) = prefetch.global.L2 [$p];
def int_nvvm_warm : Intrinsic<[], [llvm_global_ptr_ty]>;
