// The built-in NVPTX target. It is plain TableGen: `llvm-tblgen -I td td/NVPTX.td` reads it too.
// BulkCopy.td is a good place to start reading, and docs/target.md describes the format.

// The vocabulary, under LLVM's names.
include "Prelude.td"
include "Nodes.td"
include "GenericIntrinsics.td"
include "FlagWord.td"

// The machine.
include "Processors.td"
include "Operands.td"

// What ordinary IR turns into.
include "Integer.td"
include "Bitwise.td"
include "Float.td"
include "Compare.td"
include "Move.td"
include "Convert.td"
include "Memory.td"
include "Atomic.td"
include "Branch.td"
include "Call.td"

// The llvm.nvvm intrinsics. Each family declares its intrinsics beside the patterns that select them.
include "SpecialRegister.td"
include "Barrier.td"
include "MBarrier.td"
include "Cluster.td"
include "Warp.td"
include "Math.td"
include "AsyncCopy.td"
include "BulkCopy.td"
include "TensorCopy.td"
include "Tcgen05.td"
include "WMMA.td"
include "MMA.td"

// nvisel adds this to "no such intrinsic".
class UnknownIntrinsicNote<string text> { string Text = text; }
def : UnknownIntrinsicNote<"the built-in target has only part of LLVM's intrinsics (no textures, surfaces " #
                           "or sparse mma); `--llvm DIR` has all that a checkout does">;
