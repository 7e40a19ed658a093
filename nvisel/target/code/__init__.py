"""A description's C++: which files it has, and what their table-like functions say."""
