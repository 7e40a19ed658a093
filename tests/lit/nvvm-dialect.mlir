// The NVVM dialect, by way of mlir-translate.
//
// REQUIRES: mlir-translate
// RUN: llc %s -o - -mcpu=sm_100a | FileCheck %s --check-prefix=PTX
// RUN: llc %s -o - -mcpu=sm_100a -stop-after=finalize-isel | FileCheck %s --check-prefix=OPCODE

// PTX-LABEL: tensor_memory(
// PTX: tcgen05.cp.cta_group::1.128x256b [{{%r[0-9]+}}], {{%rd[0-9]+}};
// PTX: tcgen05.cp.cta_group::2.64x128b.warpx2::02_13.b8x16.b6x16_p32 [
// PTX: tcgen05.cp.cta_group::1.32x128b.warpx4.b8x16.b4x16_p64 [
// PTX: tcgen05.shift.cta_group::2.down [
// OPCODE-LABEL: name: tensor_memory
// OPCODE: TCGEN05_CP_128x256b_cg1
// OPCODE: TCGEN05_CP_64x128_1b6x16_p32_cg2
// OPCODE: TCGEN05_CP_32x128b4x16_p64_cg1
// OPCODE: TCGEN05_SHIFT_CG2
llvm.func @tensor_memory(%rows: !llvm.ptr<6>, %matrix: i64) {
  nvvm.tcgen05.cp %rows, %matrix {shape = #nvvm.tcgen05_cp_shape<shape_128x256b>}
  nvvm.tcgen05.cp %rows, %matrix {
    shape = #nvvm.tcgen05_cp_shape<shape_64x128b>, multicast = #nvvm.tcgen05_cp_multicast<warpx2_02_13>,
    srcFormat = #nvvm.tcgen05_cp_src_fmt<b6x16_p32>, group = #nvvm.tcgen05_group<cta_2>
  }
  nvvm.tcgen05.cp %rows, %matrix {
    shape = #nvvm.tcgen05_cp_shape<shape_32x128b>, multicast = #nvvm.tcgen05_cp_multicast<warpx4>,
    srcFormat = #nvvm.tcgen05_cp_src_fmt<b4x16_p64>
  }
  nvvm.tcgen05.shift %rows {group = #nvvm.tcgen05_group<cta_2>} : !llvm.ptr<6>
  llvm.return
}

// PTX-LABEL: copies(
// PTX: cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [
// PTX: cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint [
// PTX: cp.async.bulk.prefetch.tensor.3d.L2.global.im2col [
// PTX: cp.reduce.async.bulk.tensor.2d.global.shared::cta.max.tile.bulk_group [
// PTX: cp.async.bulk.commit_group;
// PTX: cp.async.bulk.wait_group.read 1;
// OPCODE-LABEL: name: copies
// OPCODE: CP_ASYNC_BULK_G2S_MC %
// OPCODE: CP_ASYNC_BULK_S2G_CH %
// OPCODE: CP_ASYNC_BULK_TENSOR_PREFETCH_3D_IM2COL %
// OPCODE: CP_ASYNC_BULK_TENSOR_RED_2D_TILE %
llvm.func @copies(%cluster: !llvm.ptr<7>, %shared: !llvm.ptr<3>, %global: !llvm.ptr<1>, %map: !llvm.ptr,
                  %n: i32, %mask: i16, %policy: i64) {
  nvvm.cp.async.bulk.shared.cluster.global %cluster, %global, %shared, %n multicast_mask = %mask
    : !llvm.ptr<7>, !llvm.ptr<1>
  nvvm.cp.async.bulk.global.shared.cta %global, %shared, %n l2_cache_hint = %policy
    : !llvm.ptr<1>, !llvm.ptr<3>
  nvvm.cp.async.bulk.tensor.prefetch %map, box[%n, %n, %n] im2col[%mask] : !llvm.ptr
  nvvm.cp.async.bulk.tensor.reduce %map, %shared, box[%n, %n] {redKind = #nvvm.tma_redux_kind<max>}
    : !llvm.ptr, !llvm.ptr<3>
  nvvm.cp.async.bulk.commit.group
  nvvm.cp.async.bulk.wait_group 1 {read}
  llvm.return
}
