"""Launching a compiled kernel on a GPU: launch files, the checks beforehand, and the child that runs it."""
