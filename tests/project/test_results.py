"""results/ is what gridsolve computes."""

import pytest

import gridsolve
from gridsolve.core import ids
from gridsolve.datasets import card
from gridsolve.datasets.families import outcome_by_family, shipped_families
from gridsolve.datasets.homes import home_at
from gridsolve.datasets.manifest import parse_manifest
from gridsolve.games.flats.checker import reading
from gridsolve.games.flats.checker.checking import Options, check, conclusion_of
from gridsolve.games.registry import open_game
from tests.conftest import ROOT

RESULTS = ROOT / "results"


def bytes_in(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def test_the_catalog_is_whole_and_small():
    files = [
        file
        for entry in parse_manifest((RESULTS / "manifest.json").read_bytes(), RESULTS).tables
        for file in entry.files
    ]
    assert all(file.matches(RESULTS / file.path) for file in files)
    assert len(files) == len(list(RESULTS.rglob("*.parquet")))
    certificates = bytes_in(RESULTS / "certificates")
    assert max(certificates, bytes_in(RESULTS) - certificates) < 10**7


def test_the_card_is_as_gridsolve_wrote_it():
    manifest = parse_manifest((RESULTS / "manifest.json").read_bytes(), RESULTS)
    assert card.may_replace(home_at(RESULTS), manifest)


def test_the_small_tables_solve_to_the_published_digests(data):
    whole = [one for one in gridsolve.published(RESULTS) if "states" in one.datasets]
    assert {("straight", "4x4"), ("articulated", "4x4")} <= {(one.game, one.size) for one in whole}
    for one in whole:
        solved = gridsolve.solve(
            one.game,
            one.size,
            grundy=one.grundy,
            encoding=one.outcome.encoding,
            data=data,
            export=False,
            ray=False,
        )
        assert (solved.digest, solved.winning_moves) == (
            one.outcome.digest,
            one.outcome.winning_moves,
        ), one


def test_every_grid_has_its_winner_and_up_to_42_dots_its_margin(data):
    for game, side in (("straight", 8), ("articulated", 7)):
        known = {outcome.size: outcome for outcome in gridsolve.outcomes(game, data=data)}
        for rows, cols in (
            (rows, cols) for rows in range(1, side + 1) for cols in range(1, side + 1)
        ):
            outcome = known[f"{rows}x{cols}"]
            assert outcome.published
            assert outcome.margin is not None or rows * cols > 42


def test_a_new_install_downloads_from_the_shipped_catalog(data):
    gridsolve.download("articulated", 4, data=data)
    assert gridsolve.open_table("articulated", 4, data=data, solve_tiny=False).query().margin == 1


@pytest.mark.parametrize("most_bytes", [20_000, pytest.param(300_000, marks=pytest.mark.slow)])
def test_the_certificates_prove_the_published_winners(most_bytes, data):
    """Every file must state a marked row, and the smaller ones are checked in full."""
    rows = {
        f"{game} {row.size}: {row.winner.title()} wins.": row
        for game in ("straight", "articulated")
        for row in gridsolve.outcomes(game, data=data)
    }
    files = sorted((RESULTS / "certificates").glob("*.txt"))
    assert len(files) > 100
    for file in files:
        text = file.read_text()
        claim = text.splitlines()[1].removeprefix("claim ")
        assert rows[claim].certified
        if len(text) < most_bytes:
            assert check(text, Options(threads=2)).claim == claim


def test_the_families_are_what_their_certificates_state():
    cuts = {
        file.stem: conclusion_of(reading.read(reading.lines_of(file.read_text()))).cut
        for file in (RESULTS / "certificates").glob("*N*.txt")
    }
    for game in ("straight", "articulated"):
        for family in shipped_families(game):
            cut = cuts.pop(f"{game}-{family.size}")
            assert (family.winner, family.words) == (cut.winner.lower(), cut.family_in_words())
            for length in [*range(1, 300), 10**6]:
                assert family.settles(family.size.replace("N", str(length))) == cut.wins(length)
    assert not cuts


def test_the_families_agree_with_the_winners_of_single_grids(data):
    compared = 0
    for game in ("straight", "articulated"):
        for row in gridsolve.outcomes(game, data=data):
            if by_family := outcome_by_family(open_game(game, row.size)):
                assert (by_family.wins, by_family.winner) == (row.wins, row.winner), row
                compared += 1
    assert compared > 40
    for options in (ids.Options(misere=True), ids.Options(params=(("compensation", False),))):
        assert outcome_by_family(open_game("articulated", "21x3", options)) is None
