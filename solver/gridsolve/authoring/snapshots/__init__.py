"""Turns a class that lives in a running Python program into a game file.

All the rest of gridsolve knows a user's game as a file, which it can hash, compile, send to other
machines and open again tomorrow. A notebook's class has no file, and a module's class may no longer
be what its file says. So we write a *snapshot*: the text of a module that defines the class as it
is at this moment, with every function and value that it uses.

    files.py      chooses between a class's own file and its snapshot. Start reading here
    writer.py     writes the variables of a snapshot, in an order in which they can be run
    classes.py    tells what a class consists of
    functions.py  finds the source of a function, and the variables that it uses
    libraries.py  tells the user's own code, which is copied, from a library's, which is imported
"""
