"""IR text in; PTX out, from nvisel under either description or from llc; and a verdict on that PTX."""

import subprocess

from differential import harness

from nvisel.device.cpu.execution import execute
from nvisel.device.job import Address, Geometry, Job, LaunchError
from nvisel.diagnostics import NviselError, Source
from nvisel.ir.reader import read_module
from nvisel.options import Options
from nvisel.pipeline import compile_module
from nvisel.target.loading import builtin_target, load_description

# An H100 runs the PTX of all of these.
_SETTINGS = [
    Options(mcpu="sm_90", mattr="+ptx80"),
    Options(mcpu="sm_80", mattr="+ptx78", nvptx_short_ptr=True),
    Options(mcpu="sm_90", mattr="+ptx87", nvptx_short_ptr=True),
    Options(mcpu="sm_80", mattr="+ptx70"),
    Options(mcpu="sm_90", mattr="+ptx80", opt_level=0),
    Options(mcpu="sm_70", mattr="+ptx63"),
    Options(mcpu="sm_52", mattr="+ptx60"),
]


class RefusalError(Exception):
    pass


def options_for(seed):
    return _SETTINGS[seed % len(_SETTINGS)]


def nvisel_compiler(llvm=None):
    description = load_description(None if llvm else builtin_target(), llvm=llvm)

    def compile(text, options):
        try:
            return compile_module(read_module(Source("kernel.ll", text)), description, options).ptx()
        except NviselError as problem:
            raise RefusalError(problem.diagnostic.message) from None

    return compile


def flags_of(options):
    flags = [f"-mcpu={options.mcpu}", f"-mattr={options.mattr}", f"-O{options.opt_level}"]
    return flags + ["--nvptx-short-ptr"] * options.nvptx_short_ptr


def llc_compiler(llc):
    def compile(text, options):
        try:
            done = subprocess.run(
                [llc, *flags_of(options)], input=text, capture_output=True, text=True, timeout=20
            )
        except subprocess.TimeoutExpired:
            raise RefusalError("llc does not finish") from None
        if done.returncode:
            raise RefusalError(done.stderr.partition("\n")[0])
        return done.stdout

    return compile


def difference(found, expected):
    """Where two outputs first differ, or "" if nowhere."""
    if found == expected:
        return ""
    at = next(at for at, (a, b) in enumerate(zip(found, expected, strict=True)) if a != b)
    thread, byte = divmod(at, harness.OUTPUT_ROW)
    shown = slice(at, at + 8)
    return f"wrong: thread {thread}, from byte {byte}: {found[shown].hex()}, not {expected[shown].hex()}"


def run_with(device, ptx):
    scalars = [value.to_bytes(bits // 8, "little") for bits, value in harness.SCALARS.items()]
    geometry, buffers = Geometry(block=(harness.THREADS, 1, 1)), (harness.INPUT, harness.BLANK_OUTPUT)
    return device(Job(ptx, "kernel", geometry, (Address(0), Address(1), *scalars), buffers, 30))[1]


def run_on_cpu(ptx):
    return run_with(execute, ptx)


def verdict(compile, text, options, expected, run=run_on_cpu):
    """What is amiss with a kernel's PTX, as "kind: detail", or "" if nothing is."""
    try:
        return difference(run(compile(text, options)), expected)
    except RefusalError as refusal:
        return f"refused: {refusal}"
    except LaunchError as fault:
        return f"faults: {fault}"
