"""A description in; the ways in which its LLVM differs from other releases out, as one value.

Each answer comes from the thing that it is about: the instruction that would be selected, or the C++ that
would run. None comes from a version number, and none is worked out before it is asked for.
"""

from __future__ import annotations

import re
from functools import cached_property

from nvisel.caching import Caches, owned_cache
from nvisel.target.code.files import TargetCode
from nvisel.target.description import Description

_SHARED = "TargetLoweringBase.cpp"
_COMBINER = "lib/CodeGen/SelectionDAG/DAGCombiner.cpp"
_RENAMED = {
    **{f"{'I' if size != 16 else ''}MOV{size}r": f"MOV_B{size}_r" for size in (1, 16, 32, 64, 128)},
    "IMOV32i": "MOV_B32_i",
    "BFMOV16i": "MOV_BF16_i",
}


class _Has:
    """A field that is true where the description's C++ has this name, outside a comment."""

    def __init__(self, name: str, file: str = "") -> None:
        """`file` is one of a checkout, to search instead of the description's own."""
        self._name, self._file = name, file

    def __set_name__(self, owner: type, field: str) -> None:
        self._field = field

    def __get__(self, release: Release, owner: type) -> bool:
        code = release.description.code
        question = f"has {self._name} {code.modelled.get(self._file) if self._file else code.digest}"
        found = vars(release)[self._field] = release.description.built.get(
            question, lambda: self._search(code)
        )
        return found

    def _search(self, code: TargetCode) -> bool:
        if self._file:
            return self._file in code.modelled and self._is_in(code.modelled_source(self._file).text)
        return any(self._is_in(each.text) for each in code.sources if not each.name.endswith(_SHARED))

    def _is_in(self, text: str) -> bool:
        for found in re.finditer(re.escape(self._name).replace(r"\ ", r"\s*"), text):
            at = found.start()
            is_in_block = text.rfind("/*", 0, at) > text.rfind("*/", 0, at)
            if not is_in_block and "//" not in text[text.rfind("\n", 0, at) + 1 : at]:
                return True
        return False


class Release:
    # Where LLVM's C++ departs from LangRef. A description without that C++ computes the defined value.
    approximates_remainder = _Has("lowerFREM")
    widens_halves_inexactly = _Has("LowerINT_TO_FP")
    flushes_atomic_sums = _Has("shouldExpandAtomicRMWInIR")
    prints_odd_widths = _Has("printScalarConstant")
    """A variable of three bits is a `.u3`, which PTX lacks, and its value is signed: true is -1."""
    trusts_inbounds = _Has("isLegalAddressingMode")
    confuses_stack_addresses = _Has("setAndEmitFunctionVirtualRegisters")
    refuses_thread_scope = _Has("getFenceOp")
    has_variadic_arrays = _Has("LowerVAARG")
    stores_without_rounding = _Has("canCombineTruncStore", _COMBINER)
    prints_any_symbol = _Has("emitFunctionEntryLabel")

    # What came with LLVM 22.
    skips_unused_registers = _Has("def_empty")
    """The printer gives no number to a register that nothing reads or writes."""
    passes_whole_registers = _Has("getNumRegistersForCallingConv")
    """A parameter of odd width is read and written at the width of its register."""
    moves_wide_integers_whole = _Has("MVT::i256")
    knows_bits_of_vector_loads = _Has("computeKnownBitsForLoadV")
    reduces_in_the_dag = _Has("LowerVECREDUCE")
    joins_extremes = _Has("PerformFMinMaxCombine")
    widens_exact_products = _Has("combineMulWide")
    clamps_shifts = _Has("PerformSELECTShiftCombine")
    simplifies_permutes = _Has("combinePRMT")
    sinks_proxies = _Has("combineProxyReg")
    fuses_in_the_ir = _Has("createNVPTXIRPeepholePass", "lib/Target/NVPTX/NVPTXTargetMachine.cpp")
    infers_prefetches = _Has("nvvm_prefetch_tensormap", "lib/Target/NVPTX/NVPTXTargetTransformInfo.cpp")
    selects_addresses_in_any_space = _Has("getAddrSpace() != RLD", _COMBINER)
    shares_insertion_slots = _Has("IsTypeDefaultHandled", _COMBINER)
    looks_through_exact_truncations = _Has("isTypeDesirableForOp( ISD::SINT_TO_FP", _COMBINER)

    def __init__(self, description: Description) -> None:
        self.description = description
        self.caches: Caches = {}

    def move(self, name: str) -> str:
        """What it calls the move that LLVM 21 calls `name`."""
        return name if self.description.instruction(name) else _RENAMED[name]

    @owned_cache
    def takes(self, name: str, operand: str) -> bool:
        instruction = self.description.instruction(name)
        return instruction is not None and any(each.name == operand for each in instruction.ins)

    @owned_cache
    def selects_with(self, root: str, operand: str) -> bool:
        """Whether the instructions for a node take this operand, such as an atomic's `scope`."""
        return any(self.takes(str(each.result.value), operand) for each in self.description.patterns(root))

    @owned_cache
    def selects_by_flag(self, root: str, question: str) -> bool:
        """Whether a pattern for a node asks this of its flags."""
        checks = (each.positions[0].predicates for each in self.description.patterns(root))
        return any(question in predicate.code for own in checks for predicate in own)

    @cached_property
    def has_parameter_instructions(self) -> bool:
        """Without them, a call's arguments and result move by ordinary stores and loads."""
        return self.description.instruction("LoadParamMemI32") is not None


@owned_cache
def release_of(description: Description) -> Release:
    return Release(description)
