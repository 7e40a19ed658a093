; Each bulk copy's flags choose its opcode: multicast (MC) and a cache hint (CH).
; With --nvptx-short-ptr, shared pointers have 32 bits, and each opcode gains SHARED32.
;
;   nvisel explain -mcpu=sm_90 -mattr=+ptx80 examples/bulk_variants.ll

define void @global_to_shared(ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %from,
                              i32 %size, i16 %mask, i64 %policy) {
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(
      ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %from,
      i32 %size, i16 %mask, i64 %policy, i1 true, i1 true)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(
      ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %from,
      i32 %size, i16 %mask, i64 %policy, i1 true, i1 false)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(
      ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %from,
      i32 %size, i16 %mask, i64 %policy, i1 false, i1 true)
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(
      ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %from,
      i32 %size, i16 %mask, i64 %policy, i1 false, i1 false)
  ret void
}

define void @shared_to_global(ptr addrspace(1) %to, ptr addrspace(3) %from, i32 %size, i64 %policy) {
  call void @llvm.nvvm.cp.async.bulk.shared.cta.to.global(
      ptr addrspace(1) %to, ptr addrspace(3) %from, i32 %size, i64 %policy, i1 true)
  call void @llvm.nvvm.cp.async.bulk.shared.cta.to.global(
      ptr addrspace(1) %to, ptr addrspace(3) %from, i32 %size, i64 %policy, i1 false)
  ret void
}
