; A case for each pass over IR.
@table = addrspace(1) global [4 x i32] zeroinitializer, align 16
@name = private addrspace(4) constant [12 x i8] c"__CUDA_ARCH\00"
declare i32 @__nvvm_reflect(ptr)
declare void @stop() noreturn
declare void @many(i32, ...)

define i32 @unreachable_blocks(ptr addrspace(1) %p) {
entry:
  br label %done
never:
  %a = add i32 %a, 1
  br label %done
done:
  %r = phi i32 [ 1, %entry ], [ %a, %never ]
  ret i32 %r
}

define void @memory_loops(ptr addrspace(1) %p, i64 %n) {
  call void @llvm.memset.p1.i64(ptr addrspace(1) %p, i8 1, i64 4096, i1 false)
  ret void
}

define i128 @wide_division(i128 %x, i128 %y) {
  %r = udiv i128 %x, %y
  ret i128 %r
}

define i32 @reflect() {
  %r = call i32 @__nvvm_reflect(ptr addrspacecast (ptr addrspace(4) @name to ptr))
  ret i32 %r
}

define ptx_kernel void @lower_arguments(ptr byval(i32) align 4 %p, ptr addrspace(1) %q) {
  %v = load i32, ptr %p
  store i32 %v, ptr addrspace(1) %q
  ret void
}

define i32 @promote_allocas(i32 %x) {
  %a = alloca i32
  store i32 %x, ptr %a
  %r = load i32, ptr %a
  ret i32 %r
}

define i32 @infer_address_spaces(ptr addrspace(1) %p) {
  %g = addrspacecast ptr addrspace(1) %p to ptr
  %r = load i32, ptr %g
  ret i32 %r
}

define i32 @local_atomics(ptr addrspace(5) %p) {
  %r = atomicrmw add ptr addrspace(5) %p, i32 1 monotonic
  ret i32 %r
}

define i32 @constant_offsets(ptr addrspace(1) %p, i64 %i) {
  %j = add i64 %i, 4
  %q = getelementptr [8 x i32], ptr addrspace(1) %p, i64 %j, i64 %i
  %a = load i32, ptr addrspace(1) %q
  %r = trunc i64 %j to i32
  %s = add i32 %a, %r
  ret i32 %s
}

define i32 @speculate(i32 %x, i32 %y) {
entry:
  %c = icmp ult i32 %x, %y
  br i1 %c, label %then, label %done
then:
  %m = mul i32 %x, %y
  br label %done
done:
  %r = phi i32 [ %m, %then ], [ 0, %entry ]
  ret i32 %r
}

define void @dead_code(i32 %x, i32 %y, ptr addrspace(1) %p) {
entry:
  br label %loop
loop:
  %a = phi i32 [ 0, %entry ], [ %s, %loop ]
  %unused = mul i32 %a, %y
  %s = load volatile i32, ptr addrspace(1) %p
  %c = icmp eq i32 %s, 5
  br i1 %c, label %done, label %loop
done:
  ret void
}

define i32 @early_cse(ptr addrspace(1) %p, i32 %x) {
  %a = load i32, ptr addrspace(1) %p
  %c = icmp eq i32 %a, %x
  br i1 %c, label %again, label %done
again:
  %b = load i32, ptr addrspace(1) %p
  ret i32 %b
done:
  ret i32 0
}

define void @variadics(i32 %x) {
  call void (i32, ...) @many(i32 1, i32 %x)
  ret void
}

define i16 @reductions(<8 x i16> %v) {
  %r = call i16 @llvm.vector.reduce.mul.v8i16(<8 x i16> %v)
  ret i16 %r
}

define float @exact_remainder(float %x, float %y) {
  %r = frem float %x, %y
  ret float %r
}

define void @local_allocas() {
  %slot = alloca i32, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %slot
  ret void
}

define ptx_kernel void @invariant_loads(ptr addrspace(1) noalias readonly %p, ptr addrspace(1) %q) {
  %v = load i32, ptr addrspace(1) %p
  store i32 %v, ptr addrspace(1) %q
  ret void
}

define void @lower_unreachable() {
  call void @stop()
  unreachable
}

define i64 @bypass_division(i64 %x, i64 %y) {
  %r = udiv i64 %x, %y
  ret i64 %r
}

define i32 @empty_blocks(i32 %x, i32 %y, ptr addrspace(1) %p) {
entry:
  %c = icmp ult i32 %x, %y
  br i1 %c, label %empty, label %read
empty:
  br label %done
read:
  %s = load volatile i32, ptr addrspace(1) %p
  br label %done
done:
  %r = phi i32 [ 7, %empty ], [ %s, %read ]
  ret i32 %r
}

define i32 @count_zeros(i32 %x) {
  %r = call i32 @llvm.cttz.i32(i32 %x, i1 false)
  ret i32 %r
}

define void @memory_alignment() {
  call void @llvm.memset.p1.i64(ptr addrspace(1) @table, i8 1, i64 8, i1 false)
  ret void
}

define void @sink(i32 %x, i32 %y, ptr addrspace(1) %p) {
  %q = getelementptr i32, ptr addrspace(1) %p, i64 4
  %c = icmp ult i32 %x, %y
  br i1 %c, label %use, label %done
use:
  store i32 %x, ptr addrspace(1) %q
  br label %done
done:
  ret void
}

define void @fold_branches(ptr addrspace(1) %p) {
  br i1 true, label %yes, label %no
yes:
  store i32 1, ptr addrspace(1) %p
  ret void
no:
  store i32 2, ptr addrspace(1) %p
  ret void
}

define void @aggregate_copies(ptr addrspace(1) %p, ptr addrspace(3) %q) {
  %v = load [64 x i32], ptr addrspace(1) %p
  store [64 x i32] %v, ptr addrspace(3) %q
  ret void
}

define void @hoist_allocas(i32 %x, i32 %y) {
  %c = icmp ult i32 %x, %y
  br i1 %c, label %use, label %done
use:
  %a = alloca i32
  store volatile i32 %x, ptr %a
  br label %done
done:
  ret void
}

define i32 @overflow_checks(i32 %a, i32 %b, ptr %p) {
  %sum = add i32 %a, %b
  %square = mul i32 %sum, %sum
  store i32 %square, ptr %p
  %wrapped = icmp ugt i32 %b, %sum
  %r = select i1 %wrapped, i32 7, i32 %sum
  ret i32 %r
}

define i32 @split_allocas(ptr %from, i64 %both, i1 %c) {
  %pair = alloca { i32, i32 }, align 8
  %copy = alloca { i32, float }
  store i64 %both, ptr %pair
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %from, i64 8, i1 false)
  %high = getelementptr i8, ptr %pair, i64 4
  %either = select i1 %c, ptr %high, ptr %copy
  %r = load i32, ptr %either
  ret i32 %r
}
