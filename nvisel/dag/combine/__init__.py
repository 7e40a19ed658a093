"""Combines: small rewrites that decide which pattern will see which node. Each is a named rule."""

from nvisel.dag.combine import (
    arithmetic,
    casts,
    compares,
    demanded,
    division,
    floating,
    freezing,
    loads,
    logic,
    memory,
    rotates,
    shifts,
    vectors,
)
from nvisel.dag.combine.table import merged

COMBINES = merged(
    *(each.RULES for each in (memory, loads, rotates, arithmetic, division, shifts, logic, casts, compares)),
    *(each.RULES for each in (freezing, floating, vectors, demanded)),
)
