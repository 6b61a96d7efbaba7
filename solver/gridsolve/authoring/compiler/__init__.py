"""Compiles a game's plain Python to machine code, through LLVM.

The compiled code means exactly what the Python means, which rests on two rules:

- What is not known to mean the same is **refused** while compiling, and the game runs as Python.
- Where the machine could differ in one state, as when a number overflows or Python would raise, the
  code **gives up**, and Python makes the moves of that state.

All calls are inlined, and `self` and the module's globals are constants. A generator is inlined
too, with the loop that reads it placed at each `yield`, so it is as lazy as in Python.

    program.py       a game that is compiled for tables, and search_program.py one for search
    compiled.py      what those share, such as being held against Python as they run
    machine_code.py  optimises and loads it
    translation.py   the loop over the many states of a job, whose fields are in job.py
    entries.py, search_entries.py        what is done with one state, in Python that is compiled too
    statements.py    Python's statements, and calls of the game's functions
    expressions.py   Python's expressions
    calls.py         the built-in functions and methods that compile
    prelude.py       those of them that are written in Python, and compiled like a game's own
    operators.py     operators and comparisons, for values of any kind
    numbers.py, sequences.py, lookups.py, text.py        the operations on each kind of value
    flow.py          branches and loops
    values.py, constants.py, types.py                    how values are typed and laid out
    code.py          the LLVM function that is being written
"""
