"""The block codec, LMDB tables and proofs, and the data directory.

Reading needs neither Ray nor Numba.
"""
