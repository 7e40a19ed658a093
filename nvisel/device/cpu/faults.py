"""How an instruction reports that the kernel went wrong. `reports` adds the thread and the places."""

from __future__ import annotations

from nvisel.ptx.syntax import Instruction

# What a Hopper GPU's driver reports for the same fault.
ILLEGAL_ADDRESS = "CUDA_ERROR_ILLEGAL_ADDRESS"
ILLEGAL_INSTRUCTION = "CUDA_ERROR_ILLEGAL_INSTRUCTION"
MISALIGNED_ADDRESS = "CUDA_ERROR_MISALIGNED_ADDRESS"
INVALID_PC = "CUDA_ERROR_INVALID_PC"
INVALID_PTX = "CUDA_ERROR_INVALID_PTX"
LAUNCH_FAILED = "CUDA_ERROR_LAUNCH_FAILED"
ASSERT = "CUDA_ERROR_ASSERT"

# What a GPU does not notice.
RACE = "RACE"
UNFINISHED_COPY = "UNFINISHED_COPY"
DEADLOCK = "DEADLOCK"
UNDEFINED = "UNDEFINED_BEHAVIOUR"

Remark = tuple[str, Instruction | None]


class KernelFault(Exception):
    """`deed` completes a sentence that starts with the thread: "reads 4 bytes at ...".

    The culprit is the running thread, at its current instruction, unless `by` names another.
    """

    def __init__(self, name: str, deed: str, *remarks: Remark) -> None:
        super().__init__(name, deed)
        self.name, self.deed, self.remarks = name, deed, remarks
        self.culprit: tuple[object, Instruction] | None = None

    def by(self, thread: object, instruction: Instruction) -> KernelFault:
        self.culprit = thread, instruction
        return self


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
