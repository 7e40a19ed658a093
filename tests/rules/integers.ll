; A case for each combine of integers.

define i32 @fold_into_select_of_constants(i32 %x, i32 %y) {
  %c = icmp ult i32 %x, %y
  %s = select i1 %c, i32 5, i32 9
  %r = mul i32 %s, 3
  ret i32 %r
}

define i32 @move_constants_outward(i32 %x) {
  %a = add i32 %x, 3
  %r = add i32 %a, 4
  ret i32 %r
}

define i32 @add_of_differences(i32 %x, i32 %y) {
  %n = sub i32 0, %y
  %r = add i32 %n, %x
  ret i32 %r
}

define i32 @add_to_disjoint_or(i32 %x) {
  %s = shl i32 %x, 4
  %r = add i32 %s, 3
  ret i32 %r
}

define i32 @add_selected_product(i32 %x, i32 %y, i32 %z) {
  %c = icmp ult i32 %x, %y
  %p = mul i32 %x, %y
  %s = select i1 %c, i32 0, i32 %p
  %r = add i32 %s, %z
  ret i32 %r
}

define i32 @simplify_subtraction(i32 %x) {
  %r = sub i32 %x, 7
  ret i32 %r
}

define i32 @multiply_by_constant(i32 %x) {
  %r = mul i32 %x, 8
  ret i32 %r
}

define i64 @widening_multiply(i32 %x, i32 %y) {
  %a = sext i32 %x to i64
  %b = sext i32 %y to i64
  %r = mul i64 %a, %b
  ret i64 %r
}

define i32 @multiply_by_successor(i32 %x, i32 %y) {
  %s = add i32 %y, 1
  %r = mul i32 %x, %s
  ret i32 %r
}

define i32 @abs_of_non_negative(i32 %x) {
  %h = lshr i32 %x, 1
  %r = call i32 @llvm.abs.i32(i32 %h, i1 false)
  ret i32 %r
}

define i32 @divide_non_negatives_unsigned(i32 %x, i32 %y) {
  %a = lshr i32 %x, 1
  %b = lshr i32 %y, 1
  %r = sdiv i32 %a, %b
  ret i32 %r
}

define i32 @divide_by_constant(i32 %x) {
  %r = udiv i32 %x, 10
  ret i32 %r
}

define i32 @remainder_from_quotient(i32 %x, i32 %y) {
  %q = udiv i32 %x, %y
  %m = urem i32 %x, %y
  %r = xor i32 %q, %m
  ret i32 %r
}

define i32 @push_not_inward(i32 %x) {
  %p = add i32 %x, -1
  %r = xor i32 %p, -1
  ret i32 %r
}

define i32 @merge_compares(i32 %x, i32 %y) {
  %a = icmp eq i32 %x, 0
  %b = icmp eq i32 %y, 0
  %c = and i1 %a, %b
  %r = zext i1 %c to i32
  ret i32 %r
}

define i32 @hoist_above_like_operands(i32 %x, i32 %y) {
  %a = shl i32 %x, 3
  %b = shl i32 %y, 3
  %r = xor i32 %a, %b
  ret i32 %r
}

define i32 @mask_of_extension(i8 %x, i8 %y) {
  %q = udiv i8 %x, %y
  %r = zext i8 %q to i32
  ret i32 %r
}

define i32 @absorb_and(i32 %x, i32 %y) {
  %a = and i32 %x, 12
  %b = and i32 %x, %y
  %r = or i32 %a, %b
  ret i32 %r
}

define i32 @mark_disjoint(i64 %x) {
  %s = shl i64 %x, 4
  %a = xor i64 %s, 4
  %p = inttoptr i64 %a to ptr
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @shift_of_shift(i32 %x) {
  %s = shl i32 %x, 2
  %r = shl i32 %s, 3
  ret i32 %r
}

define i32 @shift_constant_operand(i32 %x) {
  %a = add i32 %x, 5
  %r = shl i32 %a, 2
  ret i32 %r
}

define i32 @shift_through_logic(i32 %x, i32 %y) {
  %s = shl i32 %x, 2
  %l = xor i32 %s, %y
  %r = shl i32 %l, 3
  ret i32 %r
}

define i32 @shift_in_zeros(i32 %x, i32 %y) {
  %h = lshr i32 %x, 1
  %r = ashr i32 %h, %y
  ret i32 %r
}

define i32 @shift_of_truncated_shift(i64 %x, i64 %y) {
  %p = mul i64 %x, %y
  %h = lshr i64 %p, 32
  %t = trunc i64 %h to i32
  %r = lshr i32 %t, 3
  ret i32 %r
}

define i32 @funnel_shift_from_shifts(i32 %x, i32 %y) {
  %a = shl i32 %x, 7
  %b = lshr i32 %y, 25
  %r = or i32 %a, %b
  ret i32 %r
}

define i32 @reduce_funnel_amount(i32 %x, i32 %y) {
  %r = call i32 @llvm.fshl.i32(i32 %x, i32 %y, i32 37)
  ret i32 %r
}

define i32 @drop_unused_bits(i32 %x, i32 %y) {
  %h = or i32 %x, 65536
  %s = add i32 %h, %y
  %r = and i32 %s, 255
  ret i32 %r
}

define i32 @extend_of_truncate(i32 %x, i32 %y) {
  %s = add i32 %x, %y
  %t = trunc i32 %s to i16
  %r = zext i16 %t to i32
  ret i32 %r
}

define i64 @extend_of_masked_truncate(i64 %x, i64 %y) {
  %p = mul i64 %x, %y
  %t = trunc i64 %p to i32
  %m = and i32 %t, 1000
  %r = zext i32 %m to i64
  ret i64 %r
}

define i64 @extend_select_of_constants(i32 %x, i32 %y) {
  %c = icmp ult i32 %x, %y
  %s = select i1 %c, i32 5, i32 9
  %r = zext i32 %s to i64
  ret i64 %r
}

define i32 @simplify_sign_extension(i32 %x, i32 %y) {
  %s = mul i32 %x, %y
  %h = lshr i32 %s, 16
  %t = trunc i32 %h to i16
  %r = sext i16 %t to i32
  ret i32 %r
}

define float @narrow_operation(i64 %x) {
  %a = add i64 %x, 5
  %t = trunc i64 %a to i32
  %r = sitofp i32 %t to float
  ret float %r
}

define i32 @truncate_of_sign_extension(i64 %x, i64 %y) {
  %p = mul i64 %x, %y
  %u = shl i64 %p, 56
  %d = ashr i64 %u, 56
  %t = trunc i64 %d to i32
  %r = udiv i32 77, %t
  ret i32 %r
}

define i32 @compare_predicates(i32 %x, i32 %y) {
  %c = icmp ult i32 %x, %y
  %d = icmp eq i32 %x, 7
  %e = icmp ult i1 %c, %d
  %r = select i1 %e, i32 %x, i32 %y
  ret i32 %r
}

define i32 @compare_before_extension(i32 %x, i32 %y) {
  %p = mul i32 %x, %y
  %w = zext i32 %p to i64
  %c = icmp eq i64 %w, 7
  %r = select i1 %c, i32 %x, i32 %y
  ret i32 %r
}

define i32 @make_bound_strict(i32 %x, i32 %y) {
  %c = icmp sge i32 %x, 7
  %r = select i1 %c, i32 %x, i32 %y
  ret i32 %r
}

define i32 @solve_equality(i32 %x, i32 %y) {
  %a = add i32 %x, 3
  %c = icmp eq i32 %a, 10
  %r = select i1 %c, i32 5, i32 %y
  ret i32 %r
}

define i32 @select_on_inverse(i32 %x, i32 %y) {
  %c = trunc i32 %x to i1
  %n = xor i1 %c, true
  %r = select i1 %n, i32 %x, i32 %y
  ret i32 %r
}

define i32 @select_as_logic(i32 %x, i32 %y, float %f) {
  %c = icmp ult i32 %x, %y
  %d = fcmp olt float %f, 1.0
  %e = select i1 %c, i1 true, i1 %d
  %r = zext i1 %e to i32
  ret i32 %r
}

define i32 @select_as_extension(i32 %x, i32 %y) {
  %c = icmp ult i32 %x, %y
  %s = select i1 %c, i32 0, i32 1
  %r = mul i32 %s, %x
  ret i32 %r
}

define i32 @select_by_one_bit(i32 %x, i32 %y) {
  %c = icmp slt i32 %x, 0
  %r = select i1 %c, i32 %y, i32 0
  ret i32 %r
}

define i32 @select_the_operand(i32 %x, i32 %y, i32 %z) {
  %c = icmp eq i32 %z, 7
  %a = mul i32 %x, %z
  %b = mul i32 %y, %z
  %r = select i1 %c, i32 %a, i32 %b
  ret i32 %r
}

define i32 @select_in_sequence(i32 %x, i32 %y) {
  %c = icmp ult i32 %x, %y
  %d = icmp eq i32 %x, 7
  %e = and i1 %c, %d
  %r = select i1 %e, i32 %x, i32 %y
  ret i32 %r
}

define i32 @regroup_to_share(i32 %x, i32 %y, i32 %z) {
  %s = xor i32 %x, %z
  %t = xor i32 %x, %y
  %u = xor i32 %t, %z
  %r = udiv i32 %u, %s
  ret i32 %r
}

define i32 @shift_before_mask(i32 %x) {
  %h = lshr i32 %x, 5
  %m = and i32 %h, 3
  %r = shl i32 %m, 2
  ret i32 %r
}

define i32 @compare_low_part(i32 %x, i32 %y) {
  %p = mul i32 %x, %y
  %m = and i32 %p, 65535
  %c = icmp eq i32 %m, 7
  %r = select i1 %c, i32 %x, i32 %y
  ret i32 %r
}

define i32 @shift_tested_bit_down(i32 %x, i32 %y) {
  %p = mul i32 %x, %y
  %m = and i32 %p, 8
  %c = icmp ne i32 %m, 0
  %r = zext i1 %c to i32
  ret i32 %r
}

define i32 @wrapping_select_as_minimum(i32 %x) {
  %c = icmp ult i32 %x, 9
  %d = add i32 %x, -9
  %r = select i1 %c, i32 %x, i32 %d
  ret i32 %r
}

define i32 @compare_remainder(i32 %x, i32 %y) {
  %m = srem i32 %x, 6
  %c = icmp eq i32 %m, 0
  %r = select i1 %c, i32 %x, i32 %y
  ret i32 %r
}

define i32 @compare_the_extreme(i32 %x, i32 %y, i32 %n) {
  %a = icmp slt i32 %x, %n
  %b = icmp slt i32 %y, %n
  %c = and i1 %a, %b
  %r = zext i1 %c to i32
  ret i32 %r
}

define i32 @merge_relations(i32 %x, i32 %y) {
  %c = icmp ult i32 %x, %y
  %d = icmp eq i32 %x, %y
  %e = or i1 %c, %d
  %r = zext i1 %e to i32
  ret i32 %r
}

define i32 @invert_under_mask(i32 %x, i32 %y) {
  %m = and i32 %x, %y
  %r = xor i32 %m, %y
  ret i32 %r
}

define i32 @freeze_the_operand(i32 %x) {
  %a = add i32 %x, 1
  %f = freeze i32 %a
  %r = add i32 %f, 2
  ret i32 %r
}

define void @branch_unfrozen(i32 %x, ptr addrspace(1) %p) {
  %v = load i32, ptr addrspace(1) %p
  %c = icmp ult i32 %v, %x
  %f = freeze i1 %c
  br i1 %f, label %done, label %use
use:
  store i32 1, ptr addrspace(1) %p
  br label %done
done:
  ret void
}

define i32 @spread_the_sign(i32 %x) {
  %c = icmp slt i32 %x, 0
  %s = sext i1 %c to i32
  ret i32 %s
}

define i64 @extend_non_negative(i16 %x) {
  %half = lshr i16 %x, 1
  %wide = sext i16 %half to i64
  ret i64 %wide
}

define i32 @settle_extreme(i32 %x) {
  %low = and i32 %x, 15
  %r = call i32 @llvm.smin.i32(i32 %low, i32 100)
  ret i32 %r
}

define i16 @undo_shift_under_logic(i16 %x, i8 %y) {
  %w = zext i8 %y to i16
  %up = shl i16 %w, 5
  %both = or i16 %x, %up
  %r = lshr i16 %both, 5
  ret i16 %r
}

define i16 @shift_lane_down(i16 %x) {
  %v = bitcast i16 %x to <2 x i8>
  %high = extractelement <2 x i8> %v, i32 1
  %w = sext i8 %high to i16
  %r = mul i16 %w, %x
  ret i16 %r
}

define <4 x i8> @lanes_to_shuffles(<4 x i8> %a, <4 x i8> %b) {
  %x = extractelement <4 x i8> %a, i32 3
  %y = extractelement <4 x i8> %b, i32 1
  %u = insertelement <4 x i8> poison, i8 %x, i32 0
  %v = insertelement <4 x i8> %u, i8 %y, i32 1
  ret <4 x i8> %v
}

define i16 @truncate_to_first_lane(<2 x i16> %a, <2 x i16> %b) {
  %sum = add <2 x i16> %a, %b
  %word = bitcast <2 x i16> %sum to i32
  %low = trunc i32 %word to i16
  %r = mul i16 %low, %low
  ret i16 %r
}

define <2 x i16> @drop_mask_of_lanes(i16 %x, i16 %y) {
  %a = lshr i16 %x, 9
  %b = lshr i16 %y, 10
  %u = insertelement <2 x i16> poison, i16 %a, i32 0
  %v = insertelement <2 x i16> %u, i16 %b, i32 1
  %r = and <2 x i16> %v, splat (i16 255)
  ret <2 x i16> %r
}

define i32 @absolute_from_sign(i32 %x) {
  %s = ashr i32 %x, 31
  %f = xor i32 %x, %s
  %r = sub i32 %f, %s
  ret i32 %r
}

define i32 @distance_in_narrow_type(i16 %a, i16 %b) {
  %x = zext i16 %a to i32
  %y = zext i16 %b to i32
  %d = sub i32 %x, %y
  %r = call i32 @llvm.abs.i32(i32 %d, i1 false)
  ret i32 %r
}

define i32 @reverse_twice(i32 %x) {
  %a = call i32 @llvm.bitreverse.i32(i32 %x)
  %s = lshr i32 %a, 3
  %r = call i32 @llvm.bitreverse.i32(i32 %s)
  ret i32 %r
}

define i1 @count_at_most_one(i32 %x) {
  %n = call i32 @llvm.ctpop.i32(i32 %x)
  %r = icmp ult i32 %n, 2
  ret i1 %r
}

define i16 @high_half_of_product(i16 %a, i16 %b) {
  %x = zext i16 %a to i32
  %y = zext i16 %b to i32
  %p = mul i32 %x, %y
  %h = lshr i32 %p, 16
  %r = trunc i32 %h to i16
  ret i16 %r
}

define i32 @bound_by_sign(i32 %x) {
  %c = icmp slt i32 %x, 0
  %r = select i1 %c, i32 -128, i32 127
  ret i32 %r
}

define i64 @extend_before_shift(i8 %x) {
  %w = zext i8 %x to i32
  %s = lshr i32 %w, 3
  %r = zext i32 %s to i64
  ret i64 %r
}

define ptr @shift_back_before_extension(ptr %p, i32 %i) {
  %word = lshr i32 %i, 2
  %index = zext i32 %word to i64
  %r = getelementptr i32, ptr %p, i64 %index
  ret ptr %r
}

define i32 @share_with_commuted(i32 %x, i32 %y) {
  %a = add nsw i32 %x, %y
  %n = sub i32 0, %x
  %b = sub i32 %y, %n
  %r = and i32 %a, %b
  ret i32 %r
}

define i32 @merge_under_mask(i32 %m, i32 %x, i32 %y) {
  %n = xor i32 %m, -1
  %a = and i32 %m, %x
  %b = and i32 %n, %y
  %r = xor i32 %a, %b
  ret i32 %r
}

define i32 @clamp_with_one_sign(i32 %x) {
  %low = call i32 @llvm.smax.i32(i32 %x, i32 0)
  %r = call i32 @llvm.umin.i32(i32 %low, i32 255)
  ret i32 %r
}
