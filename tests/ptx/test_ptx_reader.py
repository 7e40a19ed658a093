import pytest

from nvisel.diagnostics import NviselError, Source
from nvisel.ptx.reader import read_ptx, read_statements
from nvisel.ptx.syntax import Instruction, Label, Scope, Variable, flattened

HEADER = ".version 8.0\n.target sm_90a, debug\n.address_size 64\n"


def statements(text):
    return read_statements(Source("t.ptx", text))


def test_an_instruction_keeps_its_parts_and_its_place():
    [load] = statements("\n  @!%p1 ld.shared::cta .v2.u32 {%r1, _}, [%rd1+-8]; // comment")
    assert (load.mnemonic, load.modifiers) == ("ld", ("shared::cta", "v2", "u32"))
    assert (load.guard.name, load.guard.negated) == ("%p1", True)
    vector, address = load.operands
    assert [each.name for each in vector.elements] == ["%r1", "_"]
    assert (address.base.name, address.offset, address.span.text) == ("%rd1", -8, "[%rd1+-8]")
    assert (load.span.line, load.span.column) == (2, 3)


def test_scopes_pairs_and_tensor_addresses():
    [scope] = statements("{ .reg .pred p, q; again: setp.lt.s32 p|q, %tid.x, 1; cp.x [m, {a, b}]; }")
    assert isinstance(scope, Scope)
    found = [*flattened([scope])]
    assert [*map(type, found)] == [Variable, Variable, Label, Instruction, Instruction]
    assert (found[3].operands[0].second.name, found[3].operands[1].name) == ("q", "%tid.x")
    assert len(found[4].operands[0].others[0].elements) == 2


@pytest.mark.parametrize(
    ("text", "value"),
    [("-1", -1), ("0x1FU", 31), ("017", 15), ("0b11", 3), ("1+2*3", 7), ("(1<<4)|1", 17), ("-7/2", -3)],
)
def test_integers(text, value):
    assert statements(f"mov.u32 r, {text};")[0].operands[1].value == value


@pytest.mark.parametrize(
    ("text", "bits", "width"),
    [("0f3F800000", 0x3F800000, 32), ("-1.0", 0xBFF << 52, 64), ("2e0", 1 << 62, 64)],
)
def test_reals(text, bits, width):
    assert statements(f"mov.f32 r, {text};")[0].operands[1][:2] == (bits, width)


def test_a_module():
    text = """
    .extern .shared .align 16 .b8 dynamic[];
    .global .u64 table[] = {0, generic(dynamic)+4, 0xFF00(f)};
    .func (.param .b32 out) f(.param .align 8 .b8 in[24]);
    .func g(); .alias g, f;
    .func (.param .b32 out) f(.param .align 8 .b8 in[24]) { ret; }
    .visible .entry k(.param .u64 .ptr .global .align 1 p) .reqntid 8, 4 {
        .loc 1 2 3
        proto : .callprototype (.param .b32 _) _ ();
        call (r), %rd1, (), proto;
    }
    .section .debug_info { .b8 1 }
    """
    module = read_ptx(Source("t.ptx", HEADER + text))
    dynamic, table = module.variables.values()
    assert (module.target, dynamic.size, dynamic.external, table.size) == ("sm_90a", 0, True, 24)
    assert (table.initial[1].generic, table.initial[1].offset, table.initial[2].byte_mask) == (
        True,
        4,
        0xFF00,
    )
    assert module.functions["g"] is module.functions["f"] and module.functions["f"].body
    kernel = module.functions["k"]
    assert (kernel.directives, kernel.parameters[0].alignment) == ({"reqntid": (8, 4)}, 8)
    assert [each.mnemonic for each in kernel.body.statements] == ["call"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("add.s32 a, b c;", "t.ptx:1:14: error: expected ';', but found 'c'"),
        ("{ ret;", "expected an instruction, but found the end of the text"),
        ("mov.b32 a, ;", "expected an operand, but found ';'"),
        (".reg .b33 a;", "'.b33' is not a type"),
        ("/* open", "this comment has no end"),
        ("mov.b32 a, 1/0;", "division by zero"),
        ("{" * 5000, "nested more than 100 deep"),
    ],
    ids=range(7),
)
def test_mistakes_are_placed(text, message):
    with pytest.raises(NviselError) as raised:
        statements(text)
    assert message in str(raised.value)
