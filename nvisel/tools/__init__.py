"""What a contributor asks of a description: explain, matrix, lint, verify, diff, views of the DAG."""
