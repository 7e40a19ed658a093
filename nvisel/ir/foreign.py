"""Input that is not LLVM IR text: bitcode, MIR and MLIR are turned into it, and the rest is named."""

from __future__ import annotations

import re
import shlex

from nvisel.diagnostics import Diagnostic, NviselError, Source, Span, error, note
from nvisel.programs import run

_CLANG = "clang -x cuda --cuda-device-only --cuda-gpu-arch=sm_90 -O2 -S -emit-llvm"
_LANGUAGES = (
    (r"\A(\udcff\udcfe|\udcfe\udcff)", "UTF-16", "save it as UTF-8, or run: iconv -f utf-16 -t utf-8 {file}"),
    (r"\A(\x7fELF|P\udcedU\udcba)", "compiled code", "nvisel starts from LLVM IR text, a .ll file"),
    (
        r"^[ \t]*\.(version[ \t]+\d|target[ \t]+sm_)",
        "PTX",
        "PTX is what nvisel writes; to assemble it, run: ptxas {file}",
    ),
    (
        r"^[ \t]*(\"?(llvm|func|gpu|builtin)\.(func|module)\b|module[ \t]*(\{|@|attributes))",
        "MLIR",
        "give it a name that ends in .mlir, or run: mlir-translate --mlir-to-llvmir {file}",
    ),
    (
        r"^[ \t]*(#[ \t]*include\b|(\w+[ \t]+|\"C\"[ \t]+){0,4}__(global|device)__\b)",
        "CUDA source",
        f"compile it to IR with: {_CLANG} {{file}}",
    ),
    (
        r"^(include[ \t]+\"|(def|defm|class|multiclass)[ \t]+\w*[ \t]*[:<{])",
        "TableGen",
        "select with it through --td {file}, or print its records with: nvisel tblgen {file}",
    ),
)


def refuse_other_languages(source: Source) -> None:
    """Given a text that does not parse as IR, raise a better error if it is plainly something else."""
    if re.search(r"^[ \t]*(define|declare|target triple)[ \t]", source.text, re.MULTILINE):
        return
    for pattern, language, advice in _LANGUAGES:
        if re.search(pattern, source.text, re.MULTILINE):
            hint = note(advice.format(file="FILE" if source.name == "<stdin>" else shlex.quote(source.name)))
            raise error(f"'{source.name}' is {language}, not LLVM IR text", None, [hint]) from None


def disassemble(name: str, bitcode: bytes) -> Source:
    done = run(["llvm-dis"], bitcode, f"'{name}' is LLVM bitcode, which needs llvm-dis on the PATH")
    if done.returncode:
        raise error(f"llvm-dis cannot read '{name}'", None, map(note, done.stderr.splitlines()[:3]))
    return Source(f"{name} (as LLVM IR)", done.stdout)


def ir_of_mir(text: str) -> str | None:
    """The IR that a MIR file starts with, on the lines where it stood."""
    found = re.match(r"((?:(?:#.*)?\n)*--- \|[ \t]*\n)((?:(?:[ \t].*)?\n)*)", text + "\n")
    return "\n" * found[1].count("\n") + found[2] if found else None


def translate_mlir(source: Source) -> Source:
    """Send MLIR in the LLVM and NVVM dialects through `mlir-translate`."""
    advice = f"reading '{source.name}' needs mlir-translate on the PATH: it is in conda-forge's 'mlir'"
    done = run(["mlir-translate", "--mlir-to-llvmir"], source.text, f"{advice} and Debian's 'mlir-21-tools'")
    if done.returncode:
        raise _translation_error(source, done.stderr)
    return Source(f"{source.name} (as LLVM IR)", done.stdout)


def _translation_error(source: Source, report: str) -> NviselError:
    """The translator's own messages, placed in the user's file."""
    starts = source.line_starts
    found = []
    for line, column, kind, message in re.findall(r"^<stdin>:(\d+):(\d+): (error|note): (.*)", report, re.M):
        at = min(starts[min(int(line), len(starts)) - 1] + max(int(column) - 1, 0), len(source.text))
        found.append(Diagnostic(kind, message, Span(source, at, at + 1)))
    if not found:
        return error(f"mlir-translate failed on '{source.name}'", None, map(note, report.splitlines()[:5]))
    return error(found[0].message, found[0].span, found[1:])
