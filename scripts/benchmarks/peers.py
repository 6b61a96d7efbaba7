"""Proofs of Domineering, Cram and Connect Four, beside the programs that were made for those games.

A peer is timed if a variable names it: OBSEQUI and PONS_SOLVER each name a program, and
CONNECT4_TESTS a folder with Pons's Test_L1_R1 and Test_L2_R2. Run it with `--against 519d6e8`.

Each of our times leaves out the start-up, which is the time of a trivial proof on the same board.
"""

import json
import os
import subprocess
import time
from pathlib import Path

from benchmarks.harness import Measured, Tree, Trial

RUNS = 3
POSITIONS = 300
GRUNDY_VALUES = {"5x8": 1, "6x7": 5, "7x7": 1}


def run(trial: Trial) -> None:
    for tree in (trial.now, trial.earlier):
        tree.python("-m", "compileall", "-q", tree.source)
    _domineering(trial)
    _cram(trial)
    if folder := os.environ.get("CONNECT4_TESTS"):
        for name in ("Test_L2_R2", "Test_L1_R1"):
            _connect_four(trial, Path(folder, name))


def _fastest(tree: Tree, line: str, *arguments: str | Path, runs: int = RUNS) -> Measured:
    return min((tree.gridsolve(line, *arguments) for _ in range(runs)), key=lambda run: run.seconds)


def _nearly_full(size: str) -> str:
    """Return a diagram in which only two cells are empty."""
    rows, cols = map(int, size.split("x"))
    return "/".join([".." + "#" * (cols - 2), *["#" * cols] * (rows - 1)])


def _peers_seconds(variable: str, text: str) -> float | None:
    """Return the least time in which the program that a variable names answers some input."""
    if not (program := os.environ.get(variable)):
        return None
    times = []
    for _ in range(RUNS):
        began = time.perf_counter()
        subprocess.run([program], input=text, text=True, capture_output=True, check=True)
        times.append(time.perf_counter() - began)
    return min(times)


def _beside(seconds: float, peer: str, its_seconds: float | None) -> str:
    if its_seconds is None:
        return f"{seconds:.2f} s"
    return f"{seconds:.2f} s, {seconds / its_seconds:.2f} times the {its_seconds:.2f} s of {peer}"


def _domineering(trial: Trial) -> None:
    line = "prove domineering 8x8 --json"
    start_up = _fastest(trial.now, line, f"{_nearly_full('8x8')} horizontal").seconds
    proof = _fastest(trial.now, line)
    assert proof["winner"] == "vertical"
    # With its usual table of 2^24 entries, much of Obsequi's time goes into clearing that.
    obsequi = _peers_seconds("OBSEQUI", "solve rows 8 cols 8 bits 22 V\n")
    times = _beside(proof.seconds - start_up, "Obsequi", obsequi)
    trial.say(f"domineering 8x8: {proof['nodes']:,} nodes in {times}")


def _cram(trial: Trial) -> None:
    trial.earlier.gridsolve("prove articulated 6x6")  # This compiles its kernels.
    scale = "prove articulated 7x7 --workers 1"
    earlier = _fastest(trial.earlier, scale)
    trial.now.gridsolve("prove articulated 6x6")
    now = _fastest(trial.now, scale)
    trial.say(f"{scale}: {_beside(now.seconds, trial.commit, earlier.seconds)}")
    for size in list(GRUNDY_VALUES)[: 3 if trial.full else 1]:
        line = f"prove cram {size} --grundy --json"
        start_up = _fastest(trial.now, line, _nearly_full(size)).seconds
        proof = _fastest(trial.now, line, runs=RUNS if size == "5x8" else 1)
        assert proof["grundy"] == GRUNDY_VALUES[size]
        times = _beside(proof.seconds - start_up, f"`{scale}` in {trial.commit}", earlier.seconds)
        trial.say(f"cram {size}: {proof['nodes']:,} nodes in {times}")


def _connect_four(trial: Trial, test_set: Path) -> None:
    tests = [line.split() for line in test_set.read_text().splitlines()[:POSITIONS]]
    all_moves = "".join(f"{moves}\n" for moves, _ in tests)
    trivial, whole = trial.folder / "trivial.txt", trial.folder / "positions.txt"
    trivial.write_text("121212\n")
    whole.write_text(all_moves)
    line = "prove connect4 6x7 --margin --workers 1 --json --batch"
    start_up = _fastest(trial.now, line, trivial).seconds
    proofs = _fastest(trial.now, line, whole)
    answers = [json.loads(answer) for answer in proofs.output.splitlines()]
    assert [*map(_pons_score, answers)] == [int(score) for _, score in tests]
    times = _beside(
        proofs.seconds - start_up, "Pons's solver", _peers_seconds("PONS_SOLVER", all_moves)
    )
    nodes = sum(answer["nodes"] for answer in answers)
    trial.say(f"connect4, {POSITIONS} of {test_set.name}: {nodes:,} nodes in {times}")


def _pons_score(answer: dict) -> int:
    """Return one more than the stones that the winner has left, for the player to move."""
    if answer["result"] == "draw":
        return 0
    score = (44 - len(answer["position"].split()) - answer["plies"]) // 2
    return score if answer["wins"] else -score
