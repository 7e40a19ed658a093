; A case for each combine of loads, stores and vectors.
declare void @take(i32)

define void @flatten_token_factor(ptr %from, ptr %to) {
  %v = load i32, ptr %from, align 1
  store i32 %v, ptr %to, align 1
  ret void
}

define void @drop_unused_load(ptr %p, ptr %q) {
  %a = load {i32, i32}, ptr %p
  %b = extractvalue {i32, i32} %a, 1
  store i32 %b, ptr %q
  ret void
}

define i32 @forward_stored_value(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %pair = load {i32, i32}, ptr %p
  %r = extractvalue {i32, i32} %pair, 0
  ret i32 %r
}

define i64 @extend_in_load(ptr %p) {
  %v = load i32, ptr %p
  %r = sext i32 %v to i64
  ret i64 %r
}

define i32 @choose_load_extension(ptr %p) {
  %v = load i8, ptr %p
  %q = sdiv i8 77, %v
  %s = add i8 %q, %v
  %r = zext i8 %s to i32
  ret i32 %r
}

define i32 @load_only_what_is_used(ptr %p) {
  %v = load i32, ptr %p
  %r = lshr i32 %v, 24
  ret i32 %r
}

define half @bitcast_in_load(ptr %p) {
  %v = load i32, ptr %p
  %w = bitcast i32 %v to <2 x half>
  %a = extractelement <2 x half> %w, i32 0
  %b = extractelement <2 x half> %w, i32 1
  %r = fadd half %a, %b
  ret half %r
}

define void @drop_needless_store(ptr %p) {
  store i32 undef, ptr %p
  ret void
}

define void @store_without_bitcast(ptr %p) {
  store float 1.5, ptr %p
  ret void
}

define void @truncate_in_store(ptr %p, i32 %x, i32 %y) {
  %s = add i32 %x, %y
  %t = trunc i32 %s to i16
  store i16 %t, ptr %p
  ret void
}

define i32 @bytes_load_as_unsigned(ptr %p) {
  %v = load <2 x i8>, ptr %p
  %a = extractelement <2 x i8> %v, i32 0
  %b = extractelement <2 x i8> %v, i32 1
  %q = udiv i8 %a, %b
  %r = zext i8 %q to i32
  ret i32 %r
}

define half @unpack_in_load(ptr %p) {
  %v = load <2 x half>, ptr %p
  %a = extractelement <2 x half> %v, i32 0
  %b = extractelement <2 x half> %v, i32 1
  %r = fadd half %a, %b
  ret half %r
}

define void @pack_in_store(ptr %p, half %x, half %y) {
  %a = insertelement <2 x half> poison, half %x, i32 0
  %b = insertelement <2 x half> %a, half %y, i32 1
  store <2 x half> %b, ptr %p
  ret void
}

define i16 @extract_from_source(i32 %x, i32 %y) {
  %s = add i32 %x, %y
  %v = bitcast i32 %s to <2 x i16>
  %r = extractelement <2 x i16> %v, i32 0
  ret i16 %r
}

define <4 x i8> @inserts_to_build_vector(<4 x i8> %v, i8 %x, i8 %y) {
  %a = insertelement <4 x i8> %v, i8 %x, i32 0
  %b = insertelement <4 x i8> %a, i8 %y, i32 1
  %c = insertelement <4 x i8> %b, i8 %y, i32 2
  %r = insertelement <4 x i8> %c, i8 %x, i32 3
  ret <4 x i8> %r
}

define <2 x i32> @compare_pairs(<2 x half> %x, <2 x half> %y) {
  %c = fcmp olt <2 x half> %x, %y
  %r = sext <2 x i1> %c to <2 x i32>
  ret <2 x i32> %r
}

define <4 x i8> @select_bytes_as_words(<4 x i32> %x, <4 x i8> %y) {
  %c = icmp ne <4 x i32> %x, zeroinitializer
  %r = select <4 x i1> %c, <4 x i8> %y, <4 x i8> splat (i8 9)
  ret <4 x i8> %r
}

define <2 x i16> @permute_halves(i32 %x, i32 %y) {
  %s = add i32 %x, %y
  %d = sub i32 %x, %y
  %l = trunc i32 %s to i16
  %h = trunc i32 %d to i16
  %a = insertelement <2 x i16> poison, i16 %l, i32 0
  %r = insertelement <2 x i16> %a, i16 %h, i32 1
  ret <2 x i16> %r
}

define void @cast_back(ptr byval(i32) align 4 %p) {
  store volatile i32 1, ptr %p
  ret void
}

define void @skip_undefined_argument() {
  call void @take(i32 undef)
  ret void
}

define i32 @extend_shared_load(ptr %p) {
  %v = load i16, ptr %p
  %w = zext i16 %v to i32
  %c = icmp eq i16 %v, 0
  %r = select i1 %c, i32 9, i32 %w
  ret i32 %r
}

define i32 @extend_load_under_logic(ptr %p) {
  %v = load i16, ptr %p
  %m = or i16 %v, 24
  %r = zext i16 %m to i32
  ret i32 %r
}

define i32 @load_only_tested_bytes(ptr %p, i32 %x) {
  %v = load i32, ptr %p
  %m = and i32 %v, 768
  %c = icmp eq i32 %m, 0
  %r = select i1 %c, i32 9, i32 %x
  ret i32 %r
}

define i32 @mask_the_loads(i32 %x, i32 %y) {
  %v = xor i32 %x, %y
  %r = and i32 %v, 65535
  ret i32 %r
}

define <12 x i8> @merge_constant_stores() {
  ret <12 x i8> splat (i8 3)
}

@odd_source = external addrspace(1) global i17
@odd_target = external addrspace(1) global i17

define void @follow_only_conflicts() {
  %v = load i17, ptr addrspace(1) @odd_source
  store i17 %v, ptr addrspace(1) @odd_target
  ret void
}

define void @store_only_the_lane(ptr %p, i32 %x) {
  %v = load <4 x i32>, ptr %p
  %w = insertelement <4 x i32> %v, i32 %x, i32 2
  store <4 x i32> %w, ptr %p
  ret void
}

define i32 @extend_selected_loads(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
  %c = icmp eq i32 %n, 0
  %a = load i16, ptr addrspace(1) %p
  %b = load i16, ptr addrspace(1) %q
  %s = select i1 %c, i16 %a, i16 %b
  %r = sext i16 %s to i32
  ret i32 %r
}
