"""Applies patches whose verdict is known to a git checkout of LLVM 21, and runs `nvisel check` on each.

usage: python tests/fidelity/sample_patches.py CHECKOUT [NAME...]

A name picks the patches that contain it, and shows their reports. Use a copy of the checkout: each file is
put back afterwards, but it is written to.
"""

import re
import sys
from pathlib import Path

from seeded_faults import LOWERING, PRINTER, TABLES, judged

INSTRUCTIONS, INTRINSICS = TABLES
SELECTOR = "NVPTXISelDAGToDAG"
VOTES = """\
foreach mode = ["all", "any", "uni", "ballot"] in {
  defvar wide = !eq(mode, "ballot");
  def : BasicNVPTXInst<(outs !if(wide, B32, B1):$d), (ins B1:$p), "vote." # mode # !if(wide, ".b32", ".pred"),
    [(set !if(wide, B32, B1):$d, (!cast<Intrinsic>("int_nvvm_vote_" # mode) i1:$p))]>,
    Requires<[hasSM<30>, hasPTX<60>]>;
}
"""
SLEEPS = """\
class Sleep<DAGOperand kind, dag source> : BasicNVPTXInst<(outs), (ins kind:$t), "nanosleep.u32", [source]> {
  let Predicates = [hasSM<70>, hasPTX<63>];
}
def SLEEP_FOR_CONSTANT : Sleep<i32imm, (int_nvvm_nanosleep imm:$t)>;
def SLEEP : Sleep<B32, (int_nvvm_nanosleep i32:$t)>;
"""
GROUP_PRINTER = """\\1
  if (unsigned Group = MI->getOperand(OpNum).getImm())
    O << ".cta_group::" << Group;
}
"""
COPIES = """\\1
  defvar intr = !cast<Intrinsic>("int_nvvm_cp_async_bulk_tensor_g2s_" # mode # "_" # dim # "d");
  defvar common = !con((ins rc:$dst, rc:$mbar, B64:$tmap), dims_dag, im2col_dag);
  defvar typed = !setdagop(!foreach(x, common, !subst(B64, i64, !subst(B32, i32, x))), intr);
  foreach group = [0, 1, 2] in foreach mc = [0, 1] in foreach ch = [0, 1] in {
    defvar inst = !cast<Instruction>(NAME # !if(mc, "_MC", "") # !if(ch, "_CH", ""));
    def : Pat<!con(typed, !if(mc, (intr B16:$mc), (intr (i16 srcvalue))),
                   !if(ch, (intr B64:$ch), (intr (i64 srcvalue))), (intr !sub(0, %s), !sub(0, %s), group)),
              !con(!setdagop(common, inst), !if(mc, (inst $mc), (inst)), !if(ch, (inst $ch), (inst)),
                   (inst group))>,
          Requires<[hasPTX<80>, !if(group, hasCopyGroups, hasSM<90>)]>;
  }
}
"""
GROUPS = 'def hasCopyGroups : Predicate<"Subtarget->hasCpAsyncBulkTensorCTAGroupSupport()">;\n\\g<0>'
TANH = """\\g<0>
def TANH : BasicNVPTXInst<(outs B{0}:$d), (ins B{0}:$a), "tanh.approx.f{0}",
  [(set f{0}:$d, (UnaryOpAllowsApproxFn<ftanh> f{0}:$a))]>, Requires<[hasSM<75>, hasPTX<70>]>;"""
LEGAL_TANH = """\\g<0>
  if (STI.getSmVersion() >= 75 && STI.getPTXVersion() >= 70)
    setOperationAction(ISD::FTANH, MVT::f16, Legal);"""


def move(*flags):
    return [
        (INTRINSICS, r"(?s)(multiclass CP_ASYNC_BULK_TENSOR_G2S_INTR.*?)\n}\n", COPIES % flags),
        (INTRINSICS, "def CTAGroupFlags", GROUPS),
        (f"{SELECTOR}.cpp", r"(  case \S+tensor_g2s_\w+:\n)+ +Select.*\n.*\n", ""),
        (f"{SELECTOR}.cpp", r"(?s)\n(void \w+::Select|static unsigned Get)CpAsyncBulkTensorG2S.*?\n}\n", ""),
        (f"{SELECTOR}.h", r".*SelectCpAsyncBulkTensorG2SCommon.*\n", ""),
    ]


PATCHES = {
    "nothing": (0, []),
    "comments": (0, [(each, r"\A", "// A comment.\n") for each in (*TABLES, *LOWERING, *PRINTER)]),
    "a renamed def": (0, [(INTRINSICS, r"\bACTIVEMASK\b", "LANES_ON")]),
    "a renamed operand": (0, [(INTRINSICS, r"\$mask\b", "$members")]),
    "a multiclass folded": (0, [(INTRINSICS, r"(?s)multiclass VOTE<.*?vote_ballot>;\n", VOTES)]),
    "a class extracted": (0, [(INTRINSICS, r"(?s)def INT_NVVM_NANOSLEEP_I.*?\n\n", SLEEPS)]),
    "a printer rewritten": (0, [(*PRINTER, r"(?s)(::printCTAGroup.*?\{).*?\n}\n", GROUP_PRINTER)]),
    "a predicate respelt": (
        0,
        [(INSTRUCTIONS, r'SmVersion\(\) >= " # version', 'SmVersion() + 1 > " # version')],
    ),
    "a field added to WMMA": (
        0,
        [(INTRINSICS, r"  Intrinsic Intr = !cast<Intrinsic>\(_Intr\);", r"\g<0> int N = 0;")],
    ),
    "an action respelt": (0, [(*LOWERING, r"ISD::BSWAP, MVT::i16", "{ISD::BSWAP}, {MVT::i16}")]),
    "a move into tables": (0, move("mc", "ch")),
    "a move with swapped flags": (1, move("ch", "mc")),
    "rz printed as rp": (1, [(*PRINTER, r'"\.rz"', '".rp"')]),
    "a legal operation expanded": (1, [(*LOWERING, r"(BITREVERSE, MVT::i32, )Legal", r"\1Expand")]),
    "a bound of every predicate": (
        1,
        [(INSTRUCTIONS, r'SmVersion\(\) >= " # version', 'SmVersion() > " # version')],
    ),
    "a processor's first version": (1, [("NVPTX.td", r'("sm_90", *\[SM90, )PTX78', r"\1PTX70")]),
    "a def that C++ names renamed": (1, [(INSTRUCTIONS, r"\bI128toV2I64\b", "UNPACK")]),
    "a texture's flag dropped": (2, [(INTRINSICS, r"IsTexModeUnified = true", "IsTexModeUnified = false")]),
    "tanh without an action": (2, [(INSTRUCTIONS, r"\Z", TANH.format(32))]),
    "tanh with an action": (
        0,
        [(INSTRUCTIONS, r"\Z", TANH.format(16)), (*LOWERING, r"ISD::FEXP2, MVT::f32, Legal\);", LEGAL_TANH)],
    ),
}
"""The status, and each edit's file, regular expression and replacement."""


def main(checkout, *names):
    folder, misses = Path(checkout, "llvm/lib/Target/NVPTX"), 0
    for name, (expected, edits) in PATCHES.items():
        if names and not any(each in name for each in names):
            continue
        texts = {}
        for file, regex, replacement in edits:
            path = folder / file
            texts[path], count = re.subn(regex, replacement, texts.get(path) or path.read_text())
            assert count, f"{file} has no {regex}"
        status, account, report = judged(checkout, texts)
        misses += status != expected
        print(f"{name}: {account}", *[f"; expected {expected}"] * (status != expected), sep="", flush=True)
        print(end=report if names else "")
    return misses


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
