"""TableGen, as in LLVM 21: a file goes in, and records with lazily resolved fields come out."""
