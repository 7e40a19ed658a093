"""Accesses to shared memory in; a fault out if two conflict and nothing orders them.

Order is happens-before, by vector clocks, so a verdict does not depend on how threads were scheduled.
An asynchronous copy's access is ordered before nothing until the copy has been waited for.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Protocol

from nvisel.device.cpu import faults
from nvisel.device.cpu.faults import KernelFault
from nvisel.ptx.syntax import Instruction

Clock = dict[object, int]
"""For threads and mbarriers, the latest of their times that is known to be past. Threads share clocks, so
one that has been handed out is never changed."""


class Clocked(Protocol):
    """A thread, with its own time and what it knows of others'."""

    time: int
    known: Clock


class Releases:
    """What has been published to one phase of a barrier, or through one flag."""

    __slots__ = ("_acquired", "clock")

    def __init__(self) -> None:
        self.clock: Clock = {}
        self._acquired: dict[int, tuple[Clock, Clock]] = {}
        """By the identity of a thread's clock: that clock, and what it becomes on acquiring."""

    def merge(self, clock: Clock) -> None:
        if id(clock) not in self._acquired:
            self._acquired[id(clock)] = clock, self.clock
            _merge(self.clock, clock)

    def release(self, thread: Clocked) -> None:
        if id(thread.known) not in self._acquired:
            self.merge(thread.known)
        self.clock[thread] = thread.time
        thread.time += 1

    def acquire(self, thread: Clocked) -> None:
        """Order everything released before this thread's next step. Nothing may be released afterwards."""
        known = thread.known
        if id(known) not in self._acquired:
            joined = _merge(dict(self.clock), known)
            self._acquired[id(known)], self._acquired[id(joined)] = (known, joined), (joined, joined)
        thread.known = self._acquired[id(known)][1]


def _merge(into: Clock, other: Clock) -> Clock:
    into.update(
        {agent: time for agent, time in other.items() if into.get(agent, 0) < time} if into else other
    )
    return into


class Access:
    """It happens before a thread's next step if that thread is `agent`, or knows `agent`'s `time`.

    Strong accesses, which are the atomic and the volatile ones, do not race with each other.
    """

    __slots__ = ("agent", "instruction", "is_copy", "is_strong", "thread", "time")

    def __init__(self, thread: Clocked, instruction: Instruction, is_strong: bool = False) -> None:
        self.thread, self.instruction, self.is_strong = thread, instruction, is_strong
        self.agent: object = thread
        self.time = thread.time
        self.is_copy = False

    @classmethod
    def of_copy(cls, thread: Clocked, instruction: Instruction, is_strong: bool = False) -> Access:
        access = cls(thread, instruction, is_strong)
        access.agent, access.is_copy = None, True
        return access

    def finish(self, agent: object, time: int) -> None:
        """Mark a copy as done, for every thread that knows this time of this agent."""
        if self.agent is None:
            self.agent, self.time = agent, time

    def precedes(self, thread: Clocked) -> bool:
        return self.agent is thread or thread.known.get(self.agent, 0) >= self.time


_Accesses = dict[object, Access]


class _History:
    """The accesses to one granule that a later one may race with, by thread or copy."""

    __slots__ = ("reads", "updates", "writes")

    def __init__(self, writes: _Accesses, updates: _Accesses, reads: _Accesses) -> None:
        self.writes = writes
        """The last plain write. Several that wrote the same value are as good as each other."""
        self.updates = updates
        """The strong writes since."""
        self.reads = reads


class Shadow:
    """The history of one variable. Granules are as large as every access so far allows.

    While it is quiet, no write is left that a read could race with. A plain read may then just add its
    thread, time, instruction, address and size to `unchecked`, which is looked at only if a write comes.
    """

    __slots__ = ("_address", "_copies", "_granules", "_name", "_shift", "is_quiet", "unchecked")

    def __init__(self, name: str, address: int) -> None:
        self._name, self._address, self._shift = name, address, 4
        self._granules: dict[int, _History] = {}
        self._copies: dict[Access, None] = {}
        self.is_quiet = True
        self.unchecked: list[Any] = []

    def forget(self, clock: Clock) -> None:
        """Drop the history that a barrier with this clock has ordered before every thread."""
        self.unchecked.clear()
        self._copies = {each: None for each in self._copies if clock.get(each.agent, 0) < each.time}
        if not self._copies:
            self._granules, self.is_quiet = {}, True

    def catch_up(self) -> None:
        fields = iter(self.unchecked)
        for thread, time, instruction, address, size in zip(*[fields] * 5, strict=True):
            access = Access(thread, instruction)
            access.time = time
            self.read(access, address - self._address, size)
        self.unchecked.clear()

    def _refine(self, bounds: int) -> None:
        shift = (bounds & -bounds).bit_length() - 1
        parts, self._shift = 1 << self._shift - shift, shift
        self._granules = {
            index * parts + part: _History(dict(history.writes), dict(history.updates), dict(history.reads))
            for index, history in self._granules.items()
            for part in range(parts)
        }

    def read(self, access: Access, start: int, size: int) -> None:
        if (start | size) & (1 << self._shift) - 1:
            self._refine(start | size)
        thread, granules, shift = access.thread, self._granules, self._shift
        if access.is_copy:
            self._copies[access] = None
        for index in range(start >> shift, start + size >> shift):
            history = granules.get(index) or granules.setdefault(index, _History({}, {}, {}))
            if history.writes and thread not in history.writes:
                for write in history.writes.values():
                    if write.precedes(thread):
                        break
                else:
                    raise self._conflict(access, "reads", write, "wrote", index)
            if history.updates and not access.is_strong:
                self._check(access, "reads", history.updates.values(), "wrote", index)
            history.reads[access if access.is_copy else thread] = access

    def write(self, access: Access, start: int, size: int, changes: bool = True) -> None:
        if self.unchecked:
            self.catch_up()
        if (start | size) & (1 << self._shift) - 1:
            self._refine(start | size)
        thread, granules, shift = access.thread, self._granules, self._shift
        key, self.is_quiet = access if access.is_copy else thread, False
        if access.is_copy:
            self._copies[access] = None
        for index in range(start >> shift, start + size >> shift):
            if index not in granules and not access.is_strong:
                granules[index] = _History({key: access}, {}, {})
                continue
            history = granules.get(index) or granules.setdefault(index, _History({}, {}, {}))
            last = next(reversed(history.writes.values()), None)
            if last and not (changes or last.is_copy or history.updates or last.precedes(thread)):
                history.writes[key] = access
                continue
            self._check(access, "writes", history.writes.values(), "wrote", index)
            self._check(access, "writes", history.reads.values(), "read", index)
            if access.is_strong:
                history.updates[key] = access
            else:
                self._check(access, "writes", history.updates.values(), "wrote", index)
                history.writes, history.updates, history.reads = {key: access}, {}, {}

    def _check(self, access: Access, does: str, earlier: Iterable[Access], did: str, index: int) -> None:
        for other in earlier:
            if not (other.precedes(access.thread) or (other.is_strong and access.is_strong)):
                raise self._conflict(access, does, other, did, index)

    def _conflict(self, access: Access, does: str, other: Access, did: str, index: int) -> KernelFault:
        does = f"starts a copy that {does}" if access.is_copy else does
        deed = f"{does} byte {index << self._shift} of '{self._name}'"
        if not other.is_copy:
            deed += f", which {other.thread} {did} with no barrier in between"
            return KernelFault(faults.RACE, deed, (f"{other.thread} {did} it here", other.instruction))
        started = f"{other.thread} started that copy here", other.instruction
        if other.agent is None:
            unawaited = "no thread has waited for it"
        else:
            unawaited = "another thread has waited for it, but no barrier tells this one"
        deed += f", which a copy has yet to {'fill' if did == 'wrote' else 'read'}: {unawaited}"
        return KernelFault(faults.UNFINISHED_COPY, deed, started)
