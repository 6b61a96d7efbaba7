"""Certificates of format 1, and the lemmas that check them against a slow solver."""

import hashlib
import random
import tarfile

import pytest

from gridsolve.core.size import Size
from gridsolve.games.flats.checker import format_1
from gridsolve.games.flats.checker.checking import Options, check
from gridsolve.games.flats.checker.errors import Refused
from tests.conftest import ROOT
from tests.support.owned_dots import Slow


def with_checksum(lines):
    """As a forger would end them."""
    body = "".join(f"{line}\n" for line in lines)
    return f"{body}end {hashlib.sha256(body.encode()).hexdigest()}\n"


@pytest.fixture(params=["articulated", "straight"])
def lines(request):
    with tarfile.open(ROOT / "tests" / "released" / "1.1.0.tar.xz") as stored:
        (name,) = (one for one in stored.getnames() if one.endswith(f"/{request.param}.txt"))
        return stored.extractfile(name).read().decode().splitlines()


def test_damage_is_refused(lines):
    whole, chance = "\n".join(lines) + "\n", random.Random(1)
    damaged = [whole[: len(whole) // 2], whole[:-9], whole + whole, "\n".join(lines[:-1])]
    for place in chance.sample(range(len(whole) - 1), 30):
        sign = chance.choice([sign for sign in ".FS+-a1" if sign != whole[place]])
        damaged.append(whole[:place] + sign + whole[place + 1 :])
    for text in damaged:
        with pytest.raises(Refused, match=r"^line"):
            check(text, Options())


def test_forgeries_with_a_right_checksum_are_refused(lines):
    body = lines[:-1]
    assert check(with_checksum(body), Options()).claim.endswith("4x4: Flats wins.")
    forgeries = [body[:index] + body[index + 1 :] for index in range(len(body))]
    forgeries += [body[:4], body[:4] + body[:3:-1], [*body[:3], "winner steeps", *body[4:]]]
    forgeries += [
        [*body[:-1], f"{body[-1].rpartition(' ')[0]} {move}"] for move in ("wait", "a1-c1")
    ]
    forgeries.append([*body[:2], "after b1-c1 b2-b3", *body[3:]])
    for forgery in forgeries:
        with pytest.raises(Refused):
            check(with_checksum(forgery), Options())


@pytest.mark.parametrize("articulated", [False, True])
@pytest.mark.parametrize("size", [Size(3, 4), Size(5, 5), Size(2, 8)], ids=str)
def test_the_lemmas_hold(size, articulated):
    slow, grid, surplus_of = Slow(size, articulated), format_1.rules_for(articulated, *size), {}
    for node in (one for free in (4, 7, 9) for one in slow.late_nodes(25, free)):
        position, value = format_1.Position(*node[:3]), slow.value(node)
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
