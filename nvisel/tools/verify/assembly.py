"""Witnesses in; their faults under ptxas out, with a count of the edges that were and were not checked.

A witness is compiled for its own target and the oldest that its predicates allow, and with short pointers
or flushed denormals. On the other edges its PTX is only given another header. What that turns up is compiled
for the very target, so every finding is about PTX that the pipeline really prints, or really refuses.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from nvisel.select.targets import target_text
from nvisel.target.subtarget import Subtarget
from nvisel.tools.findings import Fault, listing
from nvisel.tools.verify.edges import Edges
from nvisel.tools.verify.ptxas import Complaint, Piece, Ptxas
from nvisel.tools.witness.model import Output, Refusal, Witness
from nvisel.tools.witness.running import Compiler, header
from nvisel.tools.witness.search import Found
from nvisel.tools.witness.tests import assembling_test

_PARAMETER_ACCESS = re.compile(r"^\t(?:ld|st)\.param.*\n", re.M)
_FLOAT_TYPE = re.compile(r"half|float|double")
_SHORT_SPACE = re.compile(r"addrspace\([3457]\)")


def piece_of(output: Output) -> Piece:
    return Piece(output.header, output.ptx)


def header_text(text: str) -> str:
    _, version, _, processor, _, pointer_bits = text.split()
    return f"{'32-bit ' * (pointer_bits == '32')}{processor} with PTX {version}"


def own_lines(output: Output, opcodes: Sequence[str]) -> list[str]:
    lines = [line for opcode, text in output.code if opcode in opcodes for line in text.splitlines()]
    return [" ".join(line.split()) for line in lines if line.strip("{} \t")]


def mnemonic(line: str) -> str:
    return next((word for word in line.split() if word[0].isalpha()), line).rstrip(";")


def _retargeted(found: Found, target: Subtarget) -> Piece:
    """Loading the arguments is most of a witness, and says nothing about it."""
    ptx = found.output.ptx if found.witness.has_module_state else _PARAMETER_ACCESS.sub("", found.output.ptx)
    return Piece(header(target, int(found.output.header.split()[-1])), ptx)


class Assembly:
    def __init__(self, ptxas: Ptxas, compiler: Compiler, edges_of: Callable[[Found], Edges]) -> None:
        self._ptxas, self._compiler, self._edges_of = ptxas, compiler, edges_of
        self._complaints: dict[Piece, list[Complaint]] = {}
        self.checked = 0
        self.unchecked: Counter[str] = Counter()
        """Edges, by their processor."""

    def _assemble(self, pieces: Iterable[Piece], generate: bool = True) -> None:
        new = [each for each in pieces if each not in self._complaints]
        self._complaints |= self._ptxas.assemble(new, generate)

    def sound(self, finds: list[Found]) -> list[Found]:
        """Those against which ptxas has nothing on their own target."""
        self._assemble(piece_of(each.output) for each in finds)
        return [each for each in finds if not self._complaints.get(piece_of(each.output))]

    def _outputs(self, witnesses: Iterable[Witness]) -> Iterator[tuple[Witness, Output]]:
        for witness in witnesses:
            if isinstance(outcome := self._compiler[witness], Output):
                yield witness, outcome

    def _compile_and_assemble(self, witnesses: Iterable[Witness], generate: bool) -> None:
        witnesses = list(witnesses)
        self._compiler.compile(witnesses)
        self._assemble((piece_of(output) for _, output in self._outputs(witnesses)), generate)

    def _is_accepted(self, piece: Piece) -> bool:
        return self._complaints.get(piece) == [] and self._ptxas.can_judge(piece.header)

    def faults(self, finds: dict[int, Found]) -> Iterator[Fault]:
        compiled = {index: compiled_edges(each, self._edges_of(each)) for index, each in finds.items()}
        self._compile_and_assemble((each for group in compiled.values() for each in group), False)
        inside, outside = {}, {}
        for index, found in finds.items():
            edges, is_sound = self._edges_of(found), self._is_accepted(piece_of(found.output))
            inside[index] = {found.witness.on(each): _retargeted(found, each) for each in edges.inside}
            outside[index] = {
                each: _retargeted(found, each)
                for each in edges.outside
                if is_sound and self._ptxas.knows(each.name)
            }
        self._assemble(
            [each for group in (*inside.values(), *outside.values()) for each in group.values()], False
        )
        for index, pieces in inside.items():
            suspects = [witness for witness, piece in pieces.items() if self._complaints.get(piece)]
            compiled[index] = list(
                dict.fromkeys(
                    [
                        *(each for each in pieces if each in compiled[index] or each in suspects),
                        *compiled[index],
                    ]
                )
            )
        self._compile_and_assemble((each for group in compiled.values() for each in group), False)
        for index, found in finds.items():
            really = [piece_of(output) for _, output in self._outputs(compiled[index])]
            self._count(
                [*really, *(piece for each, piece in inside[index].items() if each not in compiled[index])]
            )
            yield from self._rejections(index, found, compiled[index])
        hopeful = {
            index: [each for each, piece in group.items() if self._is_accepted(piece)]
            for index, group in outside.items()
        }
        yield from self._refusals(finds, hopeful)

    def _count(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            if self._ptxas.can_judge(piece.header) or self._complaints.get(piece):
                self.checked += 1
            else:
                processor, pointer_bits = piece.header.split()[3::2]
                self.unchecked[processor if pointer_bits == "64" else "32-bit nvptx"] += 1

    def _rejections(self, index: int, found: Found, witnesses: Sequence[Witness]) -> Iterator[Fault]:
        """One for each instruction that is rejected somewhere. It need not be the subject's own."""
        places: dict[str, list[tuple[Witness, Output, list[Complaint]]]] = {}
        for witness, output in self._outputs(witnesses):
            blamed: dict[str, list[Complaint]] = {}
            for complaint in self._complaints.get(piece_of(output), ()):
                opcodes = (opcode for opcode, text in output.code if complaint.line in " ".join(text.split()))
                blamed.setdefault(next(opcodes, "") if complaint.line else "", []).append(complaint)
            if blamed.keys() - {""}:
                blamed.pop("", None)  # A declaration is rejected only for the sake of an instruction.
            for opcode, complaints in blamed.items():
                places.setdefault(opcode, []).append((witness, output, complaints))
        for opcode, cases in places.items():
            # An example on a processor that ptxas knows is the more convincing.
            witness, output, complaints = max(cases, key=lambda case: self._ptxas.can_judge(case[1].header))
            what = f"'{mnemonic(complaints[0].line)}'" if complaints[0].line else found.subject.name
            message = f"ptxas rejects {what} on {header_text(output.header)}: {complaints[0].message}"
            others = [
                text for case in cases if (text := header_text(case[1].header)) != header_text(output.header)
            ]
            notes = [
                f"ptxas also says: {text}"
                for text in dict.fromkeys(each.message for each in complaints)
                if text != complaints[0].message
            ]
            if others:
                notes.append(f"it is also rejected on {listing(list(dict.fromkeys(others)))}")
            is_own = found.subject.pattern and opcode in ("", *(found.subject.opcodes_in(output) or ()))
            test = assembling_test(message, witness, self._ptxas.architecture(output.header))
            yield Fault("rejected", index, message, tuple(notes), test, "" if is_own else opcode)

    def _refusals(self, finds: dict[int, Found], hopeful: dict[int, list[Subtarget]]) -> Iterator[Fault]:
        """Where another pattern or an expansion takes over, nothing is refused."""
        self._compiler.compile(
            finds[index].witness.on(each) for index, group in hopeful.items() for each in group
        )
        refused: dict[int, dict[Subtarget, Piece]] = {}
        for index, targets in hopeful.items():
            for target in targets:
                outcome = self._compiler[finds[index].witness.on(target)]
                if isinstance(outcome, Refusal) and outcome.is_modelled:
                    piece = _retargeted(finds[index], target)._replace(ptx=finds[index].output.ptx)
                    refused.setdefault(index, {})[target] = piece
        complaints = self._ptxas.assemble(
            (each for group in refused.values() for each in group.values()), True
        )
        for index, pieces in refused.items():
            found, accepted = finds[index], [each for each, piece in pieces.items() if not complaints[piece]]
            if accepted:
                what = " ".join(
                    [f"'{mnemonic(each)}'" for each in own_lines(found.output, found.opcodes)][:1]
                )
                where = listing([*map(target_text, accepted)])
                message = f"ptxas accepts {what or found.subject.name} on {where}, where it is refused"
                test = assembling_test(message, found.witness.on(accepted[0]), accepted[0].name)
                notes = (f"the description allows {self._edges_of(found).summary}",)
                yield Fault("refused", index, message, notes, test, found.culprit)


def compiled_edges(found: Found, edges: Edges) -> list[Witness]:
    witnesses = [found.witness, found.witness.on(edges.oldest)]
    if _SHORT_SPACE.search(found.witness.text) and not found.witness.options.mtriple:
        witnesses.append(found.witness.with_options(nvptx_short_ptr=True))
    if _FLOAT_TYPE.search(found.witness.text) and not found.subject.root.startswith("llvm."):
        witnesses.append(found.witness.with_options(denormal_fp_math_f32="preserve-sign"))
    return list(dict.fromkeys(witnesses))
