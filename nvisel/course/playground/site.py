"""Exercises and a folder in; a static site out, which asks nothing of any other host.

npm fetches Pyodide and CodeMirror, at the versions and checksums in package-lock.json. The Python is
the installed nvisel and its dependencies. Model answers are left out.
"""

from __future__ import annotations

import base64
import hashlib
import json
import shutil
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from importlib.metadata import distribution
from pathlib import Path
from string import Template
from zipfile import ZIP_DEFLATED, ZipFile

from nvisel.course.exercise import ANSWER, GIVEN, INPUT, SETTINGS, START, Exercise, flags_of
from nvisel.diagnostics import Source, error, note
from nvisel.programs import run
from nvisel.target.loading import builtin_target

_HERE = Path(__file__).parent
_PACKAGE, _TARGET = _HERE.parents[1], Path(builtin_target()).parent
_ARCHIVE = "nvisel.zip"
_DEPENDENCIES = ("attrs", "networkx", "rich")
_PYODIDE = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json")
_NOT_FOR_BROWSERS = ("pyodide", "ws", "@types/emscripten")
_FROM_THE_DAG_PAGE = ("page.css", "text.js", "graph.js")


def _fetch(folder: Path) -> None:
    if not (npm := shutil.which("npm")):
        advice = note("install Node.js, or copy a site that `nvisel playground --build` wrote elsewhere")
        raise error("building the playground needs npm, to fetch Pyodide and CodeMirror", notes=[advice])
    for name in ("package.json", "package-lock.json"):
        shutil.copyfile(_HERE / name, folder / name)
    quiet = ["--no-audit", "--no-fund", "--no-update-notifier"]
    done = run([npm, "ci", "--ignore-scripts", "--prefer-offline", *quiet], folder=str(folder))
    if done.returncode:
        raise error("npm could not fetch Pyodide and CodeMirror", notes=[note(done.stderr.strip())])


def _copy_libraries(fetched: Path, site: Path) -> dict[str, str]:
    """Each of the editor's packages is one module. Gives the import map, which finds them by name."""
    imports, credits = {}, []
    for folder in ("pyodide", "editor"):
        (site / folder).mkdir(exist_ok=True)
    for name in _PYODIDE:
        shutil.copyfile(fetched / "node_modules" / "pyodide" / name, site / "pyodide" / name)
    for path in filter(None, json.loads((fetched / "package-lock.json").read_bytes())["packages"]):
        package = json.loads((fetched / path / "package.json").read_bytes())
        name, licence = package["name"], fetched / path / "LICENSE"
        if name not in _NOT_FOR_BROWSERS:
            imports[name] = f"./editor/{name.strip('@').replace('/', '-')}.js"
            shutil.copyfile(fetched / path / package["exports"]["import"], site / imports[name])
        if name in (*imports, "pyodide"):
            credits.append(f"{name} {package['version']}, under {package['license']}\n")
            credits += [licence.read_text("utf-8")] if licence.exists() else []
    credits.append(f"The licences of {', '.join(_DEPENDENCIES)} are with them in {_ARCHIVE}.\n")
    (site / "licences.txt").write_text("\n".join(credits), "utf-8")
    return imports


def _python_files(exercises: Sequence[Exercise]) -> Iterator[tuple[str, Path]]:
    for path in _PACKAGE.rglob("*"):
        parts = path.relative_to(_PACKAGE).parts
        if not {"td", "examples", "exercises", "web", "assets"}.intersection(parts):
            yield "/".join(["nvisel", *parts]), path
    yield from ((f"nvisel/td/{path.name}", path) for path in _TARGET.iterdir())
    for exercise in exercises:
        for name in (SETTINGS, START, GIVEN, INPUT):
            yield f"exercises/{exercise.name}/{name}", exercise.folder / name
    for name in _DEPENDENCIES:
        for file in distribution(name).files or ():
            if not {"tests", ".."}.intersection(file.parts) and file.name not in (
                "RECORD",
                "direct_url.json",
            ):
                yield file.as_posix(), Path(str(file.locate()))


def catalogue(exercises: Sequence[Exercise]) -> dict[str, object]:
    """What the page can open. Each `work` is what a link carries, too."""
    examples = [
        {
            "id": Path(each["file"]).stem,
            "title": each["title"],
            "work": {
                "ir": Source.read(_TARGET.with_name("examples") / each["file"]).text,
                "flags": each["flags"],
                "launch": each.get("launch", ""),
                "open": each["open"],
            },
        }
        for each in tomllib.loads((_HERE / "examples.toml").read_text("utf-8"))["example"]
    ]
    tasks = [
        {
            "id": f"exercise-{each.name}",
            "title": f"{number}. {each.title}",
            "work": {
                "ir": each.input.text,
                "flags": flags_of(each.options),
                "exercise": each.name,
                "files": {ANSWER: each.start.text, GIVEN: each.given.text},
                "open": ANSWER,
            },
        }
        for number, each in enumerate(exercises, 1)
    ]
    files = {path.name: Source.read(path).text for path in sorted(_TARGET.glob("*.td"))}
    return {"examples": examples, "exercises": tasks, "files": files}


def build_site(site: Path, exercises: Sequence[Exercise]) -> None:
    """Into a folder that is new, empty, or holds an earlier build."""
    if site.exists() and any(site.iterdir()) and not (site / _ARCHIVE).exists():
        raise error(f"'{site}' has other files in it; name a new or an empty folder")
    with tempfile.TemporaryDirectory() as fetched:
        _fetch(Path(fetched))
        site.mkdir(parents=True, exist_ok=True)
        with ZipFile(site / _ARCHIVE, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
            for name, path in sorted(_python_files(exercises)):
                if path.is_file() and "__pycache__" not in path.parts:
                    archive.write(path, name)
        imports = json.dumps({"imports": _copy_libraries(Path(fetched), site)})
    shared = [_PACKAGE / "tools" / "views" / "assets" / name for name in _FROM_THE_DAG_PAGE]
    for path in (*shared, *(_HERE / "web").iterdir()):
        shutil.copyfile(path, site / path.name)
    digest = base64.b64encode(hashlib.sha256(imports.encode()).digest()).decode()
    page = Template((site / "index.html").read_text("utf-8")).substitute(imports=imports, digest=digest)
    (site / "index.html").write_text(page, "utf-8")
    (site / "catalogue.json").write_text(json.dumps(catalogue(exercises)), "utf-8")
