"""Notes and their rules. Nothing here reads a disk or a clock: time is an argument."""
