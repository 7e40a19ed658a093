"""Finding a description, and keeping it on disk between runs."""
