"""Which of LLVM's C++ each part of nvisel models by hand, and when a result goes through it.

A function counts together with all that it names in its own file and in the shared ones, except for what has
a row of its own here. `releases/` records their tokens in each supported release.
"""

from typing import NamedTuple

_TARGET = "lib/Target/NVPTX/"
_DAG = "lib/CodeGen/SelectionDAG/"
LOWERING = _TARGET + "NVPTXISelLowering.cpp"
_HOOKS = _TARGET + "NVPTXISelLowering.h"
_SELECTOR = _TARGET + "NVPTXISelDAGToDAG.cpp"
_PRINTER = _TARGET + "NVPTXAsmPrinter.cpp"
_OPERANDS = _TARGET + "MCTargetDesc/NVPTXInstPrinter.cpp"
_COSTS = _TARGET + "NVPTXTargetTransformInfo"
_BUILDER = _DAG + "SelectionDAGBuilder.cpp"

SHARED = {
    _TARGET: [_TARGET + name for name in ("NVPTXUtilities.cpp", "NVPTXUtilities.h", "NVPTX.h")],
    _DAG: [_DAG + "TargetLowering.cpp"],
}
"""By folder, the files whose functions its other files call."""


class Dispatcher(NamedTuple):
    """A `switch` on a node's opcode or intrinsic. Each case is fingerprinted by itself.

    The rule that nvisel has for an opcode at this stage mirrors that opcode's case.
    """

    model: str
    file: str
    functions: str
    stage: str


class Mirror(NamedTuple):
    model: str
    file: str
    functions: str
    """Without their classes; `*` is the whole file."""
    when: str
    """Any of: a fact of `nvptx.guard`, an IR opcode, the start of a callee's name, or `STAGE:opcode`."""


DISPATCHERS = (
    Dispatcher("nvptx/stand_ins", _SELECTOR, "Select tryIntrinsicChain tryIntrinsicVoid", "select"),
    Dispatcher("nvptx/lowering/combines.py", LOWERING, "PerformDAGCombine", "target-combine"),
    Dispatcher(
        "nvptx/lowering",
        LOWERING,
        "LowerOperation lowerIntrinsicVoid LowerIntrinsicVoid lowerIntrinsicWChain lowerIntrinsicWOChain",
        "Custom",
    ),
    Dispatcher(
        "nvptx/lowering/memory.py", LOWERING, "ReplaceNodeResults ReplaceINTRINSIC_W_CHAIN", "replace"
    ),
    Dispatcher("dag/combine", _DAG + "DAGCombiner.cpp", "visit", "combine"),
    Dispatcher("dag/legalize", _DAG + "LegalizeDAG.cpp", "ExpandNode", "Expand"),
    Dispatcher("dag/legalize", _DAG + "LegalizeDAG.cpp", "PromoteNode", "Promote"),
    Dispatcher("dag/legalize/vectors.py", _DAG + "LegalizeVectorOps.cpp", "Expand", "vector-Expand"),
    Dispatcher(
        "dag/legalize",
        _DAG + "LegalizeIntegerTypes.cpp",
        "PromoteIntegerResult PromoteIntegerOperand ExpandIntegerResult ExpandIntegerOperand",
        "integer-type",
    ),
    Dispatcher(
        "dag/legalize/vectors.py",
        _DAG + "LegalizeVectorTypes.cpp",
        "SplitVectorResult SplitVectorOperand ScalarizeVectorResult WidenVectorResult",
        "vector-type",
    ),
    Dispatcher("dag/build/intrinsics.py", _BUILDER, "visitIntrinsicCall", "build"),
)

_ATOMICS = "atomicrmw cmpxchg"
_INSTRUCTIONS = (
    *(
        "Load",
        "Store",
        "Select",
        "ICmp",
        "FCmp",
        "Trunc",
        "ZExt",
        "SExt",
        "FPTrunc",
        "FPExt",
        "FPToUI",
        "FPToSI",
    ),
    *(
        "UIToFP",
        "SIToFP",
        "PtrToInt",
        "IntToPtr",
        "BitCast",
        "AddrSpaceCast",
        "GetElementPtr",
        "Alloca",
        "Fence",
    ),
    *(
        "InsertElement",
        "ExtractElement",
        "ShuffleVector",
        "InsertValue",
        "ExtractValue",
        "AtomicRMW",
        "Freeze",
    ),
    *("Br", "Switch", "Ret"),
)
MIRRORS = (
    *(Mirror("dag/build", _BUILDER, f"visit{name}", name.lower()) for name in _INSTRUCTIONS),
    Mirror("dag/build/intrinsics.py", _BUILDER, "visitTargetIntrinsic", "llvm.nvvm"),
    Mirror("nvptx/prepare/upgrades.py", "lib/IR/AutoUpgrade.cpp", "upgradeNVVMIntrinsicCall", "upgraded"),
    # Calls, and the hooks that generic code asks
    Mirror("nvptx/lowering/parameters.py", LOWERING, "LowerFormalArguments", "arguments"),
    Mirror("nvptx/lowering/parameters.py", LOWERING, "LowerReturn", "ret"),
    Mirror("nvptx/lowering/calls.py", LOWERING, "LowerCall getPrototype", "calls"),
    Mirror(
        "nvptx/abi.py",
        LOWERING,
        "getFunctionArgumentAlignment getFunctionParamOptimizedAlign getFunctionByValParamAlign getParamName",
        "arguments calls result",
    ),
    Mirror(
        "nvptx/lowering/inline_asm.py",
        LOWERING,
        "getConstraintType getRegForInlineAsmConstraint LowerAsmOperandForConstraint getNumRegisters "
        "splitValueIntoRegisterParts LowerCopyToReg_128 ReplaceCopyFromReg_128",
        "asm",
    ),
    Mirror("nvptx/lowering/combines.py", LOWERING, "getSqrtEstimate", "combine:fsqrt"),
    Mirror("nvptx/lowering/combines.py", _HOOKS, "combineRepeatedFPDivisors", "combine:fdiv"),
    Mirror(
        "dag/combine/floating.py",
        _HOOKS,
        "isFMAFasterThanFMulAndFAdd enableAggressiveFMAFusion",
        "combine:fadd combine:fsub llvm.fmuladd",
    ),
    Mirror("dag/combine/casts.py", _HOOKS, "isTruncateFree", "combine:truncate"),
    Mirror("dag/build", _HOOKS, "getSetCCResultType", "combine:setcc"),
    Mirror("dag/build", _HOOKS, "getScalarShiftAmountTy", "combine:shl combine:srl combine:sra"),
    Mirror("dag/legalize/shapes.py", LOWERING, "getPreferredVectorAction", "vectors"),
    Mirror("dag/legalize", LOWERING, "getPreferredFPToIntOpcode", "fptoui fptosi"),
    Mirror("dag/build/switches.py", LOWERING, "getJumpTableEncoding", "switch"),
    Mirror(
        "nvptx/lowering/packed.py",
        LOWERING,
        "computeKnownBitsForTargetNode SimplifyDemandedBitsForTargetNode",
        "combine:NVPTXISD::PRMT",
    ),
    Mirror("passes/sink.py", LOWERING, "isLegalAddressingMode", "getelementptr"),
    Mirror("passes/count_zeros.py", _HOOKS, "isCheapToSpeculateCtlz", "llvm.ctlz"),
    Mirror("nvptx/prepare/expand_atomics.py", LOWERING, "shouldExpandAtomicRMWInIR", "atomicrmw"),
    Mirror(
        "nvptx/prepare/expand_atomics.py",
        LOWERING,
        "shouldInsertFencesForAtomic atomicOperationOrderAfterFenceSplit emitLeadingFence emitTrailingFence",
        _ATOMICS,
    ),
    Mirror(
        "nvptx/prepare/expand_atomics.py",
        _HOOKS,
        "shouldCastAtomicLoadInIR shouldCastAtomicStoreInIR",
        "atomic",
    ),
    Mirror("dag/combine/vectors.py", _HOOKS, "aggressivelyPreferBuildVectorSources", "vectors"),
    Mirror("dag/build/switches.py", _HOOKS, "getJumpTableRegTy", "switch"),
    Mirror("nvptx/lowering/inline_asm.py", _SELECTOR, "SelectInlineAsmMemoryOperand", "asm"),
    # The constructor's settings, other than legality
    Mirror(
        "passes/bypass_division.py",
        LOWERING,
        "addBypassSlowDiv setMaxDivRemBitWidthSupported",
        "sdiv udiv srem urem",
    ),
    Mirror(
        "nvptx/prepare/expand_atomics.py",
        LOWERING,
        "setMinCmpXchgSizeInBits setMaxAtomicSizeInBitsSupported",
        "atomic",
    ),
    Mirror("dag/build/control.py", LOWERING, "setJumpIsExpensive", "br"),
    Mirror("dag/build", LOWERING, "setBooleanContents setBooleanVectorContents", "combine:setcc"),
    Mirror(
        "dag/build/memory.py",
        LOWERING,
        "MaxStoresPerMemset MaxStoresPerMemcpy MaxStoresPerMemmove",
        "llvm.mem",
    ),
    Mirror("machine/schedule.py", LOWERING, "setSchedulingPreference sched4reg", "function"),
    # What patterns call
    Mirror("nvptx/hooks.py", _SELECTOR, "SelectADDR", "addresses"),
    Mirror("nvptx/hooks.py", _SELECTOR, "getAtomicScope NVPTXScopes operator[]", "atomic"),
    Mirror("nvptx/hooks.py", _SELECTOR, "NVPTXDAGToDAGISel runOnMachineFunction", "function"),
    Mirror("select/vocabulary.py", _SELECTOR, "ChkMemSDNodeAddressSpace", _ATOMICS + " llvm.nvvm.atomic"),
    Mirror("nvptx/stand_ins/registers.py", _SELECTOR, "SelectV2I64toI128 SelectI128toV2I64", "asm"),
    Mirror("nvptx/stand_ins/memory.py", _SELECTOR, "getFenceOp", "atomic"),
    Mirror("nvptx/stand_ins/memory.py", _SELECTOR, "tryLDU", "llvm.nvvm.ldu"),
    # Passes
    Mirror(
        "nvptx/prepare/infer_address_spaces.py",
        _COSTS + ".cpp",
        "collectFlatAddressOperands rewriteIntrinsicWithAddressSpace getAssumedAddrSpace",
        "kernel byval alloca addrspacecast",
    ),
    Mirror("passes", _COSTS + ".cpp", "getLoadStoreVecRegBitWidth", "load store"),
    Mirror(
        "passes",
        _COSTS + ".h",
        "isLegalToVectorizeLoadChain isLegalToVectorizeStoreChain hasVolatileVariant",
        "load store",
    ),
    Mirror("passes", _COSTS + ".cpp", "isLegalMaskedLoad isLegalMaskedStore", "llvm.masked"),
    Mirror("nvptx/prepare", _TARGET + "NVPTXIRPeephole.cpp", "*", "fmul"),
    Mirror("nvptx/prepare", _TARGET + "NVPTXImageOptimizer.cpp", "*", "llvm.nvvm.istypep"),
    Mirror(
        "nvptx/passes/frame.py", _TARGET + "NVPTXRegisterInfo.cpp", "eliminateFrameIndex", "alloca variadic"
    ),
    Mirror("nvptx/prepare/lower_arguments.py", _TARGET + "NVPTXLowerArgs.cpp", "*", "kernel byval"),
    Mirror("nvptx/prepare/infer_address_spaces.py", _TARGET + "NVPTXLowerAlloca.cpp", "*", "alloca"),
    Mirror("nvptx/prepare/invariant_loads.py", _TARGET + "NVPTXTagInvariantLoads.cpp", "*", "kernel"),
    Mirror("nvptx/prepare/variadic_lists.py", LOWERING, "LowerVAARG LowerVASTART", "va_arg llvm.va_start"),
    Mirror("nvptx/prepare/local_atomics.py", _TARGET + "NVPTXAtomicLower.cpp", "*", "atomicrmw"),
    Mirror("nvptx/prepare/lower_unreachable.py", _TARGET + "NVPTXLowerUnreachable.cpp", "*", "unreachable"),
    Mirror("nvptx/prepare/reflect.py", _TARGET + "NVVMReflect.cpp", "*", "__nvvm_reflect llvm.nvvm.reflect"),
    Mirror("nvptx/prepare/module.py", _TARGET + "NVPTXGenericToNVVM.cpp", "*", "variables"),
    Mirror("nvptx/prepare/module.py", _TARGET + "NVPTXAssignValidGlobalNames.cpp", "*", "variables internal"),
    Mirror("passes/aggregate_copies.py", _TARGET + "NVPTXLowerAggrCopies.cpp", "*", "llvm.mem aggregates"),
    Mirror("passes/hoist_allocas.py", _TARGET + "NVPTXAllocaHoisting.cpp", "*", "alloca"),
    Mirror("nvptx/passes/frame.py", _TARGET + "NVPTXPrologEpilogPass.cpp", "*", "alloca variadic"),
    Mirror("nvptx/passes/frame.py", _TARGET + "NVPTXFrameLowering.cpp", "emitPrologue", "alloca variadic"),
    Mirror("nvptx/passes/frame.py", _TARGET + "NVPTXPeephole.cpp", "*", "alloca variadic"),
    Mirror("nvptx/passes/rewrites.py", _TARGET + "NVPTXForwardParams.cpp", "*", "byval"),
    Mirror("nvptx/passes/rewrites.py", _TARGET + "NVPTXProxyRegErasure.cpp", "*", "calls"),
    Mirror(
        "nvptx/passes/handles.py",
        _TARGET + "NVPTXReplaceImageHandles.cpp",
        "*",
        "llvm.nvvm.tex llvm.nvvm.tld4 llvm.nvvm.su llvm.nvvm.txq",
    ),
    Mirror("machine/passes", _TARGET + "NVPTXInstrInfo.cpp", "*", "br switch"),
    Mirror(
        "pipeline.py",
        _TARGET + "NVPTXTargetMachine.cpp",
        "computeDataLayout NVPTXTargetMachine addIRPasses addInstSelector addPreRegAlloc addPostRegAlloc "
        "addMachineSSAOptimization addFastRegAlloc addOptimizedRegAlloc",
        "function",
    ),
    Mirror("target/subtarget.py", _TARGET + "NVPTXSubtarget.cpp", "NVPTXSubtarget", "module"),
    # Printing
    Mirror("nvptx/printing/instruction.py", _TARGET + "NVPTXMCExpr.cpp", "*", "select:ConstantFP variables"),
    Mirror("nvptx/printing/module.py", _TARGET + "MCTargetDesc/NVPTXMCAsmInfo.cpp", "*", "module"),
    Mirror("nvptx/printing/instruction.py", _OPERANDS, "printInst printOperand printRegName", "function"),
    Mirror(
        "nvptx/printing/function.py",
        _PRINTER,
        "emitInstruction emitFunctionEntryLabel emitFunctionBodyStart emitFunctionBodyEnd "
        "emitBasicBlockStart emitImplicitDef runOnMachineFunction",
        "function",
    ),
    Mirror(
        "nvptx/printing/function.py",
        _TARGET + "NVPTXRegisterInfo.cpp",
        "getNVPTXRegClassName getNVPTXRegClassStr",
        "function",
    ),
    Mirror("nvptx/printing/signature.py", _PRINTER, "emitKernelFunctionDirectives", "kernel"),
    Mirror("nvptx/printing/inlineasm.py", _PRINTER, "PrintAsmOperand PrintAsmMemoryOperand", "asm"),
    Mirror(
        "nvptx/printing/module.py", _PRINTER, "emitStartOfAsmFile doInitialization doFinalization", "module"
    ),
    Mirror("nvptx/printing/module.py", _PRINTER, "emitDeclarationWithName", "declarations"),
    Mirror("nvptx/printing/module.py", _PRINTER, "emitGlobalAlias emitAliasDeclaration", "aliases"),
    Mirror(
        "nvptx/printing/variables.py",
        _PRINTER,
        "printModuleLevelGV emitDemotedVars VisitGlobalVariableForEmission",
        "variables",
    ),
)

INTERPRETED = {
    LOWERING: "NVPTXTargetLowering getTgtMemIntrinsic getDivF32Level usePrecSqrtF32 useF32FTZ allowFMA",
    _SELECTOR: "getDivF32Level usePrecSqrtF32 useF32FTZ allowFMA doRsqrtOpt doMADWideOpt getPTXCmpMode "
    "getMemOrder allowUnsafeFPMath",
    _OPERANDS: "*",
    _TARGET + "MCTargetDesc/NVPTXInstPrinter.h": "*",
    _TARGET + "NVPTXSubtarget.h": "*",
    _TARGET + "NVPTXSubtarget.cpp": "*",
    _TARGET + "NVPTX.h": "*",
}
"""What nvisel follows, whatever it says, unless a row above reaches it too."""
