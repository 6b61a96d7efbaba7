"""No false claim passes, and no file crashes the checker."""

import functools
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from gridsolve.core.size import Size
from gridsolve.games.flats.certificates.files import text_of
from gridsolve.games.flats.checker import reading, walking
from gridsolve.games.flats.checker.checking import Options, check, conclusion_of
from gridsolve.games.flats.checker.errors import Refused
from tests.games.flats.checker.support import Probe, board_of, true_points
from tests.support.owned_dots import Slow


def can_be_certified(board, hero, goal, region_size):
    """Say whether any steps at all would pass, by paying each debt with every byte in turn."""
    with Probe(board, hero, goal, region_size) as walk:

        def debts_after(action):
            try:
                action()
            except Refused:
                walk.take_debts()
                return None
            return walk.take_debts()

        def pay(debt, move):
            walk.restore(debt)
            walk.next_layer()
            walk.pay(0, bytes([move]))

        @functools.cache
        def can_be_paid(debt):
            count = len(walk.turns(debt))
            moves = [*range(count + 2), 255]
            return any(are_payable(debts_after(functools.partial(pay, debt, one))) for one in moves)

        def are_payable(debts):
            return debts is not None and all(map(can_be_paid, debts))

        return are_payable(debts_after(walk.open_claim))


@pytest.mark.parametrize(
    ("articulated", "size"),
    [
        (False, Size(3, 4)),
        (False, Size(2, 7)),
        (False, Size(4, 3)),
        (True, Size(3, 3)),
        (True, Size(2, 4)),
    ],
    ids=str,
)
@pytest.mark.parametrize("hero", [0, 1])
@pytest.mark.parametrize("region_size", [0, 4])
def test_no_steps_prove_a_point_too_many(articulated, size, hero, region_size):
    slow = Slow(size, articulated)
    for node in [slow.start, slow.start._replace(mover=1), *slow.successors(slow.start)[:3]]:
        board, points = board_of(slow, node), true_points(slow, node, hero)
        assert can_be_certified(board, hero, points, region_size)
        if points < board.all_points:
            assert not can_be_certified(board, hero, points + 1, region_size)


def parsed(file):
    return reading.read(reading.lines_of(file.read_text()))


def mended(certificate):
    """Give a forgery the claim that its parts make, and a right digest."""
    return text_of(certificate._replace(claim=conclusion_of(certificate).claim), is_draft=True)


def altered(chance, part):
    moves = bytearray(part.moves)
    for _ in range(chance.choice([0, 1, 3])):
        place = chance.randrange(len(moves) + 1)
        moves[place : place + chance.randrange(2)] = chance.choices(range(9), k=chance.randrange(2))
    region_size = part.region_size + chance.choice([0, 0, -1, 1])
    return part._replace(moves=bytes(moves), region_size=region_size)


@pytest.mark.parametrize("name", ["margin", "diagram"])
def test_no_altered_file_gains_a_point(certificates, name):
    """These files prove exact margins, so any higher goal is false."""
    certificate, chance = parsed(certificates[name]), random.Random(name)
    assert check(mended(certificate), Options()).claim == certificate.claim
    for _ in range(60):
        parts = chance.sample(certificate.parts, 2)
        parts[0] = altered(chance, parts[0])._replace(goal=parts[0].goal + chance.randint(1, 2))
        with pytest.raises(Refused, match=r"^part 1"):
            check(mended(certificate._replace(parts=parts)), Options())


def test_steps_do_not_serve_for_the_other_player_or_another_claim(certificates):
    certificate = parsed(certificates["winner"])
    (part,) = certificate.parts
    forgeries = [
        certificate._replace(parts=[part._replace(hero=1)]),
        certificate._replace(game="articulated", parts=[part._replace(goal=61, region_size=7)]),
        certificate._replace(rows=6, cols=5, parts=[part._replace(goal=26)]),
        certificate._replace(parts=[part._replace(moves=part.moves[:-1])]),
        certificate._replace(parts=[part._replace(moves=part.moves + b"\0")]),
        certificate._replace(parts=[]),
        certificate._replace(position=None),
    ]
    for forgery in forgeries:
        with pytest.raises(Refused):
            check(mended(forgery), Options())
    with pytest.raises(Refused, match="does not state the claim"):
        check(text_of(certificate._replace(claim="straight 6x6: Steeps wins.")), Options())


def test_a_cut_needs_true_pieces_that_add_up(certificates):
    certificate = parsed(certificates["cuts"])
    forgeries = [certificate._replace(rows=rows, cols=cols) for rows, cols in [(100, 4), (5, 100)]]
    for index, part in enumerate(certificate.parts):
        others = certificate.parts[:index] + certificate.parts[index + 1 :]
        changes = [{"hero": 1}, {"goal": part.goal + 9}, {"piece": None}]
        changes.append({"piece": part.piece._replace(length=0)})
        forgeries += [
            certificate._replace(parts=[*others, part._replace(**one)]) for one in changes
        ]
        forgeries.append(certificate._replace(parts=others))
    for forgery in forgeries:
        with pytest.raises(Refused):
            check(mended(forgery), Options())


@pytest.mark.skipif(sys.platform != "linux", reason="it preloads the sanitizer as Linux does")
@pytest.mark.parametrize("rounds", [150, pytest.param(2000, marks=pytest.mark.slow)])
def test_fuzzed_files_are_refused_cleanly_under_the_sanitizers(certificates, rounds):
    library = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    sanitized = {
        "CC": "gcc -fsanitize=address,undefined -fno-sanitize-recover=all -Wall -Wextra -Werror",
        "LD_PRELOAD": library,
        "ASAN_OPTIONS": "detect_leaks=0",  # Python itself leaks at its exit.
    }
    fuzzer = Path(__file__).with_name("fuzzing.py")
    arguments = [fuzzer, walking.SOURCE.parent, str(rounds), *certificates.values()]
    ended = subprocess.run(
        [sys.executable, "-I", "-S", *arguments],
        env=os.environ | sanitized,
        capture_output=True,
        text=True,
    )
    assert (ended.returncode, ended.stderr, ended.stdout) == (0, "", "passed unread walked\n")
