// mbarriers: barriers that live in eight bytes of shared memory.
//
// One counts arrivals, and the bytes that asynchronous copies still owe. When both reach zero its phase
// ends. Arriving returns a token for the phase, and `test_wait` tells whether that phase is over.

class MBarrierAction<string mnemonic, list<Scalar> results, dag operands = (ops)> {
  string Mnemonic = mnemonic;
  list<Scalar> Results = results;
  dag Operands = operands;  // after the address
}

// Action x generic or shared address.
foreach action = [MBarrierAction<"mbarrier.init", [], (ops I32:$count)>,
                  MBarrierAction<"mbarrier.inval", []>,
                  MBarrierAction<"mbarrier.arrive", [I64]>,
                  MBarrierAction<"mbarrier.arrive.noComplete", [I64], (ops I32:$count)>,
                  MBarrierAction<"mbarrier.arrive_drop", [I64]>,
                  MBarrierAction<"mbarrier.arrive_drop.noComplete", [I64], (ops I32:$count)>,
                  MBarrierAction<"mbarrier.test_wait", [I1], (ops I64:$state)>,
                  // These arrive once the thread's earlier cp.async copies are done.
                  MBarrierAction<"cp.async.mbarrier.arrive", []>,
                  MBarrierAction<"cp.async.mbarrier.arrive.noinc", []>] in
  foreach space = ["", ".shared"] in {
    defvar name = !subst(".", "_", action.Mnemonic # space);
    defvar operands = action.Operands;
    defvar types = !foreach(at, !range(!size(operands)), !getdagarg<Scalar>(operands, at));
    def int_nvvm_ # name
        : Collective<!foreach(type, action.Results, type.IR),
                     [!if(!empty(space), llvm_ptr_ty, llvm_shared_ptr_ty)] # !foreach(type, types, type.IR)>;
    def !toupper(name)
        : Plain<action.Mnemonic # space # ".b64", action.Results,
                !setdagop(!con((ops Address:$barrier), operands), !cast<Intrinsic>("int_nvvm_" # name))>,
          Since<80, 70>;
  }

def int_nvvm_mbarrier_pending_count : Intrinsic<[llvm_i32_ty], [llvm_i64_ty], [IntrNoMem, IntrConvergent]>;
def MBARRIER_PENDING_COUNT
    : Plain<"mbarrier.pending_count.b64", [I32], (int_nvvm_mbarrier_pending_count I64:$state)>, Since<80, 70>;
