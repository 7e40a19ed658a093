"""Launching a compiled kernel on a GPU: launch files, checks before the launch, and the child that runs it."""
