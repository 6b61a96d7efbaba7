"""Games in which positions repeat: Quixo 4x4 beside GamesmanOne, and Dobutsu shogi with a kill.

GamesmanOne is timed if the variable GAMESMAN names its program. `--full` adds the count of all
Quixo boards by their plies, and Dobutsu shogi, which needs 12 GB.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq

from benchmarks.harness import Measured, Trial, folder_bytes, measure

RUNS = 3
DOBUTSU = "solve dobutsu 4x3 --memory 12GB --json"
_KILLED_AT = 0.8
"""The share of the states that are solved at the kill. Three fifths need no round."""

# The published table of Quixo counts every board, also those that play does not reach.
_ALL_BOARDS = """
import numpy as np
from gridsolve.games.quixo import Quixo

class AllBoards(Quixo):
    def roots(self):
        return np.load(__file__.replace(".py", ".npy"))
"""


def run(trial: Trial) -> None:
    _quixo(trial)
    if trial.full:
        _all_quixo_boards(trial)
        _dobutsu(trial)


def _quixo(trial: Trial) -> None:
    trial.now.gridsolve("solve quixo 4x4 --positions 1")  # This compiles the kernels.
    line = "solve quixo 4x4 --no-export --json"
    ours = min((trial.now.gridsolve(line) for _ in range(RUNS)), key=lambda run: run.seconds)
    megabytes = folder_bytes(trial.now.data / "tables") / 1e6
    trial.say(f"quixo 4x4: a {ours['result']} in {ours['plies']} plies, {ours['states']:,} states")
    trial.say(f"  {ours}, {megabytes:.1f} MB")
    trial.say(f"  with the export: {trial.now.gridsolve('solve quixo 4x4')}")
    if program := os.environ.get("GAMESMAN"):
        theirs = _gamesman(program, trial.folder / "gamesman")
        trial.say(f"  {theirs.seconds / ours.seconds:.2f} times as fast as GamesmanOne ({theirs})")


def _gamesman(program: str, folder: Path) -> Measured:
    folder.mkdir()
    # Its variant 1 is the board of 4x4. It fails on an absolute path.
    path = os.path.relpath(folder, tempfile.gettempdir())
    return measure([program, "solve", "quixo", "1", "--quiet", "--data-path", path])


def _all_quixo_boards(trial: Trial) -> None:
    file = trial.folder / "all_boards.py"
    file.write_text(_ALL_BOARDS)
    np.save(file.with_suffix(".npy"), _least_boards())
    catalog = trial.folder / "all-boards"
    trial.now.gridsolve("solve --out", catalog, file, "4x4")
    counts = Counter[tuple[int, int]]()
    for columns in _columns_in(catalog):
        images = np.sort(np.stack(_images(columns["state"])), axis=0)
        boards = 1 + np.count_nonzero(np.diff(images, axis=0), axis=0)
        counts += _counted(columns, boards)
    trial.say(f"All {counts.total():,} boards of quixo 4x4: {counts[0, 0]:,} draws")
    for plies in range(1 + max(plies for _, plies in counts)):
        trial.say(f"  {plies:2} plies: {counts[1, plies]:10,} wins, {counts[-1, plies]:9,} losses")


def _least_boards() -> np.ndarray:
    """Return each board of 4x4 that is the least of its mirror images."""
    half = np.zeros(1, np.int64)
    for cell in range(8):
        half = np.concatenate([half, half | 1 << cell, half | 1 << (cell + 16)])
    batches = (half | upper << 8 for upper in half)
    return np.concatenate([some[some == np.min(_images(some), axis=0)] for some in batches])


def _images(boards: np.ndarray) -> list[np.ndarray]:
    square = np.arange(16).reshape(4, 4)
    orders = [np.rot90(one, turns).ravel() for one in (square, square.T) for turns in range(4)]
    cells = [(boards >> cell) & 0x10001 for cell in range(16)]
    return [sum(cells[cell] << place for place, cell in enumerate(order)) for order in orders]


def _dobutsu(trial: Trial) -> None:
    tree, catalog = trial.now, trial.folder / "dobutsu"
    shutil.rmtree(tree.data, ignore_errors=True)
    line = f"{DOBUTSU} --no-export"
    threading.Thread(target=_kill_in_the_rounds, args=[trial, line], daemon=True).start()
    killed = measure([sys.executable, "-m", "gridsolve", *line.split()], tree.environment, -9)
    resumed = tree.gridsolve("resume --json", keep_data=True)
    winner, megabytes = resumed["winner"].title(), folder_bytes(tree.data / "tables") / 1e6
    trial.say(f"dobutsu 4x3: {winner} wins in {resumed['plies']} plies, digest {resumed['digest']}")
    trial.say(f"  until the kill: {killed}; resumed: {resumed}; {megabytes:.0f} MB")

    exported = tree.gridsolve(f"{DOBUTSU} --out", catalog, keep_data=True)
    trial.say(f"  the export: {exported}")
    counts = sum((_counted(columns, None) for columns in _columns_in(catalog)), Counter())
    decided = counts.pop((1, 1)), counts.pop((-1, 0))
    trial.say(f"  {resumed['states']:,} states. Won in 1 ply, and lost in 0: {decided}")
    for result, name in (1, "wins"), (-1, "losses"), (0, "draws"):
        its = {plies: count for (one, plies), count in counts.items() if one == result}
        trial.say(f"  {sum(its.values()):,} other {name}, the longest of {max(its)} plies")


def _kill_in_the_rounds(trial: Trial, line: str) -> None:
    def is_due() -> bool:
        command = [sys.executable, "-m", "gridsolve", "status", "--json"]
        listed = subprocess.check_output(command, env=trial.now.environment, text=True)
        statuses = map(json.loads, listed.splitlines())
        return any(
            one.get("phase") == "solving" and one["fraction"] > _KILLED_AT for one in statuses
        )

    while not threading.Event().wait(10) and not is_due():
        pass
    for child in psutil.Process().children():
        if child.cmdline()[3:] == line.split():
            child.kill()


def _columns_in(catalog: Path) -> Iterator[dict[str, np.ndarray]]:
    names = ["state", "result", "plies"]
    for file in catalog.glob("states/**/*.parquet"):
        for batch in pq.ParquetFile(file).iter_batches(1 << 19, columns=names):
            yield {name: batch[name].to_numpy() for name in names}


def _counted(
    columns: dict[str, np.ndarray], weights: np.ndarray | None
) -> Counter[tuple[int, int]]:
    """Count the rows by their result and their plies."""
    counts = np.bincount(3 * columns["plies"] + columns["result"] + 1, weights)
    return Counter(
        {(code % 3 - 1, code // 3): int(count) for code, count in enumerate(counts) if count}
    )
