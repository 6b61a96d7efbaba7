"""The examples in the docstrings of the public API are run as they are written."""

import doctest
import inspect

import pytest

import gridsolve

PUBLIC = {name: getattr(gridsolve, name) for name in gridsolve.__all__}
FUNCTIONS = {name: one for name, one in PUBLIC.items() if inspect.isfunction(one)}
METHODS = {
    f"{owner.__name__}.{name}": method
    for owner in (gridsolve.Oracle, gridsolve.Table)
    for name, method in inspect.getmembers(owner, inspect.isfunction)
    if ">>>" in (method.__doc__ or "")
}


@pytest.mark.parametrize("name", [*FUNCTIONS, *METHODS])
def test_the_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    docstring = (FUNCTIONS | METHODS)[name].__doc__
    example = doctest.DocTestParser().get_doctest(docstring, PUBLIC, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted > 0
    assert failed == 0
