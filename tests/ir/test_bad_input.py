"""Each kind of broken IR gets a message that names the fault, at its place."""

import random
import re
from pathlib import Path

import pytest

from nvisel.diagnostics import NviselError, Source
from nvisel.ir.reader import read_file, read_module


def failure(text):
    with pytest.raises(NviselError) as caught:
        read_module(Source("test.ll", text))
    return caught.value.diagnostic


def body(text):
    return f"define void @f(i32 %a, ptr %p, i1 %c) {{\n{text}\n}}"


BRANCH = "br i1 %c, label %l, label %r\nl: %x = add i32 %a, 1\nbr label %r\nr: "
CASES = [
    (body("%x = add i32 %a, %y\nret void"), "%y", "use of undefined value '%y'"),
    (body("%a = add i32 1, 2\nret void"), "%a", "'%a' is defined twice"),
    (body("%x = add i64 %a, 1\nret void"), "%a", "'%a' has type 'i32', but 'i64' is expected"),
    (body("%x = add i64 %y, 1\n%y = add i32 1, 1\nret void"), "%y", "'%y' has type 'i32', but 'i64'"),
    (body("%x = fadd i32 %a, 1\nret void"), "fadd", "'fadd' takes floats, not 'i32'"),
    (body("%x = zext i32 %a to i16\nret void"), "zext", "'zext' cannot turn 'i32' into 'i16'"),
    (body("%x = lod i32, ptr %p\nret void"), "lod", "expected an instruction, found 'lod'"),
    (body("%x = load i32, ptr %p, align 3\nret void"), "3", "an alignment must be a power of two"),
    (body("%x = load atomic i32, ptr %p release, align 4"), "release", "an ordering that 'load' allows"),
    (body("%x = store i32 1, ptr %p\nret void"), "%x", "gives no value"),
    (body("store float 0.1, ptr %p\nret void"), "0.1", "0.1 is not exactly a 'float'"),
    (body("store float 1, ptr %p\nret void"), "1", "expected a value of type 'float', found '1'"),
    (body("getelementptr {i8}, ptr %p, i32 0, i32 1"), "getelementptr", "'{ i8 }' has no member 1"),
    (body("%x = add i32 %a, 1"), "}", "ends without a terminator"),
    (body("ret i32 %a"), "ret", "returns 'i32' from a function whose result is 'void'"),
    (body("br label %nowhere"), "%nowhere", "no block '%nowhere'"),
    (body("e: br label %e"), "br label %e", "the entry block cannot be branched to"),
    (body("%5 = add i32 1, 1\n%4 = add i32 1, 1"), "%4", "the next is '%6'"),
    (body("%x = add i32 %x, 1\nret void"), "%x = add i32 %x, 1", "'%x' does not dominate this use"),
    (body(BRANCH + "store i32 %x, ptr %p\nret void"), "store i32 %x, ptr %p", "'%x' does not dominate"),
    (body(BRANCH + "phi i32 [%x, %l]\nret void"), "phi i32 [%x, %l]", "no value for its predecessor '%0'"),
    (
        body(BRANCH + "phi i32 [%x, %l], [%x, %0]\nret void"),
        "phi i32 [%x, %l], [%x, %0]",
        "does not dominate",
    ),
    (body(BRANCH + "fence acquire\nphi i1 [0, %l], [1, %0]\nret void"), "phi i1 [0, %l], [1, %0]", "before"),
    (body("switch i32 %a, label %l [i32 1, label %l i32 1, label %l]"), "i32", "case 1 is given twice"),
    (body("call void @g()\nret void"), "@g", "use of undefined value '@g'"),
    (body("call void (i64) @f(i32 %a)"), "call", "the arguments (i32) do not fit 'void (i64)'"),
    (body("invoke void @f()"), "invoke", "not modelled: the 'invoke' instruction"),
    (body("ret void, !dbg !9"), "!9", "use of undefined metadata '!9'"),
    ("declare void @f()\ndeclare void @f()", "@f", "'@f' is defined twice"),
    ("define void @f() nounwnd { ret void }", "nounwnd", "expected an attribute or '{'"),
    ("define void @llvm.mine() { ret void }", "@llvm.mine", "cannot be defined"),
    (
        "declare i32 @llvm.x()\n" + body("call i64 @llvm.x()\nret void"),
        "call i64 @llvm.x()",
        "declared otherwise",
    ),
    ("@a = global ptr @b\n@b = addrspace(1) global i8 0", "@b", "has type 'ptr addrspace(1)', but 'ptr'"),
    ("@a = global [2 x i8] [i8 1]", "[", "'[2 x i8]' has 2 elements, but 1 are given"),
    ("@a = alias i8, ptr @b\n@b = alias i8, ptr @a", "@a", "leads round in a circle"),
    ('@a = global [1 x i8] c"a', 'c"a', "no closing quote"),
    ("@a = global %t undef", "%t", "no type '%t' is defined"),
    ("%t = type { [2 x %t] }", "%t", "type '%t' contains itself"),
    ("%t = type opaque\n@a = global %t undef", "%t", "type '%t' has no size"),
    ("@a = global <99999 x i8> undef", "<", "a vector has 1 to 65536 elements"),
    ("declare\xa0void @f()", "\xa0", "found U+00A0 NO-BREAK SPACE"),
    (body("%x = load [9999999 x {}], ptr %p"), "%x", "more than the limit of 65536 scalars"),
    (body("store [9999999 x i8] undef, ptr %p"), "undef", "has more than the limit"),
    (body("load <vscale x 4 x i8>, ptr %p"), "vscale", "not modelled: scalable vectors"),
    ("define void @f(", "(", "found the end of the file"),
]


@pytest.mark.parametrize(("text", "place", "message"), CASES, ids=[case[2] for case in CASES])
def test_message_and_place(text, place, message):
    found = failure(text)
    assert message in found.message
    assert found.span.text == place or (not found.span.text and text.endswith(place))


@pytest.mark.parametrize(
    "text",
    [
        "@a = external global " + "[1 x " * 50_000 + "i8" + "]" * 50_000,
        "".join(f"%t{n} = type {{ %t{n + 1} }}\n" for n in range(5000)) + "%t5000 = type {}",
        "%t0 = type {}\n" + "".join(f"%t{n + 1} = type {{ %t{n} }}\n" for n in range(5000)),
        "%a = type %b\n%b = type %a",
        "@a = global i8 " + "add (i8 1, i8 " * 5000,
        "!0 = " + "!{" * 5000,
    ],
    ids=["arrays", "types ahead", "types behind", "aliases", "expressions", "metadata"],
)
def test_nesting_is_limited(text):
    assert "nested deeper than the limit of 100 levels" in failure(text).message


@pytest.mark.parametrize(
    ("content", "language", "advice"),
    [
        (b"//\n// Generated\n//\n.version 8.0\n.target sm_90\n", "PTX", "ptxas"),
        (b'extern "C" __global__ void k() {}\n', "CUDA source", "-emit-llvm"),
        (b"module {\n  llvm.func @f()\n}\n", "MLIR", "mlir-translate"),
    ],
)
def test_other_languages_are_told_what_to_run(content, language, advice, tmp_path):
    (tmp_path / "input.ll").write_bytes(content)
    with pytest.raises(NviselError, match=f"(?s)is {language}, not LLVM IR text.*{advice}"):
        read_file(tmp_path / "input.ll")


def test_damaged_files_get_a_placed_error_or_are_read():
    words = re.findall(r"\s+|\w+|.", Path(__file__).with_name("everything.ll").read_text(encoding="utf-8"))
    choose, refused = random.Random(1), 0
    for _ in range(400):
        damaged, at = words.copy(), choose.randrange(len(words))
        damaged[at : choose.choice((at + 1, at + 1, None))] = choose.choices(words, k=choose.randrange(2))
        try:
            read_module(Source("test.ll", "".join(damaged)))
        except NviselError as problem:
            assert str(problem).startswith("test.ll:")
            refused += 1
    assert refused > 200
