"""The functions that reach each stand-in for an opcode, by the name of the case that each tries.

A stand-in has no tree to write a witness from, so its cases are listed here.
"""

from __future__ import annotations

from nvisel.semantics import spaces
from nvisel.semantics.orderings import SCOPES
from nvisel.tools.witness.model import NAME

_SCALARS = ("i8", "i16", "i32", "i64", "half", "float", "double")
_VECTORS = {
    2: ("<2 x i8>", "<2 x i32>", "<2 x i64>"),
    4: ("<4 x i32>", "<4 x i64>"),
    8: ("<8 x i32>",),
}
_SCOPES = [f' syncscope("{name}")' if name else "" for name in sorted(SCOPES)]
_WRITABLE = (spaces.GENERIC, spaces.GLOBAL, spaces.SHARED, spaces.LOCAL, spaces.SHARED_CLUSTER)
_GLOBAL = f"ptr addrspace({spaces.GLOBAL})"


def function(result: str, parameters: str, *lines: str) -> str:
    body = "".join(f"  {line}\n" for line in (*lines, "ret void" if result == "void" else f"ret {result} %r"))
    return f"define {result} @{NAME}({parameters}) {{\n{body}}}\n"


def _load(type: str, pointer: str = _GLOBAL, kind: str = "", ending: str = "") -> str:
    return function(type, f"{pointer} %p", f"%r = load {kind}{type}, {pointer} %p{ending}")


def _store(type: str, pointer: str = _GLOBAL, kind: str = "", ending: str = "") -> str:
    return function("void", f"{pointer} %p, {type} %v", f"store {kind}{type} %v, {pointer} %p{ending}")


def _accesses(verb: str, strong: str) -> dict[str, str]:
    access = _load if verb == "load" else _store
    return {
        **{type: access(type) for type in _SCALARS},
        **{spaces.NAMES[space]: access("i32", f"ptr addrspace({space})") for space in _WRITABLE},
        "volatile": access("i32", kind="volatile "),
        "volatile monotonic": access("i32", kind="atomic volatile ", ending=" monotonic, align 4"),
        **{
            ordering + scope: access("i32", kind="atomic ", ending=f"{scope} {ordering}, align 4")
            for ordering in ("monotonic", strong, "seq_cst")
            for scope in _SCOPES
        },
    }


def _loads(types: tuple[str, ...]) -> dict[str, str]:
    invariant = {f"invariant {type}": _load(type, ending=", !invariant.load !{}") for type in types}
    return {type: _load(type) for type in types} | invariant


def _uniform_loads(letter: str, types: dict[str, str]) -> dict[str, str]:
    call = "%r = call {} @llvm.nvvm.ldu.global.{}.{}.p1({} %p, i32 16)"
    return {
        type: function(type, f"{_GLOBAL} %p", call.format(type, letter, suffix, _GLOBAL))
        for suffix, type in types.items()
    }


def _cast(source: int, destination: int) -> str:
    before, after = f"ptr addrspace({source})", f"ptr addrspace({destination})"
    return function(after, f"{before} %p", f"%r = addrspacecast {before} %p to {after}")


def _call_result(type: str) -> str:
    return f"declare {type} @{NAME}_callee()\n" + function(type, "", f"%r = call {type} @{NAME}_callee()")


def _call_argument(type: str, value: str) -> str:
    caller = function("void", f"{type} %v", f"call void @{NAME}_callee({type} {value})")
    return f"declare void @{NAME}_callee({type})\n{caller}"


def _call_arguments(*types: str) -> dict[str, str]:
    constants = {f"constant {type}": _call_argument(type, "zeroinitializer") for type in types}
    return {type: _call_argument(type, "%v") for type in types} | constants


def _bit_fields(first: str, second: str) -> dict[str, str]:
    return {
        type: function(type, f"{type} %a", f"%s = {first.format(type)}", f"%r = {second.format(type)}")
        for type in ("i32", "i64")
    }


def _bfloat(operation: str) -> dict[str, str]:
    return {
        type: function(type, f"{type} %a, {type} %b", f"%r = {operation} {type} %a, %b")
        for type in ("bfloat", "<2 x bfloat>")
    }


def _both_lanes(lane: str, constraint: str, operation: str) -> str:
    pair = f"<2 x {lane}>"
    return function(
        lane,
        "",
        f'%v = call {pair} asm sideeffect "// $0", "={constraint}"()',
        f"%a = extractelement {pair} %v, i32 0",
        f"%b = extractelement {pair} %v, i32 1",
        f"%r = {operation} {lane} %a, %b",
    )


def _compare_pair(lane: str) -> dict[str, str]:
    pair = f"<2 x {lane}>"
    return {"": function("<2 x i1>", f"{pair} %a, {pair} %b", f"%r = fcmp olt {pair} %a, %b")}


def _wide_atomic(instruction: str) -> dict[str, str]:
    return {"": function("void", "ptr %p, i128 %v", f"%r = {instruction}")}


_MASKED_LOAD = (
    f"%r = call <2 x i16> @llvm.masked.load.v2i16.p1({_GLOBAL} align 4 %p,"
    " <2 x i1> <i1 true, i1 false>, <2 x i16> poison)"
)
_PARAMETERS = {
    "": _SCALARS,
    "V2": ("<2 x i8>", "<2 x i32>", "<2 x i64>", "<2 x double>"),
    "V4": ("<4 x i32>",),
}
_WIDE_ASM = {"": function("i128", "i128 %a", '%r = call i128 asm "// $0 $1", "=q,q"(i128 %a)')}
_ROTATION = "%r = call i64 @llvm.fshl.i64(i64 %a, i64 %b, i64 3)"

PROGRAMS: dict[str, dict[str, str]] = {
    "load": _accesses("load", "acquire") | _loads(_SCALARS) | {"const": _load("i32", "ptr addrspace(4)")},
    "store": _accesses("store", "release"),
    **{f"NVPTXISD::LoadV{count}": _loads(types) for count, types in _VECTORS.items()},
    **{
        f"NVPTXISD::StoreV{count}": {each: _store(each) for each in types}
        for count, types in _VECTORS.items()
    },
    "NVPTXISD::MLoad": {"": function("<2 x i16>", f"{_GLOBAL} %p", _MASKED_LOAD)},
    "NVPTXISD::ATOMIC_SWAP_B128": _wide_atomic("atomicrmw xchg ptr %p, i128 %v monotonic"),
    "NVPTXISD::ATOMIC_CMP_SWAP_B128": _wide_atomic("cmpxchg ptr %p, i128 0, i128 %v monotonic monotonic"),
    "NVPTXISD::LDU": _uniform_loads("i", {"i8": "i8", "v2i32": "<2 x i32>", "v4i32": "<4 x i32>"}),
    "llvm.nvvm.ldu.global.i": _uniform_loads("i", {each: each for each in ("i16", "i32", "i64")}),
    "llvm.nvvm.ldu.global.f": _uniform_loads("f", {"f16": "half", "f32": "float", "f64": "double"}),
    "llvm.nvvm.ldu.global.p": _uniform_loads("p", {"p0": "ptr"}),
    "atomic_fence": {
        ordering + scope: function("void", "", f"fence{scope} {ordering}")
        for ordering in ("acquire", "release", "acq_rel", "seq_cst")
        for scope in _SCOPES
    },
    "addrspacecast": {
        f"{spaces.NAMES[source]} to {spaces.NAMES[destination]}": _cast(source, destination)
        for space in spaces.NAMES
        if space != spaces.GENERIC
        for source, destination in ((space, spaces.GENERIC), (spaces.GENERIC, space))
    },
    **{
        f"NVPTXISD::LoadParam{shape}": {type: _call_result(type) for type in types}
        for shape, types in _PARAMETERS.items()
    },
    **{f"NVPTXISD::StoreParam{shape}": _call_arguments(*types) for shape, types in _PARAMETERS.items()},
    "and": _bit_fields("lshr {} %a, 3", "and {} %s, 31"),
    "srl": _bit_fields("and {} %a, 248", "lshr {} %s, 3"),
    "sra": _bit_fields("shl {} %a, 3", "ashr {} %s, 5"),
    **{operation: _bfloat(operation) for operation in ("fadd", "fsub", "fmul")},
    "extract_vector_elt": {
        "half": _both_lanes("half", "r", "fadd"),
        "float": _both_lanes("float", "l", "fadd"),
    },
    "NVPTXISD::UNPACK_VECTOR": {"": function("i64", "i64 %a, i64 %b", _ROTATION)},
    "NVPTXISD::PACK_128": _WIDE_ASM,
    "NVPTXISD::UNPACK_128": _WIDE_ASM,
    "NVPTXISD::SETP_F16X2": _compare_pair("half"),
    "NVPTXISD::SETP_BF16X2": _compare_pair("bfloat"),
}
