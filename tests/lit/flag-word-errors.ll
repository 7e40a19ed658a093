; A bad flag word is refused, and the error names the field at fault.
;
; RUN: not llc < %s -mcpu=sm_90 -mattr=+ptx80 --keep-going -o %t 2>&1 | FileCheck %s

; CHECK: error: unknown LoadMode 2 in the flags of {{.*}}.3d: it must be 0 (tile) or 1 (im2col)
; CHECK: note: argument 0 holds CacheHint (bit 0), MultiCast (bit 1) and LoadMode (bits 2 to 4)
define void @unknown_mode(ptr addrspace(3) %p, ptr %map) {
  call void @llvm.nvvm.cp.async.bulk.tensor.gmem.to.smem.3d(
      i32 8, ptr addrspace(3) %p, ptr addrspace(3) %p, ptr %map, i32 0, i32 0, i32 0, i16 0, i16 0, i64 0)
  ret void
}

; CHECK: error: cannot select {{.*}}.2d: LoadMode is im2col, but this intrinsic takes only tile
define void @im2col_below_3d(ptr addrspace(3) %p, ptr %map) {
  call void @llvm.nvvm.cp.async.bulk.tensor.gmem.to.smem.2d(
      i32 4, ptr addrspace(3) %p, ptr addrspace(3) %p, ptr %map, i32 0, i32 0, i16 0, i64 0)
  ret void
}

; CHECK: error: reserved bit 5 is set in the flags of {{.*}}.1d
define void @reserved_bit(ptr addrspace(3) %p, ptr %map) {
  call void @llvm.nvvm.cp.async.bulk.tensor.gmem.to.smem.1d(
      i32 33, ptr addrspace(3) %p, ptr addrspace(3) %p, ptr %map, i32 0, i16 0, i64 0)
  ret void
}

; CHECK: error: argument 0 of {{.*}}.1d must be a constant: its CacheHint, MultiCast and LoadMode choose
define void @variable(ptr addrspace(3) %p, ptr %map, i32 %flags) {
  call void @llvm.nvvm.cp.async.bulk.tensor.gmem.to.smem.1d(
      i32 %flags, ptr addrspace(3) %p, ptr addrspace(3) %p, ptr %map, i32 0, i16 0, i64 0)
  ret void
}
