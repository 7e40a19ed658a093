"""The verifier's checks."""

from __future__ import annotations

from nvisel.tools import findings
from nvisel.tools.findings import Check

CHECKS = {
    "invalid": Check("error", "a pattern that cannot be read, so cannot be verified"),
    "rejected": Check("error", "PTX that the description allows and ptxas rejects"),
    "refused": Check("warning", "a target that ptxas accepts and the description refuses"),
    "unwitnessed": Check("warning", "a pattern or stand-in for which no witness was found"),
    "differs": Check("error", "with --llc: other opcodes or PTX than llc's"),
    "unguarded": Check("error", "with --llc: an instruction that llc emits where its Requires fails"),
}


class Finding(findings.Finding):
    checks = CHECKS
