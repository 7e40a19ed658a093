"""`--prepare-with`: a module and llc's flags in; the module as a real llc hands it to selection out."""

from __future__ import annotations

from nvisel import ir
from nvisel.diagnostics import Source, error, note
from nvisel.ir.foreign import ir_of_mir
from nvisel.ir.reader import read_module
from nvisel.options import Options
from nvisel.programs import run


def run_llc(module: ir.Module, options: Options, *extra: str) -> str:
    """What the llc of `--prepare-with` prints for a module's text."""
    program, source = options.prepare_with, module.source
    has_target = options.mtriple or options.march or module.triple
    given = options._replace(prepare_with="", mtriple=options.mtriple if has_target else "nvptx64")
    done = run(
        [program, *given.flags, *extra, "-o", "-"], source.text, "--prepare-with takes the path of an llc"
    )
    if done.returncode:
        said = [note(line.replace("<stdin>", source.name)) for line in done.stderr.splitlines()[:3]]
        raise error(f"'{program}' could not compile '{source.name}'", None, said)
    return done.stdout


def prepared_by_llc(module: ir.Module, options: Options) -> ir.Module:
    if (text := ir_of_mir(run_llc(module, options, "-stop-before=nvptx-isel"))) is None:
        raise error(f"'{options.prepare_with}' printed no MIR for '{module.source.name}'")
    prepared = read_module(Source(f"{module.source.name} (as prepared by llc)", text))
    prepared.is_prepared = True
    return prepared
