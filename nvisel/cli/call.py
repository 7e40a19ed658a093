"""`nvisel call`: PTX, a function's name and the bits of its arguments in; the bits that it returns out."""

from __future__ import annotations

import argparse
import re

from nvisel.cli.parser import Parser
from nvisel.device.cpu.execution import call
from nvisel.diagnostics import Source
from nvisel.ptx.reader import read_ptx
from nvisel.semantics.valuetypes import unsigned


def _argument(text: str) -> int | bytearray:
    parts = re.fullmatch(r"(?:mem(8|16|32|64|128)=)?(-?(?:0[xX][0-9a-fA-F]{1,256}|0|[1-9][0-9]{0,40}))", text)
    if not parts:
        raise argparse.ArgumentTypeError(f"'{text}' is neither an integer nor a pointer such as mem32=0x1")
    number, width = int(parts[2], 0), int(parts[1] or 0)
    return bytearray(unsigned(number, width).to_bytes(width // 8, "little")) if width else number


def main(arguments: list[str]) -> int:
    parser = Parser("call", "Run one function of a PTX file on the CPU, in one thread.")
    parser.add_argument("file", metavar="FILE", help="PTX; - for standard input")
    parser.add_argument("function", metavar="FUNCTION")
    parser.add_argument(
        "arguments",
        nargs="*",
        type=_argument,
        metavar="BITS",
        help="an argument's bits as an integer; or mem32=BITS, for a pointer to that much global memory",
    )
    parser.add_argument(
        "--bits", type=int, choices=range(1, 129), metavar="N", help="keep the result's low N"
    )
    given = parser.parse_intermixed_args(arguments)
    result = call(read_ptx(Source.read(given.file)), given.function, given.arguments)
    if result is not None:
        print(f"result={unsigned(result, given.bits) if given.bits else result:#x}")
    for each in given.arguments:
        if isinstance(each, bytearray):
            print(f"mem{8 * len(each)}={int.from_bytes(each, 'little'):#x}")
    return 0
