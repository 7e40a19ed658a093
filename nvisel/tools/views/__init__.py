"""Views of the DAG: `capture` keeps it as networkx graphs, which `listing`, `dot` and `page` show."""
