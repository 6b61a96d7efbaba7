"""Feeds the checker seeded nonsense. It uses no packages, so that it runs under the sanitizers.

python fuzzing.py FOLDER_OF_THE_CHECKER ROUNDS CERTIFICATE...
"""

import base64
import collections
import lzma
import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(sys.argv[1]).parent))

from checker import checking, reading
from checker.errors import Refused

SIZES = [(1, 1), (1, 128), (128, 1), (2, 64), (64, 2), (8, 16), (11, 11), (3, 4), (4, 4), (5, 7)]
WORDS = ["0", "1", "-1", "129", "9999999999", "flats", "spent", "cuts", "\x1b[2J", "é", "", "a1-a1"]


def with_digest(lines):
    return "\n".join([*lines, f"end {reading.digest_of(lines)}"])


def garbled(chance, lines):
    """Change some words, signs or lines of a real certificate."""
    lines = lines[:-1]
    for _ in range(chance.randint(1, 3)):
        place = chance.randrange(len(lines))
        words = lines[place].split(" ")
        word = chance.randrange(len(words))
        kind = chance.randrange(4)
        if kind == 0:
            words[word] = chance.choice(WORDS)
        elif kind == 1:
            at = chance.randrange(len(words[word]) + 1)
            words[word] = words[word][:at] + chance.choice("019xA=/#.") + words[word][at + 1 :]
        elif kind == 2:
            words = chance.choice(lines).split(" ")
        else:
            lines.insert(place, chance.choice(lines))
            continue
        lines[place] = " ".join(words).strip()
    return with_digest(lines)


def invented(chance):
    """Make a well-formed certificate of any board with any moves, so that it reaches walk.c."""
    game, (rows, cols) = chance.choice(["straight", "articulated"]), chance.choice(SIZES)
    signs = "FS#" + "." * chance.choice([1, 3, 8, 1000])
    diagram = "/".join("".join(chance.choices(signs, k=cols)) for _ in range(rows))
    position = f"{diagram} {chance.choice(reading.PLAYERS)}"
    largest = 12 if game == "articulated" else 24
    region_size = chance.choice([0, 1, 3, 5, largest if rows * cols < 17 else 6, largest + 1])
    all_points = 2 * rows * cols * (2 if game == "articulated" else 1)
    moves = bytes(chance.choices([0, 0, 0, 0, 1, 1, 2, 255], k=chance.choice([0, 1, 5, 40])))
    goal = chance.randint(0, all_points * 2 // 3)
    part = reading.Part(chance.randrange(2), goal, None, region_size, moves)
    try:
        certificate = reading.Certificate("", game, rows, cols, position, [part])
        claim = checking.conclusion_of(certificate).claim
    except Refused:
        return invented(chance)
    head = f"part {reading.PLAYERS[part.hero]} gets {goal}, regions {region_size}"
    lines = [reading.FORMAT, f"claim {claim}", f"game {game} {rows}x{cols}", f"position {position}"]
    packed = base64.b64encode(lzma.compress(moves, preset=0)).decode()
    return with_digest([*lines, f"{head}, steps {len(moves)}", packed])


def main():
    chance, endings = random.Random(1), collections.Counter()
    samples = [Path(file).read_text().splitlines() for file in sys.argv[3:]]
    for _ in range(int(sys.argv[2])):
        for text in (garbled(chance, chance.choice(samples)), invented(chance)):
            try:
                checking.check(text, checking.Options(threads=2))
                endings["passed"] += 1
            except Refused as error:
                endings["walked" if str(error).startswith("part") else "unread"] += 1
    print(*sorted(endings))


main()
