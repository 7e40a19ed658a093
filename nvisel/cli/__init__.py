"""The command line. Each command is a module with `main(arguments) -> int`, imported only when called."""

from __future__ import annotations

import gc
import io
import os
import sys
from collections.abc import Callable
from importlib import import_module

COMMANDS = {
    "llc": "compile LLVM IR to PTX, with llc's flags",
    "explain": "say which pattern each node got, and why the others lost",
    "dag": "show the DAG at each stage, as text, DOT or HTML",
    "matrix": "tabulate an intrinsic's flags against opcodes and PTX",
    "tblgen": "print the records of a TableGen file",
    "check": "judge what has changed since a git revision",
    "lint": "find faults in a description",
    "verify": "assemble a witness for each pattern",
    "prove": "prove each pattern right, or show the input that breaks it",
    "diff": "list what two descriptions compile differently",
    "lit": "run regression tests with nvisel as llc",
    "update-checks": "write a test's CHECK lines",
    "run": "launch a kernel on a GPU and check its results",
    "call": "run one function of a PTX file on the CPU, and print its result",
    "doctor": "say how far a checkout is from what is modelled, and which tools were found",
    "learn": "list, start and mark exercises",
    "playground": "serve or build the playground, which runs nvisel in a browser",
    "lsp": "serve an editor: errors, hints and answers as you type",
}


def _usage() -> str:
    rows = "".join(f"  {name:<15}{summary}\n" for name, summary in COMMANDS.items())
    return (
        f"usage: nvisel COMMAND [OPTIONS]\n\n{rows}\n`nvisel COMMAND --help` lists a command's options.\n"
        "`nvisel --td-dir` prints the folder of the built-in target, to read, copy or pass to -I.\n"
    )


def _asks_for_version(arguments: list[str]) -> bool:
    return arguments[:1] == ["--version"] or arguments[1:] in (["--version"], ["-version"])


def _dispatch(arguments: list[str]) -> int:
    command = arguments[0] if arguments else "--help"
    if command in ("-h", "--help", "help"):
        sys.stdout.write(_usage())
        return 0
    if _asks_for_version(arguments):
        from importlib.metadata import version

        print("nvisel", version("nvisel"))
        return 0
    if command == "--td-dir":
        from nvisel.target.loading import builtin_target

        print(os.path.dirname(builtin_target()))
        return 0
    if command not in COMMANDS:
        sys.stderr.write(f"nvisel: error: no command '{command}'\n{_usage()}")
        return 1
    status: int = import_module(f"nvisel.cli.{command.replace('-', '_')}").main(arguments[1:])
    return status


def _system_failure(problem: OSError) -> int:
    """A closed pipe ends the command quietly, and anything else, such as a full disk, with a message."""
    from nvisel.cli.terminal import report
    from nvisel.diagnostics import error

    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again at exit.
    if isinstance(problem, BrokenPipeError):
        return 141
    report(error(str(problem)).diagnostic)
    return 1


def _fill_closed_streams() -> None:
    """Reading or writing a closed one is then the system's error. Messages to a closed one are dropped."""
    for name, access in (("stdin", os.O_WRONLY), ("stdout", os.O_RDONLY), ("stderr", os.O_WRONLY)):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), "r" if name == "stdin" else "w"))


def _compile_once(arguments: list[str]) -> int:
    """`nvisel llc`, in a process that ends with it."""
    from nvisel.cli.bundle import Bundle

    bundle = Bundle()
    bundle.install()
    try:
        bundle.import_all("nvisel.cli.llc")
        from nvisel.cli import llc
        from nvisel.target.loading import load_briefly

        return llc.main(arguments[1:], load=load_briefly)
    finally:
        bundle.save()


def main(arguments: list[str] | None = None, run: Callable[[list[str]], int] = _dispatch) -> int:
    _fill_closed_streams()
    # A compilation allocates much and frees little, so frequent collections only cost time.
    gc.set_threshold(3_000_000, 50, 100)
    from nvisel.cli.terminal import report
    from nvisel.diagnostics import NviselError, error

    # Reports quote the input, which the locale may be unable to spell.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        try:
            return run(sys.argv[1:] if arguments is None else arguments)
        finally:
            sys.stdout.flush()  # Also when --help exits, so that a failure to write is met here.
    except NviselError as problem:
        report(problem.diagnostic)
        return 1
    except OSError as problem:
        return _system_failure(problem)
    except MemoryError:
        report(error("out of memory").diagnostic)
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception:
        import traceback

        traceback.print_exc()
        sys.stderr.write(
            "nvisel: internal error: this is a fault in nvisel, not in your input.\n"
            "Please report it to the maintainers with the command, its input files and the text above.\n"
        )
        return 70


def script() -> int:
    """The `nvisel` program."""
    if sys.argv[1:2] != ["llc"] or _asks_for_version(sys.argv[1:]):
        status = main()
        gc.freeze()  # Or Python would search everything for cycles once more, just to exit.
        return status
    status = main(run=_compile_once)
    os._exit(status)  # A compilation leaves nothing to flush or tidy, and Python takes 5 ms to shut down.


def llc_main() -> int:
    """The `nvisel-llc` program."""
    sys.argv.insert(1, "llc")
    return script()
