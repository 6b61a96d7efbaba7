"""What the kernels in `tables/` and `variants/` share: all that knows nothing of the moves.

Neither the rules nor the searches use it, so they remain independent checks on the tables.
"""
