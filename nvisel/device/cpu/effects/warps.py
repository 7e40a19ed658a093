"""What the lanes of a warp do together: shuffles, votes, matches, reductions and `bar.warp.sync`.

Lanes run independently, and meet only where an instruction makes them. Of these, only the barrier orders
memory.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from nvisel.device.cpu import faults
from nvisel.device.cpu.decoding import Decoder, effect, parts
from nvisel.device.cpu.faults import KernelFault
from nvisel.device.cpu.memory import junk
from nvisel.device.cpu.races import Releases
from nvisel.device.cpu.threads import ALL_LANES, WARP, Thread, Warp
from nvisel.ptx.atomics import combined
from nvisel.ptx.syntax import Operand
from nvisel.semantics.numbers import NUMBERS

Members = dict[Thread, Any]
"""The lanes at a meeting, and what each brought."""
Finish = Callable[[Members], None]


class _Meeting:
    def __init__(self, warp: Warp, key: tuple[object, int], finish: Finish) -> None:
        self._warp, self._key, self._finish = warp, key, finish
        self.members: Members = {}
        self.missing = key[1]

    def reconsider(self) -> None:
        if not self.missing & self._warp.live:
            del self._warp.meetings[self._key]
            self._finish(self.members)

    def awaited(self) -> str:
        lanes = self.missing & self._warp.live
        who = faults.counted(lanes.bit_count(), "more lane")
        return f"for {who} of warp {self._warp.number}, those of the mask {lanes:#010x}"


def meet(kind: object, finish: Finish, thread: Thread, mask: int, brought: object) -> None:
    """Wait until each live lane of the mask has come with the same kind and mask. `finish` wakes them."""
    warp, key = thread.warp, (kind, mask)
    if not mask >> thread.lane & 1:
        deed = f"is lane {thread.lane}, which its own member mask {mask:#010x} leaves out"
        raise KernelFault(faults.ILLEGAL_INSTRUCTION, deed)
    meeting = warp.meetings.get(key)
    if not isinstance(meeting, _Meeting):
        meeting = warp.meetings[key] = _Meeting(warp, key, finish)
    meeting.members[thread], thread.obstacle = brought, meeting
    meeting.missing ^= 1 << thread.lane
    if not meeting.missing & warp.live:
        meeting.reconsider()


def _among_active(decoder: Decoder, finish: Finish, brought: str) -> str:
    """With no mask, the members are the lanes that stand at this instruction once the rest have stopped."""
    place, groups = decoder.instruction.span.start, dict[Warp, Members]()

    def stop(thread: Thread, value: object) -> None:
        warp = thread.warp
        groups.setdefault(warp, {})[thread] = value
        warp.converging[place] = lambda: finish(groups.pop(warp))
        thread.launch.converging[warp] = None

    return decoder.wait(stop, brought)


def _together(decoder: Decoder, finish: Finish, brought: str, *mask: Operand) -> str:
    if not mask:
        return _among_active(decoder, finish, brought)
    return decoder.wait(
        partial(meet, decoder.instruction.opcode, finish), decoder.value(mask[0], "b32"), brought
    )


def _assign(decoder: Decoder, result: Operand, expression: str) -> None:
    """For `d` or `d|p`, from a pair."""
    results = [*zip(parts(result), ("b32", "pred"), strict=False)]
    decoder.assign(results, expression if len(results) > 1 else f"({expression})[0]")


def _mask_of(members: Members, test: Callable[[Any], object] = lambda brought: True) -> int:
    return sum(1 << thread.lane for thread, brought in members.items() if test(brought))


def _tell_all(members: Members, answer: object) -> None:
    for thread in members:
        thread.wake(answer)


@effect("shfl")
def _shuffle(decoder: Decoder) -> None:
    mode = decoder.choice(("up", "down", "bfly", "idx"))
    decoder.choice(["b32"])
    result, value, lane, limits, *mask = decoder.operands(4 + decoder.flag("sync"))
    undefined = int.from_bytes(junk(4))

    def finish(members: Members) -> None:
        offered = {thread.lane: brought[0] for thread, brought in members.items()}
        for thread, (own, step, packed) in members.items():
            here, step, segment = thread.lane, step % WARP, packed >> 8 & 31
            first = here & segment
            bound = first | packed & 31 & ~segment
            source = {
                "up": here - step,
                "down": here + step,
                "bfly": here ^ step,
                "idx": first | step & ~segment,
            }[mode]
            in_range = source >= bound if mode == "up" else source <= bound
            thread.wake((offered.get(source, undefined) if in_range else own, in_range))

    brought = f"({', '.join(decoder.value(each, 'b32') for each in (value, lane, limits))})"
    _assign(decoder, result, _together(decoder, finish, brought, *mask))


@effect("vote")
def _vote(decoder: Decoder) -> None:
    mode = decoder.choice(("all", "any", "uni", "ballot"))
    type = decoder.choice(["b32" if mode == "ballot" else "pred"])
    result, value, *mask = decoder.operands(2 + decoder.flag("sync"))

    def finish(members: Members) -> None:
        ayes, everyone = _mask_of(members, bool), _mask_of(members)
        outcomes = {"all": ayes == everyone, "any": ayes != 0, "uni": ayes in (0, everyone), "ballot": ayes}
        _tell_all(members, outcomes[mode])

    decoder.assign([(result, type)], _together(decoder, finish, decoder.value(value, "pred"), *mask))


@effect("match")
def _match(decoder: Decoder) -> None:
    mode, type = decoder.choice(("any", "all")), decoder.choice(("b32", "b64"))
    decoder.choice(["sync"])
    result, value, mask = decoder.operands(3)

    def finish(members: Members) -> None:
        agree = len(set(members.values())) == 1
        for thread, own in members.items():
            alike = sum(1 << other.lane for other, theirs in members.items() if theirs == own)
            thread.wake((alike if agree or mode == "any" else 0, agree))

    _assign(decoder, result, _together(decoder, finish, decoder.value(value, type), mask))


@effect("redux.sync")
def _reduce(decoder: Decoder) -> None:
    operation = decoder.choice(("add", "min", "max", "and", "or", "xor"))
    type = decoder.choice(("u32", "s32") if operation in ("add", "min", "max") else ["b32"])
    result, value, mask = decoder.operands(3)

    def finish(members: Members) -> None:
        _tell_all(
            members, reduce(lambda a, b: combined(NUMBERS, operation, type, False, a, b), members.values())
        )

    decoder.assign([(result, type)], _together(decoder, finish, decoder.value(value, type), mask))


@effect("elect.sync")
def _elect(decoder: Decoder) -> None:
    result, mask = decoder.operands(2)

    def finish(members: Members) -> None:
        leader = min(thread.lane for thread in members)
        for thread in members:
            thread.wake((leader, thread.lane == leader))

    _assign(decoder, result, _together(decoder, finish, "0", mask))


@effect("activemask")
def _active_mask(decoder: Decoder) -> None:
    result = decoder.operands(1)[0], decoder.choice(["b32"])
    decoder.assign([result], _together(decoder, lambda members: _tell_all(members, _mask_of(members)), "0"))


def _synchronise(members: Members) -> None:
    releases = Releases()
    for thread in members:
        releases.release(thread)
    for thread in members:
        releases.acquire(thread)
        thread.wake()


@effect("bar.warp.sync")
def _warp_barrier(decoder: Decoder) -> None:
    decoder.assign([], _together(decoder, _synchronise, "0", *decoder.operands(1)))


def whole_warp(decoder: Decoder, act: Callable[[list[Thread], list[Any]], list[Any]], brought: str) -> str:
    """For `.sync.aligned`: all 32 lanes meet at this very instruction. `act` gives each lane's answer."""
    instruction = decoder.instruction
    decoder.choice(["sync"])
    decoder.ignore("aligned")

    def finish(members: Members) -> None:
        lanes = sorted(members, key=lambda thread: thread.lane)
        if len(lanes) < WARP:
            deed = f"needs all {WARP} lanes of its warp here, but it has only {len(lanes)}"
            raise KernelFault(faults.UNDEFINED, deed).by(lanes[0], instruction)
        for thread, answer in zip(lanes, act(lanes, [members[each] for each in lanes]), strict=True):
            thread.wake(answer)

    return decoder.wait(partial(meet, finish, finish), str(ALL_LANES), brought)
