; A shape with the wrong multicast form is told the right ones.
;
; RUN: not llc < %s -mcpu=sm_100a --keep-going -o %t 2>&1 | FileCheck %s

; CHECK: error: no such intrinsic: {{.*}}; 64x128b needs the suffix _warpx2_01_23 or _warpx2_02_13
define void @missing(ptr addrspace(6) %rows) {
  call void @llvm.nvvm.tcgen05.cp.64x128b.cg1(ptr addrspace(6) %rows, i64 0)
  ret void
}

; CHECK: error: no such intrinsic: {{.*}}; 32x128b needs the suffix _warpx4
define void @wrong(ptr addrspace(6) %rows) {
  call void @llvm.nvvm.tcgen05.cp.32x128b_warpx2_01_23.b4x16_p64.cg2(ptr addrspace(6) %rows, i64 0)
  ret void
}

; CHECK: error: no such intrinsic: {{.*}}; 128x256b takes no suffix such as _warpx4
define void @unwanted(ptr addrspace(6) %rows) {
  call void @llvm.nvvm.tcgen05.cp.128x256b_warpx4.cg1(ptr addrspace(6) %rows, i64 0)
  ret void
}
