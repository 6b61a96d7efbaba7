"""Reads the values of many positions from one table at once, as arrays."""

from collections.abc import Iterable

from gridsolve.answers.positions import parse_position
from gridsolve.answers.results import Values, values_of
from gridsolve.answers.tables import TableSource
from gridsolve.core.encoding import Coverage
from gridsolve.core.game import AnyGame
from gridsolve.core.type_checks import require_type
from gridsolve.errors import BadInput, MissingState, NotSolved


def look_up(source: TableSource, positions: Iterable[str]) -> Values:
    texts = _as_texts(positions)
    location = source.location
    game, encoding = location.game, location.encoding
    with location.explaining_damage():
        try:
            rows, movers = encoding.values_of_texts(texts, source.table.read)
        except BadInput:
            _explain_bad_position(game, texts)
            raise
        except MissingState:
            coverages = (encoding.coverage(game.rules.parse(text)) for text in texts)
            if all(coverage is Coverage.CERTAIN for coverage in coverages):
                raise  # The table must have them all, so it is damaged.
            raise NotSolved(
                f"The table {location.name} lacks one of these positions. `query` can search."
            ) from None
    return values_of(game.rules.kind, rows, movers)


def _as_texts(positions: Iterable[str]) -> list[str]:
    if isinstance(positions, str):
        raise BadInput("lookup takes a list of positions, not one string.")
    require_type("positions", positions, Iterable[str])
    # Going through an Arrow column would give Arrow's own scalars.
    texts = positions.to_pylist() if hasattr(positions, "to_pylist") else list(positions)
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise BadInput(f"position {number} is not text, but {type(text).__name__}.")
    return texts


def _explain_bad_position(game: AnyGame, texts: list[str]) -> None:
    """Raise the error of the first position that cannot be read, with its likely cause."""
    for number, text in enumerate(texts, 1):
        try:
            parse_position(game, text, None)
        except BadInput as error:
            raise BadInput(f"position {number}: {error}") from None
