"""An exercise's folder in; the exercise out. docs/course.md describes the files for teachers."""

from __future__ import annotations

from pathlib import Path

from attrs import frozen

from nvisel.device.places import read_toml
from nvisel.device.settings import Setting
from nvisel.diagnostics import Source, error, note
from nvisel.ir.reader import read_module
from nvisel.options import Options

BUILT_IN = Path(__file__).with_name("exercises")
SETTINGS, ANSWER, GIVEN, INPUT = "exercise.toml", "answer.td", "given.td", "input.ll"
START, MODEL = "start.td", "model.td"
_TARGET_KEYS = ("mcpu", "mattr", "short_pointers")


@frozen
class Goal:
    """A demand on the quality of one function's PTX. Its correctness is proved separately."""

    function: str
    options: Options
    at_most: int | None
    uses: str
    avoids: str


@frozen
class Exercise:
    folder: Path
    title: str
    options: Options
    start: Source
    given: Source
    """The teacher's records and meanings, which are read before the answer."""
    input: Source
    goals: tuple[Goal, ...]

    @property
    def name(self) -> str:
        return self.folder.name


def flags_of(options: Options) -> str:
    flags = [f"-{name}={value}" for name in ("mcpu", "mattr") if (value := getattr(options, name))]
    return " ".join(flags + (["--nvptx-short-ptr"] if options.nvptx_short_ptr else []))


def _options(table: Setting, outer: Options) -> Options:
    return Options(
        mcpu=table["mcpu"].otherwise(outer.mcpu).text(),
        mattr=table["mattr"].otherwise(outer.mattr).text(),
        nvptx_short_ptr=table["short_pointers"].otherwise(outer.nvptx_short_ptr).boolean(),
    )


def _goals(table: Setting, outer: Options, defined: list[str]) -> list[Goal]:
    table.table(["functions", "at_most", "uses", "avoids", *_TARGET_KEYS])
    at_most = table["at_most"].integer(0, 10_000) if table["at_most"].given else None
    uses, avoids = (table[key].otherwise("").text() for key in ("uses", "avoids"))
    return [
        Goal(each.name_among(defined, "function"), _options(table, outer), at_most, uses, avoids)
        for each in table["functions"].otherwise(defined).one_or_more()
    ]


def read_exercise(folder: Path) -> Exercise:
    table, places = read_toml(Source.read(folder / SETTINGS))
    file, program = Setting(table, (), places), Source.read(folder / INPUT)
    file.table(["title", "goals", *_TARGET_KEYS])
    options = _options(file, Options())
    defined = [name for name, each in read_module(program).functions.items() if each.blocks]
    goals = [goal for each in file["goals"].elements() for goal in _goals(each, options, defined)]
    if not goals:
        raise file["goals"].error(f"asks nothing of any function in {INPUT}, so any answer would pass")
    given = Source.read(folder / GIVEN) if (folder / GIVEN).exists() else Source(str(folder / GIVEN), "")
    return Exercise(
        folder, file["title"].text(), options, Source.read(folder / START), given, program, tuple(goals)
    )


def read_exercises(folder: Path = BUILT_IN) -> list[Exercise]:
    """Those in a folder's folders, in the order of their names; or the one that the folder itself is."""
    folder = folder.resolve()
    found = sorted(folder.glob(SETTINGS)) or sorted(folder.glob(f"*/{SETTINGS}"))
    if not found:
        raise error(f"'{folder}' holds no exercise: each is a folder with an {SETTINGS}")
    return [read_exercise(each.parent) for each in found]


def find_exercise(exercises: list[Exercise], word: str) -> Exercise:
    """By its folder's name, or by either part of a name such as `03-immediates`."""
    word = word.rstrip("/")
    for exercise in exercises:
        number, _, rest = exercise.name.partition("-")
        if word in (exercise.name, number, number.lstrip("0") or "0", rest or number):
            return exercise
    names = ", ".join(each.name for each in exercises)
    raise error(f"no exercise '{word}'", notes=[note(f"there are {names}")])
