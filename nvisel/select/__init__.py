"""From a legal DAG to machine code: the matcher, its trace, scheduling, machine instructions."""
