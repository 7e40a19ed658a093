// The NVVM dialect says with attributes what LLVM IR says with an intrinsic's name. Needs mlir-translate.
//
//   nvisel llc -mcpu=sm_100a examples/tcgen05.mlir -o -

llvm.func @fill_and_shift(%columns: !llvm.ptr<6>, %matrix: i64) {
  nvvm.tcgen05.cp %columns, %matrix {
    shape = #nvvm.tcgen05_cp_shape<shape_64x128b>,
    multicast = #nvvm.tcgen05_cp_multicast<warpx2_01_23>,
    srcFormat = #nvvm.tcgen05_cp_src_fmt<b6x16_p32>,
    group = #nvvm.tcgen05_group<cta_2>
  }
  nvvm.tcgen05.shift %columns {group = #nvvm.tcgen05_group<cta_2>} : !llvm.ptr<6>
  llvm.return
}
