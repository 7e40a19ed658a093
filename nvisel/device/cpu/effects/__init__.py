"""The instructions that do more than compute: one decoder for each family, entered in `decoding.EFFECTS`.

A decoder runs once for an instruction in the text. What it leaves in the Python runs once for each thread.
"""

from nvisel.device.cpu.effects import (
    accesses,
    addresses,
    barriers,
    copies,
    matrices,
    mbarriers,
    tensors,
    warps,
)

__all__ = ["accesses", "addresses", "barriers", "copies", "matrices", "mbarriers", "tensors", "warps"]
