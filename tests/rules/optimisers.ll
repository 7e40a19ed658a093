; The passes that rework loops, addresses and neighbouring accesses.
declare void @use(i32)

define void @loop_form(ptr addrspace(1) %p, i32 %n) {
entry:
  %skip = icmp eq i32 %n, 0
  br i1 %skip, label %done, label %loop
loop:
  %left = phi i32 [ %n, %entry ], [ %next, %loop ]
  %square = mul i32 %n, %n
  %next = load volatile i32, ptr addrspace(1) %p
  %sum = add i32 %left, %square
  store volatile i32 %sum, ptr addrspace(1) %p
  %more = icmp ugt i32 %next, 7
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @loop_reduce(ptr addrspace(1) %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wide = zext nneg i32 %i to i64
  %address = getelementptr inbounds float, ptr addrspace(1) %p, i64 %wide
  store float 1.0, ptr addrspace(1) %address
  %next = add nuw nsw i32 %i, 1
  %last = icmp eq i32 %next, %n
  br i1 %last, label %done, label %loop
done:
  ret void
}

define i32 @straight_line(i32 %b, i32 %s) {
  %twice = mul i32 %s, 6
  %first = add i32 %b, %twice
  %thrice = mul i32 %s, 7
  %second = add i32 %b, %thrice
  %r = xor i32 %first, %second
  ret i32 %r
}

define i32 @reassociate(ptr %p, i32 %a, i32 %b, i32 %c) {
  %ac = add i32 %a, %c
  store volatile i32 %ac, ptr %p
  %test = icmp eq i32 %ac, 0
  br i1 %test, label %more, label %done
more:
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  ret i32 %abc
done:
  ret i32 7
}

define float @vectorise(ptr addrspace(1) %p) {
  %q = getelementptr inbounds float, ptr addrspace(1) %p, i64 1
  %y = load float, ptr addrspace(1) %q, align 4
  %x = load float, ptr addrspace(1) %p, align 8
  %r = fmul float %x, %y
  ret float %r
}

define void @masked_accesses(ptr addrspace(1) %p) {
  call void @llvm.masked.store.v3i32.p1(<3 x i32> <i32 4, i32 5, i32 6>, ptr addrspace(1) %p, i32 4, <3 x i1> <i1 1, i1 0, i1 1>)
  ret void
}
