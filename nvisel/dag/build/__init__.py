"""From IR to DAGs: one for each basic block, joined by virtual registers."""
