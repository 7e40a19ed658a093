"""Inputs for the benchmark, made from a size alone so that every run sees the same ones."""

import itertools
import random

SMALL = """\
define ptx_kernel void @k(ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %from, i32 %rows) {
  %size = shl i32 %rows, 4
  call void @llvm.nvvm.cp.async.bulk.global.to.shared.cluster(
      ptr addrspace(7) %to, ptr addrspace(3) %bar, ptr addrspace(1) %from, i32 %size,
      i16 0, i64 0, i1 0, i1 0)
  ret void
}
"""


def arithmetic(count, rng, prefix="v"):
    """Instructions that each use the one before, so that none is dead, and an older value or a constant.

    Little of it folds: a value does not meet its own operands, and a division now and then hides the low
    zero bits that products pile up.
    """
    values, lines = ["%a", "%b"], []
    for index in range(count):
        other = rng.choice(values[-12:-4] or ["%a"]) if rng.random() < 0.8 else rng.randrange(3, 1000, 2)
        opcode = ("add", "xor", "mul", "sub")[index % 4]
        if index % 16 == 15:
            opcode, other = "udiv", "%b"
        lines.append(f"  %{prefix}{index} = {opcode} i32 {values[-1]}, {other}\n")
        values.append(f"%{prefix}{index}")
    return "".join(lines), values[-1]


def function(name, count, rng):
    body, last = arithmetic(count, rng)
    return f"define i32 @{name}(i32 %a, i32 %b) {{\n{body}  ret i32 {last}\n}}\n"


def one_block(count):
    return function("f", count, random.Random(0))


def chain(count):
    """One block with nothing to combine, on which llc is at its quickest."""
    body = "".join(
        f"  %v{index + 1} = {('xor', 'mul', 'sub', 'add')[index % 4]} i32 %v{index}, %{'ba'[index % 2]}\n"
        for index in range(count)
    )
    return f"define i32 @f(i32 %v0, i32 %a, i32 %b) {{\n{body}  ret i32 %v{count}\n}}\n"


def copies(count):
    """One block of loads and stores."""
    body = "".join(
        f"  %p{index} = getelementptr i32, ptr %p, i64 {index}\n"
        f"  %q{index} = getelementptr i32, ptr %q, i64 {index}\n"
        f"  %v{index} = load i32, ptr %p{index}\n  store i32 %v{index}, ptr %q{index}\n"
        for index in range(count // 2)
    )
    return f"define ptx_kernel void @f(ptr %p, ptr %q) {{\n{body}  ret void\n}}\n"


def functions(count):
    rng = random.Random(0)
    return "".join(function(f"f{index}", 12, rng) for index in range(count))


def blocks(count):
    """A row of diamonds, each with a store on one side."""
    rng, text = random.Random(0), "define void @f(i32 %a, i32 %b, ptr %p) {\n  br label %b0\n"
    for index in range(count // 2):
        body, last = arithmetic(4, rng, f"v{index}_")
        text += (
            f"b{index}:\n  %x{index} = load volatile i32, ptr %p\n{body}"
            f"  %c{index} = icmp ult i32 {last}, %x{index}\n"
            f"  br i1 %c{index}, label %s{index}, label %b{index + 1}\n"
            f"s{index}:\n  store i32 {last}, ptr %p\n  br label %b{index + 1}\n"
        )
    return f"{text}b{count // 2}:\n  ret void\n}}\n"


def patterns(count, builtin):
    """The built-in target, with more patterns for the one `shl` of the small file to lose against."""
    return (
        f'include "{builtin}"\nforeach n = !range(100, {100 + count}) in\n'
        "  def : Pat<(shl i32:$a, (i32 n)), (SHLi32ri $a, n)>;\n"
    )


def switch(count):
    """Cases too far apart for a jump table, each with a block and a value of its own."""
    cases = "".join(f"    i32 {index * 1009}, label %c{index}\n" for index in range(count))
    arms = "".join(
        f"c{index}:\n  %v{index} = xor i32 %b, {index + 1}\n  br label %end\n" for index in range(count)
    )
    values = "".join(f", [ %v{index}, %c{index} ]" for index in range(count))
    return (
        f"define i32 @f(i32 %a, i32 %b) {{\nentry:\n  switch i32 %a, label %end [\n{cases}  ]\n{arms}"
        f"end:\n  %r = phi i32 [ 0, %entry ]{values}\n  ret i32 %r\n}}\n"
    )


def insertions(count):
    """An array that is filled one element at a time, and then stored."""
    array = f"[{count} x i32]"
    body = "".join(
        f"  %v{index + 1} = insertvalue {array} {f'%v{index}' if index else 'poison'}, i32 %a, {index}\n"
        for index in range(count)
    )
    return f"define void @f(i32 %a, ptr %p) {{\n{body}  store {array} %v{count}, ptr %p\n  ret void\n}}\n"


def edits(table):
    """Texts of NVPTXIntrinsics.td, each with the opcode that the small file's `shl` then gets.

    The pattern stands in the middle of the file, so that all the statements after it move.
    """
    middle = table.index("\ndef ", table.index("\nmulticlass CP_ASYNC_BULK")) + 1
    for number in itertools.count():
        opcode = ("SRLi32ri", "SRAi32ri")[number % 2]
        pattern = f"def : Pat<(shl i32:$a, (i32 4)), ({opcode} $a, {number})>;\n"
        yield table[:middle] + pattern + table[middle:], opcode
