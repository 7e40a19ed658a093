; Which targets have an instruction follows ptxas: family (`f`) and single-chip (`a`) targets, and upper
; bounds. Each run prints the functions that its target allows, and leaves the rest out.
;
; DEFINE: %{llc} = not llc < %s --keep-going -mattr=+ptx88
; DEFINE: %{check} = FileCheck %s --implicit-check-not=.func
; RUN: %{llc} -mcpu=sm_90a  | %{check} --check-prefixes=ALL,HOPPER
; RUN: %{llc} -mcpu=sm_100  | %{check} --check-prefixes=ALL
; RUN: %{llc} -mcpu=sm_100f | %{check} --check-prefixes=ALL,FAMILY
; RUN: %{llc} -mcpu=sm_103a | %{check} --check-prefixes=ALL,FAMILY,CHIP
; RUN: %{llc} -mcpu=sm_120a | %{check} --check-prefixes=ALL

; ALL: .func tensor_load(
define void @tensor_load(ptr addrspace(7) %to, ptr addrspace(3) %barrier, ptr %map) {
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.1d(
      ptr addrspace(7) %to, ptr addrspace(3) %barrier, ptr %map, i32 0, i16 0, i64 0, i1 0, i1 0, i32 0)
  ret void
}

; FAMILY: .func tensor_load_by_pair(
define void @tensor_load_by_pair(ptr addrspace(7) %to, ptr addrspace(3) %barrier, ptr %map) {
  call void @llvm.nvvm.cp.async.bulk.tensor.g2s.tile.1d(
      ptr addrspace(7) %to, ptr addrspace(3) %barrier, ptr %map, i32 0, i16 0, i64 0, i1 0, i1 0, i32 2)
  ret void
}

; FAMILY: .func tensor_memory_fence(
define void @tensor_memory_fence() {
  call void @llvm.nvvm.tcgen05.fence.before.thread.sync()
  ret void
}

; CHIP: .func tensor_memory_shift(
define void @tensor_memory_shift(ptr addrspace(6) %rows) {
  call void @llvm.nvvm.tcgen05.shift.down.cg1(ptr addrspace(6) %rows)
  ret void
}

; HOPPER: .func warp_group_fence(
define void @warp_group_fence() {
  call void @llvm.nvvm.wgmma.fence.sync.aligned()
  ret void
}

; No target here has this one: it went with sm_70 and PTX 6.4.
define void @unsynced_vote(ptr %out) {
  %ballot = call i32 @llvm.nvvm.vote.ballot(i1 true)
  store i32 %ballot, ptr %out
  ret void
}
