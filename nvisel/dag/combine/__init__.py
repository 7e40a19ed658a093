"""Combines: small rewrites that decide which pattern will see which node. Each is a named rule."""

from nvisel.dag.combine import (
    arithmetic,
    casts,
    chains,
    compares,
    demanded,
    division,
    floating,
    freezing,
    idioms,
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
    *(
        each.RULES
        for each in (chains, memory, rotates, idioms, arithmetic, division, shifts, logic, casts, compares)
    ),
    *(each.RULES for each in (loads, stores, freezing, floating, vectors, demanded)),
)

# In LLVM these wait until the unused bits are gone.
COMBINES.defer(arithmetic.add_to_disjoint_or, "add")
COMBINES.defer(rotates.funnel_shift_from_shifts, "add")
COMBINES.defer(shifts.shift_through_logic, "srl", "sra")
COMBINES.defer(shifts.shift_before_mask, "srl", "sra")
COMBINES.defer(memory.load_only_what_is_used, "srl", "sra", "sign_extend_inreg")
COMBINES.defer(casts.narrow_operation, "truncate")
COMBINES.defer(compares.shift_tested_bit_down, "setcc")
