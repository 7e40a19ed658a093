"""What a witness is, and what compiling one gives. Both are plain data, which processes can exchange."""

from __future__ import annotations

from typing import Any, NamedTuple

import attrs

from nvisel.options import Options
from nvisel.target.subtarget import Subtarget, ptx_version_text

NAME = "witness"
"""A witness's function, and the start of the name of anything that it declares."""


@attrs.frozen(cache_hash=True)
class Witness:
    text: str
    """A whole module."""
    options: Options = attrs.Factory(Options)

    def on(self, target: Subtarget) -> Witness:
        return self.with_options(mcpu=target.options.mcpu, mattr=target.options.mattr)

    def with_options(self, **changes: Any) -> Witness:
        return Witness(self.text, self.options._replace(**changes))

    @property
    def flags(self) -> list[str]:
        """The options, as llc takes them."""
        return self.options._replace(mtriple=self.options.mtriple or "nvptx64").flags

    @property
    def has_module_state(self) -> bool:
        """Whether its PTX depends on the module around it: on declarations, or on the numbers of calls."""
        return not self.text.startswith("define") or "call void %" in self.text or "switch " in self.text


class Header(NamedTuple):
    """What the first directives of a PTX file say."""

    processor: str
    version: int
    pointer_bits: int = 64
    has_samplers: bool = False

    def __str__(self) -> str:
        width = "32-bit " if self.pointer_bits == 32 else ""
        return f"{width}{self.processor} with PTX {ptx_version_text(self.version)}"

    @property
    def directives(self) -> str:
        version, mode = ptx_version_text(self.version), ", texmode_independent" if self.has_samplers else ""
        return f".version {version}\n.target {self.processor}{mode}\n.address_size {self.pointer_bits}\n"


@attrs.frozen
class Output:
    """A witness, compiled."""

    header: Header
    ptx: str
    code: tuple[tuple[str, str], ...]
    """Each final instruction's opcode and text."""
    selected: tuple[str, ...]
    """The opcodes as selection leaves them, which is where llc's MIR shows them."""
    winners: dict[int | tuple[str, str], tuple[str, ...]]
    """The opcodes that each winner made. A pattern is known by its `id`, a stand-in by label and root."""


@attrs.frozen
class Refusal:
    message: str
    is_modelled: bool
    """False if it is nvisel that falls short, and not the description or the witness."""
