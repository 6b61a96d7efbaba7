"""A folder's own stream, and the one that any objects get from `read`, give the same bytes."""

import random
import subprocess
import sys

import pytest

from gridsolve.storage.objects.base import CHUNK_BYTES, Missing, Objects
from gridsolve.storage.objects.folder import FolderObjects

DATA = random.Random(0).randbytes(2 * CHUNK_BYTES + 5)
each_stream = pytest.mark.parametrize("stream", [Objects.stream, FolderObjects.stream])


@each_stream
@pytest.mark.parametrize("offset", [0, 5, len(DATA)])
def test_a_stream_runs_from_its_offset_to_the_end(tmp_path, stream, offset):
    (tmp_path / "file").write_bytes(DATA)
    with stream(FolderObjects(str(tmp_path)), "file", offset) as body:
        assert body.start == offset
        assert b"".join(body.chunks) == DATA[offset:]


@each_stream
def test_an_absent_object_is_missing(tmp_path, stream):
    with pytest.raises(Missing), stream(FolderObjects(str(tmp_path)), "absent", 0):
        pass


def test_a_local_manifest_is_read_without_slow_imports():
    program = (
        "import sys; from gridsolve.datasets.sources import shipped_outcomes; "
        "assert shipped_outcomes(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"httpx", "botocore", "numba"}.intersection(loaded)
