; One intrinsic, two instructions: its first argument packs CacheHint (bit 0), MultiCast (bit 1) and
; LoadMode (bits 2 to 4). To see the fields by name:
;
;   nvisel explain -mcpu=sm_90 -mattr=+ptx80 examples/flag_word.ll

target triple = "nvptx64-nvidia-cuda"

define void @load_twice(ptr addrspace(3) %to, ptr addrspace(3) %barrier, ptr %map, i32 %channel, i32 %x,
                        i32 %image, i16 %offset, i16 %mask, i64 %policy) {
  ; Tile mode and nothing else, so the offset, the mask and the policy are all dropped.
  call void @llvm.nvvm.cp.async.bulk.tensor.gmem.to.smem.3d(
      i32 0, ptr addrspace(3) %to, ptr addrspace(3) %barrier, ptr %map, i32 %channel, i32 %x, i32 %image,
      i16 %offset, i16 %mask, i64 %policy)

  ; 0b00111: im2col, multicast and a cache hint.
  call void @llvm.nvvm.cp.async.bulk.tensor.gmem.to.smem.3d(
      i32 7, ptr addrspace(3) %to, ptr addrspace(3) %barrier, ptr %map, i32 %channel, i32 %x, i32 %image,
      i16 %offset, i16 %mask, i64 %policy)
  ret void
}
