from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread

import gridsolve
from gridsolve.datasets import pictures


@pytest.fixture
def drawn(monkeypatch):
    """The axes of each figure that is saved."""
    found, save = [], pictures.save
    monkeypatch.setattr(
        pictures, "save", lambda figure, path: (found.extend(figure.axes), save(figure, path))
    )
    return found


def texts(axes):
    return [text.get_text() for text in axes.texts]


def test_safe_squares(export, drawn, tmp_path):
    gridsolve.open_table("wythoff", "6x6", data=export.data).plot(tmp_path / "safe.png")
    squares = set(map(tuple, drawn[0].collections[0].get_offsets().tolist()))
    assert squares == {(0, 0), (1, 2), (2, 1), (3, 5), (5, 3)}
    assert np.ptp(imread(tmp_path / "safe.png")) > 0.5


def test_grundy_values(export, drawn, tmp_path):
    gridsolve.open_table("wythoff", "3x4", grundy=True, data=export.data).plot(
        tmp_path / "grundy.svg", grundy=True
    )
    assert drawn[0].images[0].get_array().tolist() == [[0, 1, 2, 3], [1, 2, 0, 4], [2, 0, 1, 5]]
    assert ElementTree.parse(tmp_path / "grundy.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize("kind", ["png", "svg"])
def test_first_moves_are_the_same_file_each_time(export, drawn, tmp_path, kind):
    table, paths = (
        gridsolve.open_table("articulated", "4x4", data=export.data),
        [f"a.{kind}", f"b.{kind}"],
    )
    for path in paths:
        table.plot(tmp_path / path)
    assert sorted(texts(drawn[0])) == ["+1"] * 2 + ["-2"] * 4 + ["0"] * 6
    assert len({(tmp_path / path).read_bytes() for path in paths}) == 1


def test_winners_by_size(data, drawn, tmp_path):
    for game, size in [
        ("straight", "2x2"),
        ("straight", "4x2"),
        ("fibonacci", 4),
        ("fibonacci", 5),
    ]:
        gridsolve.solve(game, size, data=data, ray=False, export=False)
    gridsolve.plot_outcomes(
        ["straight", "fibonacci"], tmp_path / "winners.png", data=data, published=False
    )
    assert [(texts(axes), axes.get_xlabel()) for axes in drawn] == [
        (["F +2", "S 0"], "columns"),
        (["1st", "2nd"], "size"),
    ]
