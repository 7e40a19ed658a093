"""A run on numbers that went wrong in; what to tell the pattern's author out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from nvisel.dag.node import Memory
from nvisel.semantics import spaces
from nvisel.tools.prove.claims import Claim
from nvisel.tools.prove.instances import Case
from nvisel.tools.prove.results import Judgement, value_text
from nvisel.tools.prove.trials import NumberTrial
from nvisel.tools.witness.model import Witness


def _access_words(access: Memory) -> Iterator[str]:
    yield from (word for word in ("volatile", "invariant") if getattr(access, word))
    if access.ordering:
        yield f"{access.ordering} at {access.scope or 'system'} scope"
    if access.extension:
        yield f"{access.extension}-extended from {access.type}"
    if access.type:
        yield f"{spaces.NAMES[access.address_space]} address"


def _circumstances(case: Case) -> Iterator[str]:
    options = case.setting.options._replace(mcpu=case.target.options.mcpu, mattr=case.target.options.mattr)
    yield " ".join(Witness("", options).flags).removeprefix("-mtriple=nvptx64 ")
    yield case.setting.attributes.strip()
    yield from (" ".join(sorted(flags)) for flags in case.flags.values())
    for payload in case.payloads.values():
        if isinstance(payload, Memory):
            yield from _access_words(payload)
        elif isinstance(payload, str):
            yield payload
        else:
            yield " to ".join(spaces.NAMES[each] for each in payload)


class Refutation(NamedTuple):
    case: Case
    trial: NumberTrial
    claim: Claim[int]

    def judgement(self) -> Judgement:
        claim, failed = self.claim, self.claim.failed
        setting = ", ".join(filter(None, _circumstances(self.case)))
        if not failed:
            reason = "; ".join(claim.shape_faults or claim.other_faults)
            return Judgement("refuted", reason, re.sub(r"\w+\.[\w.]+", "", reason), setting, ptx=claim.ptx)
        inputs = tuple(
            (name, value_text(self.trial.input(name, vt), vt)) for name, vt in self.trial.types.items()
        )
        expected, actual = (value_text(each, failed.type) for each in (failed.wanted, failed.found))
        reason = f"the {failed.subject} is {actual}, and must be {expected}"
        return Judgement(
            "refuted", reason, f"wrong {failed.subject}", setting, inputs, expected, actual, claim.ptx
        )
