"""The linter's checks."""

from __future__ import annotations

from nvisel.tools import findings
from nvisel.tools.findings import Check

CHECKS = {
    "invalid": Check("error", "a record that llvm-tblgen rejects, such as a type contradiction"),
    "immarg": Check("error", "imm for an immarg, or timm for an argument that is not one"),
    "literal": Check("error", "a number that no node can hold, such as 1 for a true i1"),
    "asm": Check("error", "an asm string that cannot be printed"),
    "unprinted": Check("warning", "a live operand that the asm string leaves out"),
    "shadowed": Check("warning", "a pattern that can never win"),
    "tie": Check("warning", "two patterns between which only source order decides"),
    "hole": Check("warning", "an intrinsic, flag, address space or pointer width that nothing selects"),
    "unmet": Check("warning", "predicates that no processor meets"),
    "unchecked": Check("warning", "a pattern that nvisel does not model"),
    "ordered": Check("warning", "a tie in which the special case comes first, or either will do", False),
    "nvptx32": Check("warning", "an intrinsic that nothing selects on 32-bit nvptx", False),
    "unguarded": Check("warning", "a pattern that emits an instruction where its Requires fails", False),
}


class Finding(findings.Finding):
    checks = CHECKS
