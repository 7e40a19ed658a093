// What MLIR's verifier says reaches the user, with its place.
//
// REQUIRES: mlir-translate
// RUN: not llc %s -o - -mcpu=sm_100a 2>&1 | FileCheck %s

// CHECK: nvvm-dialect-errors.mlir:8:3: error: {{.*}}warpx2_01_23 or warpx2_02_13
llvm.func @no_multicast(%rows: !llvm.ptr<6>, %matrix: i64) {
  nvvm.tcgen05.cp %rows, %matrix {shape = #nvvm.tcgen05_cp_shape<shape_64x128b>}
  llvm.return
}
