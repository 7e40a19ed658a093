// llvm.nvvm.fetch, in given.td, is a bulk copy from global to shared memory.
// It always takes a mask and a policy; two flags say which of them count:
//
//   MultiCast  adds .multicast::cluster and the operand $mask
//   CacheHint  adds .L2::cache_hint and the operand $policy, after those
//
// Under --nvptx-short-ptr the two shared pointers are i32, not i64. So there
// are 2 x 2 x 2 variants, and here is the first. Write the other seven. A
// pattern reads `i1 true` as -1. BulkCopy.td shows one way to spell a matrix.

defvar copy = "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes";

def FETCH : Copy<(ins ADDR:$dst, ADDR:$bar, ADDR:$src, B32:$size),
                 copy # " [$dst], [$src], $size, [$bar]">;
def : Pat<(int_nvvm_fetch (i64 addr:$dst), (i64 addr:$bar), addr:$src, i32:$size,
                          (i16 srcvalue), (i64 srcvalue), 0, 0),
          (FETCH addr:$dst, addr:$bar, addr:$src, $size)>;
