"""Every game, played to its end in Chromium, with the page's words held against the rules."""

import random
import re
import shutil
from contextlib import closing
from typing import NamedTuple

import pytest
from playwright.sync_api import expect

import gridsolve
from gridsolve.games.names import NAMES
from tests.web.pages import move, position, settled, type_in, verdict
from tests.web.support import ROOT, Server

EXAMPLES = {path.stem: path for path in sorted((ROOT / "examples").glob("*.py"))}
STUCK = "{loser} has no move left."

# The opponent `easy` then plays seeded moves without a thought, and without its pause.
HASTY = """
let seed = 7;
Math.random = () => 0.3 + 0.7 * (seed = (seed * 48271) % 2147483647) / 2147483647;
const wait = setTimeout;
window.setTimeout = (call, milliseconds) => wait(call, milliseconds === 400 ? 0 : milliseconds);
"""


class Case(NamedTuple):
    size: str
    set_up: str
    """The position that `taps` make in the editor. A game with no editor has it typed."""
    taps: str = ""
    ending: str = STUCK
    """A pattern, in which the winner and the loser are filled in."""


CASES = {
    "articulated": Case("3x3", "..S/.../F.# flats", "a1 c3 c3 c1 c1 c1"),
    "straight": Case("3x3", "..S/.../F.# flats", "a1 c3 c3 c1 c1 c1"),
    "diagonal": Case("3x3", "..S/.../F.. flats", "a1 c3 c3"),
    "slopes": Case("4x4", "...D/..../..../F... flats", "a1 d4 d4 d4"),
    "articulated-slopes": Case("3x4", "...D/..../F... flats", "a1 d3 d3 d3"),
    "lady": Case("8x8", "c7", ending="The queen is in the corner."),
    "wythoff": Case("8x8", "4,6", ending="The last stone is taken."),
    "fibonacci": Case("12", "9,3", ending="The last stone is taken."),
    "domineering": Case("3x3", "##./.../... vertical", "a3 b3"),
    "cram": Case("3x3", "##./.../...", "a3 b3"),
    "connect4": Case(
        "4x4", "..../..../..../r... yellow", "a1", "{winner} has four in a line.|The board is full."
    ),
    "quixo": Case(
        "3x3",
        "..o/.../x.. x",
        "a1 c3 c3",
        "{winner} has a line.|{loser} has completed a line of {winner}'s.",
    ),
    "dobutsu": Case(
        "4x3",
        "gle/.c./.H./ELG sente",
        "b2",
        "{winner} has taken the lion.|{winner}'s lion has reached the far row safely.",
    ),
    "chomp": Case("4x4", "c3 d1"),
    "clobber": Case("4x4", "wbwb/bwbw/wbwb/wwbw black", "a1"),
    "tictactoe": Case("4x4", "a1 d4", ending="{winner} has three in a line.|The board is full."),
}


@pytest.fixture(scope="module")
def server(starter_tables, tmp_path_factory):
    data = shutil.copytree(starter_tables, tmp_path_factory.mktemp("whole") / "data")
    options = [word for path in EXAMPLES.values() for word in ("--game", path)]
    with closing(Server(data, options=options)) as server:
        yield server


class Referee:
    """Follows a game by the rules alone. Where the players have no names, it counts the turns."""

    def __init__(self, game, start, sides, nameless_mover):
        self.board = gridsolve.board(EXAMPLES.get(game, game), CASES[game].size, start)
        self.sides, self._nameless_mover = sides, nameless_mover

    @property
    def mover(self):
        to_move = self.board.to_move
        return to_move.title() if to_move else self.sides[self._nameless_mover]

    @property
    def winner(self):
        if not self.board.to_move:
            return self.sides[1 - self._nameless_mover]
        return self.board.winner and self.board.winner.title()

    def play(self, name):
        self.board = self.board.play(name)
        self._nameless_mover = 1 - self._nameless_mover


def play_on_the_board(page, name):
    """By keyboard. A piece is chosen first, by its square or by its letter in the hand."""
    target = settled(page).locator(f'[data-move="{name}"]')
    if not target.count():
        piece = name[0].upper() if "@" in name else name.partition("-")[0]
        page.locator(f'#board [data-move="{piece}"]').press("Enter")
    target.press("Enter")


def set_up(page, case):
    if not case.taps:
        return type_in(page, "#position", case.set_up)
    settled(page)
    page.click("#edit")
    for place in case.taps.split():
        move(page, place)
    page.click("#done")
    expect(page.locator("#editing")).to_be_hidden()


def play_to_the_end(page, referee, you, case):
    rng = random.Random(you)
    detail = page.locator("#detail")
    while True:
        settled(page)
        for side, name in re.findall(r"(\w+(?: \d)?) played (\S+)\. ", detail.inner_text() + " "):
            assert side == referee.mover != you
            referee.play(name)
        if referee.board.is_over:
            break
        assert referee.mover == you
        expect(detail).to_contain_text(f"Your move, as {you}.")
        name = rng.choice(referee.board.legal_moves)
        play_on_the_board(page, name)
        referee.play(name)

    assert position(page) == referee.board.position
    winner = referee.winner
    verdict(page).to_have_text({None: "It is a draw", you: "You won"}.get(winner, "You lost"))
    loser = referee.mover if winner != referee.mover else {*referee.sides} - {winner}
    loser = loser if isinstance(loser, str) else loser.pop()
    expect(detail).to_contain_text(re.compile(case.ending.format(winner=winner, loser=loser)))
    if winner not in (None, you):
        expect(detail).to_contain_text(f"{winner} has won.")


def test_every_game_has_its_case():
    assert set(CASES) == {*NAMES, *EXAMPLES}


@pytest.mark.parametrize(
    "game",
    [
        name if name in ("cram", "tictactoe") else pytest.param(name, marks=pytest.mark.slow)
        for name in CASES
    ],
)
def test_the_turn_and_the_final_words_follow_the_rules(visit, server, game):
    case = CASES[game]
    (rules,) = (one for one in server.get("rules").json()["games"] if one["game"] == game)
    sides = rules["sides"]
    page = visit("/rules")
    page.add_init_script(HASTY)
    page.route(re.compile("/preparation"), lambda route: route.fulfill(json={"doing": None}))
    page.route(re.compile("seconds="), lambda route: None)  # No value is needed, so no search runs.

    for number, you in enumerate(sides, 1):
        address = f"/?game={game}&size={case.size}&you={number}"
        page.goto(f"{address}&opponent=easy")
        start = server.position(game, case.size)["position"]
        play_to_the_end(page, Referee(game, start, sides, 0), you, case)
        expect(page.locator("#board svg, #board .piles")).to_have_count(1)

        page.goto(address)
        set_up(page, case)
        assert position(page) == case.set_up
        page.select_option("#opponent", "easy")
        referee = Referee(game, case.set_up, sides, 0)
        if referee.mover != you:
            expect(page.locator("#detail")).to_contain_text(f"{referee.mover} to move")
            page.click("#release")
        play_to_the_end(page, referee, you, case)
    page.unroute_all(behavior="ignoreErrors")
