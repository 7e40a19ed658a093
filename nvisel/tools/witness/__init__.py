"""Witnesses: small IR functions that the real matcher is seen to select with a given pattern or stand-in."""
