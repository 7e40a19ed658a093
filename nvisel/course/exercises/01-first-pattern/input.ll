define i32 @clear(i32 %bits, i32 %mask) {
  %kept = xor i32 %mask, -1
  %result = and i32 %bits, %kept
  ret i32 %result
}
