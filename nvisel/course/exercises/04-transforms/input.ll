define i32 @words(i32 %index, i32 %base) {
  %offset = shl i32 %index, 2
  %result = add i32 %offset, %base
  ret i32 %result
}

define i32 @pages(i32 %index, i32 %base) {
  %offset = shl i32 %index, 12
  %result = add i32 %offset, %base
  ret i32 %result
}
