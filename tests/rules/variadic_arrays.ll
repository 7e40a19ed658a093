; Flags: -mtriple= -march=nvptx64

define i64 @variadic_lists(ptr %list, ptr %callee, ...) {
  call void @llvm.va_start.p0(ptr %list)
  %first = va_arg ptr %list, i64
  %r = call i64 (ptr, ...) %callee(ptr %list, i32 5, i64 %first)
  ret i64 %r
}
