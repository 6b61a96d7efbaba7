"""Games in which positions repeat, held against published values and against literal rules."""

import re
from collections import Counter
from random import Random

import pyarrow.parquet as pq
import pytest

import gridsolve
from tests.conftest import ROOT
from tests.support.cyclic_graphs import plain_values, rules_of, table_values, value_of
from tests.support.l_game import IMAGES

L_GAME = ROOT / "tests" / "support" / "l_game.py"


def named_states(game, size):
    """Each state that play reaches, mirror images apart, with the moves that lead to it."""
    rules = rules_of(game, size)
    names, moves = {rules.roots()[0]: ""}, 0
    unvisited = [*names]
    for state in unvisited:
        for move, child in rules.moves(state):
            moves += 1
            if child not in names:
                names[child] = f"{names[state]} {move}"
                unvisited.append(child)
    return names, moves


def results_in(values):
    return Counter(result for result, _ in values)


def test_quixo_3x3_has_the_published_counts(solved):
    start = gridsolve.solve("quixo", "3x3", data=solved, export=False)
    assert (start.winner, start.plies) == ("x", 7)
    rules, (names, moves) = rules_of("quixo", "3x3"), named_states("quixo", "3x3")
    assert (len(names), moves) == (32_027, 276_936)
    rows = [re.findall("...", rules.cell_signs(state))[::-1] for state in names]
    diagrams = [
        f"{'/'.join(its_rows)} {rules.players[rules.to_move(state)]}"
        for state, its_rows in zip(names, rows, strict=True)
    ]
    values = table_values("quixo", "3x3", diagrams, data=solved)
    assert results_in(values) == {1: 20_247, -1: 11_780}
    assert dict(zip(names, values, strict=True)) == plain_values(rules)


def test_three_mens_morris_of_the_guide_has_the_published_counts(tmp_path):
    guide, file = (ROOT / "docs/guides/own-game.md").read_text(), tmp_path / "morris.py"
    file.write_text(re.search(r"```python\n# morris.py\n(.*?)```", guide, re.S)[1])
    start = gridsolve.solve(file, "3x3", encoding=3, data=tmp_path, export=False)
    assert (start.states, start.result, start.plies) == (5934, "win", 9)
    names, _ = named_states(file, "3x3")
    values = table_values(file, "3x3", [*names.values()], data=tmp_path)
    assert results_in(values) == {1: 3117, -1: 1609, 0: 1208}


def test_the_l_game_has_the_published_counts(data):
    start = gridsolve.solve(L_GAME, 4, encoding=2, data=data, positions=1)
    assert (start.states, start.result) == (2296, "draw")

    (file,) = start.exported_to.glob("states/**/*.parquet")
    rows = pq.read_table(file).to_pylist()
    values = [(row["result"], row["plies"]) for row in rows]
    assert results_in(values) == {1: 1006, -1: 15 + 14, 0: 1261}
    assert values.count((-1, 0)) == 15 and max(values) == (1, 9)
    assert len(images_of(row["state"] for row in rows)) == 18_368


def images_of(states):

    return {
        sum(((state >> cell) & 0x100010001) * cells[cell] for cell in range(16))
        for state in states
        for cells in IMAGES
    }


def pushed(rows, taken, end, mark):
    """Make a move of Quixo on lists of signs, as it is made by hand."""
    (col, row), (end_col, end_row) = (
        ("abcde".index(one[0]), int(one[1]) - 1) for one in (taken, end)
    )
    if col == end_col:
        columns = pushed(
            [*map(list, zip(*rows, strict=True))],
            *(f"{'abcde'[one]}{col + 1}" for one in (row, end_row)),
            mark,
        )
        return [*map(list, zip(*columns, strict=True))]
    line = rows[row][:col] + rows[row][col + 1 :]
    return [*rows[:row], [mark, *line] if end_col == 0 else [*line, mark], *rows[row + 1 :]]


@pytest.mark.parametrize("side", [3, 4, 5])
def test_quixo_pushes_cubes_as_a_hand_does_and_merges_eight_images(side):
    rules, random = rules_of("quixo", side), Random(side)

    def rows_of(state):
        return [[*row] for row in re.findall("." * side, rules.cell_signs(state))]

    assert len(rules.actions()) == 8 + 12 * (side - 2)
    for _ in range(200):
        mover = random.randrange(2)
        state = rules.from_diagram(random.choices("..xo", k=side * side), mover)
        rows = rows_of(state)
        for move, child in rules.moves(state):
            assert rows_of(child) == pushed(rows, *move.split("-"), "xo"[mover])
        images = []
        for _ in range(4):
            rows = [*zip(*rows[::-1], strict=True)]
            images += [rows, rows[::-1]]
        swapped = str.maketrans("xo", "ox" if mover else "xo")
        as_x = ["".join(map("".join, image)).translate(swapped) for image in images]
        assert rules.canonical(state) == min(rules.from_diagram(signs, 0) for signs in as_x)


@pytest.mark.slow
def test_quixo_4x4_has_the_published_positions(data):
    start = gridsolve.solve("quixo", "4x4", data=data, export=False)
    assert (start.winner, start.plies) == ("x", 21)
    diagrams = ["XOOO/OOXO/OXXO/OOOX x", "..OX/..../XOO./.... x", ".XX./O.OX/OXXX/OXXO x"]
    answers = [gridsolve.query("quixo", "4x4", one, data=data, seconds=600) for one in diagrams]
    assert [*map(value_of, answers)] == [(-1, 1), (-1, 22), (0, 0)]


def literal_dobutsu_moves(signs, held, mover):
    """Each move's name with the board and the hands after it, from the rules as they are told."""
    forward, is_own = (1, str.isupper) if mover == 0 else (-1, str.islower)
    as_own = str.upper if mover == 0 else str.lower
    squares = [f"{col}{row}" for row in "1234" for col in "abc"]
    moves, captures = {}, {}
    for start, piece in enumerate(signs):
        for end, victim in enumerate(signs):
            up, right = (end // 3 - start // 3) * forward, abs(end % 3 - start % 3)
            if not is_own(piece) or is_own(victim) or max(abs(up), right) != 1:
                continue
            is_diagonal = bool(up and right)
            may = {
                "l": True,
                "g": not is_diagonal,
                "e": is_diagonal,
                "c": (up, right) == (1, 0),
                "h": not is_diagonal or up == 1,
            }
            if may[piece.lower()]:
                after = [*signs]
                is_promoted = piece in "Cc" and end // 3 == (3, 0)[mover]
                after[start], after[end] = ".", as_own("h") if is_promoted else piece
                gain = as_own(victim.lower().replace("h", "c").strip(".l"))
                kept = captures if victim in "Ll" else moves
                kept[f"{squares[start]}-{squares[end]}"] = "".join(after), sorted(held + gain)
    for piece in filter(is_own, held):
        for end in (end for end, sign in enumerate(signs) if sign == "."):
            after = signs[:end] + piece + signs[end + 1 :]
            moves[f"{piece.lower()}@{squares[end]}"] = after, sorted(held.replace(piece, "", 1))
    has_arrived = "l" in signs[:3] if mover == 0 else "L" in signs[9:]
    if as_own("l") not in signs or (has_arrived and not captures):
        return {}
    return captures or moves


def test_dobutsu_follows_the_literal_rules():
    rules, random, kinds = rules_of("dobutsu", "4x3"), Random(0), Counter()
    for _ in range(300):
        (state,) = rules.roots()
        for _ in range(200):
            moves = dict(rules.moves(state))
            signs, held = rules.cell_signs(state), rules.hand_signs(state)
            assert {
                move: (rules.cell_signs(child), sorted(rules.hand_signs(child)))
                for move, child in moves.items()
            } == literal_dobutsu_moves(signs, held, rules.to_move(state))
            if not moves:
                kinds["try" if {"L", "l"} <= {*signs} else "capture"] += 1
                break
            assert rules.from_diagram(signs + held, rules.to_move(state)) == state
            kinds["hen"] += "h" in signs
            safe = [one for one in moves.values() if len([*rules.moves(one)]) != 1]
            state = random.choice(safe if safe and random.random() < 0.9 else [*moves.values()])
    assert min(kinds[kind] for kind in ("try", "capture", "hen")) > 1


def test_a_diagram_of_dobutsu_keeps_its_capitals_and_its_hands():
    played = gridsolve.board("dobutsu", "4x3", "b2-b3 c4-b3")
    assert str(played).splitlines()[-1].split() == ["[Cc]", "in", "hand"]
    for text in ("gl./.e./.../ELG[Cc] sente", "gl./.e./.../ELG Sente [c C]", f"{played}\nsente"):
        board = gridsolve.board("dobutsu", "4x3", text)
        assert board == played and board.planes().tolist() == played.planes().tolist()
    assert board.position == "gl./.e./.../ELG[Cc] sente"
    assert board.play("C*a2") == board.play("c@a2")
    for text, message in {
        "gl./.e./.../ELG sente": "two chicks, and the diagram has 0",
        "gl./.e./.../elg[cc] sente": "one lion",
        "gl./.e./.../ELG[Ch] sente": "a hand holds only",
        "gl./.e./.../ELG[Cx] sente": "hand has the sign 'x'",
        "g.L/.e./l../E.G[Cc] sente": "ended a move ago",
        "b2-b3 a4-a3 c1-c2": "does not take the lion",
    }.items():
        with pytest.raises(gridsolve.BadInput, match=message):
            gridsolve.board("dobutsu", "4x3", text)


def test_a_drawn_board_of_quixo_can_be_pasted_back():
    board = gridsolve.board("quixo", "4x4", "a1-d1 a4-a1 b1-b4")
    assert gridsolve.board("quixo", "4x4", f"{board}\no") == board


@pytest.mark.parametrize(("game", "size"), [("quixo", "3x3"), ("quixo", "4x4"), ("dobutsu", "4x3")])
def test_a_sample_tells_the_number_of_states_within_its_range(game, size, tmp_path):
    source = (ROOT / "solver" / "gridsolve" / "games" / f"{game}.py").read_text()
    (file := tmp_path / "undeclared.py").write_text(re.sub(r".*\bstates = .*\n", "", source))
    states = {"3x3": 2_219, "4x4": 5_170_021, "4x3": 246_803_168}[size]
    planned = gridsolve.plan(file, size)
    assert planned.states_low <= states <= planned.states_high
