"""One LMDB file of checksummed records, opened so that damage is an error and never a crash."""
