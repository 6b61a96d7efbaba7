"""Tables with cycles agree with a plain solver, however their work is divided or interrupted."""

import itertools
import logging

import pytest

import gridsolve
from gridsolve.runtime.scheduler import Scheduler
from gridsolve.runtime.threads import Threads
from gridsolve.tables import post
from gridsolve.tables.cycles import checkpoints, retrograde
from gridsolve.tables.general import cycle_kernel
from tests.support.cyclic_graphs import GAMES, graph_file, plain_values, rules_of, table_values
from tests.support.interrupting import steps_of_a_run, stop_after

PLAIN = {"export": False, "ray": False}
SEEDS = range(1, 7)


@pytest.fixture
def saving(monkeypatch):
    """There is a checkpoint after every wave and every round."""
    monkeypatch.setattr(checkpoints, "LEAST_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "WORK_PER_CHECKPOINT", 0)


@pytest.fixture
def every_shortcut(monkeypatch):
    """The shards ask anew as soon as a state is settled, and every ending counts as common."""
    monkeypatch.setattr(retrograde, "ROUNDS_PER_ASKING", 0)
    monkeypatch.setattr(cycle_kernel, "_COMMON_REPEATS", 1)


@pytest.fixture
def through_depots(monkeypatch):
    monkeypatch.setattr(post, "SMALL_BYTES", 0)
    monkeypatch.setattr(Threads, "shares_memory", False)


def check_every_state(file, seed, misere=False, **place):
    rules = rules_of(file, seed)
    expected = plain_values(rules, misere)
    names = [rules.format(state) for state in expected]
    assert table_values(file, seed, names, misere=misere, **place) == [*expected.values()]
    return expected


def encoding_for(name, number):
    return 1 if name in ("groups", "joined_depths") else 1 + number % 4


@pytest.mark.parametrize("name", GAMES)
def test_every_state_agrees_with_a_plain_solver(name, tmp_path):
    file, met = graph_file(name, tmp_path), set()
    for seed in SEEDS:
        options = {"data": tmp_path, "misere": seed % 3 == 0}
        encoding, workers = encoding_for(name, seed), 1 + seed % 3
        gridsolve.solve(file, seed, encoding=encoding, workers=workers, **options, **PLAIN)
        met |= {*check_every_state(file, seed, **options).values()}
        assert gridsolve.verify(file, seed, ray=False, **options).ok
    assert {result for result, _ in met} == {-1, 0, 1} and max(plies for _, plies in met) > 8


@pytest.mark.parametrize("name", ["depths", "wide", "merged_endings"])
def test_the_shortcuts_of_large_tables_change_no_value(name, every_shortcut, tmp_path, monkeypatch):
    file, steps = graph_file(name, tmp_path), steps_of_a_run(monkeypatch)
    for seed in SEEDS[:4]:
        options = {"data": tmp_path, "misere": seed % 2 == 0}
        gridsolve.solve(file, seed, encoding=3, **options, **PLAIN)
        check_every_state(file, seed, **options)
    assert "merge" in steps


@pytest.mark.parametrize("where", ["scratch", "through the driver", "folder", "bucket"])
def test_each_way_of_travel_resumes_and_leaves_nothing_behind(
    where, saving, through_depots, tmp_path, monkeypatch, request
):
    file, place = graph_file("no_depth", tmp_path), {"data": tmp_path / "data"}
    monkeypatch.setattr(Threads, "is_local", where == "scratch")
    if where == "folder":
        place["store"] = str(tmp_path / "store")
    if where == "bucket":
        bucket, place["store"] = request.getfixturevalue("bucket"), "s3://bucket/run"
    steps = steps_of_a_run(monkeypatch)
    stop_after(20, file, 5, encoding=2, **place)
    stop_at("play_round", 6, file, 5, **place)
    gridsolve.solve(file, 5, workers=3, **place, **PLAIN)
    assert {"restore_states", "restore_values"} <= {*steps}
    check_every_state(file, 5, **place)
    left = [*bucket.objects] if where == "bucket" else map(str, tmp_path.rglob("*"))
    assert not [name for name in left if "/parcels" in name or "checkpoints" in name]


def stop_at(step, count, *grid, **options):
    """Leave a run that was stopped as it began so many steps of one name."""
    submit, begun = Scheduler._submit, itertools.count(1)

    def stopping(scheduler, job):
        if job.tag.name == step and next(begun) == count:
            raise KeyboardInterrupt
        submit(scheduler, job)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Scheduler, "_submit", stopping)
        gridsolve.solve(*grid, workers=1, **options, **PLAIN)


@pytest.mark.parametrize("name", ["no_depth", pytest.param("depths", marks=pytest.mark.slow)])
def test_a_stop_after_any_task_resumes_to_the_same_digest(name, saving, tmp_path, monkeypatch):
    file, steps = graph_file(name, tmp_path), steps_of_a_run(monkeypatch)
    digest = gridsolve.solve(file, 5, encoding=2, data=tmp_path, **PLAIN).digest
    # A round takes four tasks with its checkpoint, and a stride of three meets each kind.
    for tasks in range(1, len(steps), 3):
        data = tmp_path / f"data{tasks}"
        stop_after(tasks, file, 5, encoding=2, data=data)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(checkpoints, "LEAST_SECONDS", 100)
            assert gridsolve.solve(file, 5, data=data, **PLAIN).digest == digest, tasks


@pytest.mark.parametrize(("encoding", "tasks"), [(1, 9), (2, 16)])
def test_a_run_that_is_stopped_again_and_again_gets_further_each_time(
    encoding, tasks, saving, tmp_path, monkeypatch
):
    monkeypatch.setattr(cycle_kernel, "SECONDS_ALONE", 0)
    file = graph_file("no_depth", tmp_path)
    for stops in range(100):
        try:
            stop_after(tasks, file, 5, encoding=encoding, data=tmp_path)
        except pytest.fail.Exception:  # It has ended within those tasks.
            assert stops > 5
            break
    check_every_state(file, 5, data=tmp_path)


@pytest.mark.parametrize("step", ["spread", "play_round"])
@pytest.mark.parametrize("damaged", ["part.*", "*-0-*"])
def test_a_damaged_checkpoint_costs_only_time(step, damaged, saving, tmp_path, caplog):
    file = graph_file("no_depth", tmp_path)
    stop_at(step, 7, file, 5, encoding=2, data=tmp_path)
    path = min(tmp_path.glob(f"tables/*/.gridsolve-checkpoints/{damaged}"))
    path.write_bytes(path.read_bytes()[:-3])
    with caplog.at_level(logging.WARNING):
        gridsolve.solve(file, 5, data=tmp_path, **PLAIN)
    assert ("A checkpoint is damaged" in caplog.text) == damaged.startswith("part")
    check_every_state(file, 5, data=tmp_path)


def test_remove_deletes_the_checkpoints(saving, tmp_path):
    file, data = graph_file("no_depth", tmp_path), tmp_path / "data"
    for place in ({"data": data}, {"data": data, "store": str(tmp_path / "store")}):
        stop_at("play_round", 7, file, 5, encoding=2, **place)
        assert list(tmp_path.rglob("*checkpoints/*"))
        gridsolve.remove(file, 5, **place)
        assert not list(tmp_path.rglob("*checkpoints"))
    assert not list((data / "tables").iterdir())


def test_a_repair_finds_a_lost_shard_again_among_its_finished_neighbours(tmp_path):
    file, place = graph_file("depths", tmp_path), {"store": str(tmp_path / "store")}
    digest = gridsolve.solve(file, 5, encoding=3, **place, **PLAIN).digest
    for kind, number in itertools.product(("keys", "values"), (0, 2, 5)):
        path = sorted(tmp_path.glob(f"store/shards/*/{kind}/*"))[number]
        path.write_bytes(path.read_bytes()[:-1])
        assert gridsolve.solve(file, 5, repair=True, **place, **PLAIN).digest == digest


def test_an_edited_game_adopts_its_table_only_if_the_rules_are_the_same(tmp_path):
    file = graph_file("depths", tmp_path)
    gridsolve.solve(file, 5, encoding=3, data=tmp_path, **PLAIN)
    file.write_text(file.read_text() + "# A comment.\n")
    assert gridsolve.solve(file, 5, data=tmp_path, **PLAIN).adopted
    file.write_text(file.read_text().replace("[0, 7 * SPREAD]", "[0, 7 * SPREAD, 151]"))
    assert not gridsolve.solve(file, 5, data=tmp_path, **PLAIN).adopted


def test_progress_moves_inside_a_depth(tmp_path, monkeypatch):
    monkeypatch.setattr("gridsolve.runtime.progress._PAUSE_SECONDS", 0)
    reports = []
    file = graph_file("no_depth", tmp_path)
    solved = gridsolve.solve(file, 5, encoding=2, data=tmp_path, progress=reports.append, **PLAIN)
    for phase in ("discovering", "solving"):
        done = [report.done for report in reports if report.phase == phase]
        assert done == sorted(done) and done[-1] == solved.states and len({*done}) > 8
