"""Machine instructions: scheduling, emission, MIR, and the passes after selection."""
