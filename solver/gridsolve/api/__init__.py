"""The public functions and classes, which the package `gridsolve` exports.

Each one turns its arguments into typed values and hands them to a lower layer. None prints.

Many arguments mean the same everywhere:

- `game` is a name such as `"articulated"`, or a game of your own: a subclass of `Rules`, the path
  of a `.py` file that defines one, or `"FILE.py:Class"`.
- `size` is rows by columns, such as `"4x5"`. The number 4 means 4x4.
- `params` gives the parameters of a game by name, such as `{"line": 5}`.
- `grundy`, `misere`, `start` and `depth` choose among the tables of one grid.
- `data` is the data directory. By default it is `GRIDSOLVE_DATA`, or else the user's own.
- `store` is a shared folder or bucket that holds the tables in place of the data directory.
- `workers`, `memory` (`"4GB"`, or bytes), `address` and `ray` say where a job runs. Each that is
  None is chosen to fit the machine.
- `progress` is called with a `Progress` a few times a second.

Every function raises BadInput for an argument that is malformed or past a stated limit.
"""
