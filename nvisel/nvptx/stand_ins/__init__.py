"""Stand-ins for what LLVM selects in C++, found by opcode or by the start of a name."""

from __future__ import annotations

from functools import cache

from nvisel.nvptx.stand_ins import calls, memory, registers, tensors
from nvisel.select.stand_in import StandIn

BY_OPCODE: dict[str, StandIn] = {
    **dict.fromkeys(["load", *(f"NVPTXISD::LoadV{n}" for n in (2, 4, 8))], StandIn("tryLoad", memory.load)),
    **dict.fromkeys(
        ["store", *(f"NVPTXISD::StoreV{n}" for n in (2, 4, 8))], StandIn("tryStore", memory.store)
    ),
    "NVPTXISD::MLoad": StandIn("tryLoad", memory.load),
    **{
        f"NVPTXISD::ATOMIC_{name}_B128": StandIn("selectAtomicSwap128", memory.wide_swap)
        for name in ("SWAP", "CMP_SWAP")
    },
    "NVPTXISD::LDU": StandIn("tryLDU", memory.uniform_load),
    "atomic_fence": StandIn("tryFence", memory.fence),
    "addrspacecast": StandIn("SelectAddrSpaceCast", memory.address_space_cast),
    **{f"NVPTXISD::LoadParam{v}": StandIn("tryLoadParam", calls.load_parameter) for v in ("", "V2", "V4")},
    **{f"NVPTXISD::StoreParam{v}": StandIn("tryStoreParam", calls.store_parameter) for v in ("", "V2", "V4")},
    **dict.fromkeys(["and", "srl", "sra"], StandIn("tryBFE", registers.bit_field, before_patterns=True)),
    **dict.fromkeys(["fadd", "fsub", "fmul"], StandIn("tryBF16ArithToFMA", registers.bfloat_as_fma, True)),
    "extract_vector_elt": StandIn("tryEXTRACT_VECTOR_ELEMENT", registers.both_lanes, before_patterns=True),
    "NVPTXISD::UNPACK_VECTOR": StandIn("tryUNPACK_VECTOR", registers.move("I64toV2I32")),
    "NVPTXISD::PACK_128": StandIn("SelectV2I64toI128", registers.move("V2I64toI128")),
    "NVPTXISD::UNPACK_128": StandIn("SelectI128toV2I64", registers.move("I128toV2I64")),
    "NVPTXISD::SETP_F16X2": StandIn("SelectSETP_F16X2", registers.compare_pair),
    "NVPTXISD::SETP_BF16X2": StandIn("SelectSETP_BF16X2", registers.compare_pair),
}
BY_PREFIX: dict[str, StandIn] = {
    "NVPTXISD::Brx": StandIn("selectBR_JT", calls.branch_table),
    "llvm.nvvm.ldu.global.": StandIn("tryLDU", memory.uniform_load),
    "llvm.nvvm.cp.async.bulk.tensor.g2s.tile.": StandIn("SelectCpAsyncBulkTensorG2SCommon", tensors.copy_in),
    "llvm.nvvm.cp.async.bulk.tensor.g2s.im2col.": StandIn(
        "SelectCpAsyncBulkTensorG2SCommon", tensors.copy_in
    ),
    "llvm.nvvm.cp.async.bulk.tensor.reduce.": StandIn("SelectCpAsyncBulkTensorReduceCommon", tensors.reduce),
    "llvm.nvvm.tcgen05.ld.": StandIn("SelectTcgen05Ld", tensors.move_tensor_memory),
    "llvm.nvvm.tcgen05.st.": StandIn("SelectTcgen05St", tensors.move_tensor_memory),
}


@cache
def stand_ins(root: str) -> StandIn | None:
    by_prefix = (each for start, each in BY_PREFIX.items() if root.startswith(start))
    return BY_OPCODE.get(root) or next(by_prefix, None)
