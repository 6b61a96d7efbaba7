"""A kernel cache that is damaged, full or another's costs time, and nothing else."""

import errno
import fcntl
import os
import tempfile
from types import SimpleNamespace

import pytest

from gridsolve.compiled import cache, jit
from gridsolve.errors import Unavailable


def triple(number):
    return 3 * number


def compiles_anew():
    kernel = jit.kernel(triple)
    assert kernel(14) == 42
    return not kernel.stats.cache_hits


@pytest.fixture
def kernels(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "_folder", lambda: tmp_path / "kernels")
    return tmp_path / "kernels"


def flipped(content):
    return content[:-40] + bytes([content[-40] ^ 1]) + content[-39:]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_file_is_compiled_again_and_mended(suffix, kernels):
    assert compiles_anew()
    for harm in lambda content: b"", lambda content: content[: len(content) // 2], flipped:
        for file in kernels.glob(f"*.{suffix}"):
            file.write_bytes(harm(file.read_bytes()))
        assert (compiles_anew(), compiles_anew()) == (True, False)


def test_kernels_run_where_their_folder_cannot_be_made(kernels):
    kernels.write_text("in the way")
    assert (compiles_anew(), compiles_anew(), kernels.read_text()) == (True, True, "in the way")


def test_another_users_files_are_never_unpickled(kernels, monkeypatch):
    assert (compiles_anew(), compiles_anew()) == (True, False)
    stranger = os.geteuid() + 1
    monkeypatch.setattr(os, "geteuid", lambda: stranger)
    unpickled = []
    monkeypatch.setattr(jit, "pickle", SimpleNamespace(loads=unpickled.append))
    assert compiles_anew()
    assert unpickled == []


def test_a_disk_with_no_locks_is_not_blocked_by_a_killed_compile(kernels, monkeypatch):
    def no_flock(*arguments):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    assert compiles_anew()
    (lock,) = kernels.glob("*.lock")
    lock.write_text("4242\nanother-host\n")
    monkeypatch.setattr(fcntl, "flock", no_flock)
    assert not compiles_anew()


@pytest.fixture
def full(tmp_path, monkeypatch):
    """The folders whose disks are full."""
    folders, real = [], tempfile.TemporaryFile

    def temporary_file(dir, **options):
        if any(dir.is_relative_to(folder) for folder in folders):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return real(dir=dir, **options)

    (tmp_path / "cache").mkdir(mode=0o755)
    monkeypatch.setenv("GRIDSOLVE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(tempfile, "TemporaryFile", temporary_file)
    return folders


def test_a_full_cache_gives_way_to_a_private_one_or_is_named(tmp_path, full):
    choose = cache.cache_root.__wrapped__
    assert choose() == tmp_path / "cache"
    full.append(tmp_path / "cache")
    spare = choose()
    assert (spare.parent, spare.stat().st_mode & 0o777, choose()) == (tmp_path, 0o700, spare)
    spare.chmod(0o777)
    assert choose() != spare
    full.append(tmp_path)
    with pytest.raises(Unavailable, match=f"{tmp_path}/cache .*No space left.*GRIDSOLVE_CACHE"):
        choose()


def test_each_user_has_a_private_folder_in_a_shared_cache(tmp_path, full):
    choose, shared = cache.cache_root.__wrapped__, tmp_path / "cache"
    shared.chmod(0o777)
    own = choose()
    assert (own.parent, own.stat().st_mode & 0o777) == (shared, 0o700)
    own.chmod(0o777)
    assert choose().parent == tmp_path
