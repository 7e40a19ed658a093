"""The frozen records of a description, and the cache that keeps them on disk between runs."""
