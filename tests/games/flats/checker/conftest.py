import pytest

import gridsolve

SAMPLES = {
    "margin": (("articulated", "5x5"), {"margin": True}),
    "winner": (("straight", "6x6"), {}),
    "diagram": (("articulated", "4x5", "..#../F..../...../....S steeps spent"), {"margin": True}),
    "cuts": (("straight", "4x100"), {}),
}


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    """Real files, by the names of SAMPLES."""
    folder = tmp_path_factory.mktemp("certificates")
    for name, (arguments, options) in SAMPLES.items():
        gridsolve.prove(*arguments, **options, certificate=folder / name, data=folder / "data")
    return {name: folder / name for name in SAMPLES}
