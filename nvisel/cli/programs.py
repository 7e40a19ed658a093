"""The programs that RUN lines name: `llc`, `FileCheck` and `nvisel`, each leaving an entry in the journal.

For a checkout, `llc` stands for that checkout's own. It then says and does only what is known of that one,
so that no test passes here by nvisel's own defaults, messages or MIR.
"""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Sequence
from importlib import import_module

from nvisel import cli
from nvisel.cli import llc
from nvisel.cli.terminal import report
from nvisel.diagnostics import Diagnostic, NotModelledError, NviselError, not_modelled
from nvisel.ir.reader import read_file
from nvisel.testing import filecheck, journal
from nvisel.testing.filecheck.options import parse_options

_TAKE_THE_DESCRIPTION = ("llc", "explain", "dag", "matrix", "lint", "verify", "run", "update-checks")
_LLC_ERRORS = (
    (r"cannot select '?(llvm\.[\w.]*\w)", r"LLVM ERROR: Cannot select: intrinsic %\1", True),
    ("cannot select ", "LLVM ERROR: Cannot select: ", True),
    (r"immarg value \S+ out of range \[\S+ \S+\)", r"\g<0>", False),
)
"""Where the checkout lacks the C++ that says it: how our error starts, llc's words, and whether it aborts."""
_MIR_OPERANDS = re.compile(r"(?m)^( {4}(?:[^=\n]* = )?[A-Za-z_]\w*:?).*")


def description_options(td: str | None, include_dirs: Sequence[str], llvm: str | None) -> list[str]:
    """The user's choice, as options that hold in any folder."""
    chosen = [f"--{name}={os.path.abspath(path)}" for name, path in (("td", td), ("llvm", llvm)) if path]
    return chosen + [f"-I{os.path.abspath(folder)}" for folder in include_dirs]


def names_description(arguments: Sequence[str]) -> bool:
    """A RUN line that names none gets the one that the user chose."""
    return any(re.match(r"--?(td|llvm)(=|$)", each) for each in arguments)


def is_for_llvm(description: Sequence[str]) -> bool:
    return any(each.startswith("--llvm=") for each in description)


def act_as(program: str, arguments: list[str], description: list[str]) -> int:
    """The exit status, or a negative number for an abort."""
    with journal.recording(program) as entry:
        if program == "FileCheck":
            return _filecheck([*shlex.split(os.environ.get("FILECHECK_OPTS", "")), *arguments], entry)
        if program not in ("llc", "nvisel-llc", "nvisel"):
            raise not_modelled(f"the program '{program}'; give lit `--path DIR` to use LLVM's")
        command, *arguments = (arguments or [""]) if program == "nvisel" else ["llc", *arguments]
        if command not in _TAKE_THE_DESCRIPTION:
            return cli.main([command, *arguments])
        if names_description(arguments):
            return _command(command, arguments)  # Its patterns are not those being counted.
        arguments = [*description, *arguments]
        if program != "llc" or not is_for_llvm(description):
            return llc.main(arguments, entry) if command == "llc" else _command(command, arguments)
        return _llc_of_checkout(arguments, entry)


def _command(name: str, arguments: list[str]) -> int:
    return int(import_module(f"nvisel.cli.{name.replace('-', '_')}").main(arguments))


def _filecheck(arguments: list[str], entry: journal.Entry) -> int:
    entry.inexact = "errors"
    try:
        failures = filecheck.check(arguments)
    except NotModelledError:
        raise
    except NviselError as problem:
        report(problem.diagnostic)
        return 2
    for failure in failures:
        report(failure.diagnostic)
    if not failures and not parse_options(arguments).is_verbose:
        entry.inexact = ""
    return int(bool(failures))


def _llc_of_checkout(arguments: list[str], entry: journal.Entry) -> int:
    def withhold(diagnostic: Diagnostic) -> None:
        entry.messages += f"{diagnostic}\n"
        entry.inexact = entry.inexact or "errors"

    try:
        given = llc.parse(arguments)
        if given.keep_going or given.debug_only:
            raise not_modelled(
                "--keep-going and -debug-only as flags of LLVM's llc; run `nvisel llc` for them"
            )
        module = read_file(given.file)
        if not (given.options.march or given.options.mtriple or module.triple):
            raise not_modelled(
                "a RUN line with no triple, for which llc compiles for the host; add -mtriple=nvptx64"
            )
        text = llc.compile_text(module, given, entry, withhold)[0]
    except NotModelledError:
        raise
    except NviselError as problem:
        withhold(problem.diagnostic)
        if problem.llc_stop and (message := llc.llcs_words(problem, given)):
            print(message.text, file=sys.stderr)
            return -1 if message.aborts else 1
        # Where llc does something else, such as print PTX that cannot assemble, a note says so.
        is_llcs_too = not any(
            re.search(r"\bllc\b|stand-in", each.message) for each in problem.diagnostic.notes
        )
        for start, wording, aborts in _LLC_ERRORS if is_llcs_too else ():
            if found := re.match(start, problem.diagnostic.message):
                others = (re.match(start, each.message) for each in problem.diagnostic.notes if not aborts)
                for each in filter(None, (found, *others)):
                    print(each.expand(wording), file=sys.stderr)
                return -1 if aborts else 1
        entry.doubt = f"how llc ends at this error: {problem.diagnostic.message}"
        return 1
    if given.stop_after:  # llc's operands have flags that ours lack, so a test may check only the opcodes.
        text, entry.inexact = _MIR_OPERANDS.sub(r"\1 ...", text), "output"
    llc.write_result(given, text)
    return 0
