define i32 @ring(i32 %count) {
  %result = call i32 @llvm.nvvm.wrap(i32 %count, i32 8)
  ret i32 %result
}

define i32 @page(i32 %count) {
  %result = call i32 @llvm.nvvm.wrap(i32 %count, i32 4096)
  ret i32 %result
}

define i32 @week(i32 %count) {
  %result = call i32 @llvm.nvvm.wrap(i32 %count, i32 7)
  ret i32 %result
}
