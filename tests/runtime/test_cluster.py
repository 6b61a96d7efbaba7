import json
import subprocess
import sys

import pytest

import gridsolve
from tests.conftest import ROOT
from tests.namespaces import needs_namespaces


@needs_namespaces
def test_a_cluster_with_no_shared_disk_survives_its_faults(tmp_path, solved):
    calm = [
        gridsolve.solve(*grid, data=solved, export=False).digest
        for grid in [("straight", "5x6"), ("articulated", "4x5")]
    ]
    command = ["unshare", "--net", sys.executable, "-m", "tests.runtime.cluster_story", tmp_path]
    seen = json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True, timeout=900).stdout)

    assert seen["visible to workers"] == []
    assert seen["killed midway"]
    assert min(seen["tasks"]) >= 8
    assert seen["lost worker"]["result"].get("digest") == calm[0], seen["lost worker"]
    # 76 shards are discovered and solved, and only the tasks in flight on the lost worker run twice.
    assert 2 * 76 <= sum(seen["tasks"]) <= 2 * 76 + 4
    assert seen["proof"]["result"].get("winner") == "flats", seen["proof"]
    for fault, message in [
        ("wrong token", "token"),
        ("lost head", "head"),
        ("no head", "No Ray head"),
        ("other version", "0.0.1"),
    ]:
        assert (seen[fault]["code"], message in seen[fault]["errors"]) == (5, True), seen[fault]
    assert seen["resumed"]["result"].get("digest") == calm[1], seen["resumed"]


@pytest.mark.parametrize(("address", "message"), [("ray://127.0.0.1:10001", "on the head"), ("127.0.0.1", "HOST:PORT")])
def test_a_bad_address_is_refused(address, message, data):
    with pytest.raises(gridsolve.BadInput, match=message):
        gridsolve.solve("straight", 3, address=address, data=data)
