"""What a pattern means, through the whole pipeline."""

import pytest

from nvisel import pipeline
from nvisel.diagnostics import NotModelledError, NviselError
from nvisel.nvptx.stand_ins import stand_ins
from nvisel.select.intrinsics import arguments_of
from nvisel.select.stand_in import StandIn
from nvisel.select.trace import Observer


def mnemonics(lines):
    return [line.split()[0].rstrip(";") for line in lines]


def test_one_name_twice_needs_one_value(compile_body):
    assert compile_body("%r = call i32 @llvm.nvvm.pair(i32 %a, i32 %a)") == ["twice %r2, %r1;"]
    with pytest.raises(NviselError, match=r"argument 1 \(\$a\) differs from the first \$a"):
        compile_body("%r = call i32 @llvm.nvvm.pair(i32 %a, i32 %b)")


def test_literals_are_compared_sign_extended(compile_body):
    assert compile_body("%r = call i32 @llvm.nvvm.pair(i32 %a, i32 4294967295)") == ["ones %r2, %r1;"]
    with pytest.raises(NviselError, match="constants are compared sign-extended: write -2"):
        compile_body("%r = call i32 @llvm.nvvm.pair(i32 %a, i32 -2)")


def test_a_mask_matches_without_the_bits_that_are_known_to_be_clear(compile_body):
    assert mnemonics(compile_body("%s = shl i32 %a, 4\n%r = and i32 %s, 4080")) == ["shl.b32", "mask"]
    assert mnemonics(compile_body("%r = and i32 %a, 4080")) == ["and.b32"]


def test_transforms_and_nested_results(compile_body):
    lines = compile_body("%r = call i32 @llvm.nvvm.scale(i32 %a, i32 14)")
    assert lines == ["twice %r2, %r1;", "scale %r3, %r2, 7;"]
    assert compile_body("%r = call i32 @llvm.nvvm.scale(i32 %a, i32 1)") == []


def test_a_one_use_predicate(compile_body):
    product = "%m = mul i32 %a, %b\n%r = add i32 %m, %b\n"
    assert mnemonics(compile_body(product)) == ["mad.lo.s32"]
    assert mnemonics(compile_body(product + "store i32 %m, ptr %p")) == ["mul.lo.s32", "add.s32", "st.b32"]


FETCH = "%v = call i32 @llvm.nvvm.fetch(i32 %a)\n"


def test_a_chained_operand_folds_and_keeps_its_order(compile_body):
    lines = compile_body(FETCH + "store volatile i32 %b, ptr %p\n%r = sub i32 %v, %b")
    assert mnemonics(lines) == ["fetch.sub", "st.volatile.b32"]


@pytest.mark.parametrize(
    ("rest", "options"),
    [
        ("%r = sub i32 %v, %b", {"opt_level": 0}),
        ("%r = sub i32 %v, %b\nstore i32 %v, ptr %p", {}),
        ("%later = load volatile i32, ptr %p\n%r = sub i32 %v, %later", {}),
    ],
    ids=["unoptimised", "two uses", "would wait for itself"],
)
def test_a_chained_operand_that_cannot_fold(compile_body, rest, options):
    found = mnemonics(compile_body(FETCH + rest, **options))
    assert "fetch" in found
    assert "sub.s32" in found


def test_a_new_method_of_the_header_decides(compile_body):
    call = "%r = call i32 @llvm.nvvm.new(i32 %a)"
    assert compile_body(call, mcpu="sm_120a") == ["new %r2, %r1;"]
    with pytest.raises(NviselError, match=r"it needs sm_100a or sm_120a with PTX 8\.7 or later"):
        compile_body(call, mcpu="sm_100a")


def test_an_unknown_name_harms_only_the_node_that_needs_it(compile_body):
    magic, flush = "%r = call i32 @llvm.nvvm.new(i32 7)", "%r = call i32 @llvm.nvvm.new(i32 8)"
    assert mnemonics(compile_body(magic, mcpu="sm_120a")) == ["mov.b32", "new"]
    assert mnemonics(compile_body(flush, '"denormal-fp-math-f32"="preserve-sign"', mcpu="sm_80")) == ["flush"]
    with pytest.raises(NotModelledError, match="the name 'isMagic', in the predicate 'hasMagic'") as caught:
        compile_body(magic, mcpu="sm_80")
    assert caught.value.diagnostic.span.text == "isMagic"


def test_watching_changes_nothing(compile_body):
    class Watcher(Observer):
        wants_candidates = True
        losers = 0

        def rejected(self, node, pattern, misses):
            self.losers += bool(misses)

    body = FETCH + "%m = mul i32 %v, %b\n%s = add i32 %m, 9\n%r = call i32 @llvm.nvvm.new(i32 %s)"
    watcher = Watcher()
    assert compile_body(body, observer=watcher, mcpu="sm_120a") == compile_body(body, mcpu="sm_120a")
    assert watcher.losers > 10


@pytest.fixture
def stand_in(monkeypatch):
    """Offer a stand-in that emits an instruction for one intrinsic."""

    def offer(intrinsic, name, operand):
        def select(selection, node):
            return selection.emit(
                name, node.types, {operand: arguments_of(node)[0]}, node.operands[0]
            ).results

        own = StandIn("trySomething", select, before_patterns=True)
        monkeypatch.setattr(pipeline, "stand_ins", lambda root: own if root == intrinsic else stand_ins(root))

    return offer


def test_a_stand_in_yields_to_an_intrinsic_with_patterns(compile_body, stand_in):
    stand_in("llvm.nvvm.packed", "GUARDED", "a")
    assert compile_body("call void @llvm.nvvm.packed(i32 0)", mcpu="sm_90a") == ["packed;"]


def test_a_stand_in_obeys_requires(compile_body, stand_in):
    stand_in("llvm.nvvm.orphan", "GUARDED", "a")
    call = "call void @llvm.nvvm.orphan(i32 %a)"
    assert compile_body(call, mcpu="sm_90a") == ["guarded %r1;"]
    with pytest.raises(NviselError) as caught:
        compile_body(call, mcpu="sm_80")
    assert "it needs sm_90 or later with PTX 8.0 or later" in str(caught.value)
    assert "llc's trySomething ignores `Requires`" in str(caught.value)


@pytest.mark.parametrize(
    ("name", "operand", "message"),
    [
        ("GONE", "a", "'llvm.nvvm.orphan' in a description without GONE"),
        ("GUARDED", "b", r"(?s)the operands of GUARDED.*it has no value for \$a"),
    ],
)
def test_a_stand_in_refuses_an_instruction_that_it_does_not_know(
    compile_body, stand_in, name, operand, message
):
    stand_in("llvm.nvvm.orphan", name, operand)
    with pytest.raises(NotModelledError, match=message):
        compile_body("call void @llvm.nvvm.orphan(i32 %a)", mcpu="sm_90a")
