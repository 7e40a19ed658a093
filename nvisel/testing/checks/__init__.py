"""Writing a test's CHECK lines: its RUN lines, the functions in their output, and the new text."""
