; C += A * B on the tensor cores, for doubles: A is 8 x 4 by rows, B is 4 x 8 by columns, and C is 8 x 8 by
; rows. This shape has the smallest fragments; the others differ only in the count. Launch one warp.
;
;   nvisel llc -mcpu=sm_80 examples/wmma.ll -o -

target triple = "nvptx64-nvidia-cuda"

define ptx_kernel void @multiply_add(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %c) {
  %left = call double @llvm.nvvm.wmma.m8n8k4.load.a.row.stride.f64.p1(ptr addrspace(1) %a, i32 4)
  %right = call double @llvm.nvvm.wmma.m8n8k4.load.b.col.stride.f64.p1(ptr addrspace(1) %b, i32 4)
  %old = call { double, double } @llvm.nvvm.wmma.m8n8k4.load.c.row.stride.f64.p1(ptr addrspace(1) %c, i32 8)
  %old0 = extractvalue { double, double } %old, 0
  %old1 = extractvalue { double, double } %old, 1

  %new = call { double, double } @llvm.nvvm.wmma.m8n8k4.mma.row.col.f64(
      double %left, double %right, double %old0, double %old1)

  %new0 = extractvalue { double, double } %new, 0
  %new1 = extractvalue { double, double } %new, 1
  call void @llvm.nvvm.wmma.m8n8k4.store.d.row.stride.f64.p1(
      ptr addrspace(1) %c, double %new0, double %new1, i32 8)
  ret void
}
