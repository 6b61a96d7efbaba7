import json
import subprocess
import sys

import pytest

import gridsolve
from tests.conftest import ROOT
from tests.support.namespaces import needs_namespaces


def story(module, folder):
    """What a script saw, in a network and a tree of processes of its own."""
    isolated = ["unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    command = [*isolated, sys.executable, "-m", f"tests.runtime.{module}", folder]
    return json.loads(
        subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True, timeout=900).stdout
    )


def data_files(catalog):
    """Their names hold their hashes. An outcome is left out, as it says how long its solve took."""
    paths = [*catalog.glob("states/*/*/*"), *catalog.glob("positions/*/*/*")]
    return {path.relative_to(catalog) for path in paths}


@needs_namespaces
@pytest.mark.slow
def test_a_killed_export_on_two_nodes_resumes_to_the_same_files(tmp_path):
    seen = story("export_story", tmp_path)
    assert seen["resumed"] == 0
    assert seen["files in all"] > seen["staged at the kill"] >= 3
    assert seen["written after it"] == seen["files in all"] - seen["staged at the kill"]
    assert seen["nodes that wrote"] == 2
    assert seen["readings"] > 10
    assert seen["listings"] == [["straight"], ["articulated", "straight"]]
    assert data_files(tmp_path / "catalog") == data_files(tmp_path / "alone")


@needs_namespaces
@pytest.mark.slow
def test_a_cluster_with_no_shared_disk_survives_its_faults(tmp_path, solved):
    calm = {
        size: gridsolve.solve("straight", size, data=solved, export=False).digest
        for size in ("4x4", "4x5", "5x5")
    }
    seen = story("cluster_story", tmp_path)

    assert seen["visible to workers"] == []
    assert seen["lost worker"]["result"].get("digest") == calm["5x5"], seen["lost worker"]
    first, second = seen["tasks"]
    assert (len(first), len(second)) == (3, len(set(second)))
    assert first[0] not in second
    assert seen["store"]["result"].get("digest") == calm["4x4"], seen["store"]
    assert seen["proof"]["result"].get("winner") == "flats", seen["proof"]
    alone = gridsolve.solve("cram", "4x5", encoding=3, positions=50, data=tmp_path / "alone")
    for name, catalog in [("shuffle", "data/export"), ("shuffle in a store", "catalog")]:
        assert seen[name]["result"].get("digest") == alone.digest, seen[name]
        assert data_files(tmp_path / catalog) == data_files(alone.exported_to)
    assert not list(tmp_path.glob("store/**/parcels"))
    in_one_shard = gridsolve.solve("quixo", "3x3", export=False, data=tmp_path / "alone")
    assert seen["cycles"]["result"].get("digest") == in_one_shard.digest, seen["cycles"]
    for fault, message in [
        ("unseen store", "does not see the table"),
        ("wrong token", "token"),
        ("lost head", "head"),
        ("no head", "No Ray head"),
        ("other version", "0.0.1"),
    ]:
        assert (seen[fault]["code"], message in seen[fault]["errors"]) == (5, True), seen[fault]
    assert seen["resumed"]["result"].get("digest") == calm["4x5"], seen["resumed"]


@needs_namespaces
@pytest.mark.slow
def test_solves_share_a_cluster_ask_it_to_grow_and_keep_its_token_off_the_wire(tmp_path, solved):
    assert story("sharing_story", tmp_path) == {
        "token seen with TLS": False,
        "beside another": gridsolve.solve("straight", "4x4", data=solved, export=False).digest,
        "token seen without TLS": True,
        "asked for": [3],  # the two cores that it has no memory for, and one more
        "asked for after a kill": [],
    }


@pytest.mark.parametrize(
    ("address", "message"), [("ray://127.0.0.1:10001", "on the head"), ("127.0.0.1", "HOST:PORT")]
)
def test_a_bad_address_is_refused(address, message, data):
    with pytest.raises(gridsolve.BadInput, match=message):
        gridsolve.solve("straight", 3, address=address, data=data)
