"""What the docs show is what happens."""

import re
import shlex
import subprocess
import sys

import pytest

import gridsolve
from tests.conftest import ROOT

PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]


def python_of(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S))


@pytest.mark.parametrize("page", ["reference/api.md", "guides/agents.md"])
def test_the_examples_print_what_their_comments_say(page):
    code = python_of(page)
    output = subprocess.run(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, text=True, check=True
    ).stdout
    assert output.splitlines() == re.findall(r"  # (.*)", code)


def test_every_public_name_is_documented():
    text = (ROOT / "docs/reference/api.md").read_text()
    assert [
        name for name in gridsolve.__all__ if f"`{name}" not in text and name != "__version__"
    ] == []
    assert all(getattr(gridsolve, name) for name in gridsolve.__all__)


@pytest.mark.parametrize(("game", "least_margin"), [("straight", 2), ("articulated", 1)])
def test_the_plan_for_4x4_wins(game, least_margin, solved):
    table = gridsolve.open_table(game, 4, data=solved)
    for reply in (move.move for move in table.query("b2-c2").moves):
        answer = "a4-b4" if reply == "b3-c3" else "c3-d3" if reply[0] in "ab" else "a3-b3"
        assert table.query(f"b2-c2 {reply} {answer}").margin >= least_margin, reply


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def headings(path):
        titles = re.findall(r"^#+ (.*)", path.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        assert not anchor or anchor in headings(path), f"{target}#{anchor}"


def test_the_readme_has_the_published_winners(data):
    rows = re.findall(
        r"^\| (\dx\d) \|(.*)\|(.*)\|(.*)\|(.*)\|$", (ROOT / "README.md").read_text(), re.M
    )
    assert len(rows) == 8
    for column, game in enumerate(["straight", "articulated"]):
        known = {outcome.size: outcome for outcome in gridsolve.outcomes(game, data=data)}
        for size, *cells in rows:
            verdict, move = (cell.strip() for cell in cells[2 * column : 2 * column + 2])
            if outcome := known.get(size):
                by = "" if outcome.margin is None else f" by {abs(outcome.margin)}"
                assert verdict == outcome.winner.title() + by, (game, size)
                assert move in (outcome.winning_moves or [""]), (game, size)
            else:
                assert verdict == "Open"


def test_the_tutorial_works_as_written(cli, tmp_path):
    tutorial = (ROOT / "docs" / "tutorial.md").read_text()
    lines = "".join(re.findall(r"```sh\n(.*?)```", tutorial, re.S)).splitlines()
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith("gridsolve")]
    assert len(commands) > 3
    for _, *arguments in commands:
        if arguments[0] != "serve":
            cli(*arguments, cwd=tmp_path)
    code = python_of("tutorial.md")
    output = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path)
    assert output.splitlines() == re.findall(r"  # (.*)", code)
