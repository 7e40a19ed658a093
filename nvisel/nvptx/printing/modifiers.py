"""The operand printers that turn an immediate into part of a mnemonic, by PrintMethod and modifier.

The numbers are those of LLVM 21's enumerations, which the `.td` files and the stand-ins both use.
A printer raises KeyError for a number that means nothing to it.
"""

from __future__ import annotations

from collections.abc import Callable

Printer = Callable[[int], str]


def _table(spellings: dict[int, str]) -> Printer:
    return spellings.__getitem__


def _in_order(*spellings: str) -> Printer:
    return _table(dict(enumerate(spellings)))


def _flag(mask: int, spelling: str) -> Printer:
    return lambda value: spelling if value & mask else ""


_ROUNDING = _in_order("", ".rni", ".rzi", ".rmi", ".rpi", ".rn", ".rz", ".rm", ".rp", ".rna")
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")

MODIFIER_PRINTERS: dict[tuple[str, str], Printer] = {
    ("printCvtMode", "base"): lambda mode: _ROUNDING(mode & 0x0F),
    ("printCvtMode", "ftz"): _flag(0x10, ".ftz"),
    ("printCvtMode", "sat"): _flag(0x20, ".sat"),
    ("printCvtMode", "relu"): _flag(0x40, ".relu"),
    ("printFTZFlag", ""): _flag(-1, ".ftz"),
    ("printCmpMode", "FCmp"): _in_order(*_COMPARISONS, *(f"{name}u" for name in _COMPARISONS), "num", "nan"),
    ("printCmpMode", "ICmp"): _in_order(*_COMPARISONS, *_COMPARISONS),
    ("printCmpMode", "IType"): _in_order(*"bbssss", *"bbuuuu"),
    ("printLdStCode", "sem"): _table(
        {0: "", 2: ".relaxed", 4: ".acquire", 5: ".release", 8: ".volatile", 9: ".mmio.relaxed"}
    ),
    ("printLdStCode", "scope"): _in_order("", ".cta", ".cluster", ".gpu", ".sys"),
    ("printLdStCode", "addsp"): _table(
        {0: "", 1: ".global", 3: ".shared", 4: ".const", 5: ".local", 7: ".shared::cluster", 101: ".param"}
    ),
    ("printLdStCode", "sign"): _in_order("u", "s", "f", "b"),
    ("printMmaCode", ""): str,
    ("printMmaCode", "version"): str,
    ("printMmaCode", "aligned"): lambda ptx_version: ".aligned" if ptx_version >= 63 else "",
    ("printOffseti32imm", ""): lambda offset: f"+{offset}" if offset else "",
    ("printHexu32imm", ""): lambda value: f"{value:#x}U",
    ("printPrmtMode", ""): _in_order("", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"),
    ("printTmaReductionMode", ""): _in_order(".add", ".min", ".max", ".inc", ".dec", ".and", ".or", ".xor"),
    ("printCTAGroup", ""): _in_order("", ".cta_group::1", ".cta_group::2"),
    ("printCallOperand", "RetList"): _flag(-1, " (retval0),"),
    ("printCallOperand", "ParamList"): lambda count: ", ".join(f"param{index}" for index in range(count)),
}
