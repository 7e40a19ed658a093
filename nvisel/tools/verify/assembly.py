"""Witnesses in; their faults under ptxas out, with a count of the edges that were and were not checked.

A witness is compiled for its own target and the oldest that its predicates allow, and with short pointers
or flushed denormals. On the other edges its PTX is only given another header. What that turns up is compiled
for the very target, so every finding is about PTX that the pipeline really prints, or really refuses.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from nvisel.semantics import spaces
from nvisel.target.subtarget import Subtarget
from nvisel.tools.findings import Finding, listing
from nvisel.tools.verify.edges import Edges
from nvisel.tools.verify.ptxas import Complaint, Piece, Ptxas
from nvisel.tools.witness.comparing import opcode_of
from nvisel.tools.witness.model import Output, Refusal, Witness
from nvisel.tools.witness.running import Compiler
from nvisel.tools.witness.search import Found
from nvisel.tools.witness.tests import assembling_test

_Screened = dict[Found, dict[Subtarget, Piece]]
"""For each subject, its PTX under the headers of other targets."""
_PARAMETER_ACCESS = re.compile(r"^\t(?:ld|st)\.param.*\n", re.M)
_FLOAT_TYPE = re.compile(r"half|float|double")
_SHORT_SPACE = re.compile("|".join(rf"addrspace\({space}\)" for space in spaces.SHORTENED))


def _piece_of(output: Output) -> Piece:
    return Piece(output.header, output.ptx)


def _name(found: Found) -> str:
    """The PTX mnemonic that the subject made: the longest, if it made several."""
    lines = [
        line for opcode, text in found.output.code if opcode in found.opcodes for line in text.splitlines()
    ]
    words = [word for line in lines if (word := opcode_of(" ".join(line.split())))]
    return f"'{max(words, key=len)}'" if words else found.subject.name


def _by_opcode(output: Output, complaints: Iterable[Complaint]) -> dict[str, list[Complaint]]:
    """Complaints by the instruction that they blame. Those that blame none are under '', if alone."""
    blamed: dict[str, list[Complaint]] = {}
    for complaint in complaints:
        opcodes = (opcode for opcode, text in output.code if complaint.line in " ".join(text.split()))
        blamed.setdefault(next(opcodes, "") if complaint.line else "", []).append(complaint)
    return {opcode: own for opcode, own in blamed.items() if opcode} or blamed


def _retargeted(found: Found, target: Subtarget) -> Piece:
    """A witness's PTX under another target's header, less its parameter accesses, for speed."""
    ptx = found.output.ptx if found.witness.has_module_state else _PARAMETER_ACCESS.sub("", found.output.ptx)
    return Piece(found.output.header._replace(processor=target.name, version=target.ptx), ptx)


class Assembly:
    def __init__(self, ptxas: Ptxas, compiler: Compiler) -> None:
        self._ptxas, self._compiler = ptxas, compiler
        self._edges: Mapping[Found, Edges] = {}
        self._complaints: dict[Piece, list[Complaint]] = {}
        self.checked = 0
        self.unchecked: Counter[str] = Counter()
        """Edges, by their processor."""

    def _assemble(self, pieces: Iterable[Piece], generate: bool = True) -> None:
        new = [each for each in pieces if each not in self._complaints]
        self._complaints |= self._ptxas.assemble(new, generate)

    def sound(self, finds: list[Found]) -> list[Found]:
        """The witnesses that ptxas accepts on their own target."""
        self._assemble(_piece_of(each.output) for each in finds)
        return [each for each in finds if not self._complaints.get(_piece_of(each.output))]

    def _outputs(self, witnesses: Iterable[Witness]) -> Iterator[tuple[Witness, Output]]:
        for witness in witnesses:
            if isinstance(outcome := self._compiler[witness], Output):
                yield witness, outcome

    def _is_accepted(self, piece: Piece) -> bool:
        return self._complaints.get(piece) == [] and self._ptxas.can_judge(piece.header)

    def _screen(self, finds: Sequence[Found], targets: Callable[[Found], Iterable[Subtarget]]) -> _Screened:
        pieces = {found: {target: _retargeted(found, target) for target in targets(found)} for found in finds}
        self._assemble((each for own in pieces.values() for each in own.values()), generate=False)
        return pieces

    def _outside(self, found: Found) -> list[Subtarget]:
        """The targets just outside its predicates to try; none if its PTX is wrong already."""
        is_sound = self._is_accepted(_piece_of(found.output))
        return [each for each in self._edges[found].outside if is_sound and self._ptxas.knows(each.name)]

    def faults(self, edges: Mapping[Found, Edges]) -> Iterator[Finding]:
        self._edges, finds = edges, list(edges)
        compiled: dict[Found, list[Witness]] = {}
        for found, pieces in self._screen(finds, lambda found: self._edges[found].inside).items():
            suspects = [
                found.witness.on(each) for each, piece in pieces.items() if self._complaints.get(piece)
            ]
            compiled[found] = list(dict.fromkeys(suspects + compiled_edges(found, self._edges[found])))
            self._count(
                piece for each, piece in pieces.items() if found.witness.on(each) not in compiled[found]
            )
        witnesses = [each for own in compiled.values() for each in own]
        self._compiler.compile(witnesses)
        really = [_piece_of(output) for _, output in self._outputs(witnesses)]
        self._assemble(really, generate=False)
        self._count(really)
        for found in finds:
            yield from self._rejections(found, compiled[found])
        yield from self._refusals(finds)

    def _count(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            if self._ptxas.can_judge(piece.header) or self._complaints.get(piece):
                self.checked += 1
            else:
                self.unchecked[
                    piece.header.processor if piece.header.pointer_bits == 64 else "32-bit nvptx"
                ] += 1

    def _rejections(self, found: Found, witnesses: Sequence[Witness]) -> Iterator[Finding]:
        """One for each instruction that is rejected somewhere. It need not be the subject's own."""
        places: dict[str, list[tuple[Witness, Output, list[Complaint]]]] = {}
        for witness, output in self._outputs(witnesses):
            for opcode, complaints in _by_opcode(output, self._complaints.get(_piece_of(output), ())).items():
                places.setdefault(opcode, []).append((witness, output, complaints))
        for opcode, cases in places.items():
            # An example on a processor that ptxas knows is the more convincing.
            witness, output, complaints = max(cases, key=lambda case: self._ptxas.can_judge(case[1].header))
            cause, *more = dict.fromkeys(each.message for each in complaints)
            what = f"'{word}'" if (word := opcode_of(complaints[0].line)) else found.subject.name
            message = f"ptxas rejects {what} on {output.header}: {cause}"
            notes = [f"ptxas also says: {each}" for each in more]
            if others := {str(case[1].header): None for case in cases if case[1].header != output.header}:
                notes.append(f"it is also rejected on {listing([*others])}")
            is_own = found.subject.pattern and opcode in ("", *(found.subject.opcodes_in(output) or ()))
            test = assembling_test(message, witness, self._ptxas.architecture(output.header))
            yield found.subject.finding("rejected", message, notes, test, "" if is_own else opcode, cause)

    def _refusals(self, finds: Sequence[Found]) -> Iterator[Finding]:
        """Findings for targets where ptxas accepts the PTX, but the description refuses the IR."""
        hopeful = [
            (found, found.witness.on(target), piece._replace(ptx=found.output.ptx))
            for found, pieces in self._screen(finds, self._outside).items()
            for target, piece in pieces.items()
            if self._is_accepted(piece)
        ]
        self._compiler.compile(witness for _, witness, _ in hopeful)
        refused = [
            (found, witness, piece)
            for found, witness, piece in hopeful
            if isinstance(outcome := self._compiler[witness], Refusal) and outcome.is_modelled
        ]
        complaints = self._ptxas.assemble((piece for _, _, piece in refused), generate=True)
        accepted: dict[Found, dict[str, Witness]] = {}
        for found, witness, piece in refused:
            if not complaints[piece]:
                accepted.setdefault(found, {})[str(piece.header)] = witness
        for found, witnesses in accepted.items():
            where, witness = listing([*witnesses]), next(iter(witnesses.values()))
            message = f"ptxas accepts {_name(found)} on {where}, where the description refuses it"
            notes = (f"the description allows {self._edges[found].summary}",)
            test = assembling_test(message, witness, witness.options.mcpu)
            yield found.finding("refused", message, notes, test, where)


def compiled_edges(found: Found, edges: Edges) -> list[Witness]:
    return list(dict.fromkeys([found.witness, found.witness.on(edges.oldest), *setting_variants(found)]))


def setting_variants(found: Found) -> list[Witness]:
    """With short pointers, and with flushed denormals, where either can matter."""
    witnesses = []
    if _SHORT_SPACE.search(found.witness.text) and not found.witness.options.mtriple:
        witnesses.append(found.witness.with_options(nvptx_short_ptr=True))
    if _FLOAT_TYPE.search(found.witness.text) and not found.subject.root.startswith("llvm."):
        witnesses.append(found.witness.with_options(denormal_fp_math_f32="preserve-sign"))
    return witnesses
