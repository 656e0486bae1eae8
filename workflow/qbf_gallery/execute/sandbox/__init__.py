"""What a run sees of the machine, and what we see of the files that it opens."""
