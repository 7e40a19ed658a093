"""mbarriers. A copy that reports to one lands only when a thread is waiting there.

So a thread's first test of an incomplete phase fails; from its second on, the thread is taken to be waiting.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

from nvisel.device.cpu import faults
from nvisel.device.cpu.decoding import Decoder, effect
from nvisel.device.cpu.effects.accesses import ORDERINGS, SCOPES
from nvisel.device.cpu.faults import KernelFault, counted
from nvisel.device.cpu.memory import RANK_SHIFT
from nvisel.device.cpu.races import Access, Releases
from nvisel.device.cpu.threads import Block, Copy, Launch, Thread
from nvisel.ptx.syntax import Instruction

_COUNT_BITS = 20
_MOST = (1 << _COUNT_BITS) - 1


class MBarrier:
    def __init__(self, launch: Launch, name: str, count: int) -> None:
        self._launch, self._name = launch, name
        self.expected = self.pending = count
        self.phase = self._announced = self._delivered = 0
        self.releases, self._completed = Releases(), Releases()
        self.incoming: deque[Callable[[], None]] = deque()
        self._asked: set[Thread] = set()
        self._waiters: list[Thread] = []

    def expect(self, size: int) -> None:
        self._announced += size
        if self._announced - self._delivered > _MOST:
            raise KernelFault(faults.UNDEFINED, f"makes {self._name} expect more than {_MOST} bytes")

    def complete(self, size: int) -> None:
        self._delivered += size
        self._advance()

    def receive(self, copy: Copy) -> None:
        def land() -> None:
            copy.land()
            copy.finish(self, self.phase + 1)
            self.complete(copy.size)

        self.incoming.append(land)

    def arrive(self, count: int) -> None:
        if not 0 < count <= self.pending:
            deed = (
                f"arrives {counted(count, 'time')} at {self._name}, whose phase has room for {self.pending}"
            )
            raise KernelFault(faults.LAUNCH_FAILED, deed)
        self.pending -= count
        self._advance()

    def _advance(self) -> None:
        self._launch.arrivals += 1
        if self.pending or self._announced != self._delivered:
            return
        self.phase += 1
        self.pending, self._announced, self._delivered = self.expected, 0, 0
        self.releases.merge(self._completed.clock)
        self.releases.clock[self] = self.phase
        self.releases, self._completed = Releases(), self.releases
        self._asked.clear()
        self._answer(True)

    def _answer(self, is_complete: bool) -> None:
        self._launch.polled.pop(self, None)
        waiters, self._waiters = self._waiters, []
        for thread in waiters:
            if is_complete:
                self._completed.acquire(thread)
            thread.wake(is_complete)

    def test(self, thread: Thread, parity: int) -> None:
        if parity != self.phase & 1:
            self._completed.acquire(thread)
            thread.wake(True)
        elif thread in self._asked:
            self._waiters.append(thread)
            self._launch.polled[self], thread.obstacle = None, self
        else:
            self._asked.add(thread)
            thread.wake(False)

    def deliver(self) -> None:
        while self._waiters and self.incoming:
            self.incoming.popleft()()

    def disappoint(self) -> None:
        self._answer(False)

    def awaited(self) -> str:
        owed = self._announced - self._delivered
        sizes = f"it expects {self._announced}, and copies bring {self._delivered}"
        problems = (
            [f"lacks {self.pending} of its {counted(self.expected, 'arrival')}"] if self.pending else []
        )
        if owed:
            problems.append(
                f"is missing {owed} bytes: {sizes}" if owed > 0 else f"has {-owed} bytes too many: {sizes}"
            )
        return f"for phase {self.phase} of {self._name}, which {' and '.join(problems)}"


def _owner(thread: Thread, space: str, address: int, access: Access) -> tuple[Block, int, str]:
    """The block that holds an mbarrier, the address there, and a name. Making or ending one is a write."""
    region, start = thread.locate(space, address, 8, 8, "uses an mbarrier of")
    if not region.shadow:
        raise KernelFault(faults.ILLEGAL_INSTRUCTION, f"uses an mbarrier in {region.space} memory")
    (region.shadow.read if access.is_strong else region.shadow.write)(access, start, 8)
    name = f"the mbarrier '{region.name}{f'+{start}' if start else ''}'"
    return thread.block.cluster.blocks[region.start >> RANK_SHIFT], region.start + start, name


def mbarrier_at(thread: Thread, space: str, address: int, instruction: Instruction) -> MBarrier:
    block, address, name = _owner(thread, space, address, Access(thread, instruction, True))
    barrier = block.mbarriers.get(address)
    if not isinstance(barrier, MBarrier):
        raise KernelFault(
            faults.UNDEFINED, f"uses {name} of block {block.index}, which has not been initialised"
        )
    return barrier


def _space(decoder: Decoder) -> str:
    decoder.choice(["b64"])
    decoder.ignore(*ORDERINGS, *SCOPES)
    return decoder.space("shared", "shared::cluster")


@effect("mbarrier.init", "mbarrier.inval")
def _initialise(decoder: Decoder) -> None:
    instruction, space = decoder.instruction, _space(decoder)
    address, *counts = decoder.operands(2 if instruction.modifiers[0] == "init" else 1)

    def initialise(thread: Thread, at: int, count: int | None = None) -> None:
        block, at, name = _owner(thread, space, at, Access(thread, instruction))
        if count is None:
            block.mbarriers.pop(at, None)
        elif 0 < count <= _MOST:
            block.mbarriers[at] = MBarrier(thread.launch, name, count)
        else:
            raise KernelFault(
                faults.UNDEFINED, f"gives {name} a count of {count}, which is not from 1 to {_MOST}"
            )

    decoder.do(initialise, decoder.address(address, space), *(decoder.value(each, "u32") for each in counts))


@effect("mbarrier.arrive", "mbarrier.arrive_drop")
def _arrive(decoder: Decoder) -> None:
    instruction, space = decoder.instruction, _space(decoder)
    expects, must_not_complete = decoder.flag("expect_tx"), decoder.flag("noComplete")
    result, address, *number = decoder.operands(3) if expects or must_not_complete else decoder.operands(2, 1)

    def arrive(thread: Thread, at: int, given: int = 1) -> int:
        """The state has the phase above the count that was pending."""
        barrier, count = mbarrier_at(thread, space, at, instruction), 1 if expects else given
        phase, state = barrier.phase, barrier.phase << _COUNT_BITS | barrier.pending
        barrier.expect(given if expects else 0)
        barrier.expected -= count if instruction.modifiers[0] == "arrive_drop" else 0
        barrier.releases.release(thread)
        barrier.arrive(count)
        if must_not_complete and barrier.phase != phase:
            raise KernelFault(
                faults.UNDEFINED, "completes a phase with an arrival that is marked .noComplete"
            )
        return state

    arguments = decoder.address(address, space), *(decoder.value(each, "u32") for each in number)
    decoder.assign([(result, "b64")], decoder.call(arrive, *arguments))


@effect("mbarrier.expect_tx", "mbarrier.complete_tx")
def _count_bytes(decoder: Decoder) -> None:
    instruction, space = decoder.instruction, _space(decoder)
    address, size = decoder.operands(2)
    count = MBarrier.expect if instruction.modifiers[0] == "expect_tx" else MBarrier.complete

    def change(thread: Thread, at: int, given: int) -> None:
        count(mbarrier_at(thread, space, at, instruction), given)

    decoder.do(change, decoder.address(address, space), decoder.value(size, "u32"))


@effect("mbarrier.test_wait", "mbarrier.try_wait")
def _test(decoder: Decoder) -> None:
    instruction, space = decoder.instruction, _space(decoder)
    result, address, phase, *_ = decoder.operands(3, 1)
    parity = (
        decoder.value(phase, "u32")
        if decoder.flag("parity")
        else f"{decoder.value(phase, 'b64')} >> {_COUNT_BITS}"
    )

    def test(thread: Thread, at: int, given: int) -> None:
        mbarrier_at(thread, space, at, instruction).test(thread, given & 1)

    decoder.assign([(result, "pred")], decoder.wait(test, decoder.address(address, space), parity))


@effect("mbarrier.pending_count")
def _pending_count(decoder: Decoder) -> None:
    result, state = decoder.operands(2)
    decoder.assign([(result, "u32")], f"{decoder.value(state, decoder.choice(['b64']))} & {_MOST}")
