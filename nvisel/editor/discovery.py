"""An open file in; the main .td file and the include folders of its description out."""

from __future__ import annotations

import os
import re
from pathlib import Path

from nvisel.diagnostics import NviselError, Source
from nvisel.editor.runs import DescriptionPaths
from nvisel.target.loading import builtin_target, locate

Paths = tuple[str, ...]
"""A main file, and then its include folders."""

_MAIN = "NVPTX.td"
_IN_CHECKOUT = Path("lib/Target/NVPTX", _MAIN)
_INCLUDE = re.compile(r'^\s*include\s+"([^"\n]+)"', re.MULTILINE)


def _located(choice: DescriptionPaths) -> Paths:
    return tuple(map(os.path.realpath, locate(*choice)))


def _checkout_around(path: str) -> str | None:
    tops = (top for folder in Path(path).parents for top in (folder, folder / "llvm"))
    return next((str(top) for top in tops if (top / _IN_CHECKOUT).is_file()), None)


def for_program(path: str, own: DescriptionPaths, default: DescriptionPaths) -> Paths:
    """Its RUN line's, the server's, the checkout or the `td` folder near it, or else the usual one."""
    if own.td or own.llvm:
        return _located(own)
    include = own.include + default.include
    if default.td or default.llvm:
        return _located(default._replace(include=include))
    if checkout := _checkout_around(path):
        return _located(DescriptionPaths(None, include, checkout))
    near = (folder / "td" / _MAIN for folder in Path(path).parents)
    return _located(DescriptionPaths(next((str(each) for each in near if each.is_file()), None), include))


def for_table(source: Source, default: DescriptionPaths) -> Paths:
    """A file that nothing beside it includes is a description of its own, such as an experiment."""
    main, checkout = _outermost_includer(source.name), _checkout_around(source.name)
    if checkout and (Path(main) == Path(checkout, _IN_CHECKOUT) or not _names_target(source)):
        return _located(DescriptionPaths(None, default.include, checkout))
    if default.td and not _names_target(source) and os.path.basename(main) != _MAIN:
        return _located(default)
    usual = _located(DescriptionPaths(None, (), checkout or default.llvm))
    beside = os.path.dirname(main)
    return (
        main,
        *map(os.path.realpath, default.include),
        beside,
        *(usual[1:] or [os.path.dirname(builtin_target())]),
    )


def _names_target(source: Source) -> bool:
    return _MAIN in map(os.path.basename, _INCLUDE.findall(source.text))


def _outermost_includer(path: str) -> str:
    """Following includes upwards within its folder, and stopping at an NVPTX.td."""
    includers: dict[str, str] = {}
    for sibling in sorted(Path(path).parent.glob("*.td"), key=lambda each: each.name.startswith("NVPTX")):
        try:
            includers |= dict.fromkeys(_INCLUDE.findall(Source.read(sibling).text), sibling.name)
        except NviselError:
            continue
    folder, name = os.path.split(path)
    while name != _MAIN and name in includers:
        name = includers.pop(name)
    return os.path.join(folder, name)


def test_folder(main: str) -> str | None:
    """Where the tests of a description are: LLVM's own, or those beside its folder."""
    checkout, top = _checkout_around(main), Path(main).parent.parent
    folders = (
        [Path(checkout, "test/CodeGen/NVPTX")]
        if checkout
        else [top / "tests/lit", top / "tests", top / "test"]
    )
    return next((str(each) for each in folders if each.is_dir()), None)
