"""What all compiled code shares: Numba's options and cache, machine instructions, and hashing."""
