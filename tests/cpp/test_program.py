"""Whole files of C++. Values are g++'s, or follow from the standard."""

import shutil
import subprocess

import pytest
from cpp.generator import LIBRARY, PRELUDE, Generator

from nvisel.cpp.arithmetic import INT, INT64, UINT64, Term
from nvisel.cpp.outline import outline
from nvisel.cpp.program import Instance, Program, Unit
from nvisel.diagnostics import NotModelledError, Source

ARGUMENTS = [(0, 0), (1, -1), (50, 61), (-128, 255), (0x1234_5678_9ABC, 3)]


def instance(text, **members):
    return Instance(Program([[Unit(Source("t.h", text), outline(text))]]), "S", members)


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
@pytest.mark.parametrize("seed", [1])
def test_generated_functions_agree_with_the_compiler(seed, tmp_path):
    generator = Generator(seed)
    functions = {f"f{number}": generator.function(f"f{number}") for number in range(80)}
    text = PRELUDE + "\n".join(functions.values())
    program, ours = instance(text), {}
    for name in functions:
        for a, b in ARGUMENTS:
            try:
                ours[name, a, b] = UINT64(program.call(name, INT64(a), INT64(b)))
            except NotModelledError as refusal:  # Only signed overflow, which is undefined.
                assert any(f"this use of '{symbol}" in str(refusal) for symbol in "+-*/%")
    assert len(ours) > 0.85 * len(functions) * len(ARGUMENTS)
    prints = [f'printf("%lu\\n", (unsigned long){name}({a}l, {b}l));' for name, a, b in ours]
    (tmp_path / "t.cpp").write_text(f"{LIBRARY}{text}\nint main() {{ {' '.join(prints)} }}")
    subprocess.run(
        ["g++", "-std=c++20", "-DNDEBUG", "-fsigned-char", "-w", "t.cpp"], cwd=tmp_path, check=True
    )
    theirs = subprocess.run([tmp_path / "a.out"], capture_output=True, check=True).stdout.split()
    for (call, value), expected in zip(ours.items(), theirs, strict=True):
        assert value == int(expected), (call, functions[call[0]])


@pytest.mark.parametrize(
    "text",
    [
        "class S { int generation() const { return Sm; } bool f() const { return generation() - 61 < 0; } };",
        "class S { struct T { bool f() { return false; } }; bool f(); };\nbool S::f() { return 1; }",
        "#ifndef G\n#define G\n#if 0\n#if 1\nbool f() { return 0; }\n#endif\n#else\nbool f() { return 1; }\n"
        "#endif\n#endif",
        "bool f() {\n#ifndef NDEBUG\n  return false;\n#endif\n  return true; }",
        "namespace llvm { namespace N { enum class E : uint8_t { A = 255, B = 3, C }; } }\n"
        "bool f() { using K = N::E; return K::C == K(4) && static_cast<int>(llvm::N::E::A) == 255; }",
        'static cl::opt<unsigned> Level("level", cl::desc("a, b;"), cl::init(2));\n'
        "bool f() { return Level - 3 > 0 && !Level.getNumOccurrences(); }",
        "std::optional<int> g(int x) { if (x) return 7u; return std::nullopt; }\n"
        "bool f() { return g(0).value_or(-1u) < 0 && *g(1) - 8 < 0 && !g(0); }",
        "bool g(ArrayRef<unsigned> v) { return v[0] - 2 > 0; } auto f() -> bool { return g({1}); }",
        "bool f() { if (Sm > 90) { goto never; } return true; }",
        "MACRO(a, \"}\")\nbool f() { return '}' == 125; } // }",
    ],
    ids=lambda text: text[:40],
)
def test_what_holds(text):
    assert instance(text, Sm=UINT64(50)).call("f") is True


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "#ifdef EXTRA\nbool f() { return 1; }\n#endif",
            "'f', which is under a condition of the preprocessor",
        ),
        ("bool f() {\n#if N > 2\nreturn 1;\n#endif\nreturn 0; }", "the syntax at '#if N > 2'"),
        ("#define Sm 90\nbool f() { return Sm; }", "'Sm', which is a macro"),
        ("template <class T> T g(T x) { return x; } bool f() { return g(1); }", "'g', which is a template"),
        ("bool g(int); bool g(long) { return 1; } bool f() { return g(1); }", "'g', whose body is not in"),
        (
            "bool g(short) { return 0; } bool g(long) { return 1; } bool f() { return g(1); }",
            "could mean several",
        ),
        ("Count g() { return Sm; } bool f() { return g() - 61 > 0; }", "a result of the type 'Count'"),
        ("bool f() { Count n = Sm; return n; }", "the type 'Count'"),
        ("int n = 1; bool f() { return n; }", "'n', a variable whose value only the running llc has"),
        ("bool f() { static int n = 0; return n++; }", "a static variable that may change"),
        ("int &g(int &x) { return x; } bool f() { int x = 0; return g(x); }", "returns a reference"),
        ("bool f() { int x = 0; auto g = [=]() mutable { x++; }; return x; }", "the syntax at 'mutable'"),
        ("bool f() { int x[2] = {}; int *p = x + 1; return *p; }", "this use of '+'"),
        ("bool f() { int x = 0; unsigned *p = (unsigned *)&x; return *p; }", "this conversion"),
        ("bool f() { return (Sm ? -1 : unknown()) < 0; }", "the type of this arm of '?:'"),
        ("bool f() { return 2147483647 + 1 < 0; }", "this use of '+'"),
        ('bool f() { llvm_unreachable("no"); }', "C++ that stops llc here"),
    ],
    ids=lambda text: text[:40],
)
def test_what_is_refused(text, message):
    with pytest.raises(NotModelledError) as caught:
        instance(text, Sm=UINT64(50)).call("f")
    assert message in caught.value.diagnostic.message
    assert caught.value.diagnostic.span.source.name == "t.h"


class Hidden(Term):
    """A number that the interpreter can reach only through Python's operators."""

    def __init__(self, number, ctype=INT):
        self.number, self.ctype = number, ctype

    def typed(self, ctype):
        return Hidden(self.number, ctype)


def _forward(name):
    def method(*operands):
        found = getattr(int, name)(*[int(getattr(each, "number", each)) for each in operands])
        return found if isinstance(found, bool) else Hidden(found)

    setattr(Hidden, name, method)


for operation in ("add", "sub", "mul", "floordiv", "and", "or", "xor", "lshift", "rshift"):
    _forward(f"__{operation}__")
    _forward(f"__r{operation}__")
for operation in ("eq", "ne", "lt", "le", "gt", "ge", "bool", "abs", "neg", "invert"):
    _forward(f"__{operation}__")


def test_terms_go_through_the_same_conversions():
    program = instance("short f(uint8_t a, int b) { unsigned c = a - b; return c > 9 ? c / 2 : -b << a; }")
    for a, b, expected in [(258, 1, -4), (3, 5, -1), (40, 2, 19)]:
        assert program.call("f", Hidden(a), Hidden(b)).number == expected
