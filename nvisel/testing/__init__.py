"""Regression runs: lit set-up, check generation, pattern coverage."""
