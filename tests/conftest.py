import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.bucket import bucket  # noqa: F401

ROOT = Path(__file__).parents[1]
GRIDSOLVE = [sys.executable, "-m", "gridsolve"]


@pytest.fixture(autouse=True)
def _no_real_data(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIDSOLVE_DATA", str(tmp_path / "default-data"))
    monkeypatch.delenv("GRIDSOLVE_SOURCE", raising=False)


@pytest.fixture
def data(tmp_path):
    """An empty data directory."""
    return tmp_path / "data"


@pytest.fixture(scope="session")
def solved(tmp_path_factory):
    """A data directory that tests share. They may add tables to it, and must not change any."""
    return tmp_path_factory.mktemp("solved")


class Finished(subprocess.CompletedProcess):
    @property
    def objects(self):
        return [json.loads(line) for line in self.stdout.splitlines()]


@pytest.fixture
def cli():
    """Runs the command as a user would, and checks its exit code."""

    def run(*arguments, code=0, prefix=(), env=None, **options):
        command = [*prefix, *GRIDSOLVE, *map(str, arguments)]
        options = {"stdin": subprocess.DEVNULL} | options if "input" not in options else options
        done = subprocess.run(
            command,
            capture_output=True,
            text=True,
            timeout=600,
            env=os.environ | (env or {}),
            **options,
        )
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        return Finished(command, done.returncode, done.stdout, done.stderr)

    return run
