"""The TableGen language: source files in, records out."""
