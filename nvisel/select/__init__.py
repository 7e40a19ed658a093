"""From a legal DAG to machine nodes: the matcher and its trace."""
