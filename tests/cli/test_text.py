"""Whatever a name or a path holds, the terminal gets only text."""

import logging
import re
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

import gridsolve
from gridsolve.cli.app import app

ODD = "\x1b[2J\x07\x9b\r\u202e"
SHOWN = r"\x1b[2J\x07\x9b\r\u202e"
GAME = f"""
from gridsolve import Rules


class Odd(Rules):
    players = ({"left" + ODD!r}, "right")

    def __init__(self, pile):
        self.pile = pile

    def roots(self):
        return [2 * self.pile]

    def moves(self, state):
        return [("take\\x1b\\x07", (state - 2) ^ 1)] if state > 1 else []

    def to_move(self, state):
        return state & 1

    def depth(self, state):
        return self.pile - state // 2
"""


@pytest.fixture
def run(data, monkeypatch):
    """Runs a command in this process, and returns all that it printed."""

    def leave(code, message):
        print(message)
        raise SystemExit(code)

    def run(*arguments, code=0):
        result = CliRunner().invoke(app, [*map(str, arguments), "--data", str(data)])
        assert result.exit_code == code, (result.output, result.exception)
        assert not re.search("[\x1b\x07\x9b\r\u202e]", result.output)
        return result.output.lower()

    monkeypatch.setattr("gridsolve.cli.app.leave", leave)
    return run


def test_the_names_of_players_and_moves(run, data, tmp_path):
    game = tmp_path / "odd.py"
    game.write_text(GAME)
    assert SHOWN.lower() in run("solve", game, 3, "--no-ray")
    assert r"take\x1b\x07" in run("query", game, 3)
    assert r"left\x1b" in run("show", game, "--plot", tmp_path / "winners.svg")
    assert SHOWN.lower() in run("download", "--from", data / "export")
    ElementTree.parse(tmp_path / "winners.svg")
    fetched = gridsolve.download(game, 3, source=data / "export", data=tmp_path / "other")
    assert fetched.outcome.winner == "left" + ODD


def test_a_file_name_in_an_error(cli, tmp_path):
    refusal = cli("solve", "--config", tmp_path / f"plan{ODD}.toml", code=2)
    assert f"plan{SHOWN}.toml" in refusal.stderr


@pytest.mark.parametrize("arguments", [["--no\x1b[2J"], ["straight", "3", "more\x1b[2J"]])
def test_arguments_that_the_parser_refuses(run, arguments):
    assert run("status", *arguments, code=2)


def test_a_warning(run, monkeypatch):
    def status(*arguments, **options):
        logging.lastResort.handle(logging.makeLogRecord({"msg": ODD}))
        return []

    monkeypatch.setattr(gridsolve, "status", status)
    assert SHOWN.lower() in run("status")


@pytest.mark.parametrize("pairs", ["190985", "9" * 4300])
def test_too_many_pairs_are_refused_by_name(run, pairs):
    assert "--pairs may be at most 190,984" in run("show", "wythoff", "--pairs", pairs, code=2)
