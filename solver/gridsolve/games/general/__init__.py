"""Games that give only their moves, and the kernel that solves any of them."""
