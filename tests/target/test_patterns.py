"""From records to patterns, instructions and intrinsics."""

import pytest
from target.toy import describe

from nvisel.diagnostics import NviselError
from nvisel.target.intrinsics import IntrinsicType
from nvisel.target.model import Result

TWO = 'def TWO : Op<(outs W:$d), (ins W:$a, W:$b), "two $d, $a, $b;">;'


def texts(description, root):
    return [(each.source_text, each.result_text) for each in description.patterns(root)]


def test_priority_is_complexity_then_cost_then_source_order(tmp_path):
    description = describe(
        tmp_path,
        TWO
        + """
        def Costly : Pat<(sub i32:$a, i32:$b), (TWO (TWO $a, $b), $b)>;
        def Z : Pat<(sub i32:$a, i32:$b), (TWO $a, $b)>;
        def A : Pat<(sub i32:$a, i32:$b), (TWO $b, $a)>;
        def Literal : Pat<(sub i32:$a, 1), (TWO $a, $a)>;
        let AddedComplexity = 9 in def Added : Pat<(sub i32:$a, i32:$b), (TWO $a, $b)>;
        """,
    )
    order = [(each.name, each.complexity) for each in description.patterns("sub")]
    assert order == [("Added", 12), ("Literal", 8), ("Z", 3), ("A", 3), ("Costly", 3)]


def test_commuted_forms_follow_the_written_ones(tmp_path):
    description = describe(tmp_path, TWO + "def : Pat<(add (sub i32:$a, 1), i32:$b), (TWO $a, $b)>;")
    assert texts(description, "add") == [
        ("(add:i32 (sub:i32 i32:$a, 1), i32:$b)", "(TWO $a, $b)"),
        ("(add:i32 i32:$b, (sub:i32 i32:$a, 1))", "(TWO $a, $b)"),
    ]


def test_a_fragment_files_its_alternatives_under_their_own_roots(tmp_path):
    description = describe(
        tmp_path,
        TWO
        + """
        def either : PatFrags<(ops node:$x, node:$y), [(mul node:$x, node:$y), (sub node:$y, node:$x)],
                              "c++">;
        def : Pat<(either i32:$a, i32:$b), (TWO $a, $b)>;
        """,
    )
    assert texts(description, "mul") == [("(mul:i32<either> i32:$a, i32:$b)", "(TWO $a, $b)")]
    assert texts(description, "sub") == [("(sub:i32<either> i32:$b, i32:$a)", "(TWO $a, $b)")]
    assert description.patterns("sub")[0].positions[0].predicates[0].code == "c++"


def test_only_types_that_do_not_follow_are_checked(tmp_path):
    (pattern,) = describe(tmp_path, TWO + "def : Pat<(sub i32:$a, W:$a), (TWO $a, $a)>;").patterns("sub")
    assert [each.types for each in pattern.positions] == [("i32",), ("",), ("",)]
    assert [each.inferred for each in pattern.positions] == [("i32",)] * 3
    assert [each.same_as for each in pattern.positions] == [None, None, (0,)]


def test_defaults_are_filled_in_and_immediates_stay_immediate(tmp_path):
    description = describe(
        tmp_path,
        """
        def Mode : OperandWithDefaultOps<i32, (ops (i32 7))>;
        def SUBI : Op<(outs W:$d), (ins Mode:$m, W:$a, i32imm:$b), "", [(set i32:$d, (sub W:$a, imm:$b))]>;
        """,
    )
    seven = Result("integer", 7, ("i32",))
    operands = (seven, Result("bound", "a", ("i32",)), Result("bound", "b", ("i32",), as_target=True))
    assert description.patterns("sub")[0].result.operands == operands
    assert description.instruction("SUBI").ins[0].default == (seven,)


def test_intrinsics_and_what_their_instructions_inherit(tmp_path):
    description = describe(
        tmp_path,
        """
        def int_pure : Intrinsic<[AnyInteger], [LLVMMatchType<0>], [IntrNoMem]>;
        def int_pure_too : Intrinsic<[Word], [SharedPointer, Word], [IntrReadMem, ImmArg<1>, Range<1, 0, 4>]>;
        def int_effect : Intrinsic<[], []>;
        def PURE : Op<(outs H:$d), (ins H:$a), "", [(set H:$d, (int_pure H:$a))]>;
        def READ : Op<(outs W:$d), (ins X:$p, i32imm:$n), "">;
        def : Pat<(int_pure_too X:$p, timm:$n), (READ $p, timm:$n)>;
        def EFFECT : Op<(outs), (ins), "", [(int_effect)]>;
        """,
    )
    assert description.intrinsic("llvm.pure.i16").parameters == (IntrinsicType("match", "iAny", 0),)
    assert description.intrinsic("llvm.effect.i16") is None
    reader = description.intrinsic("llvm.pure.too")
    assert (reader.parameters[0], reader.immargs, reader.ranges) == (
        ("pointer", "iPTR", 3),
        {1},
        ((1, 0, 4),),
    )
    opcodes = [description.patterns(root)[0].positions[0].opcode for root in description.intrinsic_names]
    assert opcodes == ["intrinsic_wo_chain", "intrinsic_w_chain", "intrinsic_void"]
    properties = [description.instruction(name).properties for name in ("PURE", "READ", "EFFECT")]
    assert properties == [set(), {"mayLoad"}, {"mayLoad", "mayStore", "hasSideEffects"}]


def doubling(count):
    return "def g0 : PatFrag<(ops node:$x), (sub node:$x, node:$x)>;" + "".join(
        f"def g{n + 1} : PatFrag<(ops node:$x), (sub (g{n} node:$x), (g{n} node:$x))>;" for n in range(count)
    )


FAULTS = {
    "def : Pat<(sub i32:$a, X:$b), (TWO $a, $b)>;": (
        "the result of 'sub' is i32 (like $a), but 'sub' needs the same type for $b, which is i64 (class X)"
    ),
    "def : Pat<(sub i64:$a, i64:$b), (TWO $a, $b)>;": (
        "type contradiction: $a is i32, f32 or v2i16 (operand $a of TWO), but $a in the source is i64"
    ),
    "def : Pat<(sub (i32 (zext i64:$a)), i32:$b), (TWO $a, $b)>;": (
        "$a is i64 (its annotation), but it must be narrower than the result of 'zext', which is i32"
    ),
    "def : Pat<(sub W:$a, W:$b), (TWO $a, $b)>;": (
        "cannot infer the type of the result of 'sub': it may be i32 or v2i16"
    ),
    "def : Pat<(sub i32:$a), (TWO $a, $a)>;": "'sub' takes 2 operands, not 1",
    "def : Pat<(sub i32:$a, i32:$b), (TWO $a, $c)>;": "the result uses $c, which the source does not bind",
    "def : Pat<(sub i32:$a, i32:$b), (TWO $a, $a)>;": "$b is matched but never used",
    "def : Pat<(sub i32:$a, 1), (TWO $a)>;": "TWO is given nothing for its operand $b",
    "def : Pat<(sub i32:$a, 1), (TWO $a, $a, $a)>;": "TWO takes 2 operands, but is given 3",
    "def : Pat<(sub i32:$a, 0x100000000), (TWO $a, $a)>;": "4294967296 does not fit in i32",
    'def : Pat<(sub i32:$a, "b"), (TWO $a, $a)>;': "an operand in a pattern must be a record, a number",
    "def : Pat<(sub i32:$a, (TWO $a, $a)), (TWO $a, $a)>;": "'TWO' cannot be an operator in the source",
    'def I : Op<(outs W:$d), (ins W:$a, W:$b), "", [(set i32:$d, (sub W:$a, 1))]>;': (
        "operand $b of I does not appear in its pattern"
    ),
    'def I : Op<(outs W:$d), (ins X:$a), "", [(set i32:$d, (sub W:$a, 1))]>;': (
        "$a is W in the pattern, but X in the operand list"
    ),
    'def I : Op<(outs W:$d), (ins W:$a), "", [(sub i32:$a, 1)]>;': "the result of 'sub' needs a destination",
    "def loop : PatFrag<(ops), (sub 1, 1)> { let Fragments = [(sub loop, 1)]; }"
    "def : Pat<(sub i32:$a, loop), (TWO $a, $a)>;": "fragment 'loop' expands for ever",
    doubling(40) + "def : Pat<(g40 i32:$a), (TWO $a, $a)>;": "expands to more than 200000 nodes",
}


@pytest.mark.parametrize(("text", "message"), FAULTS.items(), ids=range(len(FAULTS)))
def test_a_fault_is_met_only_under_its_own_root(tmp_path, text, message):
    description = describe(tmp_path, f"{TWO} def : Pat<(mul i32:$a, i32:$b), (TWO $a, $b)>;\n{text}")
    assert len(description.patterns("mul")) == 1
    with pytest.raises(NviselError) as caught:
        description.patterns("sub")
    assert message in caught.value.diagnostic.message
    assert caught.value.diagnostic.span.line == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "def I : Instruction { int AsmString = 3; }",
            "field 'AsmString' of 'I' must hold a value of type string",
        ),
        (
            "def loop : PatFrag<(ops), (sub 1, 1)> { let Fragments = [(loop)]; } def : Pat<(loop), (loop)>;",
            "fragment 'loop' expands for ever",
        ),
    ],
)
def test_records_that_cannot_be_indexed(tmp_path, text, message):
    with pytest.raises(NviselError, match=message):
        describe(tmp_path, text)
