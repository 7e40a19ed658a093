"""Combines: small rewrites that decide which pattern will see which node. Each is a named rule."""

from nvisel.dag.factory import Rule

COMBINES: dict[str, list[Rule]] = {}
