"""The backend operations on the CPU. Takes plain arrays and imports nothing of ours."""
