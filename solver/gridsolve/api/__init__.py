"""The public Python API, which `gridsolve` exports. Every command is a thin call into it, and nothing here prints.

Common arguments:

- `game` is a name such as `"articulated"`, or the path of a `.py` file. `size` is `"4x5"`, or 4 for 4x4.
- `data` is the data directory: by default `GRIDSOLVE_DATA`, or else the user's.
- `workers`, `memory` (`"4GB"`, or bytes), `address` and `ray` say where a job runs. None fits the machine.
- `progress` is called with a `Progress` a few times a second.
- `grundy`, `misere`, `start` and `depth` choose among the tables of a grid, and `store` is a shared store.
"""
