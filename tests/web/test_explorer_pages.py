"""The explorer and its side pages, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from gridsolve.storage.directory import DataDirectory
from tests.web.support import accepted

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def settled(page):
    """The board, once it is the visitor's turn or the game is over."""
    expect(page.locator("#board")).to_have_attribute("aria-busy", "false")
    return page.locator("#board")


def move(page, name):
    settled(page).locator(f'[data-move="{name}"]').click()


def position(page):
    settled(page)
    return page.input_value("#position")


def play_out(page, prefer):
    """Click moves with this hint where there is one."""
    while settled(page).locator(".target").count():
        preferred = page.locator(f"#board .target.{prefer}")
        (preferred if preferred.count() else page.locator("#board .target")).first.click()


@pytest.mark.parametrize("start", ["game=articulated", "game=lady", "game=wythoff&position=7,5"])
def test_win_against_the_perfect_player(visit, start):
    page = visit(f"/?{start}")
    settled(page)
    page.select_option("#opponent", "perfect")
    expect(page.locator("h1")).to_contain_text("You can win")
    play_out(page, "wins")
    expect(page.locator("h1")).to_have_text("You won")


def test_lose_as_steeps_to_the_perfect_player(visit):
    page = visit("/?game=straight&opponent=perfect&you=2")
    assert len(position(page).split()) == 1
    play_out(page, "loses")
    expect(page.locator("h1")).to_have_text("You lost")


def test_the_lost_perfect_player_resists(visit, server):
    page = visit("/?game=articulated&opponent=perfect")
    move(page, "b2-c2")
    assert accepted(server.query("articulated", "4x4", position(page)))["margin"] == 1


def test_back_and_undo_take_moves_back(visit):
    page = visit("/")
    expect(page.locator("h1")).to_have_text("Flats wins by 1 segment")
    expect(page.locator("#undo")).to_be_disabled()
    move(page, "b2-c2")
    move(page, "a4-b4")
    expect(page.locator("#detail")).to_contain_text("Compensation spent")
    assert page.url.endswith("position=b2-c2+a4-b4")
    page.go_back()
    expect(page.locator("#detail")).to_contain_text(re.compile("Steeps to move.*Compensation left"))
    page.click("#undo")
    expect(page.locator("#position")).to_have_value("")
    page.go_forward()
    expect(page.locator("#position")).to_have_value("b2-c2")


def test_undo_also_takes_back_the_reply_of_the_easy_player(visit):
    page = visit("/?game=lady&position=a8&opponent=easy")
    move(page, "a5")
    assert position(page) not in ("a8", "a5")
    page.click("#undo")
    expect(page.locator("#position")).to_have_value("a8")


def test_a_shared_link_shows_the_same_position(visit):
    first = visit("/?game=straight", permissions=["clipboard-read", "clipboard-write"])
    move(first, "b1-c1")
    expect(first.locator("h1")).to_contain_text("Steeps wins")
    first.click("#share")
    expect(first.locator("#share")).to_have_text("Copied")
    second = visit(first.evaluate("navigator.clipboard.readText()"))
    expect(second.locator("h1")).to_have_text(first.inner_text("h1"))
    expect(second.locator(".segment.flats")).to_have_count(1)
    second.click("#undo")
    expect(second.locator("h1")).to_have_text("Flats wins by 2 segments")


def test_hints_mark_every_move_in_text_and_can_be_turned_off(visit, server):
    page, moves = visit("/"), accepted(server.query("articulated", "4x4"))["moves"]
    shown = settled(page).locator(".target").evaluate_all("all => all.map(one => [one.dataset.move, one.textContent])")
    read = {name: (text[0] == "✓", int(text[2:].replace("−", "-"))) for name, text in shown}
    assert read == {one["move"]: (one["wins"], one["margin"]) for one in moves}
    page.uncheck("#hints")
    page.reload()
    expect(settled(page).locator(".target")).to_have_count(len(moves))
    expect(page.locator("main .wins, main .loses")).to_have_count(0)
    assert page.locator("#moves button").all_inner_texts() == sorted(read)


def test_a_game_by_keyboard_alone(visit):
    page = visit("/?game=straight&opponent=perfect")
    settled(page)
    for _ in range(11):  # the header's six links, the four games, and then the board
        page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_attribute("data-move", "a4-b4")
    for key in ("ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert position(page).startswith("b3-c3 ")
    while settled(page).locator(".target").count():
        page.keyboard.press("Space")
    expect(page.locator("h1")).to_have_text(re.compile("You (won|lost)"))


@pytest.mark.parametrize("start", ["position=b2-c2+a3-a4+c2-c3", "game=lady&position=a7", "game=wythoff&position=7,5"])
def test_arrow_keys_reach_every_move(visit, start):
    board = settled(visit(f"/?{start}"))
    reached = board.evaluate("""board => {
        const reached = new Set([board.querySelector('[tabindex="0"]')]);
        for (const node of reached) for (const way of ["Up", "Down", "Left", "Right"]) {
            node.focus();
            node.dispatchEvent(new KeyboardEvent("keydown", { key: `Arrow${way}`, bubbles: true }));
            reached.add(document.activeElement);
        }
        return reached.size;
    }""")
    assert reached == board.locator(".target").count() > 5


def test_on_a_phone_taps_move_and_nothing_overflows(visit, server):
    page = visit("/", **PHONE)
    settled(page).locator('[data-move="b2-c2"]').tap()
    assert position(page) == "b2-c2"
    game = server.pair("W" * 32, size="8x8")[0]["id"]
    pages = {"/?game=wythoff": ".stone", "/winners": ".chart", "/safe-squares": ".mark", "/docs": "summary"}
    for address, ready in (pages | {"/": ".target", "/arena": "bdi", f"/arena/{game}": ".dot"}).items():
        page.goto(address)
        expect(page.locator(ready).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, address


def test_the_page_says_why_it_has_no_answer(visit):
    page = visit("/?position=b2-c2+c2-c3")
    expect(page.locator("#board")).to_contain_text("touches Flats's dot c2")
    page.goto("/?game=constructor")
    expect(page.locator("h1")).to_have_text("There is no such game here")


def test_the_page_shows_that_it_waits_for_a_solve(visit, server):
    directory = DataDirectory(server.data)
    with directory.locked(directory.tables / "wythoff-9x9"):
        page = visit("/?game=lady&size=9")
        expect(page.locator("h1")).to_have_text("Working it out…")
    expect(page.locator("h1")).to_have_text("Player 2 wins in 8 moves")


def test_winners_link_into_the_explorer(visit):
    page = visit("/winners")
    page.locator("#straight").get_by_label("4x4: Flats wins, margin +2").click()
    expect(page.locator("h1")).to_have_text("Flats wins by 2 segments")


def test_the_animation_finds_the_safe_squares(visit):
    page = visit("/safe-squares")
    expect(page.locator(".mark")).to_have_count(1)
    page.click("#play")
    page.click("#next")
    while page.is_enabled("#next"):
        page.click("#next")
    safe = page.locator(".mark.safe").evaluate_all("all => all.map(one => one.dataset.square)")
    assert sorted(safe) == ["a5", "c4", "d8", "e6", "f2", "g3", "h1"]
    expect(page.locator(".mark")).to_have_count(64)
    page.locator("#found a", has_text="e6").click()
    expect(page.locator("#detail")).to_contain_text("every move loses")


def test_the_api_page_lists_every_route(visit, server):
    page, paths = visit("/docs"), server.http.get("/openapi.json").json()["paths"]
    routes = [f"{method.upper()} {path}" for path in paths for method in paths[path]]
    expect(page.locator("summary > code")).to_have_text(routes)
