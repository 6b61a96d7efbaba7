"""Where compiled code is kept."""

import atexit
import functools
import os
import shutil
import tempfile
from pathlib import Path

import platformdirs


@functools.cache
def cache_root() -> Path:
    """A writable folder, since the install may be read-only. Without one, each process compiles afresh."""
    chosen = Path(os.environ.get("GRIDSOLVE_CACHE") or platformdirs.user_cache_path("gridsolve"))
    try:
        chosen.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=chosen).close()
    except OSError:
        chosen = Path(tempfile.mkdtemp(prefix="gridsolve-kernels-"))
        atexit.register(shutil.rmtree, chosen, ignore_errors=True)
    return chosen
