"""All that LLVM writes in C++ for this target: lowering, stand-ins for selection, printing."""
