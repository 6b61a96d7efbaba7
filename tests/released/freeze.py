"""Adds the samples of a new version, and never replaces any: `python -m tests.released.freeze`."""

import tarfile
import tempfile
from pathlib import Path

import gridsolve
from tests.released.program_samples import programs
from tests.released.stored_samples import stored_data

HERE = Path(__file__).parent


def of_nobody(member):
    return (
        None
        if "__pycache__" in member.name
        else member.replace(uid=0, gid=0, uname="", gname="", deep=False)
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as stored, tempfile.TemporaryDirectory() as written:
        stored_data(Path(stored))
        programs(Path(written))
        for folder, place in ((stored, HERE), (written, HERE / "programs")):
            with tarfile.open(place / f"{gridsolve.__version__}.tar.xz", "x:xz") as archive:
                archive.add(folder, ".", filter=of_nobody)
