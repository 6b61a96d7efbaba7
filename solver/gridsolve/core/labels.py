"""Tells a position from the label that follows it on a line, such as a score or a name.

The danger runs both ways. A score that is played as a move gives a longer position, and a mistyped
move that is taken for a label gives a shorter one. So a label must begin with a word that cannot be
a move. Where moves are numbers, the layout of the line decides, and then that of the other lines.
"""

import difflib
import itertools
import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from gridsolve.core.ruleset import Position, Ruleset
from gridsolve.core.text import quoted
from gridsolve.core.words import NUMBER, SPACE, TAB, Words
from gridsolve.errors import BadInput

# A result as in chess, a nimber, a negative number in brackets, a missing value, or a date.
_OTHER_SCORE = re.compile(
    r"1-0|0-1|1/2(?:-1/2)?|\*[0-9]*|\([0-9.]+\)|[-+=?]|n/a|[0-9]{4}(?:-[0-9]{2}){2}"
)
_VERDICTS = {"win", "wins", "won", "loss", "loses", "lost", "draw", "tie", "true", "false"}
_VERDICT_LETTERS = set("WLDNP")
_MOVE_NUMBER = re.compile(r"(?<!\S)1\s*(?:\)|\.(?![0-9]))")
# Three letters in a row before any digit, or a word of two letters.
_PROSE = re.compile(r"[^0-9]*[^\W\d_]{3}|[^\W\d_]{2}$")
_SQUARE_IN_MOVE = re.compile(r"[0-9]-+[a-z][0-9]")
_THOUSANDS_MARK = re.compile(r"(?<=[0-9])[,. ](?=[0-9]{3}\b)")
_LINES_OF_A_HABIT = 3
_MOST_CUTS = 32
"""Each place where a label may begin costs a parse of the line, so only the first are tried."""


class Labelled(NamedTuple):
    text: str
    """The text of the position, without its label."""
    position: Any
    label: str | None = None


class Unclear(BadInput):
    """A number on a line may be a move or a score."""


Reading = Labelled | BadInput


class Layout(NamedTuple):
    """How a line with a score is written."""

    between_moves: str | None
    """The separator, or None if the position is one word."""
    before_score: str
    scores: int = 1
    """How many numbers follow a position of one word."""


class Habits:
    """How a batch is written, as shown by those of its lines that have only one reading."""

    def __init__(self) -> None:
        self.scored: Counter[Layout] = Counter()
        self.run_together = 0
        """Lines whose moves are run together, and have no score."""
        self.spaced: Counter[Layout] = Counter()
        """Lines that list three moves or more, by the layout that they would have with one."""
        self.unclear: Counter[Layout] = Counter()
        """Lines whose label may as well be more moves."""


class Line:
    """One line of a batch, or one position that is given alone."""

    def __init__(self, rules: Ruleset[Any], text: str, first: str | None, habits: Habits) -> None:
        """Study the line and add to `habits`. Later lines may add more before it is read."""
        self._rules, self._first, self._habits = rules, first, habits
        self.text = rules.drawings.on_one_line(text) if rules.drawings else text
        self._whole = self._parsed(self.text)
        self._words = Words.of(self.text)
        self._decide = self._study()

    def reading(self) -> Reading:
        return self._decide()

    def position_alone(self) -> Any:
        """Return the position of a line outside a batch, where a label is refused by name."""
        reading = self.reading()
        if isinstance(reading, BadInput):
            raise reading
        if reading.label is None:
            return reading.position
        label, advice = quoted(reading.label), "Leave it out: only a batch takes those."
        if isinstance(self._whole, BadInput) and reading.label[:1].isalpha():
            error = str(self._whole).rstrip(".")
            raise BadInput(f"{error}. Is {label} a score or a label? {advice}")
        raise BadInput(
            f"{label} is not a move, but a score or a label after {quoted(reading.text)}. {advice}"
        )

    def moves_as_numbers(self) -> list[int]:
        """Return the numbers that the line begins with, up to any that is surely a score."""
        reading = self.reading()
        words = self._words if isinstance(reading, BadInput) else Words.of(reading.text)
        if words.plain and self._rules.runs_together(words.plain[0]):
            return [int(digit) for digit in words.plain[0]]
        count = words.count_from(0, lambda word: word.isdecimal() and len(word) < 10)
        return [int(word) for word in words.plain[:count]]

    def _study(self) -> Callable[[], Reading]:
        """Note what the line shows, and return the function that will give its reading."""
        words = self._words
        last = self._last_word_of_start()
        if not self._may_mix_moves_and_scores():
            reading = self._by_words()
            return lambda: reading
        is_run_together = self._rules.runs_together(words.plain[0])
        if len(words.plain) == 1 and words.separators[0] != SPACE:
            # As in `,1`: an empty cell is the empty board, if the second cell is for scores.
            layout = Layout(None, words.separators[0])
            return lambda: self._cut(0) if self._habits.scored[layout] else self._whole
        if last + 1 == len(words.plain):
            self._habits.run_together += is_run_together
            return lambda: self._whole
        is_cell = words.starts_with_board and words.separators[last + 1] != SPACE
        if words.is_digits(last + 1) and (is_run_together or is_cell):
            return self._study_closed(last + 1, is_run_together)
        if is_run_together and not words.plain[1][:1].isdigit():
            return self._study_closed(1, is_run_together)
        return self._study_list(last)

    # Lines on which the words themselves tell a label from a move.

    def _by_words(self) -> Reading:
        """Return the longest position that only a label follows, or the whole line's error."""
        words = self._words
        if isinstance(self._whole, Labelled):
            return self._without_winner() or self._whole
        starts = filter(self._starts_label, range(1, len(words.plain)))
        for index in reversed([*itertools.islice(starts, _MOST_CUTS)]):
            if isinstance(reading := self._cut(index), Labelled):
                return reading if self._is_safe_cut(index, reading) else self._whole
        # The error is that of the position, which the label should not cloud.
        labels = (index for index in range(1, len(words.plain)) if self._is_score(index))
        if (
            not self._rules.names_positions
            and (index := next(labels, 0))
            and not words.starts_with_board
        ):
            return reading if isinstance(reading := self._cut(index), BadInput) else self._whole
        return self._whole

    def _without_winner(self) -> Labelled | None:
        """Take a player for a label, if it is in the cell after a diagram that needs none."""
        words = self._words
        if not words.starts_with_board or len(words.plain) != 2 or words.separators[1] == SPACE:
            return None
        if words.plain[1] not in self._rules.players:
            return None
        return reading if isinstance(reading := self._cut(1), Labelled) else None

    def _starts_label(self, index: int) -> bool:
        """Say whether a word cannot be a move, and so may begin a label."""
        word, known = self._words.plain[index], self._rules.vocabulary
        if word.isdecimal():
            return self._rules.names_positions or not self._rules.has_numbers
        if word in known or difflib.get_close_matches(word, self._rules.keywords):
            return False
        if self._is_score(index):
            return True
        if word.startswith("#"):
            return False  # A cell that a spreadsheet failed to compute may have held a move.
        if self._rules.has_words:
            return False  # Where moves are words, any word may be a mistyped one.
        return bool(_PROSE.match(word)) and not _SQUARE_IN_MOVE.search(word)

    def _is_score(self, index: int) -> bool:
        word = self._words.plain[index]
        if NUMBER.fullmatch(word):
            return not word.endswith(".")  # That is a move's number.
        if _OTHER_SCORE.fullmatch(word):
            return _shape(word) not in map(_shape, self._rules.vocabulary)
        if self._words.typed[index] in _VERDICT_LETTERS:
            return not self._rules.has_words
        return word in _VERDICTS or word in self._rules.players

    def _is_safe_cut(self, index: int, reading: Labelled) -> bool:
        """Say whether nothing suggests that the position was meant to go on past a word."""
        words, word = self._words, self._words.plain[index]
        if self._rules.names_positions:
            endings = ["0", "1", words.plain[index - 1]] if word.isdecimal() else []
            separator = words.separators[index]
            if any(self._parses(f"{reading.text}{separator}{ending}") for ending in endings):
                return False
            return not self._has_thousands(reading)
        if words.separators[index] != SPACE and self._is_score(index):
            return True  # Further cells may hold anything, such as the best move.
        players = self._rules.players
        if word in players and any(self._parses(f"{reading.text} {other}") for other in players):
            return False  # It names the wrong player to move.
        # A move that follows would be dropped.
        known = self._rules.vocabulary
        later = words.plain[index + 1 :]
        is_new_cell = words.separators[index] not in (SPACE, words.separators[index - 1])
        if is_new_cell or NUMBER.fullmatch(word):
            later = [word for word in later if not word.isdecimal()]
        return not any(word in known or _SQUARE_IN_MOVE.search(word) for word in later)

    def _has_thousands(self, reading: Labelled) -> bool:
        """Say whether the line is a position with marks in its numbers, as `1,500 2,000`."""
        unmarked = _THOUSANDS_MARK.sub("", self.text)
        if re.search(r"\b0[0-9]{2}\b", self.text):
            return unmarked != self.text
        is_mixed = len(set(self._words.separators[1:])) > 1
        in_label = re.search(r"\b[0-9]{3}\b", reading.label or "")
        return bool(is_mixed and in_label) and self._parses(unmarked)

    # Lines on which a number may be a move or a score.

    def _may_mix_moves_and_scores(self) -> bool:
        if self._rules.names_positions or _MOVE_NUMBER.search(self.text):
            return False
        if not any(map(NUMBER.fullmatch, self._words.plain)):
            return False
        return isinstance(self._whole, Labelled) or self._rules.has_numbers

    def _last_word_of_start(self) -> int:
        """Return the index of the first word, or of the player after a first diagram."""
        words = self._words
        has_mover = words.starts_with_board and len(words.plain) > 1
        return int(has_mover and words.plain[1] in self._rules.players)

    def _study_closed(self, index: int, is_run_together: bool) -> Callable[[], Reading]:
        """Study a line whose first word is a whole position, as in `4453 2`."""
        words, habits, reading = self._words, self._habits, self._cut(index)
        layout = Layout(None, words.separators[index], words.numbers_from(index))
        word = words.plain[index]
        if not word.isdecimal():
            may_be_moves = False
        elif words.separators[index] == SPACE:
            may_be_moves = len(word) >= min(3, len(words.plain[0]))  # as in `44 53 21`
        else:
            may_be_moves = len(word) >= 3 and self._parses(word)  # as after a serial number
        if not (is_run_together and may_be_moves) or isinstance(reading, BadInput):
            habits.scored[layout] += layout.scores > 0
            return lambda: reading
        habits.unclear[layout] += 1
        fix = "If it is moves, write them all as one word, first on the line."
        doubt = self._doubt(index, fix)
        return lambda: reading if habits.scored[layout] >= habits.unclear[layout] else doubt

    def _study_list(self, first: int) -> Callable[[], Reading]:
        """Study moves that are written apart, as in `4 4 5 3`. The last may be a score."""
        words, habits, reading = self._words, self._habits, self._by_words()
        end = first + 1
        while end < len(words.plain) and not self._is_surely_label(end):
            end += 1
        count, separator = end - first, words.separators[first + 1]
        as_one_word = Layout(None, separator, words.numbers_from(first + 1))
        has_score = words.numbers_from(end) > 0

        if cell := self._cell_after_moves(first, end):
            return self._study_cell(cell, Layout(separator, words.separators[cell]), cell - first)
        if count == 1:
            habits.scored[as_one_word] += has_score
            return lambda: reading
        if has_score:
            habits.scored[Layout(separator, words.separators[end])] += 1
        if count > 2:
            habits.spaced[as_one_word] += 1
        return lambda: self._read_list(first, end, reading)

    def _is_surely_label(self, index: int) -> bool:
        return not self._words.is_digits(index) and self._starts_label(index)

    def _cell_after_moves(self, first: int, end: int) -> int | None:
        """Find where the separator changes for good before a number, as in `4 4 5,2`."""
        words = self._words
        between = words.separators[first + 1]
        for index in range(first + 2, end):
            if words.separators[index] != between:
                goes_on = index + 1 < end and words.separators[index + 1] == between
                return index if words.is_digits(index) and not goes_on else None
        return None

    def _study_cell(self, index: int, layout: Layout, moves: int) -> Callable[[], Reading]:
        """Study a line whose moves seem to be followed by a cell with a score."""
        habits, reading = self._habits, self._cut(index)
        # People also write moves in pairs, as in `4 4, 5`.
        is_pair = moves == 2 and self._words.is_after_space(index) and layout.before_score != TAB
        if layout.before_score != SPACE and not is_pair:
            habits.scored[layout] += 1
            return lambda: reading
        return lambda: reading if habits.scored[layout] else self._doubt(index)

    def _read_list(self, first: int, end: int, as_moves: Reading) -> Reading:
        """Decide by the other lines whether the words from `first` up to `end` are all moves."""
        words, habits = self._words, self._habits
        second, last, separator = first + 1, end - 1, words.separators[first + 1]
        as_one_word = Layout(None, separator, words.numbers_from(second))
        is_short = end - first == 2
        scored = [layout for layout in +habits.scored if layout.before_score == separator]
        lists_moves = any(
            layout.before_score == separator and not habits.scored[layout]
            for layout in habits.spaced
        )

        # 1. One move and its scores, among lines that have as many after one word.
        if words.is_digits(second) and habits.scored[as_one_word]:
            return self._doubt(second) if lists_moves else self._cut(second)
        if words.numbers_from(end) or not words.is_digits(last):
            return as_moves
        # 2. The last number of a list, among lists that end in a score after the same separator.
        if habits.scored[Layout(separator, separator)]:
            may_be_move = words.plain[last] in self._rules.vocabulary
            return (
                self._doubt(last)
                if may_be_move or isinstance(as_moves, Labelled)
                else self._cut(last)
            )
        # 3. Two cells, where this separator is not seen between moves.
        if is_short and not lists_moves:
            if separator == TAB or any(layout.between_moves for layout in scored):
                return self._cut(second)
            has_habit = habits.run_together >= _LINES_OF_A_HABIT and not +habits.scored
            if scored or has_habit:
                return self._doubt(second)
        # 4. A number of two digits after single moves.
        if self._rules.runs_together(words.plain[last]):
            return self._doubt(last, "If it is moves, put spaces between them.")
        return as_moves

    def _doubt(
        self, index: int, fix: str = "If it is a move, put `1. ` before the first."
    ) -> BadInput:
        """Return the error for a number that may be a move or a score."""
        word = self._words.plain[index]
        return Unclear(
            f"In {quoted(self.text)}, {quoted(word)} may be a score or a move. "
            f"If it is a score, leave it out, or in a batch give it a + sign. {fix}"
        )

    def _cut(self, index: int) -> Reading:
        """Read the position before a word, with the rest of the line as its label."""
        text, label = self._words.split_before(index)
        reading = self._parsed(text)
        return reading if isinstance(reading, BadInput) else reading._replace(label=label)

    def _parses(self, text: str) -> bool:
        return isinstance(self._parsed(text), Labelled)

    def _parsed(self, text: str) -> Reading:
        try:
            return Labelled(text, self._rules.parse(text, self._first))
        except BadInput as error:
            return error


def parse_alone(rules: Ruleset[Position], text: str, first: str | None = None) -> Position:
    """Read a position outside a batch."""
    position: Position = Line(rules, text, first, Habits()).position_alone()
    return position


def _shape(word: str) -> str:
    return re.sub("[0-9]+", "0", word)
