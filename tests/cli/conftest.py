import shlex

import pytest
from typer.testing import CliRunner

from gridsolve.cli.app import app


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command line in this process, and returns what it printed."""

    def leave(code, message):
        print(message)
        raise SystemExit(code)

    def run(command, code=0):
        words = shlex.split(command)
        monkeypatch.setattr("sys.argv", words)
        result = CliRunner().invoke(app, words[1:])
        assert result.exit_code == code, (result.output, result.exception)
        return result.output

    monkeypatch.setattr("gridsolve.cli.app.leave", leave)
    monkeypatch.chdir(tmp_path)
    return run
