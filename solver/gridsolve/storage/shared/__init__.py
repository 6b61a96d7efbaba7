"""A table as immutable objects in a folder or a bucket that every node can reach: `--store`."""
