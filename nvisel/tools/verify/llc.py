"""Witnesses in; where a real llc treats them otherwise than nvisel, or than their `Requires` allow, out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from nvisel.diagnostics import error, note
from nvisel.programs import run
from nvisel.select.targets import target_text
from nvisel.target.description import Description
from nvisel.target.subtarget import Subtarget
from nvisel.tools.choices import all_targets
from nvisel.tools.findings import Finding, listing
from nvisel.tools.verify.assembly import compiled_edges
from nvisel.tools.verify.edges import Edges
from nvisel.tools.witness.comparing import contrasted, dataflow, instruction_lines, plain_opcode
from nvisel.tools.witness.model import NAME, Output, Witness
from nvisel.tools.witness.running import Compiler, batches, halves, module_text, unnumbered
from nvisel.tools.witness.search import Found
from nvisel.tools.witness.tests import matching_test, refusing_test

_PTX_FUNCTION = re.compile(
    rf"^\.visible \.(?:func|entry)[^\n]*\b{NAME}(\d+)\(.*?^\{{.*?-- End function", re.S | re.M
)
_MIR_FUNCTION = re.compile(rf"^name: +{NAME}(\d+)$.*?^body: +\|\n.*?^\.\.\.", re.S | re.M)
_MIR_OPCODE = re.compile(r"^ {4}(?:[^=\n(]* = )?(?:[a-z]+ )*(\w+)(?![\w:])", re.M)
_BLAMED = re.compile(rf"(?:In function: |on function '@){NAME}(\d+)")


class Failure(NamedTuple):
    message: str


class Llc:
    def __init__(self, path: str) -> None:
        self._path = path
        if "nvptx" not in run([path, "--version"]).stdout:
            raise error(
                f"'{path}' is not an llc for NVPTX", notes=[note("its --version does not list nvptx")]
            )

    def compile(self, witnesses: Iterable[Witness], as_mir: bool) -> dict[Witness, str | Failure]:
        """Each witness's function, as PTX or MIR. llc stops at a failure, so the rest are run again."""
        found: dict[Witness, str | Failure] = {}
        pending: list[Sequence[Witness]] = [*batches(witnesses)]
        while pending:
            batch = pending.pop()
            flags = [*batch[0].flags, *(["-stop-after=finalize-isel"] if as_mir else [])]
            done = run([self._path, *flags], module_text(batch))
            blamed = _BLAMED.search(done.stderr)
            if not done.returncode:
                matches = (_MIR_FUNCTION if as_mir else _PTX_FUNCTION).finditer(done.stdout)
                found |= dict.fromkeys(batch, Failure("it prints no such function"))
                found |= {batch[int(each[1])]: unnumbered(each[0]) for each in matches}
            elif blamed or not batch[1:]:
                index = int(blamed[1]) if blamed else 0
                found[batch[index]] = Failure(_complaint(done.stderr))
                pending += filter(None, (batch[:index], batch[index + 1 :]))
            else:
                pending += halves(batch)
        return found


def _complaint(stderr: str) -> str:
    lines = (
        [line for line in stderr.splitlines() if "error" in line.lower()]
        or stderr.splitlines()
        or ["it crashes"]
    )
    return re.sub(r"0x[\da-f]{6,}", "t", unnumbered(re.sub(r".*?(?i:error): ", "", lines[0])))


class LlcComparison:
    def __init__(self, llc: Llc, compiler: Compiler, edges_of: Callable[[Found], Edges]) -> None:
        self._llc, self._compiler, self._edges_of = llc, compiler, edges_of
        self._description: Description = compiler.description
        self._targets = {
            (each.options.mcpu, each.options.mattr): each for each in all_targets(self._description)
        }
        self.compared = 0

    def faults(self, finds: Sequence[Found]) -> Iterator[Finding]:
        inside = {each: compiled_edges(each, self._edges_of(each)) for each in finds}
        self._compiler.compile(each for group in inside.values() for each in group)
        inside = {
            found: [each for each in group if isinstance(self._compiler[each], Output)]
            for found, group in inside.items()
        }
        witnesses = [each for group in inside.values() for each in group]
        outside = {found: self._beyond(found) for found in finds}
        ptx = self._llc.compile(witnesses, as_mir=False)
        mir = self._llc.compile(
            [*witnesses, *(each for group in outside.values() for each in group)], as_mir=True
        )
        self.compared += len(witnesses)
        for found in finds:
            differences = (self._difference(found, each, ptx[each], mir[each]) for each in inside[found])
            yield from filter(None, [next(filter(None, differences), None)])
            yield from self._unguarded(found, {each: mir[each] for each in (*outside[found], *inside[found])})

    def _beyond(self, found: Found) -> list[Witness]:
        """A stand-in's witness on the nearest targets that its Requires excludes: C++ may ignore that."""
        edges = self._edges_of(found)
        if found.subject.pattern:
            return []
        older = [each for each in edges.outside if each.full_sm < edges.oldest.full_sm]
        same = [each for each in edges.outside if each.name == edges.oldest.name]
        return [found.witness.on(each) for each in dict.fromkeys([*older[-1:], *same, *edges.outside[-1:]])]

    def _difference(
        self, found: Found, witness: Witness, ptx: str | Failure, mir: str | Failure
    ) -> Finding | None:
        output = self._compiler[witness]
        assert isinstance(output, Output)
        start, ours = f"on {output.header}, llc", instruction_lines(output.ptx)
        if isinstance(ptx, Failure) or isinstance(mir, Failure):
            why = ptx.message if isinstance(ptx, Failure) else mir[0]
            message = f"{start} cannot compile {found.subject.name}: {why}"
            return found.finding("differs", message, (), matching_test(message, witness, ours))
        theirs, opcodes = instruction_lines(ptx), _MIR_OPCODE.findall(mir.partition("\nbody:")[2])
        made = [each for each in found.subject.opcodes_in(output) or () if each in dict(output.code)]
        missing = set(map(plain_opcode, made)).difference(map(plain_opcode, opcodes))
        if missing:
            instead = [
                each for each in dict.fromkeys(map(plain_opcode, opcodes)) if each not in output.selected
            ]
            message = (
                f"{start} selects {listing(instead) or 'nothing'}, and nvisel {listing(sorted(missing))}"
            )
        elif dataflow(ours) != dataflow(theirs):
            message = f"{start} prints other PTX than nvisel for {found.subject.name}"
        else:
            return None
        sides = zip(("llc:   ", "nvisel:"), contrasted(theirs, ours), strict=True)
        notes = [f"{who} {' '.join(lines[:4])}" for who, lines in sides if lines]
        return found.finding("differs", message, notes, matching_test(message, witness, theirs))

    def _unguarded(self, found: Found, functions: dict[Witness, str | Failure]) -> Iterator[Finding]:
        places: dict[str, dict[Subtarget, Witness]] = {}
        for witness, mir in functions.items():
            target = self._targets[witness.options.mcpu, witness.options.mattr]
            for opcode in _MIR_OPCODE.findall(mir.partition("\nbody:")[2]) if isinstance(mir, str) else ():
                # The numbers of anonymous records are llc's own.
                instruction = (
                    self._description.instruction(opcode) if opcode == plain_opcode(opcode) else None
                )
                if instruction and any(target.decides(each) is False for each in instruction.requires):
                    places.setdefault(opcode, {}).setdefault(target, witness)
        for opcode, cases in places.items():
            message = f"llc emits {opcode} on {listing([*map(target_text, cases)])}, against its Requires"
            yield found.subject.finding(
                "unguarded", message, (), refusing_test(message, [*cases.values()][-1]), opcode
            )
