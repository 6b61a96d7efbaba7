"""Plain data and the contracts between the layers. Nothing here loads Numba, LMDB or Ray."""
