"""The operand printers that turn an immediate into part of a mnemonic, by PrintMethod and modifier.

The numbers are those of LLVM's enumerations, which the `.td` files and the stand-ins both use.
A printer raises KeyError for a number that means nothing to it.
"""

from __future__ import annotations

from collections.abc import Callable

from nvisel.machinecode import SpecialRegister
from nvisel.select.stand_in import SILENT_OPERANDS

Printer = Callable[[int], str]


def _table(spellings: dict[int, str]) -> Printer:
    return spellings.__getitem__


def _in_order(*spellings: str) -> Printer:
    return _table(dict(enumerate(spellings)))


def _flag(mask: int, spelling: str) -> Printer:
    return lambda value: spelling if value & mask else ""


_ROUNDING = _in_order("", ".rni", ".rzi", ".rmi", ".rpi", ".rn", ".rz", ".rm", ".rp", ".rna", ".rs")
_COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
_ACCESS = {
    "sem": _table(
        {
            0: "",
            2: ".relaxed",
            4: ".acquire",
            5: ".release",
            6: ".acq_rel",
            8: ".volatile",
            9: ".mmio.relaxed",
        }
    ),
    "scope": _in_order("", ".cta", ".cluster", ".gpu", ".sys", ""),
    "addsp": _table(
        {0: "", 1: ".global", 3: ".shared", 4: ".const", 5: ".local", 7: ".shared::cluster", 101: ".param"}
    ),
    "sign": _in_order("u", "s", "f", "b"),
}

MODIFIER_PRINTERS: dict[tuple[str, str], Printer] = {
    ("printCvtMode", "base"): lambda mode: _ROUNDING(mode & 0x0F),
    ("printCvtMode", "ftz"): _flag(0x10, ".ftz"),
    ("printCvtMode", "sat"): _flag(0x20, ".sat"),
    ("printCvtMode", "relu"): _flag(0x40, ".relu"),
    ("printCvtMode", "satfinite"): _flag(0x80, ".satfinite"),
    ("printNegatedPredicate", ""): _flag(-1, "!"),
    ("printFTZFlag", ""): _flag(-1, ".ftz"),
    ("printCmpMode", "FCmp"): _in_order(*_COMPARISONS, *(f"{name}u" for name in _COMPARISONS), "num", "nan"),
    ("printCmpMode", "ICmp"): _in_order(*_COMPARISONS, *_COMPARISONS),
    ("printCmpMode", "IType"): _in_order(*"bbssss", *"bbuuuu"),
    **{("printLdStCode", modifier): printer for modifier, printer in _ACCESS.items()},
    **{("printAtomicCode", modifier): printer for modifier, printer in _ACCESS.items()},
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


def silence(kind: str) -> Printer | None:
    """For a kind of operand that carries a hint: a printer that knows only how to give none."""
    silent = SILENT_OPERANDS.get(kind)
    if silent is None:
        return None
    return {SpecialRegister(silent) if isinstance(silent, str) else silent: ""}.__getitem__
