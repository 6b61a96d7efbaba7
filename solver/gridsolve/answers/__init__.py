"""Tables, openings, formulas and search behind one interface: positions in, and answers out."""
