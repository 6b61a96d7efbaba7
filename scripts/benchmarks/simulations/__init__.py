"""Clusters that are larger than the machine at hand, on a virtual clock."""
