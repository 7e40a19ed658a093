"""Legalisation: rewriting a DAG until it has only the types and operations that the target has."""
