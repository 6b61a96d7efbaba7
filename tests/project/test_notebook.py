"""Notebooks, in a real Jupyter kernel."""

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

from tests.conftest import ROOT


@pytest.fixture
def run(tmp_path, monkeypatch):
    for variable in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / "jupyter"))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")

    def outputs_of(notebook):
        NotebookClient(notebook, timeout=220, startup_timeout=200).execute(cwd=tmp_path)
        return [output for cell in notebook.cells for output in cell.get("outputs", ())]

    return outputs_of


@pytest.mark.slow
def test_the_example_trains_an_agent_that_beats_chance(run):
    notebook = nbformat.read(ROOT / "examples/training.ipynb", 4)
    shares = "print(*(one.best_moves / one.moves for one in scores.values()))"
    notebook.cells.append(new_code_cell(shares))
    picture, counts, *_, last = run(notebook)
    assert "<svg" in picture.data["image/svg+xml"]
    assert counts.text.startswith("20,000 positions")
    by_chance, trained = map(float, last.text.split())
    assert trained > by_chance + 0.1


def test_a_class_in_a_cell_is_compiled_and_may_be_redefined(run):
    game = """
import math

class Taking(gridsolve.Rules):
    def __init__(self, pile: int): self.pile = math.floor(pile)
    def roots(self): return [self.pile]
    def depth(self, state): return self.pile - state
    def moves(self, state: int):
        for take in range(1, min(state, MOST) + 1):
            yield str(take), state - take
"""
    asking = "print(gridsolve.solve(Taking, 12, export=False).winning_moves)"
    cells = [
        "from __future__ import annotations\nimport gridsolve\nMOST = 4",
        game,
        f"%time pass\n{asking}\nprint(gridsolve.check(Taking, 12).not_compiled)",
        game.replace("MOST", "MOST + 2"),
        asking,
        f"MOST = 6\n{asking}",
    ]
    outputs = run(new_notebook(cells=[*map(new_code_cell, cells)]))
    lines = "".join(output.text for output in outputs).splitlines()
    assert lines[-4:] == ["('2',)", "None", "('5',)", "('3',)"]
