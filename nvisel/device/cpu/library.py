"""The functions that the driver gives every kernel: vprintf, malloc, free and __assertfail."""

from __future__ import annotations

import re
from collections.abc import Callable

from nvisel.device.cpu import faults
from nvisel.device.cpu.faults import KernelFault
from nvisel.device.cpu.memory import junk
from nvisel.device.cpu.threads import Thread
from nvisel.semantics.formats import F64
from nvisel.semantics.valuetypes import signed

_HEAP_BYTES = 8 << 20
_CONVERSION = re.compile(
    r"%([-+ #0]*)(\*|\d{0,4})(?:\.(\*|\d{0,4}))?(hh|h|ll|l|z|j|t|)([diouxXeEfFgGaAcsp%])"
)
_WIDEST_FIELD = 9999


def _string(thread: Thread, address: int) -> str:
    region, start = thread.locate("generic", address, 1, 1, "prints")
    end = region.data.find(0, start)
    if end < 0:
        raise KernelFault(
            faults.ILLEGAL_ADDRESS, f"prints a string that runs past the end of '{region.name}'"
        )
    return region.data[start:end].decode(errors="replace")


def _hexadecimal(number: float, precision: int | None) -> str:
    """C's %a."""
    digits, _, exponent = number.hex().partition("p")
    if not exponent:
        return digits
    sign, _, body = digits.partition("0x")
    places = len(body[2:].rstrip("0")) if precision is None else precision
    scaled = f"{round(float.fromhex(body) * 16 ** min(places, 13)):0{min(places, 13) + 1}x}".ljust(
        places + 1, "0"
    )
    return f"{sign}0x{scaled[0]}{'.' if places else ''}{scaled[1:]}p{exponent}"


def _print(thread: Thread, format: int, arguments: int) -> int:
    """Each argument is aligned to its size. As on a GPU, the result is the number of arguments."""
    if not format:
        return 0xFFFF_FFFF
    count, pointer_bytes = 0, 8 if thread.launch.windows.first_global >> 32 else 4

    def take(size: int) -> int:
        nonlocal arguments, count
        arguments += -arguments % size
        region, start = thread.locate("generic", arguments, size, size, "prints")
        arguments, count = arguments + size, count + 1
        return int.from_bytes(region.data[start : start + size], "little")

    def number(text: str) -> int:
        return max(-_WIDEST_FIELD, min(signed(take(4), 32), _WIDEST_FIELD)) if text == "*" else int(text or 0)

    def converted(match: re.Match[str]) -> str:
        flags, width_text, precision_text, length, kind = match.groups()
        if kind == "%":
            return "%"
        width = number(width_text)
        stated = -1 if precision_text is None else number(precision_text)
        flags, precision = flags + ("-" if width < 0 else ""), None if stated < 0 else stated
        field = f"%{flags}{abs(width) or ''}"
        limit = "" if precision is None else f".{precision}"
        if kind in "diouxX":
            size = 4 if length in ("", "h", "hh") else 8 if length in ("ll", "j") else pointer_bytes
            bits = {"h": 16, "hh": 8}.get(length, size * 8)
            value = take(size) % (1 << bits)
            if kind in "di":
                return f"{field}{limit}d" % signed(value, bits)
            if kind == "o" and "#" in flags:
                limit = f".{max(precision or 0, len(f'{value:o}') + bool(value))}"
            return f"{re.sub('[+ ]' if value and kind in 'xX' else '[+ #]', '', field)}{limit}{kind}" % value
        if kind in "aA":
            text = _hexadecimal(F64.decode(take(8)), precision)
            return f"{field}s" % (text.upper() if kind == "A" else text)
        if kind in "eEfFgG":
            return f"{field}{limit}{kind}" % F64.decode(take(8))
        if kind == "c":
            return f"{field}c" % (take(4) & 255)
        address = take(pointer_bytes)
        if kind == "p":
            return f"{field}s" % (hex(address) if address else "(nil)")
        return f"{field}{limit}s" % (_string(thread, address) if address else "(null)")

    thread.launch.output(_CONVERSION.sub(converted, _string(thread, format)))
    return count


def _allocate(thread: Thread, size: int) -> int:
    launch = thread.launch
    if launch.heap_bytes + size > _HEAP_BYTES:
        return 0
    start = launch.memories["global"].allocate("a block from malloc", junk(size), 16).start
    launch.heap[start] = size
    launch.heap_bytes += size
    return start


def _free(thread: Thread, address: int) -> int:
    launch = thread.launch
    if address in launch.heap:
        launch.heap_bytes -= launch.heap.pop(address)
        launch.memories["global"].free(address)
    elif address:
        raise KernelFault(faults.UNDEFINED, f"frees {address:#x}, which is not a live block from malloc")
    return 0


def _fail(thread: Thread, condition: int, file: int, line: int, function: int, character_size: int) -> int:
    place = f"{_string(thread, file)}:{line}, in {_string(thread, function)}"
    raise KernelFault(faults.ASSERT, f"fails the assertion `{_string(thread, condition)}` at {place}")


LIBRARY: dict[str, tuple[int, Callable[..., int]]] = {
    "vprintf": (2, _print),
    "malloc": (1, _allocate),
    "free": (1, _free),
    "__assertfail": (5, _fail),
}
"""Each with its number of parameters."""
