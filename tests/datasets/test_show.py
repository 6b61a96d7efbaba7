import json
import shutil
from dataclasses import replace

import pytest

import gridsolve
from gridsolve.answers.legend import Legend
from gridsolve.answers.outcomes import Outcome, StarterOutcome
from gridsolve.cli import show as command
from gridsolve.cli.show import winners_in_words
from gridsolve.core.kinds import Margin, Podium, Score, WinLoss
from gridsolve.datasets import pictures, sources
from gridsolve.errors import BadInput, Damaged

FLATS = Margin(("flats", "steeps"))


@pytest.fixture
def show(data, capsys):
    def run(game, *sizes, **options):
        command.show(game, [*sizes], data=data, **options)
        return capsys.readouterr().out

    return run


def outcome(size, wins=True, method="table", **fields):
    unknown = dict.fromkeys(["states", "digest", "encoding"])
    given = {
        "winning_moves": (),
        "moves_complete": False,
        "method": method,
        "rules": 1,
        "software": "",
    }
    return Outcome("game", size, wins, **unknown, **given, **fields)


def cells(text):
    return [
        line.split(maxsplit=1)[1].split("  ") for line in text.split("\n\n")[1].splitlines()[1:]
    ]


def signs(kind, *outcomes):
    text = winners_in_words(Legend(kind, outcomes))
    return [cell.strip() for cell in cells(text)[0] if cell], text


def test_each_starter_has_its_result(show, data):
    list(
        gridsolve.solve_all("domineering", ["1x1..2", "2x1..2"], data=data, ray=False, export=False)
    )
    found = gridsolve.outcomes("domineering", data=data, published=False)
    assert [one.outcome_class for one in found] == ["second", "horizontal", "vertical", "first"]
    assert [(one.starter, one.winner) for one in found[0].by_starter] == [
        ("vertical", "horizontal"),
        ("horizontal", "vertical"),
    ]
    assert show("domineering", "1..2x1..2").split()[6:12] == ["1", "2nd", "H", "2", "V", "1st"]
    assert "If Horizontal begins: Horizontal wins in 1 ply." in show("domineering", "2x2")


def test_what_each_winner_rests_on_is_marked():
    won = {"winner": "flats", "margin": 1}
    methods = [
        outcome(f"1x{n}", method=method, **won)
        for n, method in enumerate(["table", "search", "cuts"], 1)
    ]
    shown, text = signs(
        FLATS,
        *methods,
        outcome("1x4", method="search", certified=True, published=True, winner="flats"),
    )
    assert shown == ["F+1", "F+1 (s)", "F+1 (c)", "F (svp)"]
    assert all(
        words in text
        for words in ("by cuts", "certificate", "a table", "margin, Flats minus Steeps")
    )


def test_the_signs_follow_the_kind_of_value():
    drawn, players = {"wins": False, "result": "draw"}, ("red", "yellow")
    scores = (
        outcome("1x1", score=0, **drawn),
        outcome("1x2", False, score=-3, winner="yellow", result="loss"),
    )
    assert signs(Score(players), *scores)[0] == ["=0", "Y-3"]
    three = (
        outcome("1x1", winner="steeps", can_force="nobody"),
        outcome("1x2", winner="slopes", can_force="slopes"),
    )
    assert signs(Podium(("flats", "steeps", "slopes")), *three)[0] == ["St (n)", "Sl"]
    by_starter = (
        StarterOutcome(True, winner="red", starter="red"),
        StarterOutcome(**drawn, starter="yellow"),
    )
    shown, text = signs(WinLoss(players, True), outcome("1x1", winner="red", by_starter=by_starter))
    assert shown == ["R/="]
    assert "Red wins if Red begins and a draw if Yellow begins" in text


def test_a_wide_chart_is_cut_into_bands(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    sizes = [f"2x{cols}" for cols in range(1, 32)] + ["3x2"]
    legend = Legend(
        FLATS, [outcome(size, method="search", winner="flats", margin=12) for size in sizes]
    )
    text = winners_in_words(legend)
    assert max(map(len, text.splitlines())) <= 80
    assert text.count("F+12 (s)") == len(sizes)
    figure = pictures.winners([legend])
    figure.draw_without_rendering()
    labels = [
        text.get_window_extent()
        for axes in figure.axes
        for text in (*axes.texts, *axes.get_xticklabels())
    ]
    assert len(labels) == 2 * len(sizes) + 31
    assert [box.count_overlaps(labels) for box in labels] == [1] * len(labels)


def test_a_range_shows_what_is_known_and_counts_the_rest(show):
    assert "Not solved yet: 2 sizes" in show("fibonacci", "99..101")
    found = [json.loads(line) for line in show("wythoff", "2x3..4", json=True).splitlines()]
    assert [(one["size"], one["wins"], one["method"]) for one in found] == [
        ("2x3", False, "formula"),
        ("2x4", True, "formula"),
    ]


def test_pairs_need_no_size(show):
    assert json.loads(show("wythoff", pairs=4, json=True))["pairs"] == [
        [0, 0],
        [1, 2],
        [3, 5],
        [4, 7],
    ]
    with pytest.raises(BadInput, match="--pairs does not apply"):
        show("straight", pairs=4)


def test_damage_hides_only_its_own_grid(data, catalog, caplog):
    for size in ("2x2", "2x3"):
        gridsolve.prove("straight", size, data=data, ray=False)
    for size in ("3x2", "3x3"):
        gridsolve.solve("straight", size, data=data, ray=False, export=False)
    shutil.copytree(data / "proofs/straight-2x2", data / "proofs/straight-2x4")
    for folder in ("proofs/straight-2x3", "tables/straight-3x2"):
        (data / folder / "table.lmdb").write_bytes(b"")
    assert [one.size for one in gridsolve.outcomes("straight", data=data, published=False)] == [
        "2x2",
        "3x3",
    ]
    assert "straight 2x3" in caplog.text and "straight 3x2" in caplog.text
    with pytest.raises(Damaged, match="The rest was exported"):
        gridsolve.export(data=data, out=catalog, only="outcomes")
    assert [one.size for one in gridsolve.published(catalog)] == ["2x2", "3x3"]


def test_outcomes_that_disagree_are_not_shown(data, monkeypatch):
    gridsolve.solve("straight", "2x2", data=data, ray=False, export=False)
    (right,) = gridsolve.outcomes("straight", data=data, published=False)
    monkeypatch.setattr(
        sources, "shipped_outcomes", lambda: [replace(right, margin=7, published=True)]
    )
    with pytest.raises(Damaged, match="disagree"):
        gridsolve.outcomes("straight", data=data)
