"""The playground. `site.py` writes it, `web/` is its page, and `bench.py` is what its worker runs."""
