"""The one search, which serves every game of two players, and the proofs that are built on it.

From the bottom up:

    alphabeta.py       the compiled loop, with stack.py and transpositions.py. Start reading here
    hooks.py           what a game plugs into that loop. pots/ and general/ have two such sets
    null_window.py     runs the loop from Python, on the tables of tables.py
    searcher.py        a game's positions as nodes, about which one kind of question can be asked
    narrowing.py       chooses the questions that close in on a value
    appraisals.py      turns those values into results, margins, scores and Grundy values

Three things use appraisals: source.py for queries, depth.py for tables to a depth, and prover.py
for proofs. A proof's questions are shared among workers by splitting.py and tasks.py.
"""
