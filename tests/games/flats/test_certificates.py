"""Writing certificates."""

import json
import random

import pytest

import gridsolve
from gridsolve.games.flats.certificates import writer
from gridsolve.games.flats.certificates.oracle import Oracle
from gridsolve.games.flats.checker import walking
from gridsolve.games.flats.checker.checking import Options, check
from gridsolve.runtime import progress


@pytest.fixture
def file(tmp_path):
    (tmp_path / "proofs").mkdir()
    return tmp_path / "proofs" / "proof.txt"


def conclusion_of(file):
    assert [*file.parent.iterdir()] == [file]
    return check(file.read_text(), Options())


@pytest.mark.parametrize(
    ("game", "size", "winner"), [("articulated", "5x5", "Steeps"), ("straight", "6x6", "Flats")]
)
def test_a_winner_is_certified_and_marked(game, size, winner, data, file):
    assert gridsolve.prove(game, size, certificate=file, data=data).certificate == str(file)
    assert conclusion_of(file).claim == f"{game} {size}: {winner} wins."
    assert [one.certified for one in gridsolve.outcomes(game, data=data, published=False)] == [True]


@pytest.mark.parametrize(
    ("game", "size", "position"),
    [
        ("straight", "1", ""),
        ("articulated", "2x1", ""),
        ("straight", "1x30", "aa1-ab1"),
        ("articulated", "4", "b1-c1 b3-c3 b1-b2"),
        ("straight", "2", "a1-b1"),
        ("straight", "2", "F./.. steeps"),
        ("articulated", "3x5", "FF#../...../..SS. steeps a1-b1 d3-e3"),
    ],
)
@pytest.mark.parametrize("margin", [False, True])
def test_odd_grids_later_positions_and_diagrams(game, size, position, margin, data, file):
    proof = gridsolve.prove(game, size, position, margin=margin, certificate=file, data=data)
    ending = f", and the margin is {proof.margin:+}." if margin else "."
    assert conclusion_of(file).claim.endswith(f"{position}: {proof.winner.title()} wins{ending}")


@pytest.mark.parametrize("game", ["straight", "articulated"])
def test_the_checker_reads_random_diagrams_as_the_solver_does(game, data, file):
    chance = random.Random(game)
    for _ in range(15):
        diagram = "/".join("".join(chance.choices("FS#......", k=4)) for _ in range(4))
        board = gridsolve.board(game, "4x4", f"{diagram} {chance.choice(['flats', 'steeps'])}")
        for _ in range(chance.randrange(3)):
            board = board.play(chance.choice(board.legal_moves)) if board.legal_moves else board
        proof = gridsolve.prove(board, margin=True, certificate=file, data=data)
        verdict = f"{proof.winner.title()} wins, and the margin is {proof.margin:+}."
        assert conclusion_of(file).claim.endswith(verdict)


@pytest.mark.parametrize(
    ("game", "size"),
    [
        ("straight", "3x30"),
        ("straight", "1x200"),
        ("straight", "5x1000000"),
        ("straight", "1000x4"),
        pytest.param("articulated", "100x3", marks=pytest.mark.slow),
    ],
)
def test_a_cut_is_certified_with_its_pieces(game, size, data, file):
    proof = gridsolve.prove(game, size, certificate=file, data=data)
    conclusion = conclusion_of(file)
    assert (proof.method, conclusion.claim) == ("cuts", proof.headline)
    assert conclusion.cut.wins(conclusion.cut.length + 7 * conclusion.cut.period)
    outcomes = gridsolve.outcomes(game, data=data, published=False)
    assert [one.certified for one in outcomes if one.size == size] == [True]


@pytest.mark.parametrize("phase", ["writing", "checking"])
def test_a_stopped_certificate_resumes(phase, data, file, monkeypatch):
    monkeypatch.setattr(progress, "_PAUSE_SECONDS", 0)
    monkeypatch.setattr(writer, "SECONDS_BETWEEN_DRAFTS", 1000)
    asked, moves_for = [], Oracle.moves_for

    def counting(oracle, walk, indices):
        asked.append(len(indices))
        return moves_for(oracle, walk, indices)

    def stop(report):
        if report.phase == phase and report.done > 100:
            assert report.verdict == "articulated 6x6: Steeps wins."
            raise KeyboardInterrupt

    monkeypatch.setattr(Oracle, "moves_for", counting)
    with pytest.raises(KeyboardInterrupt):
        gridsolve.prove("articulated", 6, certificate=file, data=data, progress=stop)
    (outcome,) = gridsolve.outcomes("articulated", data=data, published=False)
    assert (outcome.winner, outcome.certified, file.exists()) == ("steeps", None, False)

    asked.clear()
    (proof,) = gridsolve.resume(data=data)
    assert (proof.certificate, conclusion_of(file).claim) == (str(file), proof.headline)
    steps = int(file.read_text().splitlines()[4].split()[-1])
    assert 0 < sum(asked) < steps - 100 if phase == "writing" else not asked


def test_a_draft_of_the_winner_serves_the_margin_too(data, file, monkeypatch):
    def stopping(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(writer, "_check", stopping)
        gridsolve.prove("straight", 5, certificate=file, data=data)
    heroes, fill = [], writer._Writer._fill
    monkeypatch.setattr(
        writer._Writer, "_fill", lambda *given: heroes.append(given[1].hero) or fill(*given)
    )
    gridsolve.prove("straight", 5, margin=True, certificate=file, data=data)
    assert (heroes, conclusion_of(file).claim[-3:]) == ([1], "+1.")


def test_wrong_steps_never_become_the_file(data, file, monkeypatch):
    monkeypatch.setattr(writer, "SECONDS_BETWEEN_DRAFTS", 0)
    with monkeypatch.context() as patch, pytest.raises(gridsolve.Damaged, match="refused"):
        patch.setattr(Oracle, "moves_for", lambda _, walk, indices: bytes(len(indices)))
        gridsolve.prove("straight", 5, certificate=file, data=data)
    assert [path.name for path in file.parent.iterdir()] == ["proof.txt.refused"]
    assert not gridsolve.outcomes("straight", data=data, published=False)[0].certified
    assert gridsolve.prove("straight", 5, certificate=file, data=data).certificate


def test_the_winner_is_printed_first_and_once(cli, data, file):
    lines = cli("prove", "straight", 4, "--certificate", file, "--data", data).stdout.splitlines()
    assert lines[0] == "straight 4x4: Flats wins."
    assert lines[-1] == f"  The certificate {file} has passed the checker."
    assert all(line.startswith("  ") for line in lines[1:])

    ended = cli("prove", "straight", 4, "--certificate", file, "--data", data, "--json")
    assert json.loads(ended.stdout)["certificate"] == str(file)
    assert ended.stderr.startswith("straight 4x4: Flats wins.")


def test_a_file_in_the_place_of_a_draft_is_left_alone(data, file):
    foreign = file.with_name(".proof.txt.unchecked")
    foreign.write_text("mine")
    with pytest.raises(gridsolve.GridsolveError, match="unchecked"):
        gridsolve.prove("straight", 3, certificate=file, data=data)
    assert foreign.read_text() == "mine"


def test_what_cannot_be_certified_is_refused_at_once(data, tmp_path, file, monkeypatch):
    with pytest.raises(gridsolve.BadInput, match="no folder"):
        gridsolve.prove("straight", 9, certificate=tmp_path / "absent" / "proof.txt", data=data)
    monkeypatch.setattr(walking, "built", walking.built.__wrapped__)
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.raises(gridsolve.Unavailable, match="C compiler"):
        gridsolve.prove("straight", 9, certificate=file, data=data)
    assert not data.exists()
