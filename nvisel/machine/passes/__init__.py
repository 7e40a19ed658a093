"""The target-independent passes that llc runs on machine code, as far as they show in its PTX."""
