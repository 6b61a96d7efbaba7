"""The LMDB format for tables and proofs. Reading needs neither Ray nor Numba."""
