"""`nvisel learn`: list the exercises, start one, mark an answer, or grade a folder of submissions."""

from __future__ import annotations

import argparse
import json
import shlex
import sys
from collections import Counter
from contextlib import redirect_stderr
from pathlib import Path

from nvisel.cli.parser import Parser
from nvisel.cli.terminal import report, write_output
from nvisel.course.exercise import (
    ANSWER,
    BUILT_IN,
    GIVEN,
    INPUT,
    Exercise,
    find_exercise,
    flags_of,
    read_exercises,
)
from nvisel.course.marking import Marker
from nvisel.course.submissions import COLUMNS, StudentMark, answer_in, as_csv, grade
from nvisel.diagnostics import Source, error, note
from nvisel.tools.terminal import Screen, plain

_ACTIONS = """actions:
  list                      the exercises (the default)
  start EXERCISE            make a folder to work in, with the task at the top of answer.td
  mark [EXERCISE [FILE]]    mark one answer, or all that have been started here
  grade FOLDER [EXERCISE]   mark a folder of submissions, one folder or file a student
"""
_WORDS = {"list": (0, 0), "start": (1, 1), "mark": (0, 2), "grade": (1, 2)}
_MAIN = "main.td"


def _parser() -> Parser:
    parser = Parser("learn", "Exercises in instruction selection, marked by what an answer means.")
    parser.formatter_class, parser.epilog = argparse.RawDescriptionHelpFormatter, _ACTIONS
    parser.add_argument("action", nargs="?", choices=_WORDS, default="list")
    parser.add_argument("words", nargs="*", metavar="...", help="an exercise goes by its name or its number")
    parser.add_argument("--exercises", type=Path, default=BUILT_IN, metavar="DIR", help="a teacher's own")
    parser.add_argument("--no-solver", action="store_true", help="test on numbers, as the playground does")
    parser.add_argument(
        "--format", choices=("text", "json", "csv"), default="text", help="for mark and grade"
    )
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="processes (default: one for each core)")
    return parser


def _list(exercises: list[Exercise]) -> None:
    width = max(len(each.name) for each in exercises) + 2
    Screen(sys.stdout).show(plain(f"{each.name:<{width}}", "bold") + plain(each.title) for each in exercises)
    print(f"\nThey are in {exercises[0].folder.parent}\nBegin with: nvisel learn start {exercises[0].name}")


def _start(exercise: Exercise, own_set: list[str]) -> None:
    folder = Path(exercise.name)
    if folder.exists():
        raise error(f"'{folder}' is there already", notes=[note("remove or rename it to start afresh")])
    folder.mkdir()
    main = "".join(f'include "{name}"\n' for name in ("NVPTX.td", GIVEN, ANSWER))
    texts = {ANSWER: exercise.start.text, GIVEN: exercise.given.text, INPUT: exercise.input.text, _MAIN: main}
    for name, text in texts.items():
        write_output(str(folder / name), text)
    explain = shlex.join(
        [str(folder / INPUT), *flags_of(exercise.options).split(), "--td", str(folder / _MAIN)]
    )
    print(f"{exercise.title}. The task is at the top of {folder / ANSWER}, the only file to edit.\n")
    print(f'  nvisel explain {explain} -I "$(nvisel --td-dir)"')
    print(f"  nvisel learn mark {shlex.join([exercise.name, *own_set])}")


def _mark(exercises: list[Exercise], words: list[str], marker: Marker) -> list[StudentMark]:
    here, chosen = Path(), [find_exercise(exercises, words[0])] if words else exercises
    rows = [
        StudentMark("", each.name, marker.mark(each, Source.read(path)))
        for each in chosen
        if (
            path := words[1]
            if words[1:]
            else answer_in(here, each, bool(words) or here.resolve().name == each.name)
        )
    ]
    if not rows:
        advice = note(f"`nvisel learn start {chosen[0].name}` makes {Path(chosen[0].name, ANSWER)}")
        raise error("there is no answer here to mark", notes=[advice])
    return rows


def _print_marks(rows: list[StudentMark]) -> None:
    for _, name, mark in rows:
        with redirect_stderr(sys.stdout):  # Here the diagnostics are the output.
            for diagnostic in mark.diagnostics:
                report(diagnostic)
        verdict = plain(mark.verdict, "bold green" if mark.verdict == "passed" else "bold red")
        Screen(sys.stdout, 2000).show([plain(f"{name}: ") + verdict + plain(f": {mark.summary}")])


def _print_table(rows: list[StudentMark]) -> None:
    from rich.table import Table

    table = Table(*COLUMNS, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(plain, row.cells), style="green" if row.mark.verdict == "passed" else "")
    Screen(sys.stdout).show([table])
    counts = Counter(row.mark.verdict for row in rows)
    print("\n" + ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))


def main(arguments: list[str]) -> int:
    parser = _parser()
    given = parser.parse_intermixed_args(arguments)
    words, (least, most) = given.words, _WORDS[given.action]
    if not least <= len(words) <= most:
        parser.error(f"too {'few' if len(words) < least else 'many'} arguments for '{given.action}'")
    exercises = read_exercises(given.exercises)
    if given.action == "list":
        _list(exercises)
        return 0
    if given.action == "start":
        own_set = [] if given.exercises == BUILT_IN else ["--exercises", str(given.exercises)]
        _start(find_exercise(exercises, words[0]), own_set)
        return 0
    marker, is_class = Marker(not given.no_solver), given.action == "grade"
    if is_class:
        chosen = [find_exercise(exercises, words[1])] if words[1:] else exercises
        rows = grade(Path(words[0]), chosen, marker, given.jobs)
    else:
        rows = _mark(exercises, words, marker)
    if given.format == "csv":
        write_output("-", as_csv(rows))
    elif given.format == "json":
        marks = [{"student": row.student, "exercise": row.exercise, **row.mark.as_json()} for row in rows]
        print(json.dumps({"marks": marks}, indent=2))
    else:
        (_print_table if is_class else _print_marks)(rows)
    return int(not is_class and any(row.mark.verdict != "passed" for row in rows))
