"""How a checkout's C++ differs from the releases that nvisel models, less what the user has accepted."""

import os
import time

from nvisel.diagnostics import Source, error
from nvisel.files import replace_file
from nvisel.target.code.answers import remembered
from nvisel.target.code.changes import RELEASES, Change, release_names
from nvisel.target.code.files import TargetCode, file_state

_SETTLED_NS = 2 * 10**9
"""After this long, another edit of a file cannot have the same time stamp."""


def accepted_path(code: TargetCode) -> str:
    """Where `doctor --accept` keeps its state: add `.json` for fingerprints, `.rev` for a revision."""
    home = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    name = os.path.realpath(code.checkout).strip(os.sep).replace("%", "%25").replace(os.sep, "%")
    return os.path.join(home, "nvisel", "accepted", name[-200:].replace(":", "%"))


def git(code: TargetCode, *arguments: str) -> str | None:
    """Its output, or None if it fails."""
    from nvisel.programs import run

    done = run(["git", "-C", code.checkout, *arguments])
    return None if done.returncode else done.stdout


def accepted_revision(code: TargetCode) -> str:
    try:
        with open(accepted_path(code) + ".rev", encoding="utf-8", errors="surrogateescape") as stream:
            return stream.read().strip()
    except OSError:
        return ""


def _fork_point(code: TargetCode, revision: str) -> str:
    commit = git(code, "merge-base", "--end-of-options", "HEAD", revision)
    if not commit:
        raise error(f"git finds no revision '{revision}' that shares history with HEAD in '{code.checkout}'")
    return commit.strip()


def _survey(code: TargetCode, commit: str) -> list[Change]:
    from nvisel.target.code import fingerprints, survey

    baselines = survey.releases()
    if commit:
        files = survey.unknown_files(code, baselines)
        texts = {file: git(code, "cat-file", "blob", f"{commit}:./{file}") for file in files}
        sources = {file: Source(file, text) for file, text in texts.items() if text}
        baselines.append({file: fingerprints.recorded(source, file) for file, source in sources.items()})
    elif os.path.isfile(path := accepted_path(code) + ".json"):
        baselines.append(survey.read_baseline(path))
    return survey.survey(code, baselines)


def drift_of(code: TargetCode) -> list[Change]:
    """The parts of the C++ that match no baseline. It is cached by the files' sizes and times."""
    if not code.modelled:
        return []
    revision = accepted_revision(code)
    commit = _fork_point(code, revision) if revision else ""

    def find() -> list[tuple[object, ...]]:
        return list(map(tuple, _survey(code, commit)))

    baselines = [os.path.join(RELEASES, f"{name}.json") for name in release_names()]
    states = [*code.modelled.values(), *map(file_state, [*baselines, accepted_path(code) + ".json"])]
    is_settled = time.time_ns() - max(each[-1] for each in states) > _SETTLED_NS
    found = remembered(("drift", commit, ascii(states)), find) if is_settled else find()
    return [Change(*each) for each in found]  # type: ignore[arg-type]


def forget_accepted(code: TargetCode) -> None:
    for ending in (".json", ".rev"):
        if os.path.isfile(path := accepted_path(code) + ending):
            os.unlink(path)


def accept(code: TargetCode, revision: str = "") -> None:
    """Make the C++ as it is now, or where HEAD forks from `revision`, a baseline."""
    from nvisel.target.code import fingerprints, survey

    if revision:
        _fork_point(code, revision)
        content = os.fsencode(revision) + b"\n"
    else:
        content = fingerprints.as_json(
            survey.baseline_of(code, survey.unknown_files(code, survey.releases()))
        )
    path = accepted_path(code) + (".rev" if revision else ".json")
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        forget_accepted(code)
    except OSError as problem:
        raise error(f"cannot write '{path}': {problem.strerror}") from None
    replace_file(path, content)


def changes_between(old: TargetCode, new: TargetCode) -> list[Change]:
    """What a patch did to the C++ of a checkout. Any other description's is all interpreted."""
    from nvisel.target.code import survey

    return survey.between(old, new)
