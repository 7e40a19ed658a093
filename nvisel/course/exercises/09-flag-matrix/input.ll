define void @plain(ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %from,
    i32 %size, i16 %mask, i64 %policy) {
  call void @llvm.nvvm.fetch(ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %from,
      i32 %size, i16 %mask, i64 %policy, i1 false, i1 false)
  ret void
}

define void @multicast(ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %from,
    i32 %size, i16 %mask, i64 %policy) {
  call void @llvm.nvvm.fetch(ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %from,
      i32 %size, i16 %mask, i64 %policy, i1 true, i1 false)
  ret void
}

define void @hinted(ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %from,
    i32 %size, i16 %mask, i64 %policy) {
  call void @llvm.nvvm.fetch(ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %from,
      i32 %size, i16 %mask, i64 %policy, i1 false, i1 true)
  ret void
}

define void @both(ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %from,
    i32 %size, i16 %mask, i64 %policy) {
  call void @llvm.nvvm.fetch(ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %from,
      i32 %size, i16 %mask, i64 %policy, i1 true, i1 true)
  ret void
}
