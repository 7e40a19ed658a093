"""Tensor maps and kernel launches on a GPU."""
