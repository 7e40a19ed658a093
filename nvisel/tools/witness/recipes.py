r"""For each node's opcode, the IR that may make it: the inverse of DAG building and lowering.

A recipe is a list of instructions, divided by semicolons. Most opcodes have one; where it takes luck to keep
the combiner from a node, there are several to try. In a recipe:

    $r       the result, and the start of the name of any other value
    $t, $s   the result's type, and the same as an intrinsic's suffix
    $0, $t0  operand 0 and its type; $a0 is both, as an argument
    $f       the node's flags
    $c       its condition or its memory ordering
    $v       the vector that a load or a store of several registers moves
    $w       the width that a sign_extend_inreg starts from, as a type
    $x, $x0  one more argument, of the result's type or of operand 0's; $test is an i1, $byval a pointer
    $value   the node itself, if it is a constant

`_Writer._word` has a few more, which one recipe each needs.

An instruction that starts with `declare` or `@` goes before the function.
"""

from __future__ import annotations

from nvisel.ir.typing_rules import CASTS
from nvisel.semantics.operations import BY_IR_NAME, OPERATIONS, Operation
from nvisel.tools.witness.model import NAME

_ATOMICS = {
    **{
        f"atomic_load_{name}": name
        for name in ("add", "sub", "and", "or", "xor", "min", "max", "umin", "umax")
    },
    **{f"atomic_load_{name}": name for name in ("uinc_wrap", "udec_wrap", "fadd", "fmin", "fmax", "nand")},
    "atomic_swap": "xchg",
}
_GLOBAL, _INVARIANT = "ptr addrspace(1) null", ", !invariant.load !{}"
_CALLEE = f"@{NAME}_callee"
_DATA = f"@{NAME}_data"
_BRANCH = "br $a0, label %yes, label %no; yes:; fence seq_cst; br label %no; no:"
_PHI = (
    "start:; br label %top; top:; $r.old = phi $t [$value, %start], [$r, %top]"
    "; $r = load volatile $t, ptr null; store volatile $t $r.old, ptr null"
    "; br $test, label %top, label %done; done:"
)
_CASES = range(6)
_SWITCH = "; ".join(
    [
        f"switch $index, label %done [{' '.join(f'i32 {case}, label %case{case}' for case in _CASES)}]",
        *(f"case{case}:; store volatile i32 {case}, ptr null; br label %done" for case in _CASES),
        "done:",
    ]
)
_INDIRECT_CALL = "$r.callee = inttoptr $x to ptr; call void $r.callee()"


def _plain(operation: Operation) -> str:
    """The one instruction or call that the operation table names."""
    name, arguments = operation.ir, ", ".join(f"$a{index}" for index in range(operation.arity or 0))
    if name in ("llvm.abs", "llvm.cttz"):
        return f"$r = call $f$t @{name}.$s($a0, i1 false)"
    if name.startswith("llvm."):
        return f"$r = call $f$t @{name}.$s({arguments})"
    if name in ("shl", "lshr", "ashr"):
        return f"$r.by = $resize1; $r = {name} $f$t $0, $r.by"
    if name in CASTS:
        return f"$r = {name} $a0 to $t"
    return f"$r = {name} $f$t $0, $1" if operation.arity == 2 else f"$r = {name} $f{arguments}"


def _call_with(type: str) -> str:
    return f"declare void {_CALLEE}({type}); call void {_CALLEE}({type} zeroinitializer)"


def _widened(extension: str, wide: str, operation: str) -> str:
    widened = f"$r.a = {extension} $a0 to {wide}; $r.b = {extension} $a1 to {wide}"
    return f"{widened}; $r.wide = {operation} {wide} $r.a, $r.b"


def _high_half(extension: str) -> tuple[str, ...]:
    """An overflow check keeps the node at any width; a division by a constant is how one usually arises."""
    sign = extension[0].replace("z", "u")
    overflow = f"$r.both = call {{$t, i1}} @llvm.{sign}mul.with.overflow.$s($a0, $a1)"
    return f"{overflow}; $r.bit = extractvalue {{$t, i1}} $r.both, 1; $r = zext i1 $r.bit to $t", (
        f"$r = {sign}div $t $0, 7"
    )


def _with_carry(operation: str, is_high: bool) -> tuple[str, ...]:
    """The operands are one half of a sum that is twice as wide as a register."""

    def joined(operand: int) -> str:
        name, halves = f"$r.{operand}", (f"$a{operand}", "$x")
        low, high = halves[::-1] if is_high else halves
        widened = f"{name}l = zext {low} to i128; {name}h = zext {high} to i128"
        return f"{widened}; {name}s = shl i128 {name}h, 64; {name} = or i128 {name}l, {name}s"

    return (f"{joined(0)}; {joined(1)}; $r.sum = {operation} i128 $r.0, $r.1; store i128 $r.sum, ptr null",)


def _count(name: str) -> tuple[str, ...]:
    """The count of a 64-bit operand has 32 bits in the DAG."""
    call = f"call $t0 @llvm.{name}.$t0($a0{', i1 false' if name == 'ctlz' else ''})"
    return f"$r = {call}", f"$r.wide = {call}; $r = trunc $t0 $r.wide to $t"


def _query_cancel(query: str) -> tuple[str, ...]:
    call = f"$r = call $t @llvm.nvvm.clusterlaunchcontrol.query_cancel.{query}(i128 $r.response)"
    return (f"$r.response = load i128, ptr null; {call}",)


def _vector_loads(count: int) -> tuple[str, ...]:
    """Whole or taken apart, which gives it registers of other types; from memory that may change, or not."""
    lanes = "; ".join(
        f'$r.{at} = extractelement $v $r.all, i32 {at}; call void asm sideeffect "// $$0", "$k"($t $r.{at})'
        for at in range(count)
    )
    uses = f"store volatile $v $r.all, {_GLOBAL}", lanes
    return tuple(
        [f"$r.all = load $v, {_GLOBAL}{ending}; {use}" for use in uses for ending in ("", _INVARIANT)]
    )


def _vector_stores(count: int) -> tuple[str, ...]:
    built = "; ".join(
        f"$r.{at} = insertelement $v {f'$r.{at - 1}' if at else 'poison'}, $a{at}, i32 {at}"
        for at in range(count)
    )
    copied = f"$r.all = load volatile $v, {_GLOBAL}; store volatile $v $r.all, {_GLOBAL}"
    return copied, f"{built}; store $v $r.{count - 1}, {_GLOBAL}"


_BOTH_LANES = (
    "$r.both = $c $t0 $0, $1; $r.0 = extractelement <2 x i1> $r.both, i32 0"
    "; $r.1 = extractelement <2 x i1> $r.both, i32 1; $r = xor i1 $r.0, $r.1"
)
_BYTES = "$r.bytes = bitcast $a0 to <4 x i8>"
_LOCAL = "$r.p = call ptr @llvm.stacksave.p0()"

RECIPES: dict[str, tuple[str, ...]] = {
    # An intrinsic with two overloaded types is expanded before any pattern sees it.
    **{each.name: (_plain(each),) for each in BY_IR_NAME.values() if not each.name.endswith(("cmp", "_sat"))},
    "NVPTXISD::FCOPYSIGN": (_plain(OPERATIONS["fcopysign"]),),
    **{opcode: (f"$r = atomicrmw {name} $a0, $a1 $c",) for opcode, name in _ATOMICS.items()},
    "atomic_cmp_swap": (
        "$r.both = cmpxchg $a0, $a1, $a2 $c monotonic; $r = extractvalue {$t, i1} $r.both, 0",
    ),
    "load": ("$r = load $t, $a0", f"$r = load $t, {_GLOBAL}{_INVARIANT}"),
    "store": ("store $a0, $a1",),
    **{f"NVPTXISD::LoadV{count}": _vector_loads(count) for count in (2, 4, 8)},
    **{f"NVPTXISD::StoreV{count}": _vector_stores(count) for count in (2, 4, 8)},
    "atomic_fence": ("fence $c",),
    "addrspacecast": (
        "$r.from = inttoptr $a0 to $from; $r.to = addrspacecast $from $r.from to $to"
        "; $r = ptrtoint $to $r.to to $t",
    ),
    **dict.fromkeys(["NVPTXISD::SETP_F16X2", "NVPTXISD::SETP_BF16X2"], (_BOTH_LANES,)),
    "setcc": ("$r = $c $t0 $0, $1",),
    "vselect": ("$r = select $f$a0, $a1, $a2",),
    "ctlz": _count("ctlz"),
    "ctpop": _count("ctpop"),
    "mulhs": _high_half("sext"),
    "mulhu": _high_half("zext"),
    **{f"{name}{kind}": _with_carry(name, kind == "e") for name in ("add", "sub") for kind in "ce"},
    "bitcast": (
        "$r = bitcast $a0 to $t",
        "$r.in = select $test, $a0, $x0; $r.out = bitcast $t0 $r.in to $t; $r = select $test, $t $r.out, $x",
    ),
    **dict.fromkeys(["Constant", "ConstantFP"], (_PHI,)),
    "sign_extend_inreg": ("$r.narrow = trunc $a0 to $w; $r = sext $w $r.narrow to $t",),
    "any_extend": (
        '$r = call $t asm sideeffect "// $$0 $$1", "=$k,$k"($a0)',
        "$r.wide = zext $a0 to $t; $r = shl $t $r.wide, $top",
    ),
    "extract_vector_elt": ("$r = extractelement $a0, $a1",),
    "scalar_to_vector": ("$r = insertelement $t poison, $a0, i32 0",),
    "build_vector": (
        "$r.low = insertelement $t poison, $a0, i32 0; $r = insertelement $t $r.low, $a1, i32 1",
    ),
    "readcyclecounter": ("$r = call i64 @llvm.readcyclecounter()",),
    "readsteadycounter": ("$r = call i64 @llvm.readsteadycounter()",),
    "trap": ("call void @llvm.trap()",),
    "debugtrap": ("call void @llvm.debugtrap()",),
    "brcond": (_BRANCH,),
    "br": (_BRANCH.replace("$a0", "$test"),),
    "GlobalAddress": (f"{_DATA} = addrspace(1) global i64 0; $r = ptrtoint ptr addrspace(1) {_DATA} to $t",),
    "FrameIndex": (
        "$r.slot = alloca i32; store volatile i32 0, ptr $r.slot; $r = ptrtoint ptr $r.slot to $t",
    ),
    **dict.fromkeys(["callseq_start", "callseq_end"], (_call_with("i32"),)),
    "NVPTXISD::DeclareScalarParam": (_call_with("i32"),),
    "NVPTXISD::DeclareArrayParam": (_call_with("{i32, i32}"),),
    "NVPTXISD::CALL": (
        *(f"declare void {_CALLEE}(); call void {_CALLEE}(){kind}" for kind in ("", " convergent")),
        *(_INDIRECT_CALL + kind for kind in ("", " convergent")),
    ),
    "NVPTXISD::CallPrototype": (_INDIRECT_CALL,),
    "NVPTXISD::ProxyReg": (
        f"declare $t {_CALLEE}(); $r = call $t {_CALLEE}()",
        f"declare {{$t}} {_CALLEE}(); $r.all = call {{$t}} {_CALLEE}(); $r = extractvalue {{$t}} $r.all, 0",
    ),
    "NVPTXISD::MoveParam": ("$r = ptrtoint $byval to $t",),
    "ExternalSymbol": (
        "$kernel$r.p = getelementptr i8, $byval, $x; $r.v = load i8, ptr $r.p; store i8 $r.v, ptr null",
    ),
    "NVPTXISD::RET_GLUE": ("",),
    **dict.fromkeys(["NVPTXISD::BrxStart", "NVPTXISD::BrxItem", "NVPTXISD::BrxEnd"], (_SWITCH,)),
    "NVPTXISD::DYNAMIC_STACKALLOC": ("$r.p = alloca i8, $a0, align 16; $r = ptrtoint ptr $r.p to $t",),
    "NVPTXISD::STACKSAVE": (f"{_LOCAL}; $r = ptrtoint ptr $r.p to $t",),
    "NVPTXISD::STACKRESTORE": ("$r.p = inttoptr $a0 to ptr; call void @llvm.stackrestore.p0(ptr $r.p)",),
    "NVPTXISD::MUL_WIDE_SIGNED": (_widened("sext", "$t", "mul").replace("$r.wide", "$r"),),
    "NVPTXISD::MUL_WIDE_UNSIGNED": (_widened("zext", "$t", "mul").replace("$r.wide", "$r"),),
    "NVPTXISD::BUILD_VECTOR": (
        "$r.a = zext $a0 to i64; $r = call i64 @llvm.fshl.i64(i64 $r.a, i64 $r.a, i64 3)",
    ),
    "NVPTXISD::PRMT": (
        f"{_BYTES}; $r.byte = extractelement <4 x i8> $r.bytes, i32 1; $r = zext i8 $r.byte to i32",
        f"{_BYTES}; $r.byte = extractelement <4 x i8> $r.bytes, $a2; $r = zext i8 $r.byte to i32",
        f"{_BYTES}; $r.others = bitcast $a1 to <4 x i8>; $r.mixed = shufflevector <4 x i8> $r.bytes,"
        " <4 x i8> $r.others, <4 x i32> <i32 1, i32 4, i32 3, i32 6>; $r = bitcast <4 x i8> $r.mixed to i32",
    ),
    "NVPTXISD::BFI": (
        "$r.bytes = bitcast $a1 to <4 x i8>; $r.byte = trunc $a0 to i8; $r.at = and $a2, 3"
        "; $r.new = insertelement <4 x i8> $r.bytes, i8 $r.byte, i32 $r.at"
        "; $r = bitcast <4 x i8> $r.new to i32",
    ),
    "NVPTXISD::CLUSTERLAUNCHCONTROL_QUERY_CANCEL_IS_CANCELED": _query_cancel("is_canceled"),
    **{
        f"NVPTXISD::CLUSTERLAUNCHCONTROL_QUERY_CANCEL_GET_FIRST_CTAID_{axis.upper()}": _query_cancel(
            f"get_first_ctaid.{axis}"
        )
        for axis in "xyz"
    },
}
