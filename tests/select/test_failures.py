"""A failure names its cause, its place and what would work."""

import pytest

from nvisel.diagnostics import NviselError
from nvisel.select.why.nearest import nearest_intrinsics, unknown_intrinsic
from nvisel.target.loading import load_description

BULK = "call void @llvm.nvvm.cp.async.bulk.commit.group()"
PACKED = (
    "call void @llvm.nvvm.cp.async.bulk.tensor.gmem.to.smem.2d(i32 {}, ptr addrspace(3) null, "
    "ptr addrspace(3) null, ptr %p, i32 %a, i32 %b, i16 0, i64 0)"
)


@pytest.fixture
def failure(compile_body):
    def run(body, **options):
        with pytest.raises(NviselError) as caught:
            compile_body(body, **options)
        assert caught.value.diagnostic.span.line == 2
        return caught.value.diagnostic

    return run


@pytest.fixture(params=["built-in", "checkout"])
def description(request):
    return load_description(
        llvm=request.getfixturevalue("llvm_tree") if request.param == "checkout" else None
    )


def messages(diagnostic):
    return [each.message for each in diagnostic.notes]


def test_the_suggested_flags_work(failure, compile_body, description):
    found = failure(BULK, mcpu="sm_80", description=description)
    assert found.message.endswith("for sm_80 with PTX 7.0: it needs sm_90 or later with PTX 8.0 or later")
    assert messages(found)[0] == "try -mcpu=sm_90 -mattr=+ptx80"
    assert "CP_ASYNC_BULK_COMMIT_GROUP fits, but it requires" in messages(found)[1]
    assert found.notes[1].span.source.name.endswith(".td")
    lines = compile_body(BULK, mcpu="sm_90", mattr="+ptx80", description=description)
    assert lines == ["cp.async.bulk.commit_group;"]


def test_only_the_version_changes_if_that_is_enough(failure):
    assert messages(failure(BULK, mcpu="sm_90"))[0] == "try -mcpu=sm_90 -mattr=+ptx80"


def test_an_upper_bound(failure, description):
    found = failure(
        "%r = call i32 @llvm.nvvm.shfl.up.i32(i32 %a, i32 1, i32 0)",
        mcpu="sm_70",
        mattr="+ptx70",
        description=description,
    )
    assert found.message.endswith("it needs sm_30 to sm_62; or sm_70 to sm_75 with PTX 6.3 or earlier")
    assert messages(found)[0] == "try -mcpu=sm_70 -mattr=+ptx63"
    assert sum(each.startswith("in the iteration") for each in messages(found)) == 1


TENSOR_REDUCTION = (
    "call void @llvm.nvvm.cp.async.bulk.tensor.reduce.add.tile.1d"
    "(ptr addrspace(3) null, ptr %p, i32 %a, i64 0, i1 false)"
)


def test_a_requirement_holds_even_where_llc_ignores_it(failure, description):
    found = failure(TENSOR_REDUCTION, mcpu="sm_89", mattr="+ptx82", description=description)
    assert found.message.endswith("it needs sm_90 or later with PTX 8.0 or later")
    assert messages(found)[0] == "try -mcpu=sm_90 -mattr=+ptx82"


def test_a_predicate_that_is_too_narrow_is_named_with_its_method(failure, compile_body, llvm_tree):
    call = "call void @llvm.nvvm.tcgen05.fence.after.thread.sync()"
    assert compile_body(call, mcpu="sm_103a") == ["tcgen05.fence::after_thread_sync;"]
    found = failure(call, mcpu="sm_103a", description=load_description(llvm=llvm_tree))
    assert found.notes[-1].message == "hasTcgen05Instructions() is defined here"
    assert found.notes[-1].span.source.name.endswith("NVPTXSubtarget.h")


@pytest.mark.parametrize(
    ("body", "flags"),
    [
        ("%r = load atomic i32, ptr %p acquire, align 4", "-mcpu=sm_70 -mattr=+ptx60"),
        ('fence syncscope("cluster") seq_cst', "-mcpu=sm_90 -mattr=+ptx78"),
        ("%s = alloca i8, i32 %a\nstore volatile i8 0, ptr %s", "-mcpu=sm_60 -mattr=+ptx73"),
    ],
)
def test_lowering_and_stand_ins_name_the_flags_too(failure, body, flags):
    assert messages(failure(body, mcpu="sm_60"))[-1].endswith(f"try {flags}")


def test_a_missing_type_and_a_missing_flag(failure, description):
    use = "\n%r = fptosi {} %s to i32"
    sine = "%d = fpext float %x to double %s = call double @llvm.sin.f64(double %d)"
    found = failure(sine + use.format("double"), description=description)
    assert found.message == "cannot select 'fsin' of f64: its patterns are only for f32"
    found = failure("%s = call float @llvm.sin.f32(float %x)" + use.format("float"), description=description)
    assert found.message.endswith("it has no flags")
    assert "try the flag `afn` on the instruction" in messages(found)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("call void @llvm.nvvm.packed(i32 4)", "Mode is lost, but this intrinsic takes only near or far"),
        ("call void @llvm.nvvm.packed(i32 3)", "no pattern takes Fast on and Mode far together"),
        (
            "call void @llvm.nvvm.packed(i32 6)",
            "unknown Mode 3 in the flags of llvm.nvvm.packed: it must be 0 (near),",
        ),
        (
            "call void @llvm.nvvm.packed(i32 40)",
            "reserved bits 3 and 5 are set in the flags of llvm.nvvm.packed, 0x28",
        ),
        ("call void @llvm.nvvm.packed(i32 -8)", "reserved bits 0xfffffff8 are set"),
        (
            "call void @llvm.nvvm.packed(i32 %a)",
            "must be a constant: its Fast and Mode choose the instruction",
        ),
        (PACKED.format(4), "LoadMode is im2col, but this intrinsic takes only tile"),
        (PACKED.format(8), "unknown LoadMode 2"),
        ("call void @llvm.nvvm.wrong.leaf(i32 1)", "is an ImmArg, which only `timm` matches"),
        ("%r = call i32 @llvm.nvvm.scale(i32 %a, i32 3)", "none of its 2 patterns fits"),
        ("call void @llvm.nvvm.orphan(i32 1)", "the description has no pattern for it"),
    ],
)
def test_the_headline_gives_the_cause(failure, body, message):
    assert message in failure(body, mcpu="sm_90a").message


def test_each_near_pattern_gives_the_value_wanted_and_the_value_found(failure):
    assert messages(failure("%r = call i32 @llvm.nvvm.scale(i32 %a, i32 3)")) == [
        "TWICE + SCALE does not fit: argument 1 ($n) fails even, `Imm % 2 == 0 && isUInt<4>(Imm)`: it is 3",
        "the pattern that gives $a does not fit: argument 1 is 3, not 1",
    ]


def test_the_nearest_patterns_come_with_their_defm_chain(failure):
    found = failure("call void @llvm.nvvm.packed(i32 3)")
    assert messages(found)[:3] == [
        "PACKED1 does not fit: Mode is far, not near",
        "in this instantiation of multiclass 'Packed'",
        "in the iteration with word = 1",
    ]
    assert "defm PACKED" in found.notes[1].span.line_text


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("64x128b.cg1", "64x128b needs the suffix _warpx2_01_23 or _warpx2_02_13"),
        ("64x128b_warpx4.b4x16_p64.cg2", "64x128b needs the suffix _warpx2_01_23 or _warpx2_02_13"),
        ("32x128b_warpx2_01_23.cg2", "32x128b needs the suffix _warpx4"),
        ("128x256b_warpx4.cg1", "128x256b takes no suffix such as _warpx4"),
    ],
)
def test_an_illegal_tcgen05_copy_is_told_the_legal_ones(description, name, message):
    assert unknown_intrinsic(description, f"llvm.nvvm.tcgen05.cp.{name}", None).diagnostic.message.endswith(
        message
    )


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("wmma.m16n16k8.mma.row.col.f32.f32", "wmma.m16n16k8.mma.row.col.tf32"),
        ("cp.asnyc.bulk.commit.group", "cp.async.bulk.commit.group"),
        ("cp.async.bulk.commit_group", "cp.async.bulk.commit.group"),
        ("cp.async.bulk.prefetch.l2", "cp.async.bulk.prefetch.L2"),
        ("read.sreg.tid.x", "read.ptx.sreg.tid.x"),
        ("mbarier.init.shared", "mbarrier.init.shared"),
        ("shfl.down.sync.i32", "shfl.sync.down.i32"),
        ("tcgen05.alloc", "tcgen05.alloc.cg1"),
    ],
)
def test_the_nearest_name(description, wrong, right):
    assert nearest_intrinsics(description, f"llvm.nvvm.{wrong}")[0] == f"llvm.nvvm.{right}"


def test_nothing_is_suggested_for_nonsense(description):
    assert nearest_intrinsics(description, "llvm.nvvm.quux.frobnicate") == []


def test_an_older_processor_is_the_first_of_its_generation(failure, description):
    found = failure(
        "call void @llvm.nvvm.tcgen05.shift.down.cg1(ptr addrspace(6) null)",
        mcpu="sm_120a",
        description=description,
    )
    assert messages(found)[0] == "try -mcpu=sm_100a -mattr=+ptx87"


def test_the_built_in_target_says_that_it_is_small(failure):
    found = failure("call i32 @llvm.nvvm.txq.width(i64 0)")
    assert "only part of LLVM's intrinsics" in messages(found)[0]
    assert "--llvm DIR" in messages(found)[0]
