"""IR to IR passes that suit any target. Each is a module with a `run(work)`."""
