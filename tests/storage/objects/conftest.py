from tests.static_host import catalog, host, other_host  # noqa: F401
