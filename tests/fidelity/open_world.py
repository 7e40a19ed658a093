"""Runs any PTX function on the CPU executor, whatever it points to or calls, and gives all that it did.

Memory that no variable holds exists everywhere, with seeded content. A call with no body, a recursive call,
and an instruction that the executor lacks are recorded with their operands, and give seeded results.
"""

import hashlib
import random
import re
import struct
from collections import Counter
from contextlib import ExitStack
from functools import cache
from unittest.mock import patch

from nvisel.device.cpu import faults, memory, program, translation
from nvisel.device.cpu.decoding import parts
from nvisel.device.cpu.execution import _run
from nvisel.device.cpu.library import LIBRARY
from nvisel.device.cpu.threads import Block, Thread
from nvisel.device.job import Job, LaunchError
from nvisel.diagnostics import NotModelledError
from nvisel.ptx.syntax import Integer, Name, names_in

PAGE = 4096
MOST_CALLS = 200
"""Of one thread. A function that never ends is compared by these."""
_DEEPEST_CALL = 16
_FILLINGS = {
    "floats": lambda rng: struct.pack("<f", rng.uniform(-4, 4)),
    "halves": lambda rng: struct.pack("<2e", rng.uniform(-2, 2), rng.uniform(-2, 2)),
    "counts": lambda rng: struct.pack("<i", rng.randrange(1, 8)),
    "bits": lambda rng: rng.randbytes(4),
}
KINDS = tuple(_FILLINGS)


class _Enough(Exception):
    pass


@cache
def filling(kind, *place):
    rng = random.Random(repr((kind, place)))
    return b"".join(_FILLINGS[kind](rng) for _ in range(PAGE // 4))


def filled(kind, name, size):
    return (filling(kind, name) * (size // PAGE + 1))[:size]


def _as_bytes(number):
    return number.to_bytes(max(number.bit_length() + 7 >> 3, 256), "little")


class World:
    """One run. `seen` then holds bytes, by what they are: a result, a page, an argument of a call..."""

    def __init__(self, kind, junk, answer):
        """`answer` takes a callee's name and a seed, and gives a result of its type, if that is known."""
        self.kind, self.junk, self.answer = kind, junk, answer
        self.seen, self.pages, self.calls = {}, {}, Counter()
        self.first = self.program = None
        self.opaque = set()
        self.is_misaligned = False

    def run(self, module, name, arguments, geometry, seconds):
        """Raises LaunchError for a fault, other than one that the function asks for."""
        variables = {
            name: each._replace(external=False, elements=each.elements or PAGE)
            if each.external and each.space != "shared"
            else each
            for name, each in module.variables.items()
        }
        self.external = {name for name, each in module.variables.items() if each.external}
        self.entry = name
        used_by, text = program.variables_used_by, []
        with ExitStack() as stack:
            for owner, attribute in (
                (Thread, "locate"),
                (Block, "__init__"),
                (program.Program, "call"),
                (program.Program, "routine"),
                (translation, "_effect"),
            ):
                stack.enter_context(self._wrapping(owner, attribute))
            stack.enter_context(patch.object(memory, "JUNK", self.junk))
            everything = lambda *given: [*{*variables.values(), *used_by(*given)}]  # noqa: E731
            stack.enter_context(patch.object(program, "variables_used_by", everything))
            job = Job("", name, geometry, tuple(arguments), (), seconds)
            try:
                results = _run(module._replace(variables=variables), job, [], tuple, None, text.append)
            except _Enough:
                return self
            except LaunchError as fault:
                if fault.name != faults.ASSERT and "executes trap" not in str(fault):
                    raise
                self.seen["ending",] = fault.name.encode()
                return self
        if results:
            self.seen["result",] = _as_bytes(results[0])
        if text:
            self.seen["printed",] = hashlib.sha1("".join(sorted(text)).encode(errors="replace")).digest()
        for key, region in self.pages.items():
            self.seen["page", *key] = bytes(region.data)
        for region in (
            *self.first.launch.memories["global"].regions[1:],
            *self.first.block.shared.regions[1:],
        ):
            if region.data != self.initial.get(region.start, region.data):
                self.seen["variable", region.name] = bytes(region.data)
        return self

    def value(self, key):
        """Also of what this run left as it was."""
        if key[0] == "page":
            return self.seen.get(key, filling(self.kind, *key[1:]))
        return self.seen.get(key, self.initial.get(key[1]) if key[0] == "variable" else None)

    @property
    def has_effect(self):
        return any(key[0] != "page" or self.seen[key] != filling(self.kind, *key[1:]) for key in self.seen)

    def _wrapping(self, owner, attribute):
        original, own = getattr(owner, attribute), getattr(self, f"on_{attribute.strip('_')}")
        return patch.object(owner, attribute, lambda *given: own(original, *given))

    def on_init(self, original, block, *given):
        original(block, *given)
        for region in block.shared.regions[1:]:
            region.data[:] = filled(self.kind, region.name, region.size)

    def on_routine(self, original, loaded, *given):
        def start(thread, *arguments):
            if not self.first:
                self.first, self.initial = thread, {}
                for space in ("global", "const", "shared"):
                    for region in thread.memories[space].regions[1:]:
                        if region.name in self.external:
                            region.data[:] = filled(self.kind, region.name, region.size)
                        self.initial[region.start] = self.initial[region.name] = bytes(region.data)
            return routine(thread, *arguments)

        routine = original(loaded, *given)
        return start

    def on_locate(self, original, thread, space, address, size, alignment, does):
        self.is_misaligned |= bool(address % alignment)
        try:
            return original(thread, space, address, size, 1, does)
        except faults.KernelFault as fault:
            past = re.search(r"at offset \d+ of '(.*)'", fault.deed)
            if past and past[1] not in self.external:
                raise
        if space == "generic":
            space, address = thread.launch.windows.split(address)
        key = space.partition(":")[0], address // PAGE
        if address % PAGE + size > PAGE:
            raise faults.KernelFault(faults.MISALIGNED_ADDRESS, "reaches across two pages")
        if key not in self.pages:
            self.pages[key] = memory.Region("global", "", 0, bytearray(filling(self.kind, *key)))
        return self.pages[key], address % PAGE

    def _record(self, thread, name, operands):
        """Gives the how-manieth it is of its thread. Where a frame lies is the compiler's own choice."""
        who = thread.block.index, thread.index
        number = self.calls[who] = self.calls[who] + 1
        self.seen["call", who, number] = name.encode()
        for at, operand in enumerate(operands):
            is_local = operand.bit_length() <= 64 and thread.launch.windows.split(operand)[0] == "local"
            self.seen["argument", who, number, name, at] = b"local" if is_local else _as_bytes(operand)
        if number == MOST_CALLS:
            raise _Enough
        return number

    def on_call(self, original, loaded, thread, address, *arguments):
        function = loaded._functions.get(address)
        name = function.name if function else hex(address)
        is_known = function and (function.body or (name in LIBRARY and name != "free"))
        is_recursive = name == self.entry or len(thread.frames) > _DEEPEST_CALL
        if is_known and not is_recursive and len(function.parameters) == len(arguments):
            return original(loaded, thread, address, *arguments)
        number = self._record(thread, name, arguments)
        result = self.answer(name, number) or filling(self.kind, number)
        size = function.results[0].size if function and function.results else PAGE
        return program._returning(int.from_bytes(result[:size], "little"))

    def on_effect(self, original, decoder):
        instruction = decoder.instruction
        try:
            return original(decoder)
        except NotModelledError:
            decoder.modifiers.clear()
        self.opaque.add(instruction.mnemonic)
        first, *others = instruction.operands or [None]
        is_result = others and all(isinstance(each, Name) for each in parts(first))

        def typed(operands):
            symbols = [(each, decoder.names.symbol(each)) for each in names_in(operands) if each.name != "_"]
            return [
                (each, f"b{symbol.bits or 64}" if symbol.bits != 1 else "pred") for each, symbol in symbols
            ]

        results = typed([first]) if is_result else []
        accumulates = instruction.opcode.startswith("wgmma.mma_async")
        inputs = typed(others if is_result and not accumulates else instruction.operands)
        name = " ".join(
            [instruction.opcode, *(str(each.value) for each in others if isinstance(each, Integer))]
        )

        def perform(thread, *operands):
            shared = hashlib.sha1(b"".join(each.data for each in thread.block.shared.regions)).digest()
            number = self._record(thread, name, [*operands, int.from_bytes(shared) * accumulates])
            words = struct.unpack_from(f"<{2 * len(results)}I", filling(self.kind, number))
            return [
                word % 2 if type == "pred" else word % 2 ** int(type[1:])
                for word, (_, type) in zip(words, results, strict=False)
            ]

        called = decoder.call(perform, *(decoder.value(*each) for each in inputs))
        return decoder.assign(results, f"{called}[0]" if len(results) == 1 else called)
