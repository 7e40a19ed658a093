"""The CPU executor: PTX text in; what a GPU would compute out, or the first thing that the kernel does wrong.

`translation` turns each function into a Python generator, with arithmetic from the table in `ptx.meanings`
and all else from `effects`. `scheduler` runs one generator for each thread, in a fixed order. `execution`
has the entry points. Nothing here needs numpy, threads or processes.
"""
