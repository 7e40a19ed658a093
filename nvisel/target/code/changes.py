"""A part of a checkout's C++ that differs from a baseline, and the releases that serve as baselines."""

import os
from typing import NamedTuple

from nvisel.diagnostics import Span
from nvisel.target.code.files import TargetCode

INTERPRETED_MODEL = "interpreted"
RELEASES = os.path.join(os.path.dirname(__file__), "releases")


class Change(NamedTuple):
    """A part of the C++ that is not as a baseline has it."""

    name: str
    """Qualified. A case of a dispatcher has its label after it: `NVPTXDAGToDAGISel::Select ISD::AND`."""
    file: str
    offset: int
    status: str
    """`changed`, `added` or `removed`."""
    model: str
    """The part of nvisel that models it by hand, `interpreted`, or nothing if nvisel does not model it."""
    triggers: list[str]
    """When a result goes through it, as `mirrors.Mirror.when` says."""

    @property
    def title(self) -> str:
        function, _, label = self.name.partition(" ")
        return f"the case {label} of {function}" if label else function

    def span(self, code: TargetCode) -> Span:
        return Span(code.modelled_source(self.file), self.offset, self.offset + 1)


def release_names() -> list[str]:
    return sorted([each.removesuffix(".json") for each in os.listdir(RELEASES) if each.endswith(".json")])
