"""A simulator of LLVM's NVPTX instruction selection."""
