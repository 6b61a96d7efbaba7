"""What /api/position says of turns, winners and hints, and how the server prepares for it."""

import psutil
import pytest

from tests.web.support import accepted, eventually


def outcomes_of(shown):
    return {move["move"]: move.get("outcome") for move in shown["moves"]}


@pytest.mark.parametrize(
    ("game", "position", "given", "mover"),
    [
        ("cram", "", 1, 0),
        ("cram", "a1-a2", 0, 1),
        ("cram", "##./.../...", None, 0),
        ("cram", "##./.../...", 1, 1),
        ("cram", "##./.../... a1-a2", None, 1),
        ("cram", "##./.../... a1-a2", 0, 0),
        ("domineering", "a1-b1", 1, 0),
        ("wythoff", "1,2", 1, 1),
    ],
)
def test_the_turn_comes_from_the_position_and_only_else_from_the_client(
    server, game, position, given, mover
):
    shown = server.position(game, "3x3", position, **{} if given is None else {"mover": given})
    assert shown["mover"] == mover
    assert {move["next_mover"] for move in shown["moves"]} == {1 - mover}
    if "previous" in shown:
        assert shown["previous_mover"] == shown["scene"]["links"][-1][2] == 1 - mover


def test_piles_follow_from_others_just_where_the_rules_have_a_move(server):
    moves = {move["position"] for move in server.position("wythoff", "5", "3,2")["moves"]}
    for piles in (f"{a},{b}" for a in range(5) for b in range(5)):
        shown = server.position("wythoff", "5", piles, after="3,2", mover=1)
        assert (shown.get("previous"), shown["mover"]) == (
            ("3,2", 0) if piles in moves else (None, 1)
        )


def test_a_published_win_stays_a_win_after_the_winning_move_and_its_reply(server):
    start = server.position("straight", "9x9")
    (winning,) = (move for move in start["moves"] if move.get("outcome") == "wins")
    assert winning["rank"] == 0
    after = server.position("straight", "9x9", winning["position"])
    assert after["winning_side"] == 0 and set(outcomes_of(after).values()) == {"loses"}
    later = server.position("straight", "9x9", after["moves"][0]["position"])
    assert later["winning_side"] == 0 and set(outcomes_of(later).values()) == {None}
    assert "winning_side" not in server.position("straight", "9x9", "a1-b1")


def test_a_grid_of_a_certified_family_has_its_winner_with_no_search(server):
    playable = server.position("straight", "16x7")
    assert (playable["winner"], playable["complete"]) == ("steeps", False)
    assert set(outcomes_of(playable).values()) == {"loses"}
    assert server.position("straight", "16x7", "a1-b1")["winner"] == "steeps"
    too_long = server.position("articulated", "3x1000")
    assert (too_long["winner"], too_long["complete"]) == ("flats", True)
    assert "winner" not in server.position("straight", "15x7")
    assert "winner" not in server.position("articulated", "21x3", set="compensation=false")


def test_an_exact_reply_leads_to_a_known_winner(server):
    asked = {"game": "straight", "size": "6x6", "position": "a1-b1 c3-c4 a6-b6 e3-e4 e1-f1"}
    reply = eventually(
        lambda: (one := server.get("reply", **asked).json())["basis"] == "exact" and one
    )
    after = server.position("straight", "6x6", f"{asked['position']} {reply['move']}")
    assert after["winner"] == accepted(server.get("query", **asked))["winner"]


def test_moves_that_lose_at_once_are_the_first_hints(server):
    def hints():
        found = outcomes_of(server.position("connect4", "6x7", "1 2 1 2 1", seconds=0.2))
        return list(found.values()).count("loses") >= 6 and found

    assert {eventually(hints)[column] for column in "234567"} == {"loses"}


def test_a_search_only_ever_adds_to_what_is_shown_and_treats_mirror_images_alike(server):
    asked = "articulated", "7x7", "a4-b4 g3-g4 f7-g7 g4-g5 f1-g1 d4-e4"
    before = {}
    for _ in range(4):
        now = outcomes_of(server.position(*asked, seconds=0.2))
        assert all(now[move] == outcome for move, outcome in before.items() if outcome)
        mirrored = str.maketrans("1234567", "7654321")
        for move, outcome in now.items():
            assert now["-".join(sorted(move.translate(mirrored).split("-")))] == outcome
        before = now


def test_a_refusal_names_no_option_of_a_command(server):
    for asked in (
        {"game": "straight", "size": "4", "first": "steeps"},
        {"game": "domineering", "size": "3", "first": "nobody"},
        {"game": "wythoff", "size": "4", "misere": True},
        {"game": "connect4", "size": "4", "set": "line"},
        {"game": "straight", "size": "8", "position": "a1-b1 h7-h8 c3-d3", "seconds": 0},
        {"game": "straight", "size": "8", "position": "a1-b1 h7-h8 c3-d3", "seconds": 0.01},
    ):
        outside_commands = server.get("query", **asked).json()["error"].split("`")[::2]
        assert "--" not in "".join(outside_commands)


def test_a_preparation_ends_and_a_solved_position_needs_none(server):
    def doing(size, position=""):
        asked = {"game": "straight", "size": size, "position": position, "wait": 0}
        return accepted(server.get("preparation", **asked))["doing"]

    assert doing("4x4") is None
    assert doing("8x6", "a1-b1").startswith("The search of Straight Flats and Steeps 8x6 is being")
    eventually(lambda: doing("8x6", "a1-b1") is None)


@pytest.mark.parametrize(("game", "size"), [("straight", "4x200"), ("articulated", "200x3")])
def test_a_grid_too_long_to_play_is_prepared_for_its_cuts(game, size, server):
    eventually(lambda: accepted(server.get("preparation", game=game, size=size))["doing"] is None)


def test_the_background_compiler_leaves_nothing_behind_when_the_server_is_killed(
    serve, stocked, tmp_path
):
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    server = serve(stocked, options=["--precompile"], prefix=["env", f"TMPDIR={temporary}"])
    eventually(lambda: list(temporary.glob("gridsolve-*/tables")))
    children = psutil.Process(server.process.pid).children()
    (compiler,) = (one for one in children if "gridsolve.web.compiling" in one.cmdline())
    server.stop()
    eventually(lambda: not compiler.is_running() or compiler.status() == psutil.STATUS_ZOMBIE)
    assert not list(temporary.iterdir())
