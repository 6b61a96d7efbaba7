"""scripts/venv.sh, with stand-ins for Python that install nothing."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

STAND_IN = """#!/bin/sh
case "$1 $2" in
"-m venv") mkdir "$3/bin"; cp "$0" "$3/bin/python"; cp "$0" "$3/bin/pip" ;;
"-m pip") exit %(pip)d ;;
*) echo %(name)s; exit %(unsupported)d ;;
esac
"""


@pytest.fixture
def install(tmp_path):
    (tmp_path / "scripts").mkdir()
    (tmp_path / "pyproject.toml").touch()
    shutil.copy(Path(__file__).parents[2] / "scripts" / "venv.sh", tmp_path / "scripts")
    (tmp_path / "scripts" / "run").write_text(
        'set -eu; . "$(dirname "$0")/venv.sh"; install it; "$venv/bin/python"'
    )

    def run(name, pip=0, unsupported=0):
        python = tmp_path / f"python {name}"
        python.write_text(STAND_IN % {"name": name, "pip": pip, "unsupported": unsupported})
        python.chmod(0o755)
        command, variables = (
            ["sh", tmp_path / "scripts" / "run"],
            os.environ | {"PYTHON": str(python)},
        )
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)

    return run


def test_another_python_replaces_one_whose_install_failed(install):
    assert install("first", pip=1).returncode == 1
    assert install("second").stdout == "second\n"
    assert install("second").stderr == ""


def test_an_unsupported_python_is_refused_before_anything_is_made(install, tmp_path):
    assert "3.11 to 3.14" in install("newest", unsupported=1).stderr
    assert not (tmp_path / ".venv").exists()


def test_a_users_own_venv_is_never_removed(install, tmp_path):
    (mine := tmp_path / ".venv" / "lib").mkdir(parents=True)
    assert "Remove it" in install("any").stderr
    assert mine.exists()
