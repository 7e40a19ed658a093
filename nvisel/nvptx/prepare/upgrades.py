"""Rewrites calls to intrinsics of earlier LLVM versions, as LLVM's AutoUpgrade does.

Only calls that the description does not take as they are written get here. One that no rule fits is kept,
and `check_calls` then says what is wrong with it.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from nvisel import ir
from nvisel.diagnostics import Diagnostic, warning
from nvisel.nvptx.prepare.marks import reads_release
from nvisel.passes.editing import REMOVED, Builder, Log
from nvisel.semantics.spaces import GLOBAL, SHARED, SHARED_CLUSTER
from nvisel.target.description import Description
from nvisel.target.intrinsics import Intrinsic, IntrinsicType

_Expand = Callable[[Builder, ir.Instruction], ir.Value | None]
_FALSE = ir.ConstantInt(ir.I1, 0)
_BFLOAT_PAIR = ir.vector_type(ir.BFLOAT, 2)
_AS_BFLOAT = {ir.I16: ir.BFLOAT, ir.I32: _BFLOAT_PAIR}


class Upgrade(NamedTuple):
    name: str
    """A pattern for the old name, less its `llvm.`"""
    signature: str
    """A pattern for the old function type. In it, `ptr` is a pointer into any space."""
    becomes: str
    expand: _Expand
    is_from_22: bool = False
    """It goes the other way, from LLVM 22's form. The llc of an earlier checkout would not take that."""


def _overloaded(builder: Builder, name: str, *arguments: ir.Value) -> ir.Instruction:
    return builder.call(name, arguments[0].type, *arguments, overloads=[arguments[0].type])


def _to_generic(name: str, *extra: ir.Value) -> _Expand:
    return lambda builder, call: builder.resize(_overloaded(builder, name, *call.operands, *extra), call.type)


def _absolute(builder: Builder, call: ir.Instruction) -> ir.Value:
    value = call.operands[0]
    negated = builder.binary("sub", ir.zero(value.type), value)
    return builder.select(builder.compare("sge", value, 0), value, negated)


def _absolute_float(builder: Builder, call: ir.Instruction) -> ir.Value:
    value = builder.cast("bitcast", call.operands[0], _AS_BFLOAT.get(call.type, call.type))
    name = "llvm.nvvm.fabs.ftz" if ".ftz" in call.callee_name else "llvm.nvvm.fabs"
    return builder.cast("bitcast", _overloaded(builder, name, value), call.type)


def _extreme(builder: Builder, call: ir.Instruction) -> ir.Value:
    which, kind = call.callee_name.split(".")[-2:]
    predicate = ("u" if kind[0] == "u" else "s") + ("ge" if which == "max" else "le")
    return builder.select(builder.compare(predicate, *call.operands), *call.operands)


def _atomic(builder: Builder, call: ir.Instruction) -> ir.Value:
    operation = {"add": "fadd", "inc": "uinc_wrap", "dec": "udec_wrap"}[call.callee_name.split(".")[4]]
    return builder.make("atomicrmw", call.type, *call.operands, operation=operation, ordering="seq_cst")


def _rotate(builder: Builder, call: ir.Instruction) -> ir.Value:
    value, amount, *_ = *call.operands, ir.ConstantInt(ir.I64, 32)
    name = "llvm.fshr" if "right" in call.callee_name else "llvm.fshl"
    return _overloaded(builder, name, value, value, builder.resize(amount, call.type))


def _invariant_load(builder: Builder, call: ir.Instruction) -> ir.Value | None:
    pointer, align = call.operands
    if not isinstance(align, ir.ConstantInt) or align.value.bit_count() > 1:
        return None
    pointer = builder.cast("addrspacecast", pointer, ir.pointer_type(GLOBAL))
    metadata = {"invariant.load": ir.MetadataNode()}
    return builder.make("load", call.type, pointer, align=align.value, metadata=metadata)


def _barrier(form: str) -> _Expand:
    name = "llvm.nvvm.barrier.cta.sync." + form
    return lambda builder, call: builder.call(name, ir.VOID, *call.operands or [ir.zero(ir.I32)])


def _barrier_reduction(builder: Builder, call: ir.Instruction) -> ir.Value:
    operation = call.callee_name.rpartition(".")[2]
    name = f"llvm.nvvm.barrier.cta.red.{operation}.aligned.all"
    type = ir.I32 if operation == "popc" else ir.I1
    vote = builder.compare("ne", call.operands[0], 0)
    return builder.resize(builder.call(name, type, ir.zero(ir.I32), vote), ir.I32)


def _barrier_zero(builder: Builder, call: ir.Instruction) -> ir.Value | None:
    barrier, vote = call.operands
    if not isinstance(barrier, ir.ConstantInt) or barrier.value:
        return None
    name = "llvm.nvvm.barrier0." + call.callee_name.split(".")[5]
    count = builder.call(name, ir.I32, builder.resize(vote, ir.I32))
    return count if call.type is ir.I32 else builder.compare("ne", count, 0)


def _exponential(builder: Builder, call: ir.Instruction) -> ir.Value:
    name = call.callee_name.replace(".f32", ".f").replace(".v2f16", ".f16x2")
    return builder.call(name, call.type, *call.operands)


def _bfloat_signature(builder: Builder, call: ir.Instruction) -> ir.Value:
    type = _AS_BFLOAT[call.type]
    arguments = [builder.cast("bitcast", argument, type) for argument in call.operands]
    return builder.cast("bitcast", builder.call(call.callee_name, type, *arguments), call.type)


def _aligned_memory(builder: Builder, call: ir.Instruction) -> ir.Value | None:
    *arguments, align, volatile = call.operands
    if not isinstance(align, ir.ConstantInt) or align.value.bit_count() > 1:
        return None
    new = builder.call(call.callee_name, ir.VOID, *arguments, volatile)
    stated = {"align": align.value or 1}
    new.argument_attributes = [stated if each.type.kind == "pointer" else {} for each in new.operands]
    return new


def _masked_access(builder: Builder, call: ir.Instruction) -> ir.Value | None:
    """LLVM 22 moved the alignment from an argument to an attribute of the address."""
    arguments, at = call.operands.copy(), call.type is ir.VOID
    if len(arguments) == 3:
        arguments.insert(at + 1, ir.ConstantInt(ir.I32, call.argument_attributes[at].get("align", 1)))
        return builder.call(call.callee_name, call.type, *arguments)
    align = arguments.pop(at + 1)
    new = builder.call(call.callee_name, call.type, *arguments)
    stated = {"align": align.value if isinstance(align, ir.ConstantInt) else 1}
    new.argument_attributes = [stated if index == at else {} for index in range(3)]
    return new


def _object_size(builder: Builder, call: ir.Instruction) -> ir.Value:
    return builder.call(call.callee_name, call.type, *[*call.operands, _FALSE, _FALSE][:4])


def _reduction(builder: Builder, call: ir.Instruction) -> ir.Value:
    name = "llvm.vector.reduce." + call.callee_name.replace(".v2.", ".").split(".")[4]
    new = builder.call(name, call.type, *call.operands, overloads=[call.operands[-1].type])
    new.flags = call.flags
    return new


_UNARY, _BINARY = r"(i\d+) \(\1\)", r"(i\d+) \(\1, \1\)"
_MASKED = r"masked\.(load|store|gather|scatter)\..*"
_SPACE = "(local|shared|global|constant|param)"
_RULES = (
    Upgrade(r"nvvm\.brev(32|64)", _UNARY, "llvm.bitreverse", _to_generic("llvm.bitreverse")),
    Upgrade(r"nvvm\.clz\.(i|ll)", r"i32 \(i(32|64)\)", "llvm.ctlz", _to_generic("llvm.ctlz", _FALSE)),
    Upgrade(r"nvvm\.popc\.(i|ll)", r"i32 \(i(32|64)\)", "llvm.ctpop", _to_generic("llvm.ctpop")),
    Upgrade(r"nvvm\.abs\.(i|ll)", _UNARY, "a compare and a select", _absolute),
    Upgrade(
        r"nvvm\.abs\.bf16(x2)?", r"(i16|i32|bfloat|<2 x bfloat>) \(\1\)", "llvm.nvvm.fabs", _absolute_float
    ),
    Upgrade(r"nvvm\.fabs\.(f|ftz\.f|d)", r"(float|double) \(\1\)", "llvm.nvvm.fabs", _absolute_float),
    Upgrade(r"nvvm\.(max|min)\.u?(s|i|ll)", _BINARY, "a compare and a select", _extreme),
    Upgrade(r"nvvm\.atomic\.load\.add\.f(32|64)\.p.*", r"(float|double) \(ptr, \1\)", "atomicrmw", _atomic),
    Upgrade(r"nvvm\.atomic\.load\.(inc|dec)\.32\.p.*", r"i32 \(ptr, i32\)", "atomicrmw", _atomic),
    Upgrade(
        r"nvvm\.bitcast\.(f2i|i2f|ll2d|d2ll)",
        r"i32 \(float\)|float \(i32\)|i64 \(double\)|double \(i64\)",
        "a bitcast",
        lambda builder, call: builder.cast("bitcast", call.operands[0], call.type),
    ),
    Upgrade(r"nvvm\.rotate\.(b32|b64|right\.b64)", r"(i32|i64) \(\1, i32\)", "a funnel shift", _rotate),
    Upgrade(r"nvvm\.swap\.lo\.hi\.b64", r"i64 \(i64\)", "a funnel shift", _rotate),
    Upgrade(
        rf"nvvm\.ptr\.(gen\.to\.{_SPACE}|{_SPACE}\.to\.gen).*",
        r"ptr \(ptr\)",
        "an addrspacecast",
        lambda builder, call: builder.cast("addrspacecast", call.operands[0], call.type),
    ),
    Upgrade(
        r"nvvm\.ldg\.global\.[ifp]\..*", r"(?!void).* \(ptr, i32\)", "an invariant load", _invariant_load
    ),
    Upgrade(r"nvvm\.barrier0\.(popc|and|or)", r"i32 \(i32\)", "barrier.cta.red", _barrier_reduction),
    Upgrade(r"nvvm\.barrier0", r"void \(\)", "barrier.cta.sync.aligned.all", _barrier("aligned.all")),
    Upgrade(
        r"nvvm\.(barrier\.n|bar\.sync)",
        r"void \(i32\)",
        "barrier.cta.sync.aligned.all",
        _barrier("aligned.all"),
    ),
    Upgrade(
        r"nvvm\.barrier", r"void \(i32, i32\)", "barrier.cta.sync.aligned.count", _barrier("aligned.count")
    ),
    Upgrade(r"nvvm\.barrier\.sync", r"void \(i32\)", "barrier.cta.sync.all", _barrier("all")),
    Upgrade(r"nvvm\.barrier\.sync\.cnt", r"void \(i32, i32\)", "barrier.cta.sync.count", _barrier("count")),
    Upgrade(
        r"nvvm\.h2f",
        r"float \(i16\)",
        "llvm.convert.from.fp16",
        lambda builder, call: builder.call("llvm.convert.from.fp16.f32", call.type, *call.operands),
    ),
    Upgrade(
        r"nvvm\.(fma\.rn|fmax|fmin|neg)\.(.*\.)?bf16(x2)?",
        r"(i16|i32) \(\1(, \1)*\)",
        "a call on bfloat, between bitcasts",
        _bfloat_signature,
    ),
    Upgrade(r"ctlz\..*", _UNARY, "a call that defines zero's count", _to_generic("llvm.ctlz", _FALSE)),
    Upgrade(r"cttz\..*", _UNARY, "a call that defines zero's count", _to_generic("llvm.cttz", _FALSE)),
    Upgrade(
        r"mem(cpy|move|set)\..*",
        r"void \(ptr, (ptr|i8), i\d+, i32, i1\)",
        "a call with its alignment as attributes",
        _aligned_memory,
    ),
    Upgrade(_MASKED, r".*, i32, .*", "a call with its alignment as an attribute", _masked_access),
    Upgrade(_MASKED, r"[^,]*(,[^,]*){2}", "a call with its alignment as an argument", _masked_access, True),
    Upgrade(r"objectsize\..*", r"i\d+ \(ptr, i1(, i1)?\)", "a call with all three flags", _object_size),
    Upgrade(r"experimental\.vector\.reduce\.(v2\.)?\w+\.\w.*", r".*>\)", "llvm.vector.reduce", _reduction),
    Upgrade(
        r"nvvm\.barrier\.cta\.red\.\w+\.aligned\.all", r"i(1|32) \(i32, i1\)", "barrier0", _barrier_zero, True
    ),
    Upgrade(
        r"nvvm\.ex2\.approx(\.ftz)?\.(f32|v2f16)", r"(.*) \(\1\)", "the call for its type", _exponential, True
    ),
    Upgrade(r"lifetime\..*", r"void \(ptr\)", "nothing", lambda builder, call: REMOVED, True),
    Upgrade(r"(lifetime|dbg)\..*", r"void \((i64|metadata).*", "nothing", lambda builder, call: REMOVED),
)


class Upgrader:
    def __init__(self, description: Description, log: Log) -> None:
        self._description = description
        self._log = log
        self.warnings: dict[str, Diagnostic] = {}
        """One for each intrinsic whose pointer changed its meaning."""

    def upgrade(self, builder: Builder, call: ir.Instruction) -> ir.Value | None:
        name = call.callee_name
        if name.startswith(("llvm.nvvm.cp.async.bulk.", "llvm.nvvm.mapa.shared.cluster")):
            intrinsic = self._description.intrinsic(name)
            return self._cluster_call(builder, call, intrinsic) if intrinsic else None
        signature = re.sub(r" addrspace\(\d+\)", "", str(call.signature))
        for rule in _RULES:
            is_named = re.fullmatch(rule.name, name.removeprefix("llvm."))
            fits = is_named and re.fullmatch(rule.signature, signature)
            if (
                fits
                and rule.is_from_22
                and not (builder.module.is_prepared or reads_release(self._description, "22"))
            ):
                return None
            if fits and (value := rule.expand(builder, call)):
                self._log("upgrade-intrinsic", f"this form of '{name}' became {rule.becomes}", call.span)
                return value
        return None

    def _cluster_call(self, builder: Builder, call: ir.Instruction, intrinsic: Intrinsic) -> ir.Value | None:
        """LLVM 21 gave the cluster's shared memory a space of its own, and tensor copies a cta_group."""
        shared, cluster = ir.pointer_type(SHARED), ir.pointer_type(SHARED_CLUSTER)
        in_cluster = (IntrinsicType("pointer", "iPTR", SHARED_CLUSTER),)
        arguments, result, moved = call.operands.copy(), call.type, ""
        if intrinsic.parameters[:1] == in_cluster and call.signature.fields[:1] == (shared,):
            arguments[0], moved = builder.cast("addrspacecast", arguments[0], cluster), "destination"
        if intrinsic.results == in_cluster and result is shared:
            result, moved = cluster, "result"
        if moved:
            sentence = f"the {moved} of '{intrinsic.name}' was upgraded from addrspace(3) to addrspace(7)"
            self._log("upgrade-cluster-pointer", sentence, call.span)
            self.warnings.setdefault(intrinsic.name, warning(sentence, call.span))
        lacks_group = len(arguments) + 1 == len(intrinsic.parameters) and intrinsic.parameters[-1].vt == "i32"
        if ".tensor.g2s." in intrinsic.name and lacks_group and call.signature.fields[-1:] == (ir.I1,):
            arguments.append(ir.zero(ir.I32))
            self._log("upgrade-cta-group", "the missing cta_group flag was added as 0: no group", call.span)
        elif not moved:
            return None
        return builder.cast("addrspacecast", builder.call(intrinsic.name, result, *arguments), call.type)
