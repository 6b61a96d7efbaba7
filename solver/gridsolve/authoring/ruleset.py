"""A user's `Rules` as a ruleset: positions, their notation, and their moves."""

from collections.abc import Hashable
from typing import NamedTuple

from gridsolve.authoring.actions import actions_of
from gridsolve.authoring.checked import ENDINGS, SCORE, CheckedRules
from gridsolve.authoring.probing import longest_game
from gridsolve.authoring.valuation import Valuation
from gridsolve.core.diagrams import Diagram, read_diagram, write_diagram
from gridsolve.core.drawings import Drawings
from gridsolve.core.ids import Options
from gridsolve.core.notation import illegal_move
from gridsolve.core.ruleset import Ruleset, Trace
from gridsolve.core.size import Size, parse_size
from gridsolve.core.text import plain, quoted, signed
from gridsolve.core.values import Value
from gridsolve.errors import BadInput

_PLIES_TO_A_DRAW = 1000


class Played(NamedTuple):
    """A position of such a game: its state, and how it was reached."""

    state: int
    origin: int
    """The state before `moves`."""
    moves: str = ""
    """The moves so far, unless the game names its positions itself."""
    diagram: str = ""
    from_root: bool = True
    """False after a diagram or `parse`, which may give a state that play does not reach."""


class GeneralRuleset(Ruleset[Played]):
    def __init__(self, checked: CheckedRules, options: Options) -> None:
        self.checked, self.name, self.user = checked, checked.name, checked.user
        self.title = (
            self.name if checked.id.file else getattr(self.user, "title", self.name.title())
        )
        self.valuation = Valuation.of(checked, options)
        self.kind, self.version = self.valuation.kind, self.user.version
        self.size: Size | None = parse_size(checked.id.size) if "x" in checked.id.size else None
        self.has_cycles = checked.has_cycles
        self.names_positions = checked.overrides("parse")
        self.diagram_needs_mover = self.user.diagram_needs_mover
        self.piece_letters = "".join(self.user.diagram_pieces)
        if self.piece_letters and len(self.players) != 2:
            raise BadInput(f"{self.name} has `diagram_pieces`, so it must name its two `players`.")
        if self.size and checked.overrides("from_diagram"):
            signs = "".join(self.user.diagram_signs)
            if self.piece_letters:
                signs = f".{self.piece_letters.upper()}{self.piece_letters}"
            self._x_is_filled = "#" in signs and "x" not in signs
            signs = f"{signs}x" if self._x_is_filled else signs
            self.drawings = Drawings(self.size, signs, self.players, bool(self.piece_letters))
        if self.players and len(checked.starts) > 1:
            self.starters = tuple(self.players[checked.mover(start)] for start in checked.starts)

    def parse(self, text: str, first: str | None = None) -> Played:
        if set_up := self._set_up(text):
            position, rest = set_up
            if first is not None and plain(first) != self.to_move(position):
                raise BadInput("A diagram says who is to move, so --first does not apply.")
            return self._replay([position], rest)
        if not self.names_positions or plain(text) in ("", "start"):
            return self._replay(self._starts(first), text)
        self.refuse_first(first)
        bits = self.checked.bits
        with self.checked.display:
            try:
                state = self.user.parse(plain(text))
            except ValueError as error:
                raise BadInput(f"{quoted(text)} is not a position: {error}") from None
            (state,) = self.checked.states([state], "parse", bits)
        return Played(state, state, from_root=False)

    def format(self, position: Played) -> str:
        if not self.names_positions:
            return f"{position.diagram} {position.moves}".strip()
        with self.checked.display:
            text = self.user.format(position.state)
        if not isinstance(text, str):
            raise BadInput(
                f"In {self.name}, `format` gave a {type(text).__name__}. A position's name is text."
            )
        return text

    def moves(self, position: Played) -> list[tuple[str, Played]]:
        return [
            (str(name), self._after(position, str(name), child))
            for name, child in self.checked.moves(position.state)
        ]

    def retrace(self, position: Played) -> Trace[Played]:
        moves = position.moves.split()
        positions = [position._replace(state=position.origin, moves="")]
        for move in moves:
            positions.append(self.after(positions[-1], move))
        return Trace(positions, moves)

    def why_over(self, position: Played, mover: str) -> str:
        checked = self.checked
        if checked.overrides("final_words"):
            with checked.display:
                return str(self.user.final_words(position.state))
        if not any(map(checked.overrides, ENDINGS)):
            return super().why_over(position, mover)
        # A game with an ending of its own may stop while its board seems to have room for moves.
        if checked.ending == SCORE:
            return f"The final score is {signed(checked.final(position.state))}."
        return "The game is over."

    def list_actions(self) -> tuple[str, ...]:
        return actions_of(self.checked)

    @property
    def most_plies(self) -> int:
        return _PLIES_TO_A_DRAW if self.has_cycles else longest_game(self.checked)

    def mover(self, position: Played) -> int:
        return self.checked.mover(position.state) if self.players else 0

    def final_value(self, position: Played) -> Value:
        return self.valuation.final_value(self.checked.final(position.state), self.mover(position))

    def identity(self, position: Played) -> Hashable:
        return position.state

    def runs_together(self, word: str) -> bool:
        if len(word) < 2 or not word.isdecimal():
            return False
        with self.checked.display:
            try:
                return list(self.user.move_words(word)) == list(word)
            except ValueError:
                return False

    def _set_up(self, text: str) -> tuple[Played, str] | None:
        """Return the position of a diagram and the moves after it, or None if there is none."""
        if not self.size or not (diagram := self._diagram(text)):
            return None
        bits = self.checked.bits
        with self.checked.display:
            try:
                state = self.user.from_diagram(diagram.signs, diagram.mover or 0)
            except ValueError as error:
                raise BadInput(f"The diagram is not a position: {error}") from None
            (state,) = self.checked.states([state], "from_diagram", bits)
        mover = diagram.mover or 0
        if self.players and not self.diagram_needs_mover:
            mover = self.checked.mover(state)
            if diagram.mover not in (None, mover):
                raise BadInput(
                    f"In this diagram it is {self.players[mover].title()} who is to move."
                )
        written = write_diagram(diagram.signs, self.size)
        if self.players:
            written += f" {self.players[mover]}"
        return Played(state, state, "", written, state in self.checked.starts), diagram.rest

    def _diagram(self, text: str) -> Diagram | None:
        if not self.drawings:
            return None
        diagram = read_diagram(text, self.drawings, self.diagram_needs_mover)
        if diagram and self._x_is_filled:
            return diagram._replace(signs=diagram.signs.replace("x", "#"))
        return diagram

    def _starts(self, first: str | None) -> list[Played]:
        """Return the starting positions that `first` allows."""
        starts = [Played(state, state) for state in self.checked.starts]
        if first is None:
            return starts
        if chosen := [start for start in starts if self.to_move(start) == plain(first)]:
            return chosen
        allowed = " or ".join(filter(None, map(self.to_move, starts)))
        raise BadInput(
            f"--first must be {allowed}." if allowed else f"--first does not apply to {self.title}."
        )

    def _replay(self, starts: list[Played], text: str) -> Played:
        """Play the moves of a text from whichever start has its first move."""
        with self.checked.display:
            words = list(self.user.move_words(text))
        position = starts[0]
        if words and len(starts) > 1:  # the first move says who began
            position = next(
                (start for start in starts if isinstance(self._play(start, words[0]), Played)),
                position,
            )
        for number, word in enumerate(words, 1):
            if isinstance(after := self._play(position, word), str):
                raise illegal_move(number, word, after)
            position = after
        return position

    def _play(self, position: Played, word: str) -> Played | str:
        """Return the position after a move, or the rule that the move breaks."""
        children = {str(name): child for name, child in self.checked.moves(position.state)}
        if not children:
            return "comes after the end of the game"
        with self.checked.display:
            try:
                name = self.user.read_move(position.state, word)
            except ValueError as error:
                return str(error)
            if name not in children:
                return "is not a legal move here"
        return self._after(position, name, children[name])

    def _after(self, position: Played, move: str, child: int) -> Played:
        _, origin, played, diagram, from_root = position
        if self.names_positions:
            return Played(child, child, "", "", from_root)
        return Played(child, origin, f"{played} {move}" if played else move, diagram, from_root)
