"""Conversions and tests of addresses, the dynamic stack, and the ways for a thread to stop."""

from __future__ import annotations

from nvisel.device.cpu import faults
from nvisel.device.cpu.decoding import Decoder, effect
from nvisel.device.cpu.faults import KernelFault
from nvisel.device.cpu.memory import FIRST_LOCAL, RANK_SHIFT
from nvisel.device.cpu.threads import Thread

_POINTERS = ("u32", "u64")


def _base(decoder: Decoder, space: str) -> int:
    return decoder.names.windows.bases["shared" if space == "generic" else space]


@effect("cvta")
def _convert(decoder: Decoder) -> None:
    sign, space, type = "-" if decoder.flag("to") else "+", decoder.space(), decoder.choice(_POINTERS)
    if space == "generic" or int(type[1:]) != decoder.names.pointer_bits:
        raise decoder.invalid(f"needs a state space and the type .u{decoder.names.pointer_bits}")
    result, source = decoder.operands(2)
    mask = (1 << int(type[1:])) - 1
    decoder.assign([(result, type)], f"{decoder.value(source, type)} {sign} {_base(decoder, space)} & {mask}")


@effect("isspacep")
def _test_space(decoder: Decoder) -> None:
    wanted = decoder.space()
    result, source = decoder.operands(2)

    def is_inside(thread: Thread, address: int) -> bool:
        space, offset = thread.launch.windows.split(address)
        if wanted == "shared":
            return space == "shared::cluster" and offset >> RANK_SHIFT == thread.block.rank
        return space == wanted or (wanted == "global" and space == "param")

    decoder.assign(
        [(result, "pred")], decoder.call(is_inside, decoder.value(source, f"u{decoder.names.pointer_bits}"))
    )


@effect("mapa")
def _map_address(decoder: Decoder) -> None:
    decoder.space("shared::cluster")
    type = decoder.choice(_POINTERS)
    result, source, rank = decoder.operands(3)
    others = f"{decoder.value(source, type)} & ~{15 << RANK_SHIFT}"
    decoder.assign([(result, type)], f"{others} | ({decoder.value(rank, 'u32')} & 15) << {RANK_SHIFT}")


@effect("getctarank")
def _rank(decoder: Decoder) -> None:
    decoder.space("shared::cluster")
    result, source = decoder.operands(2)
    decoder.assign(
        [(result, "u32")], f"{decoder.value(source, decoder.choice(_POINTERS))} >> {RANK_SHIFT} & 15"
    )


@effect("alloca")
def _allocate(decoder: Decoder) -> None:
    type = decoder.choice(_POINTERS)
    result, size, *alignment = decoder.operands(2, 1)
    least = max([8, *map(decoder.immediate, alignment)])
    decoder.assign([(result, type)], f"t.push('an alloca', {decoder.value(size, type)}, {least}).start")


@effect("stacksave")
def _save_stack(decoder: Decoder) -> None:
    decoder.assign([(decoder.operands(1)[0], decoder.choice(_POINTERS))], "t.memories['local'].top")


def _restore(thread: Thread, top: int) -> None:
    if not FIRST_LOCAL <= top <= thread.memories["local"].top:
        raise KernelFault(faults.UNDEFINED, f"restores the stack to {top:#x}, which no live stacksave gave")
    thread.pop(top)


@effect("stackrestore")
def _restore_stack(decoder: Decoder) -> None:
    decoder.do(_restore, decoder.value(decoder.operands(1)[0], decoder.choice(_POINTERS)))


@effect("exit")
def _exit(decoder: Decoder) -> None:
    decoder.lines.append("t.frames.clear(); return")


@effect("nanosleep")
def _sleep(decoder: Decoder) -> None:
    decoder.value(decoder.operands(1)[0], decoder.choice(["u32"]))
    decoder.lines.append("yield t.pause()")


@effect("trap", "brkpt")
def _trap(decoder: Decoder) -> None:
    def stop(thread: Thread) -> None:
        raise KernelFault(faults.LAUNCH_FAILED, f"executes {decoder.instruction.mnemonic}")

    decoder.do(stop)
