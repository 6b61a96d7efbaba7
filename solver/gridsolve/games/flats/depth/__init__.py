"""Tables to a depth: the first moves of Straight or Articulated, with the last layer valued by search."""
