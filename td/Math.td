// Math
