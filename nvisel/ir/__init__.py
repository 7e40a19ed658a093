"""LLVM IR: the reader, its data model and its checks."""
