"""The tables to a depth of the variants for two players. search/depth.py fills them."""
