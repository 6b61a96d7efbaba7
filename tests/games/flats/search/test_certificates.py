"""Certificates, and the checker's lemmas against a slow solver."""

import ast
import hashlib
import random
import subprocess
import sys

import pytest

import gridsolve
from gridsolve.core.size import Size
from gridsolve.games.flats.search import checker
from tests.conftest import ROOT
from tests.games.flats.search.test_searcher import Slow

SCRIPT = ROOT / "scripts" / "check_certificate.py"


def run_checker(file):
    return subprocess.run(
        [sys.executable, "-I", "-S", SCRIPT, file], capture_output=True, text=True
    )


def with_checksum(lines):
    """As a forger would end them."""
    body = "".join(f"{line}\n" for line in lines)
    return f"{body}end {hashlib.sha256(body.encode()).hexdigest()}\n".encode().splitlines(
        keepends=True
    )


@pytest.fixture(scope="module", params=[("articulated", "4x4"), ("straight", "5x5")], ids=str)
def lines(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificate")
    gridsolve.prove(*request.param, certificate=folder / "proof.txt", data=folder)
    return (folder / "proof.txt").read_text().splitlines()


@pytest.mark.parametrize(
    ("game", "size", "winner"), [("articulated", "5x5", "Steeps"), ("straight", "6x6", "Flats")]
)
def test_certificates_pass(game, size, winner, data, tmp_path):
    gridsolve.prove(game, size, certificate=tmp_path / "proof.txt", data=data)
    checked = run_checker(tmp_path / "proof.txt")
    assert (checked.returncode, checked.stdout) == (0, f"{game} {size}: {winner} wins.\n")
    assert [one.certified for one in gridsolve.outcomes(game, data=data, published=False)] == [True]


@pytest.mark.parametrize(
    ("game", "size", "position"),
    [
        ("straight", "1", ""),
        ("articulated", "2x1", ""),
        ("straight", "1x30", ""),
        ("articulated", "4", "b1-c1 b3-c3 b1-b2"),
    ],
)
def test_odd_grids_and_later_positions(game, size, position, data, tmp_path):
    proof = gridsolve.prove(game, size, position, certificate=tmp_path / "proof.txt", data=data)
    claim = checker.check((tmp_path / "proof.txt").read_bytes().splitlines())
    assert claim.endswith(f"{position}: {proof.winner.title()} wins.")


def test_damage_is_refused(lines, tmp_path):
    file, whole = tmp_path / "damaged.txt", "\n".join(lines) + "\n"
    for text in ("", whole[: len(whole) // 2], whole[:-9], whole + whole, "\n".join(lines[:-1])):
        file.write_text(text)
        checked = run_checker(file)
        assert (checked.returncode, checked.stdout, checked.stderr[:13]) == (1, "", "Refused: line")
    chance = random.Random(1)
    for place in chance.sample(range(len(whole) - 1), 30):
        altered = (
            whole[:place]
            + chance.choice([sign for sign in ".FS+-a1" if sign != whole[place]])
            + whole[place + 1 :]
        )
        with pytest.raises(checker.Refused):
            checker.check(altered.encode().splitlines())


def test_forgeries_with_a_right_checksum_are_refused(lines):
    body = lines[:-1]
    assert checker.check(with_checksum(body))
    forgeries = [
        body[:index] + body[index + 1 :] for index in random.Random(1).sample(range(len(body)), 15)
    ]
    forgeries += [
        body[:4],
        body[:4] + body[-1:],
        body[:4] + body[:3:-1],
        [*body[:3], "winner steeps", *body[4:]],
    ]
    forgeries += [
        [*body[:-1], f"{body[-1].rpartition(' ')[0]} {move}"] for move in ("wait", "b2-b3", "a1-c1")
    ]
    forgeries.append([*body[:2], "after b1-c1 b2-b3", *body[3:]])
    for forgery in forgeries:
        with pytest.raises(checker.Refused):
            checker.check(with_checksum(forgery))


def test_a_copy_saved_on_windows_passes(lines):
    assert checker.check(
        ("\r\n".join(lines) + "\r\n\r\n").encode("utf-8-sig").splitlines(keepends=True)
    )


@pytest.mark.parametrize("articulated", [False, True])
@pytest.mark.parametrize("size", [Size(3, 4), Size(5, 5), Size(2, 8)], ids=str)
def test_the_lemmas_hold(size, articulated):
    slow, grid, surplus_of = Slow(size, articulated), checker.rules_for(articulated, *size), {}
    for node in (one for free in (4, 7, 9) for one in slow.late_nodes(25, free)):
        position, value = checker.Position(*node[:3]), slow.value(node)
        after = [
            node._make((*grid.play(position, node.mover, move), 1 - node.mover))
            for move in grid.moves_that_matter(position, node.mover)
        ]
        assert (min if node.mover else max)(map(slow.value, after)) == value
        for player in (0, 1):
            in_play, need = grid.summary(position, player)
            points = need + (-value if player else value - 1)
            assert grid.sure_points(position, player, player == node.mover) <= points
            assert surplus_of.setdefault((in_play, player, node.mover), points) == points


def test_the_checker_stands_alone():
    text = SCRIPT.read_text()
    imports = [
        node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    names = {getattr(node, "module", node.names[0].name).partition(".")[0] for node in imports}
    assert names <= sys.stdlib_module_names


def test_what_cannot_be_certified_is_refused_at_once(data, tmp_path):
    with pytest.raises(gridsolve.BadInput, match="diagram"):
        gridsolve.prove(
            "straight", 2, "F./.. steeps", certificate=tmp_path / "proof.txt", data=data
        )
    with pytest.raises(gridsolve.BadInput, match="no folder"):
        gridsolve.prove("straight", 9, certificate=tmp_path / "absent" / "proof.txt", data=data)
    assert not data.exists()
