"""Combines: small rewrites that decide which pattern will see which node. Each is a named rule."""

from nvisel.dag.combine import (
    arithmetic,
    casts,
    compares,
    demanded,
    division,
    floating,
    logic,
    memory,
    shifts,
    vectors,
)
from nvisel.dag.combine.table import merged

COMBINES = merged(
    *(each.RULES for each in (memory, arithmetic, division, shifts, logic, casts, compares)),
    *(each.RULES for each in (floating, vectors, demanded)),
)
