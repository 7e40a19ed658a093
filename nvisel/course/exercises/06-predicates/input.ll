define i32 @parity(i32 %a, i32 %b, i32 %c) {
  %partial = xor i32 %a, %b
  %result = xor i32 %partial, %c
  ret i32 %result
}
