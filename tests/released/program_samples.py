"""Gathers what users may have written against today's manual, and what its commands print."""

import json
import re
import shutil
import subprocess

from tests.conftest import GRIDSOLVE, ROOT
from tests.released.interface import interface
from tests.released.promised import promised

COMMANDS = [
    "solve games/tictactoe.py 3x3 --no-export",
    "query games/tictactoe.py 3x3 b2",
    "solve games/chomp.py 3x4 --misere --no-export",
    "solve slopes 3x3 --no-export",
    "query slopes 3x3 a1-b1",
    "query diagonal 2x3",
    "query connect4 3x4",
    "prove straight 3x1000",
    "prove straight 3..4x4",
    "solve connect4 3x3 --set line=3 --no-export",
    "prove games/clobber.py:Clobber 3x4 --first white",
    "prove cram 3x4 --grundy",
]


def programs(folder):
    shutil.copytree(ROOT / "configs", folder / "plans")
    shutil.copytree(
        ROOT / "examples", folder / "games", ignore=shutil.ignore_patterns("arena", "__pycache__")
    )
    manual = (ROOT / "docs/reference/api.md").read_text()
    example = re.search(r"```python\n(.*?)```", manual, re.S)[1]
    (folder / "api_example.py").write_text(example)
    (folder / "interface.json").write_text(json.dumps(interface(), indent=1))
    printed = {}
    for command in COMMANDS:
        output = subprocess.check_output(
            [*GRIDSOLVE, *command.split(), "--json", "--data", "data"], cwd=folder
        )
        printed[command] = [promised(json.loads(line)) for line in output.splitlines()]
    (folder / "printed.json").write_text(json.dumps(printed, indent=1))
