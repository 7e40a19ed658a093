"""Running a job on a GPU, through the CUDA driver in a child process."""
