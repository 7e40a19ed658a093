"""`nvisel run`: a launch file in; the kernel run, and a verdict on each expectation out."""

from __future__ import annotations

import argparse
import io
import json
import math
import re
from typing import TYPE_CHECKING, Any

from nvisel.cli.parser import Parser, description_from
from nvisel.cli.terminal import report
from nvisel.device.gpu.worker import Worker, require_package
from nvisel.device.job import LaunchError
from nvisel.diagnostics import error
from nvisel.files import replace_file

if TYPE_CHECKING:
    from nvisel.device.launchfile import LaunchFile


def _index(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"[0-9]{1,10}(,[0-9]{1,10}){0,2}", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not one to three numbers, such as 3 or 3,1")
    return (*map(int, text.split(",")), 0, 0)[:3]


def _parser() -> Parser:
    parser = Parser("run", "Compile a kernel, launch it on a GPU or the CPU, and check its results.")
    parser.add_argument("file", help="a launch file (.toml); see docs/gpu.md")
    parser.add_argument(
        "--device",
        choices=("gpu", "cpu"),
        default="gpu",
        help="cpu needs no CUDA, and says why a kernel goes wrong",
    )
    parser.add_argument(
        "--trace", action="store_true", help="on the CPU, show one thread's instructions and values"
    )
    parser.add_argument("--thread", type=_index, metavar="X,Y,Z", help="the thread to trace; by default 0")
    parser.add_argument("--block", type=_index, metavar="X,Y,Z", help="that thread's block; by default 0")
    parser.add_argument("--dry-run", action="store_true", help="compile and check, but launch nothing")
    parser.add_argument(
        "-o", dest="output", metavar="FILE.npz", help="save the buffers as the kernel left them"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")
    return parser


def _buffer_checks(file: LaunchFile) -> list[dict[str, Any]]:
    from nvisel.device.buffers import mismatches

    def plain(element: Any) -> Any:  # JSON has no NaN and no infinity.
        return element.item() if math.isfinite(element) else str(element)

    checks = []
    for name, expectation in file.expectations.items():
        found, wanted = file.buffers[name], expectation.array
        wrong, first = mismatches(found, expectation)
        shown = [{"index": [*at], "found": plain(found[at]), "expected": plain(wanted[at])} for at in first]
        checks.append({"buffer": name, "elements": found.size, "wrong": wrong, "first_wrong": shown})
    return checks


def _save(path: str, file: LaunchFile) -> None:
    from zipfile import ZipFile

    import numpy

    # numpy.savez takes the names as keywords, and so cannot save a buffer called "file".
    with io.BytesIO() as content:
        with ZipFile(content, "w") as archive:
            for name, array in file.buffers.items():
                with archive.open(f"{name}.npy", "w") as member:
                    numpy.save(member, array)
        replace_file(path, content.getvalue())


def _print_text(result: dict[str, Any]) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True, highlight=False)

    def verdict(passed: bool, sentence: str) -> None:
        console.print(Text.assemble(("ok", "green") if passed else ("FAILED", "bold red"), f": {sentence}"))

    if result["device"] is None:
        verdict(True, f"{result['kernel']} compiles for {result['target']} and its launch is well formed")
        return
    console.print(
        Text(f"{result['kernel']}, compiled for {result['target']}, on {result['gpu'] or 'the CPU'}")
    )
    for check in result["checks"]:
        wrong, count = check["wrong"], f"{check['elements']} elements"
        summary = f"{wrong} of {count} are wrong" if wrong else f"all {count} as expected"
        verdict(not wrong, f"{check['buffer']}: {summary}")
        for each in check["first_wrong"]:
            console.print(Text(f"  {each['index']} is {each['found']}, expected {each['expected']}"))
    if expected := result["expected_error"]:
        instead = f"expected {expected}, but got {result['error'] or 'no error'}"
        verdict(
            result["passed"], f"failed with {result['error']}, as expected" if result["passed"] else instead
        )
    elif not result["checks"]:
        verdict(result["passed"], result["error"] or "the kernel finished; the file expects nothing more")


def _meets(found: str, expected: str) -> bool:
    """What the CPU finds to be a deadlock, a GPU waits out."""
    return found == expected or (found, expected) == ("DEADLOCK", "TIMEOUT")


def _launch(given: argparse.Namespace) -> dict[str, Any]:
    from nvisel.device.launchfile import read_launch_file
    from nvisel.device.launching import Cpu, plan_launch, run_plan

    file, options = read_launch_file(given.file), given.options
    options = options._replace(mcpu=options.mcpu or file.mcpu, mattr=options.mattr or file.mattr)
    gpu, fault, expected, checks = None, None, file.expected_error, []
    cpu = Cpu((given.block or (0, 0, 0), given.thread or (0, 0, 0)) if given.trace else None)
    with Worker() as worker:
        device = cpu if given.device == "cpu" else worker
        asked = None if given.dry_run and device is worker else device
        plan = plan_launch(
            file.ir, file.launch, description_from(given), options, asked, report, file.buffers
        )
        if not given.dry_run:
            gpu = str(worker.gpu()) if device is worker else None
            try:
                run_plan(plan, device)
            except LaunchError as problem:
                fault = problem.name
                report(problem.diagnostic._replace(severity="note" if _meets(fault, expected) else "error"))
    if not given.dry_run and not fault:
        checks = _buffer_checks(file)
        if given.output:
            _save(given.output, file)
    as_expected = _meets(fault or "", expected) and not any(check["wrong"] for check in checks)
    return {
        "kernel": plan.job.kernel,
        "target": plan.kernel.target,
        "device": None if given.dry_run else given.device,
        "gpu": gpu,
        "error": fault,
        "expected_error": file.expected_error or None,
        "checks": checks,
        "passed": given.dry_run or as_expected,
    }


def main(arguments: list[str]) -> int:
    given = _parser().parse_with_llc_flags(arguments)
    if given.dry_run and given.output:
        raise error("--dry-run leaves no buffers for -o to save")
    if given.trace and given.device != "cpu":
        raise error("--trace needs --device cpu")
    if (given.thread or given.block) and not given.trace:
        raise error("--thread and --block say what --trace shows, so they need it")
    require_package("numpy", given.device)
    result = _launch(given)
    if given.format == "json":
        print(json.dumps(result, indent=2))
    else:
        _print_text(result)
    return 0 if result["passed"] else 1
