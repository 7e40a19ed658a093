"""The orderings and scopes of atomic operations, by the names that IR gives them."""

ORDERINGS = {
    "unordered": "Unordered",
    "monotonic": "Monotonic",
    "acquire": "Acquire",
    "release": "Release",
    "acq_rel": "AcquireRelease",
    "seq_cst": "SequentiallyConsistent",
}
"""Weakest first, each with its name in LLVM's C++."""
ACQUIRING = frozenset({"acquire", "acq_rel", "seq_cst"})
RELEASING = frozenset({"release", "acq_rel", "seq_cst"})

SCOPES = {"block": "cta", "cluster": "cluster", "device": "gpu", "": "sys"}
"""Narrowest first, each with its name in PTX. IR leaves the whole system's unsaid."""
