"""Small descriptions on top of prelude.td."""

from pathlib import Path

from nvisel.target.loading import load_description

HERE = Path(__file__).parent


def write(folder, text):
    path = folder / "toy.td"
    path.write_text(f'include "prelude.td"\n{text}\n')
    return path


def describe(folder, text):
    return load_description(write(folder, text), [HERE])
