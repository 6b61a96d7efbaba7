"""Files on this machine: whether they can be written, their locks, and every removal."""
