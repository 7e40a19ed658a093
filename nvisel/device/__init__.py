"""Launching a kernel: launch files and the checks beforehand. `gpu` and `cpu` run the job that results."""
