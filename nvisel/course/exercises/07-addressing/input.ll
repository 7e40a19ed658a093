@weights = addrspace(1) global [64 x float] zeroinitializer

define void @here(ptr addrspace(1) %p) {
  call void @llvm.nvvm.warm(ptr addrspace(1) %p)
  ret void
}

define void @ahead(ptr addrspace(1) %p) {
  %next = getelementptr i8, ptr addrspace(1) %p, i64 128
  call void @llvm.nvvm.warm(ptr addrspace(1) %next)
  ret void
}

define void @table() {
  call void @llvm.nvvm.warm(ptr addrspace(1) @weights)
  ret void
}
