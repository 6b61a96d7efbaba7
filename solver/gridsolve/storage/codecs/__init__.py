"""How a shard's keys and values become compressed blocks, and how they are read back."""
