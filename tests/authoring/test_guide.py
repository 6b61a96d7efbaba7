"""The guide's files and commands do what it says."""

import re
import shlex

from typer.testing import CliRunner

from gridsolve.cli.app import app
from tests.conftest import ROOT

GUIDE = (ROOT / "docs/guides/own-game.md").read_text()


def test_each_command_prints_what_its_comment_says(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", GUIDE, re.S):
        (tmp_path / name).write_text(code)
    lines = [
        line for block in re.findall(r"```sh\n(.*?)```", GUIDE, re.S) for line in block.splitlines()
    ]
    for command, _, comment in (line.partition("# ") for line in lines):
        result = CliRunner().invoke(app, shlex.split(command)[1:])
        assert result.exit_code == 0 and comment in result.output, (command, result.output)
    assert len(lines) >= 10 and "not compiled" not in caplog.text
    assert (tmp_path / "catalog" / "README.md").exists()
