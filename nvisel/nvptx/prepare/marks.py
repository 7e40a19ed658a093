"""A module in; an error out if it carries a mark that would change llc's PTX and is not modelled.

A mark is an attribute, a kind of metadata, a linkage or a property of a global. Each one that llc knows
stands in exactly one table here. llc ignores any other, and so does nvisel, unless the C++ beside the
description spells its name: that checkout's llc knows more than these tables do.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping

from nvisel import ir
from nvisel.caching import owned_cache
from nvisel.context import Context
from nvisel.diagnostics import Diagnostic, Source, Span, error, not_modelled, note, warning
from nvisel.target.description import Description

MODELLED = """
    align alignstack byval cold convergent denormal_fpenv immarg memory minsize noalias nocapture captures
    noimplicitfloat noreturn nounwind optnone optsize range readnone readonly signext speculatable willreturn
    zeroext nofpclass dereferenceable nomerge reciprocal-estimates
    denormal-fp-math denormal-fp-math-f32 no-infs-fp-math no-nans-fp-math no-signed-zeros-fp-math
    unsafe-fp-math no-jump-tables dontcall-error dontcall-warn nvptx-libcall-callee
    nvvm.maxntid nvvm.reqntid nvvm.cluster_dim nvvm.minctasm nvvm.maxnreg nvvm.maxclusterrank
    nvvm.blocksareclusters nvvm.grid_constant
    !dbg !prof !range !invariant.load !llvm.loop !callalign !tbaa !alias.scope !noalias
    section externally_initialized
"""
"""Each is read by the stage that it concerns."""
WITHOUT_EFFECT = """
    allocalign allockind allocptr allocsize alwaysinline argmemonly builtin byref coro_elide_safe
    coro_only_destroy_when_complete dead_on_return dead_on_unwind dereferenceable_or_null
    disable_sanitizer_instrumentation elementtype flatten fn_ret_thunk_extern hot hybrid_patchable
    inaccessiblemem_or_argmemonly inaccessiblememonly initializes inlinehint inreg jumptable mustprogress nest
    nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource noduplicate noext nofree noinline
    nonlazybind nonnull nooutline noprofile norecurse noredzone nosanitize_bounds nosanitize_coverage nosync
    noundef null_pointer_is_valid optdebug optforfuzzing presplitcoroutine returned sanitize_address
    sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_numerical_stability
    sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type shadowcallstack skipprofile
    speculative_load_hardening sret strictfp swiftasync swiftself uwtable vscale_range writable writeonly
    target-cpu target-features tune-cpu frame-pointer no-trapping-math approx-func-fp-math less-precise-fpmad
    stack-protector-buffer-size uniform-work-group-size min-legal-vector-width no-builtins disable-tail-calls
    probe-stack stack-probe-size split-stack stackrealign no-realign-stack warn-stack-size zero-call-used-regs
    use-soft-float alloc-family patchable-function instrument-function-entry instrument-function-exit
    implicit-section-name bss-section data-section rodata-section relro-section no-inline-line-tables
    profile-sample-accurate use-sample-profile loader-replaceable marked_for_windows_hot_patching
    naked allow_direct_access_in_hot_patch_function
    !tbaa.struct !fpmath !nontemporal !nonnull !dereferenceable !dereferenceable_or_null !align !noundef
    !make.implicit !unpredictable !invariant.group !llvm.mem.parallel_loop_access !llvm.access.group !irr_loop
    !type !section_prefix !associated !callees !callback !vcall_visibility !annotation !nosanitize !exclude
    !memprof !callsite !DIAssignID !coro.outside.frame !mmra !noalias.addrspace !srcloc !heapallocsite
    !llvm.preserve.access.index
    comdat code_model default hidden protected dllimport dllexport dso_local dso_preemptable unnamed_addr
    local_unnamed_addr thread_local no_sanitize_address no_sanitize_hwaddress sanitize_address_dyninit
"""
REFUSED = {
    "calls a profiling function": "instrument-function-entry-inlined instrument-function-exit-inlined",
    "adds instrumentation that is not PTX": """fentry-call function-instrument xray-instruction-threshold
        patchable-function-entry patchable-function-prefix""",
    "prints labels or data that are not PTX": """prefix prologue personality partition
        !pcsections !kcfi_type !func_sanitize""",
    "lowers it for a garbage collector": "gc",
    "guards the stack through a library that PTX lacks": "sspreq",
    "restricts the passes after selection": "returns_twice",
    "passes such an argument by another target's convention": "inalloca preallocated swifterror",
    "takes the address to lie in that range": "!absolute_symbol",
    "adds cache qualifiers to the access": "!mem.cache_hint",
}
REFUSED_WHERE: dict[str, tuple[str, Callable[[ir.Function], bool]]] = {
    **dict.fromkeys(
        ("ssp", "sspstrong", "safestack"),
        ("guards the stack through a library that PTX lacks", lambda function: _has_frame(function)),
    ),
    "trap-func-name": ("calls that function for the trap", lambda function: _names_trap(function)),
}
"""Marks that matter only in some functions: what llc does there, and which they are."""

_WHY_REFUSED = {name: why for why, names in REFUSED.items() for name in names.split()}
_HARMLESS = frozenset((*MODELLED.split(), *WITHOUT_EFFECT.split()))

_DENORMAL_MODES = ("", "ieee", "preserve-sign", "positive-zero", "dynamic")
_VALUES = {
    "frame-pointer": ("all", "non-leaf", "non-leaf-no-reserve", "none", "reserved"),
    **dict.fromkeys(("denormal-fp-math", "denormal-fp-math-f32"), _DENORMAL_MODES),
    **dict.fromkeys(
        ("no-infs-fp-math", "no-nans-fp-math", "no-signed-zeros-fp-math", "unsafe-fp-math", "no-jump-tables"),
        ("", "true", "false"),
    ),
}
_CAME_WITH = {"22": "nocreateundeforpoison", "after 22": "denormal_fpenv"}
"""An attribute that is new in each release. No table lists a release's other new spellings."""


def check_globals(module: ir.Module, description: Description) -> None:
    """Check all that is not part of a function's definition."""
    for value in (*module.variables.values(), *module.aliases.values()):
        if value.linkage == "appending" and not value.name.startswith("llvm."):
            raise error(f"PTX has no 'appending' linkage, which '@{value.name}' has", value.span)
        _check(_marks(value), value.span, description)
    for spelling, (release, span) in () if module.is_prepared else module.recent_spellings.items():
        if not _has_attribute(description, _CAME_WITH.get(release, spelling)):
            message = f"'{spelling}' is IR of a later LLVM than this checkout, whose llc would reject it"
            raise error(message, span)


def check_function(context: Context) -> None:
    function, description = context.function, context.description
    marks = {**_marks(function), **function.attributes, **function.result_attributes}
    _check(marks, function.span, description, function)
    if "alignstack" in function.attributes and _has_frame(function):
        raise _refusal("alignstack", "realigns the whole frame", function.span)
    for argument in function.arguments:
        if argument.attributes:
            _check(argument.attributes, argument.span, description)
    for each in function.instructions():
        if each.metadata:
            _check(dict.fromkeys(f"!{kind}" for kind in each.metadata), each.span, description)
        if each.callee is not None:
            _check_call(each, function, description, context.warn)


def reads_release(description: Description, release: str) -> bool:
    """Whether the LLVM that a description belongs to reads what is new in a release."""
    return _has_attribute(description, _CAME_WITH[release])


def _check_call(
    call: ir.Instruction, caller: ir.Function, description: Description, warn: Callable[[Diagnostic], None]
) -> None:
    for attributes in filter(None, (call.attributes, call.result_attributes, *call.argument_attributes)):
        _check(attributes, call.span, description, caller)
    declared = call.callee.attributes if isinstance(call.callee, ir.Function) else {}
    _check(dict.fromkeys(declared.keys() & {"returns_twice"}), call.span, description)
    for name in ("dontcall-error", "dontcall-warn"):
        if name in declared:
            message = f'call to {call.callee_name} marked "{name}": {declared[name]}'.removesuffix(": ")
            if name == "dontcall-error":
                raise error(message, call.span)
            warn(warning(message, call.span))


def _marks(value: ir.GlobalValue) -> dict[str, object]:
    return {**value.properties, **dict.fromkeys(f"!{kind}" for kind in value.metadata)}


def _check(
    marks: Mapping[str, object], span: Span | None, description: Description, scope: ir.Function | None = None
) -> None:
    for name, value in marks.items():
        if name in _VALUES and not set(str(value).split(",")) <= set(_VALUES[name]):
            raise error(f"invalid value for '{name}' attribute: {value}", span)
        if name in _HARMLESS:
            continue
        if name in _WHY_REFUSED:
            raise _refusal(name, _WHY_REFUSED[name], span)
        if name in REFUSED_WHERE:
            why, matters = REFUSED_WHERE[name]
            if scope and matters(scope):
                raise _refusal(name, why, span)
        elif path := _source_that_reads(description, name):
            raise _refusal(name, f"reads it in {os.path.basename(path)}", span)


def _has_frame(function: ir.Function) -> bool:
    return any(each.opcode == "alloca" for each in function.instructions())


def _names_trap(function: ir.Function) -> bool:
    calls = function.instructions()
    return any("trap-func-name" in call.attributes and call.callee_name.endswith("trap") for call in calls)


def _refusal(name: str, why: str, span: Span | None) -> Exception:
    what = f"the metadata '{name}'" if name[0] == "!" else f"'{name}'"
    return not_modelled(what, span, [note(f"llc {why}")])


def _beside(description: Description, file: str) -> Iterable[str]:
    """The folders of the description's inputs that have a certain name."""
    return [os.path.dirname(path) for path in description.inputs if os.path.basename(path) == file]


def _has_attribute(description: Description, name: str) -> bool:
    """A description that comes with no list of attributes takes them all."""
    lists = [os.path.join(folder, "Attributes.td") for folder in _beside(description, "Intrinsics.td")]
    return all(f'"{name}"' in Source.read(path).text for path in lists if os.path.isfile(path))


@owned_cache
def _source_that_reads(description: Description, name: str) -> str | None:
    """A C++ file of the target that asks for a mark by this name."""
    spelling = re.escape(name.removeprefix("!"))
    asks = rf'(?:Attr|Metadata|MDKindID)\w*\([^()"]*"{spelling}"'
    pattern = re.compile(rf"{asks}|\bMD_{spelling}\b" if name[0] == "!" else asks)
    for folder in _beside(description, "NVPTX.td"):
        for file in sorted(os.listdir(folder or ".")):
            path = os.path.join(folder, file)
            if file.endswith((".cpp", ".h")) and pattern.search(Source.read(path).text):
                return path
    return None
