"""A game that never returns is reported, and a signal always ends the process."""

import signal
import subprocess
import sys

import pytest

import gridsolve
from gridsolve.authoring import expander, stalls
from gridsolve.authoring.compiler import code, translation
from tests.authoring.test_identity import write_game

ENDLESS = "while state == 3: pass"


@pytest.mark.parametrize("job", ["solve", "search"])
def test_a_compiled_loop_that_never_ends_is_named(job, tmp_path, data, monkeypatch):
    """The random games before compiling do not come to it, since it lies behind the last root."""
    monkeypatch.setattr(expander, "WORTH_COMPILING_MOVES", 0)
    for module in (code, translation):
        monkeypatch.setattr(module, "MOST_STEPS", 1 << 20)
    file = write_game(tmp_path, moves="while state == 15: pass", most="2")
    notation = (
        "    states = 20\n"
        "    def parse(self, text): return int(text)\n"
        "    def format(self, s): return str(s)\n"
    )
    text = (
        file.read_text()
        .replace("[self.pile]", "[self.pile, 17]")
        .replace("self.pile - state", "99 - state")
    )
    file.write_text(text + notation)
    with pytest.raises(
        gridsolve.BadInput, match=r"never to return, at line 19 of game\.py: for the state 1[57]"
    ):
        if job == "solve":
            gridsolve.solve(file, 10, data=data)
        else:
            gridsolve.open_grid(file, 10, data=data, solve_tiny=False).query("17", seconds=60)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(stalls, "_SECONDS_BETWEEN_LOOKS", 0.02)
    monkeypatch.setattr(stalls, "LONGEST_CALL_SECONDS", 0.2)


def test_a_python_loop_that_never_ends_is_named(impatient, tmp_path, data):
    with pytest.raises(gridsolve.BadInput, match="never to return, at line 19"):
        gridsolve.query(write_game(tmp_path, moves=ENDLESS, most="1"), 10, data=data)


@pytest.mark.parametrize(("place", "method"), [("init", "__init__"), ("moves", "moves")])
def test_a_slow_start_or_first_call_is_only_reported(
    place, method, impatient, tmp_path, data, caplog
):
    waiting = "while not logging.getLogger('gridsolve').heard: pass"
    logger = stalls.logging.getLogger("gridsolve")
    logger.heard = caplog.records
    try:
        assert gridsolve.query(
            write_game(tmp_path, top="import logging", most="2", **{place: waiting}), 10, data=data
        ).wins
    finally:
        del logger.heard
    assert f"`{method}` has not returned" in caplog.text


def test_a_signal_ends_a_game_that_holds_pythons_lock(tmp_path):
    stuck = "print('stuck', flush=True, file=sys.__stdout__) or sum(itertools.repeat(0))"
    file = write_game(tmp_path, top="import itertools, sys", init=stuck)
    start = "from gridsolve import cli; cli.stopping._GRACE_SECONDS = 0.2; cli.main()"
    command = [sys.executable, "-c", start, "solve", file, "10"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        assert process.stdout.readline() == "stuck\n"
        process.terminate()
        complaint = process.communicate(timeout=120)[1]
    # The signal may come just before the loop, while the handler can still run.
    assert (process.returncode, complaint.split()[0]) in [
        (-signal.SIGKILL, "Killed:"),
        (143, "Stopped."),
    ]


LOOKING_AMID_GARBAGE = """
import gc, threading
from gridsolve.authoring import stalls

for threshold in range(1, 40):
    gc.collect()
    garbage = [threading.local()]
    garbage.append(garbage)
    del garbage
    gc.set_threshold(threshold)
    (lambda: stalls._look({}))()
    gc.set_threshold(700)
print("ended")
"""


def test_a_garbage_collection_does_not_hang_the_watch():
    command = [sys.executable, "-c", LOOKING_AMID_GARBAGE]
    assert subprocess.check_output(command, text=True, timeout=120) == "ended\n"
