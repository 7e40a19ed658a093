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
    stores,
    vectors,
)
from nvisel.dag.combine.table import merged

COMBINES = merged(
    *(each.RULES for each in (memory, rotates, arithmetic, division, shifts, logic, casts, compares)),
    *(each.RULES for each in (loads, stores, freezing, floating, vectors, demanded)),
)
