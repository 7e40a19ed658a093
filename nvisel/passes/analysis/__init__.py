"""What the optimising passes need to know of a function. Only `shape` and `expansion` ever change one.

shape -> expressions -> bounds -> algebra -> evolution -> expansion      known_bits, poison, aliasing
"""
