; A callee takes the spare bits of an odd-width argument's last byte for zeros. llc 21's caller leaves junk there.
define i64 @widen(i12 %a, i33 %b) {
  %wide.a = zext i12 %a to i64
  %wide.b = zext i33 %b to i64
  %sum = add i64 %wide.a, %wide.b
  ret i64 %sum
}

define ptx_kernel void @kernel(ptr %in, ptr %out, i8 %s8, i32 %s32, i64 %s64) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %source = getelementptr [64 x i8], ptr %in, i32 %thread
  %result = getelementptr [1024 x i8], ptr %out, i32 %thread
  %x = load i64, ptr %source, align 8
  %a = trunc i64 %x to i12
  %b = trunc i64 %x to i33
  %sum = call i64 @widen(i12 %a, i33 %b)
  store i64 %sum, ptr %result, align 8
  ret void
}
