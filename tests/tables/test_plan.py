from unittest import mock

import pytest

import gridsolve
from gridsolve.datasets.sources import shipped_catalog

MODELLED = "straight", "articulated", "wythoff"


def test_the_range_holds_the_states_of_every_published_table():
    outcomes = [
        one.outcome
        for one in gridsolve.published(shipped_catalog())
        if (one.outcome.states or 0) > 100
    ]
    outcomes = [one for one in outcomes if one.game in MODELLED]
    plans = [
        (one, gridsolve.plan(one.game, one.size, memory="64GB"))
        for one in outcomes
        if not one.misere
    ]
    assert len(plans) > 30
    assert [
        (one.game, one.size)
        for one, planned in plans
        if not planned.states_low <= one.states <= planned.states_high
    ] == []


@pytest.mark.parametrize(
    ("game", "size"),
    [("articulated", "4x5"), ("straight", "5x6"), ("wythoff", "3000"), ("domineering", "5x5")],
)
def test_disk_is_within_a_factor_of_two(game, size, solved):
    gridsolve.solve(game, size, data=solved, export=False)
    assert (
        0.5
        < gridsolve.plan(game, size).table_bytes
        / gridsolve.status(game, size, data=solved)[0].bytes
        < 2
    )


def test_more_machines_take_less_time():
    laptop, cluster = (
        gridsolve.plan("straight", 7, cores=4),
        gridsolve.plan("straight", 7, nodes=4, cores=8),
    )
    assert laptop.seconds > 4 * cluster.seconds
    assert laptop.bottleneck == "cores"


@pytest.mark.parametrize(("game", "size"), [("articulated", 6), ("straight", 7)])
def test_the_next_grids_fit_a_cluster_of_small_nodes(game, size):
    planned = gridsolve.plan(game, size, nodes=16, cores=16)
    assert planned.solvable
    assert planned.least_memory_bytes <= 8e9
    assert 1e7 < planned.driver_bytes < 2e9
    assert planned.parallelism > 16 * 16
    assert planned.seconds_low < planned.seconds < planned.seconds_high
    assert (
        gridsolve.plan(game, size, nodes=16, cores=16, store="s3://bucket").seconds
        < planned.seconds
    )


@pytest.mark.parametrize(("game", "size"), [("articulated", 8), ("straight", "9x9"), ("slopes", 8)])
def test_a_grid_past_the_limit_says_why(game, size):
    planned = gridsolve.plan(game, size)
    assert not planned.solvable
    assert planned.size in planned.limit


def test_too_little_memory_is_refused_with_the_least_that_would_do(data):
    with pytest.raises(gridsolve.BadInput, match=r"--memory \d+MB") as refusal:
        gridsolve.solve("straight", 5, memory="100MB", data=data)
    assert not data.exists()
    least = str(refusal.value).split()[-1].rstrip(".")
    assert gridsolve.solve("straight", 5, memory=least, data=data, export=False).margin == 1


def test_a_network_file_system_is_refused(data, tmp_path):
    mounts = [
        mock.Mock(mountpoint="/", fstype="ext4"),
        mock.Mock(mountpoint=str(tmp_path), fstype="nfs4"),
    ]
    with (
        mock.patch("psutil.disk_partitions", return_value=mounts),
        pytest.raises(gridsolve.BadInput, match="nfs4"),
    ):
        gridsolve.solve("straight", 3, data=data)


@pytest.mark.parametrize("option", ["cores", "nodes"])
@pytest.mark.parametrize("number", [0, 10**10, 10**400], ids=["none", "many", "past a float"])
def test_an_impossible_number_is_refused_by_the_name_of_its_option(option, number):
    with pytest.raises(gridsolve.BadInput, match=f"^--{option} "):
        gridsolve.plan("straight", "3x3", **{option: number})
