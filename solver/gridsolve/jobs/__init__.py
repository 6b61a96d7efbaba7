"""The work behind each command: solves, proofs and exports, with what it takes to resume them."""
