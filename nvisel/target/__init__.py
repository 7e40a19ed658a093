"""From TableGen records to a description: instructions, intrinsics, typed patterns, predicates."""
