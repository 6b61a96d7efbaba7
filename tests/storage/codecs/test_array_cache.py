"""The cache of unpacked shards keeps to its share of `--memory`."""

import platform
import subprocess
import sys

import pytest

# Every other small array is evicted, and no large one fits the gaps. A new process has no gaps of
# its own.
CHURN = """
import numpy as np, psutil
from gridsolve.storage.codecs import heap
from gridsolve.storage.codecs.array_cache import ArrayCache

heap.reuse_freed_arrays()
cache, most_bytes, before = ArrayCache(), 200_000_000, psutil.Process().memory_info().rss
for keys, size in (range(400), 490_000), (range(0, 400, 2), 490_000), (range(400, 450), 2_000_000):
    for key in keys:
        cache.get(key, lambda: [np.ones(size, np.int8)], most_bytes)
print((psutil.Process().memory_info().rss - before) / most_bytes)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc's heap is tuned")
def test_evicted_arrays_give_their_memory_back():
    assert 0.9 < float(subprocess.check_output([sys.executable, "-c", CHURN])) < 1.3
