"""Tables, openings, formulas and search behind one interface: positions and a budget in, answers out."""
