; Flags: -O3

define i32 @forward_loads(ptr noalias %p, ptr noalias %q, i32 %a, i1 %c) {
entry:
  store i32 %a, ptr %p
  br i1 %c, label %other, label %join
other:
  store i32 0, ptr %q
  br label %join
join:
  %r = load i32, ptr %p
  ret i32 %r
}
