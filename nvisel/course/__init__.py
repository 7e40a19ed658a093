"""For teaching: exercises that are marked by meaning, and the playground that runs nvisel in a browser."""
