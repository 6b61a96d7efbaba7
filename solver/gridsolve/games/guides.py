"""How each game is introduced to someone who has never played it."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from gridsolve.core.game import AnyGame
from gridsolve.core.size import parse_size, square_name
from gridsolve.games.flats.definitions import COMPENSATION_IN_WORDS, VARIANTS

_LONGEST_EMPTY_SIDE = 2000


@dataclass(frozen=True)
class Guide:
    name: str
    """A name that is short enough for a menu."""
    size: str
    """A good size to begin on."""
    summary: str
    """Who starts, how to move and how to win."""
    details: str = ""
    example: str = ""
    """A position as a user might type it."""
    board: Literal["pile", "piles", "queen", "columns"] | None = None
    """A board of its own, in place of the plain one for its scene."""
    start: Callable[[str], str] = lambda size: ""
    """A position worth playing from, for a size."""
    sizes_by_formula: str | None = None
    """The range of sizes whose winners are listed though nobody has solved them."""


def _unequal_piles(size: str) -> str:
    """Return piles to begin a game with. Equal piles would be won at once."""
    rows, cols = parse_size(size)
    return f"{rows - 1},{cols - 3}" if rows == cols > 3 else ""


def _queen_placed_if_vast(size: str) -> str:
    rows, cols = parse_size(size)
    return square_name(rows - 1, min(2, cols - 1)) if max(rows, cols) > _LONGEST_EMPTY_SIDE else ""


_DRAW = "Tap between two dots, avoiding the other's dots."
_TWO = "Flats starts and draws across; Steeps draws up and down."
_THREE = "Flats starts and draws across, Steeps up and down, and Slopes diagonally."
_STUCK = "Whoever cannot move loses."
_LAST = (
    "Tap between two dots, avoiding the others' dots. Once a player cannot move, "
    "whoever moved last wins."
)
_OWNING = (
    "A segment's two dots become its player's, and no other player may touch them. No"
    " segment is drawn twice."
)
_CROSSING = "Two slopes may cross, since they share no dot."
_PODIUM = (
    "Best play means that each player would most like to win, and least like to be "
    "the one who is stuck."
)
_OURS = (
    "Shasha's column suggests this variant and gives no rules for it, so these are gridsolve's own."
)
_DOMINOES = "Tap between two empty cells to cover them with a domino."
_DOTS = Guide("", "4x4", "", example="b2-c2 a3-a4")
_THREE_DOTS = replace(_DOTS, example="b2-c2 a3-a4 c3-d4")

GUIDES = {
    "articulated": replace(
        _DOTS,
        name="Articulated",
        summary=f"{_TWO} From a dot of your own, go either way. {_DRAW} {_STUCK}",
        details=f"{_OWNING} {COMPENSATION_IN_WORDS}",
    ),
    "straight": replace(
        _DOTS, name="Straight", summary=f"{_TWO} {_DRAW} {_STUCK}", details=_OWNING
    ),
    "diagonal": replace(
        _DOTS,
        name="Diagonal",
        size="3x4",
        example="a1-b1 d2-d3 b1-c2",
        summary=f"{_TWO} From a dot of your own, go any way, diagonals too. {_DRAW} {_STUCK}",
        details=f"{_OWNING} {_CROSSING} {COMPENSATION_IN_WORDS} {_OURS}",
    ),
    "slopes": replace(
        _THREE_DOTS,
        name="Slopes",
        summary=f"{_THREE} {_LAST}",
        details=f"{_OWNING} {_CROSSING} {_PODIUM} {_OURS}",
    ),
    "articulated-slopes": replace(
        _THREE_DOTS,
        name="Articulated Slopes",
        size="3x4",
        example="a1-b1 d2-d3 a2-b3",
        summary=f"{_THREE} From a dot of your own, go any way. {_LAST}",
        details=f"{_OWNING} {_CROSSING} There is no compensation. {_PODIUM} {_OURS}",
    ),
    "lady": Guide(
        "Corner the Lady",
        "8x8",
        "Player 1 starts by putting the queen on the top row or the left column. "
        "Then tap a square to move her right, "
        "down or diagonally between the two. Whoever moves her to the star wins.",
        "She goes any distance. Her distances from the star are the two piles of Wythoff's Nim.",
        "e6",
        board="queen",
        start=_queen_placed_if_vast,
        sizes_by_formula="2..10x2..10",
    ),
    "wythoff": Guide(
        "Wythoff's Nim",
        "8x8",
        "Player 1 starts. Take any number of stones from one pile, "
        "or the same number from both. "
        "Whoever takes the last stone wins.",
        "A move is named by the piles that it leaves.",
        "3,5",
        board="piles",
        start=_unequal_piles,
    ),
    "fibonacci": Guide(
        "Fibonacci Nim",
        "20",
        "Player 1 starts, and may take any number of stones but not all. "
        "After that, take at most twice the last take. "
        "Whoever takes the last stone wins.",
        "A position is the pile and the most that may be taken.",
        "10,4",
        board="pile",
    ),
    "domineering": Guide(
        "Domineering",
        "4x4",
        "Vertical lays upright dominoes and Horizontal flat ones. You choose who starts. "
        f"{_DOMINOES} {_STUCK}",
        example="a1-a2 c3-d3",
    ),
    "cram": Guide(
        "Cram",
        "4x4",
        f"Player 1 starts. {_DOMINOES} {_STUCK}",
        "Both players may lay a domino either way.",
        "a1-a2 c3-d3",
    ),
    "connect4": Guide(
        "Connect Four",
        "4x4",
        "Red starts. Tap a column to drop a stone in it. "
        "Four in a row, a column or a diagonal win.",
        "A full board is a draw. The usual size is 6x7.",
        "2231",
        board="columns",
    ),
    "quixo": Guide(
        "Quixo",
        "3x3",
        "X starts. Tap a blank cube on the rim or one of your own, and then an end of its row or "
        "column, to push it in there with your mark. A full row, column or long diagonal wins.",
        "A move that leaves a line of the opponent's loses, even if it makes one of your own too. "
        "Endless play is a draw. The usual size is 5x5.",
        "a1-c1 b3-b1",
    ),
    "dobutsu": Guide(
        "Dobutsu shogi",
        "4x3",
        "Sente starts, from the bottom. Tap one of your animals, on the board or in your hand, and "
        "then where it goes. Take the other lion, or bring yours safely to the far row.",
        "Each animal takes one step. The lion L goes any way, the giraffe G along a row or a "
        "column, the elephant E diagonally, and the chick C forward. A chick that steps to the far "
        "row becomes a hen H, which goes any way but diagonally back. An animal that you capture "
        "goes into your hand, a hen as a chick, and you may drop it on any free cell as a move. "
        "A lion that can be taken must be. Endless play is a draw.",
        "b2-b3 c4-b3",
    ),
}
"""In the order of the menu. A built-in game that is missing here gets a plain guide."""

IN_ARENA = tuple(name for name in GUIDES if name in VARIANTS)
"""The first is the default."""
ARENA_SIDES = tuple(dict.fromkeys(side for name in IN_ARENA for side in VARIANTS[name].players))


def plain_guide(game: AnyGame) -> Guide:
    """Make a guide for a game that has none. Its file's docstring is taken for its rules."""
    file, starter = game.id.file, (*game.rules.players, "player 1")[0].title()
    who_starts = "You choose who starts." if len(game.rules.starters) > 1 else f"{starter} starts."
    paragraphs = (file and ast.get_docstring(ast.parse(file.path.read_bytes()))) or ""
    first, _, rest = paragraphs.partition("\n\n")
    return Guide(
        game.rules.title,
        game.id.size,
        f"{first} {who_starts} Tap a move to play it.".strip(),
        rest,
    )
