"""Rules, notation and kernels. Nothing here knows of storage, Ray or the terminal."""
