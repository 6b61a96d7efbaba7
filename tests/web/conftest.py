import shutil
from contextlib import ExitStack, closing

import pytest

import gridsolve
from tests.web.support import PATIENCE, Server, program

# Without these, Chromium calls home at every start.
OFFLINE = (
    "--disable-gpu --disable-quic --no-first-run "
    "--disable-background-networking --disable-component-update"
)


@pytest.fixture(scope="session")
def starter_tables(tmp_path_factory):
    """Copying them spares each server a worker process."""
    data = tmp_path_factory.mktemp("starter")
    for game, size in (("articulated", 4), ("straight", 4), ("lady", 8)):
        gridsolve.open_table(game, size, data=data)
    return data


@pytest.fixture
def stocked(starter_tables, data):
    return shutil.copytree(starter_tables, data)


@pytest.fixture(scope="session")
def server(starter_tables, tmp_path_factory):
    """Shared, so a test that counts standings uses names of its own."""
    with closing(
        Server(shutil.copytree(starter_tables, tmp_path_factory.mktemp("served") / "data"))
    ) as server:
        yield server


@pytest.fixture
def serve():
    """Starts servers for one test."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(
            closing(Server(*arguments, **options))
        )


@pytest.fixture(scope="module")
def browser():
    # Not for the session: Playwright keeps an event loop running on this thread.
    from playwright.sync_api import expect, sync_playwright

    chromium = program("chromium")
    expect.set_options(timeout=1000 * PATIENCE / 2)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=[*OFFLINE.split(), "--disable-sync"]
        )


@pytest.fixture
def visit(browser, server):
    """Opens a page in a browser profile of its own. A script error or blocked load fails a test."""
    contexts, faults = [], []

    def open_page(address, beside=None, **options):
        """With `beside`, in another tab of that page's profile."""
        if not beside:
            contexts.append(
                browser.new_context(base_url=server.url, reduced_motion="reduce", **options)
            )
        page = (beside.context if beside else contexts[-1]).new_page()
        page.set_default_timeout(1000 * PATIENCE / 2)
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "console",
            lambda message: (
                "Content Security Policy" in message.text and faults.append(message.text)
            ),
        )
        page.on(
            "request",
            lambda request: (
                request.url.startswith("http://127.0.0.1:") or faults.append(request.url)
            ),
        )
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
