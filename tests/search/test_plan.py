import json

import pytest
from typer.testing import CliRunner

import gridsolve
from gridsolve.cli.app import app
from gridsolve.games.flats.search import prover
from gridsolve.search import plan, splitting


def test_a_short_proof_is_counted_whole_and_nothing_is_kept(tmp_path):
    planned = gridsolve.plan("articulated", "5x6", prove=True, cores=1, data=tmp_path)
    assert planned.question is None
    assert planned.search_nodes_low == planned.search_nodes == planned.search_nodes_high > 0
    assert not [*tmp_path.iterdir()]


@pytest.mark.parametrize(("game", "size"), [("articulated", "7x6"), ("domineering", "7x8")])
def test_the_range_from_a_sample_holds_the_real_nodes(game, size, tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "_SAMPLE_NODES", 100_000)
    monkeypatch.setattr(plan, "_SAMPLE_SECONDS", 600)
    monkeypatch.setattr(plan, "_MOST_SECONDS_WITHOUT_A_SHARE", 600)
    monkeypatch.setattr(plan, "_SAMPLE_TASKS", plan.TaskLimit(nodes=5000, seconds=600))
    planned = gridsolve.plan(game, size, prove=True, cores=1)
    nodes = gridsolve.prove(game, size, workers=1, data=tmp_path).nodes
    assert planned.question == "the winner"
    assert planned.sampled_nodes <= planned.search_nodes_low <= nodes <= planned.search_nodes_high
    assert planned.seconds_low < planned.seconds < planned.seconds_high


def test_more_machines_search_more_nodes_in_less_time(monkeypatch):
    sample = plan._Sample(10**6, 4e-6, whole_nodes=10**9, question="the winner", depth=8)
    monkeypatch.setattr(plan._Sampler, "take", lambda *_: sample)
    one, node, cluster = (
        gridsolve.plan("articulated", "8x8", prove=True, nodes=nodes, cores=cores)
        for nodes, cores in [(1, 1), (1, 16), (16, 16)]
    )
    assert one.search_nodes == 10**9 < node.search_nodes < cluster.search_nodes
    assert one.seconds > node.seconds > cluster.seconds > one.seconds / 256


def test_a_sample_that_finishes_nothing_is_given_up(monkeypatch):
    monkeypatch.setattr(plan, "_MOST_SECONDS_WITHOUT_A_SHARE", -1)
    with pytest.raises(gridsolve.Unavailable, match="cannot be estimated"):
        gridsolve.plan("articulated", "8x8", prove=True)


def test_the_command_gives_words_or_json():
    line = ["plan", "domineering", "4x5", "--prove", "--first", "horizontal", "--cores", "3"]
    assert "on 1 node of 3 cores" in CliRunner().invoke(app, line).stdout
    assert json.loads(CliRunner().invoke(app, [*line, "--json"]).stdout)["search_nodes"] > 0


@pytest.mark.parametrize(
    ("game", "options", "cause"),
    [
        ("straight", {"prove": True, "depth": 2}, "are for tables"),
        ("straight", {"prove": True, "cores": 0}, "--cores"),
        ("domineering", {"first": "horizontal"}, "goes with --prove"),
        ("slopes", {"prove": True}, "two players"),
        ("wythoff", {"prove": True}, "formula"),
    ],
)
def test_what_does_not_go_with_a_proof_is_refused(game, options, cause):
    with pytest.raises(gridsolve.BadInput, match=cause):
        gridsolve.plan(game, "4x4", **options)


def test_a_finished_trial_is_not_taken_for_the_whole_proof(monkeypatch):
    monkeypatch.setattr(plan, "_SAMPLE_SECONDS", 0)
    planned = gridsolve.plan("connect4", "6x7", prove=True, cores=1)
    assert planned.search_nodes > 2 * planned.sampled_nodes


def test_one_piece_of_a_cut_is_not_taken_for_the_whole_proof(monkeypatch):
    monkeypatch.setattr(plan, "_SAMPLE_SECONDS", 0)
    monkeypatch.setattr(prover, "QUICK_DOTS", 0)
    monkeypatch.setattr(splitting, "NODES_PER_TASK", 200)
    assert gridsolve.plan("straight", "5x1001", prove=True).question is None
