"""A folder of submissions in; a mark for each student and exercise out, and those marks as CSV.

A student is a folder with `EXERCISE/answer.td` or `EXERCISE.td` in it. Where there is only one exercise,
`answer.td` will do, and a student may also be a single file.
"""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from nvisel.course.exercise import ANSWER, Exercise
from nvisel.course.marking import Mark, Marker
from nvisel.diagnostics import NviselError, Source, error, note
from nvisel.tools.workers import in_parallel, progress

COLUMNS = ("student", "exercise", "verdict", "method", "reason")
_FORMULA_STARTS = ("=", "+", "-", "@")


class StudentMark(NamedTuple):
    student: str
    exercise: str
    mark: Mark

    @property
    def cells(self) -> tuple[str, ...]:
        return self.student, self.exercise, self.mark.verdict, self.mark.method, self.mark.reason


def answer_in(folder: Path, exercise: Exercise, is_alone: bool = False) -> Path | None:
    places = [
        folder / exercise.name / ANSWER,
        folder / f"{exercise.name}.td",
        *([folder / ANSWER] if is_alone else []),
    ]
    return next((each for each in places if each.is_file()), None)


def _mark(marker: Marker, student: Path, exercise: Exercise, is_alone: bool) -> Mark:
    path = answer_in(student, exercise, is_alone) if student.is_dir() else student
    if path is None:
        return Mark("missing")
    try:
        if not path.resolve().is_relative_to(student.parent.resolve() / student.name):
            raise error(f"'{path}' is a link to a file outside this submission")
        answer = Source.read(path)
    except NviselError as problem:
        return Mark("invalid", "", problem.diagnostic.message, (problem.diagnostic,))
    try:
        return marker.mark(exercise, answer)
    except NviselError:
        raise  # It is in the exercise, and would be the same for everyone.
    except Exception as problem:  # One answer must not cost the class its marks.
        return Mark("unchecked", "", f"a fault in nvisel, which `nvisel learn mark` will show: {problem!r}")


def grade(folder: Path, exercises: Sequence[Exercise], marker: Marker, jobs: int | None) -> list[StudentMark]:
    is_alone = len(exercises) == 1
    entries = sorted(each for each in folder.iterdir() if not each.name.startswith("."))
    students = [each for each in entries if each.is_dir() or each.suffix == ".td"]
    if not students:
        raise error(f"'{folder}' holds no submissions: each is a folder, or a .td file")
    if not is_alone and (loose := [each for each in students if not each.is_dir()]):
        advice = note("name the exercise after the folder, or give each student a folder")
        raise error(f"which exercise does '{loose[0]}' answer?", notes=[advice])
    pairs = [(student, exercise) for student in students for exercise in exercises]
    marks = in_parallel(lambda pair: _mark(marker, *pair, is_alone), pairs, jobs)
    return [
        StudentMark(student.name if student.is_dir() else student.stem, exercise.name, mark)
        for (student, exercise), mark in zip(pairs, progress(marks, "Marking", len(pairs)), strict=True)
    ]


def _as_text(cell: str) -> str:
    """A spreadsheet takes what starts with some signs for a formula, unless an apostrophe comes first."""
    cell = "".join(each if each.isprintable() else " " for each in cell)
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell


def as_csv(rows: Iterable[StudentMark]) -> str:
    with io.StringIO() as text:
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(
            [COLUMNS, *(map(_as_text, row.cells) for row in rows)]
        )
        return text.getvalue()
