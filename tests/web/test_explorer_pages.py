"""The explorer and its side pages, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from gridsolve.storage.directory import DataDirectory
from tests.web.pages import (
    PHONE,
    both_sizes,
    check_accessibility,
    expect_on_first_screen,
    join_dots,
    move,
    position,
    settled,
    type_in,
    verdict,
)
from tests.web.support import ROOT, accepted

pytestmark = pytest.mark.slow


def play_out(page, prefer):
    """By keyboard, moves with this hint where there is one."""
    while settled(page).locator(".target").count():
        expect(page.locator("#searching")).to_be_hidden()
        preferred = page.locator(f"#board .target.{prefer}")
        (preferred if preferred.count() else page.locator("#board .target")).first.press("Enter")


@both_sizes
def test_the_first_screen_teaches_and_answers_the_first_tap(visit, server, screen):
    page = visit("/", **screen)
    verdict(page).to_have_text("You can win, margin +1")
    expect(page.locator("h1")).to_have_text("Articulated Flats and Steeps")
    expect(page.locator("#summary")).to_contain_text(
        re.compile("Flats starts.*Tap between.*cannot move loses")
    )
    expect(page.locator("#measure")).to_contain_text("spare moves")
    expect_on_first_screen(page, "#opponent", "#summary", "#measure", "#board svg")
    check_accessibility(page)
    move(page, "b2-c2")
    expect(page.locator("#detail")).to_contain_text(
        re.compile(r"Steeps played \S+, an exact move. Your move")
    )
    assert accepted(server.query("articulated", "4x4", position(page)))["margin"] == 1
    play_out(page, "wins")
    verdict(page).to_have_text("You won")


def test_lose_as_steeps_by_a_link_of_the_first_release(visit):
    page = visit("/?game=straight&opponent=perfect&you=2")
    assert len(position(page).split()) == 1
    play_out(page, "loses")
    verdict(page).to_have_text("You lost")


@both_sizes
def test_three_players(visit, screen):
    page = visit("/?game=slopes&size=3x3&opponent=strong&you=3", **screen)
    expect(page.locator("#detail")).to_contain_text(
        re.compile("Flats played.*Steeps played|no move left")
    )
    page.goto("/?game=slopes&size=3x4&position=a1-b1+d2-d3")
    expect(page.locator("#detail")).to_contain_text(re.compile("Slopes to move.*force a win"))
    check_accessibility(page)
    join_dots(page, "a3-b2")
    expect(page.locator(".segment.side-2")).to_have_count(1)
    assert position(page) == "a1-b1 d2-d3 a3-b2"


def test_values_arrive_while_the_board_can_be_played(visit):
    page, held = visit("/rules"), []
    page.route(re.compile("seconds="), lambda route: held.append(route))
    page.goto("/?game=straight&size=6x7&position=c3-d3+b4-b5+d5-e5+f2-f3+b2-c2+g4-g5+d1-e1+a2-a3")
    expect(page.locator("#progress")).to_contain_text("Searching: 0 of")
    first = settled(page).locator(".target").first
    first.focus()
    page.unroute_all()  # which lets what was held go on
    expect(page.locator("#searching")).to_be_hidden()
    expect(page.locator("#board .badge.empty")).to_have_count(0)
    expect(first).to_be_focused()
    verdict(page).to_contain_text("margin")


def test_the_board_does_not_wait_for_a_solve_and_the_wait_is_explained(visit, server):
    directory = DataDirectory(server.data)
    with directory.locked(directory.tables / "domineering-2x4"):
        page = visit("/?game=domineering&size=2x4&position=a1-a2")
        expect(page.locator(".status #preparing")).to_contain_text(
            re.compile("The table of Domineering 2x4 is being solved.*only once")
        )
        move(page, "c1-d1")
        assert position(page) == "a1-a2 c1-d1"
    expect(page.locator("#preparing")).to_be_hidden()
    verdict(page).to_contain_text("Horizontal wins in")


def test_connect_four_and_cram(visit):
    page = visit("/?game=connect4&size=4x4&position=1+2+1+2+1+2", **PHONE)
    move(page, "1")
    verdict(page).to_have_text("Red has won")
    page.goto("/?game=cram&size=2x3&position=a1-a2")
    expect(page.locator("#detail")).to_contain_text("Player 2 to move")
    move(page, "b1-c1")
    move(page, "b2-c2")
    verdict(page).to_have_text("Player 1 has won")
    check_accessibility(page)


def test_a_game_without_cells_is_a_list_of_moves(visit, serve, stocked, tmp_path):
    file = tmp_path / "chomp.py"
    file.write_text((ROOT / "examples/chomp.py").read_text().replace("cell_signs", "unused"))
    server = serve(stocked, options=["--game", file, "--size", "2x2"])
    page = visit(server.url)
    expect(page.locator("#summary")).to_contain_text("a move eats a square")
    verdict(page).to_have_text("You can win in 3 moves")
    page.click('#board [data-listed="b2"]')
    expect(page.locator("#detail")).to_contain_text("Player 2 played")
    page.click("#board [data-listed]")
    verdict(page).to_have_text("You won")


def test_back_and_undo_take_moves_back(visit):
    page = visit("/?game=articulated")
    verdict(page).to_have_text("Flats wins, margin +1")
    expect(page.locator("#undo")).to_be_disabled()
    move(page, "b2-c2")
    move(page, "a4-b4")
    expect(page.locator("#detail")).to_contain_text("Compensation spent")
    assert page.url.endswith("position=b2-c2+a4-b4")
    page.go_back()
    expect(page.locator("#detail")).to_contain_text(re.compile("Steeps to move.*Compensation left"))
    page.click("#undo")
    expect(page.locator("#position")).to_have_value("")


@both_sizes
def test_go_and_the_menus_lose_nothing(visit, screen):
    page = visit("/?game=lady", **screen)
    move(page, "a5")
    verdict(page).to_contain_text("Player 1 wins")
    page.click("#go")
    settled(page)
    verdict(page).to_contain_text("Player 1 wins")

    page.fill("#position", "half typ")
    page.select_option("#opponent", "easy")
    expect(page.locator("#detail")).to_contain_text("Player 2 played")
    assert position(page) == "half typ"
    page.click("#undo")
    expect(page.locator("#position")).to_have_value("")

    page.select_option("#game", "wythoff")
    assert position(page) == "7,5" and page.input_value("#opponent") == "easy"
    type_in(page, "#position", "10,15")
    type_in(page, "#size", "20")
    assert (position(page), page.input_value("#size")) == ("10,15", "20x20")
    type_in(page, "#position", "2,2")
    move(page, "0,0")
    verdict(page).to_have_text("You won")
    page.click("#go")
    settled(page)
    verdict(page).to_have_text("You won")


def test_large_piles_are_shown_and_show_all_keeps_the_focus(visit):
    page = visit("/?game=wythoff&size=50000x50000")
    expect(settled(page)).to_contain_text("49999")
    page.goto("/?game=wythoff&size=256x256")
    expect(settled(page).locator("pre")).to_contain_text("255")
    page.get_by_text("Show all").press("Enter")
    expect(page.locator("[data-listed]").nth(120)).to_be_focused()


def test_a_shared_link_shows_the_same_position(visit):
    first = visit("/?game=straight", permissions=["clipboard-read", "clipboard-write"])
    move(first, "b1-c1")
    verdict(first).to_contain_text("Steeps wins")
    first.click("#share")
    expect(first.locator("#share")).to_have_text("Copied")
    second = visit(first.evaluate("navigator.clipboard.readText()"))
    verdict(second).to_have_text(first.inner_text("#verdict"))
    second.click("#undo")
    verdict(second).to_have_text("Flats wins, margin +2")


def test_hints_mark_every_move_in_text_and_can_be_turned_off(visit, server):
    page, moves = visit("/"), accepted(server.query("articulated", "4x4"))["moves"]
    shown = (
        settled(page)
        .locator(".target")
        .evaluate_all("all => all.map(one => [one.dataset.move, one.textContent])")
    )
    read = {name: (text[0] == "✓", int(text[2:].replace("−", "-"))) for name, text in shown}
    assert read == {one["move"]: (one["wins"], one["margin"]) for one in moves}
    assert page.locator("#moves button").evaluate_all(
        "all => all.map(one => one.dataset.listed)"
    ) == [one["move"] for one in moves]
    page.uncheck("#hints")
    page.reload()
    expect(settled(page).locator(".target")).to_have_count(len(moves))
    expect(page.locator("main .wins, main .loses")).to_have_count(0)
    expect(page.locator("#detail")).not_to_contain_text("With best play")


def test_a_game_by_keyboard_alone(visit):
    page = visit("/?game=straight&opponent=strong")
    settled(page)
    # The first tab stop is the link "Skip to the content".
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#game")).to_be_focused()
    # The board comes after the size and the opponent.
    for _ in range(3):
        page.keyboard.press("Tab")
    expect(page.locator(":focus")).to_have_attribute("data-move", "a4-b4")
    for key in ("ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#position")).to_have_value(re.compile("^b3-c3 "))
    while settled(page).locator(".target").count():
        page.keyboard.press("Space")
    verdict(page).to_have_text(re.compile("You (won|lost)"))


@pytest.mark.parametrize(
    "start",
    [
        "position=b1-c1+c3-d3+b1-b2+c2-c3",
        "game=wythoff",
        "game=diagonal&size=3x3&position=a2-b2+c2-c3",
    ],
)
def test_arrow_keys_keep_their_line_and_reach_every_move(visit, start):
    page = visit(f"/?{start}")
    moves = settled(page).locator(".target")
    moves.first.press("Home")
    reached = set()
    for _ in range(moves.count()):
        reached.add(page.evaluate("document.activeElement.dataset.move"))
        page.keyboard.press("ArrowRight")
    assert len(reached) == moves.count() > 5
    if "b1-c1" in start:
        page.locator('[data-move="a1-b1"]').press("ArrowUp")
        expect(page.locator(":focus")).to_have_attribute("data-move", "a2-b2")


def test_the_page_says_why_it_has_no_answer(visit):
    page = visit("/?position=b2-c2+c2-c3")
    expect(page.locator("#detail")).to_contain_text("touches Flats's dot c2")
    page.goto("/?game=constructor")
    verdict(page).to_have_text("There is no such game here")
    page.select_option("#game", "straight")
    verdict(page).to_have_text("Flats wins, margin +2")
    assert page.goto("/nothing").status == 404
    expect(page.locator("h1")).to_have_text("There is no such page")


def test_the_animation_finds_the_safe_squares_and_keeps_its_place(visit):
    page = visit("/safe-squares", **PHONE)
    expect(page.locator(".mark")).to_have_count(1)
    while page.is_enabled("#next"):
        page.click("#next")
    safe = page.locator(".mark.safe").evaluate_all("all => all.map(one => one.dataset.square)")
    assert sorted(safe) == ["a5", "c4", "d8", "e6", "f2", "g3", "h1"]
    check_accessibility(page)
    page.select_option("#side", "16")
    page.click("#next")
    page.locator("#found a").first.click()
    settled(page)
    for return_to_it in (page.go_back, page.reload):
        return_to_it()
        expect(page.locator("#step")).to_contain_text("Step 2 of")
        expect(page.locator("#side")).to_have_value("16")


def test_the_rules_and_the_api_have_pages(visit, server):
    page, paths = (
        visit("/docs", color_scheme="dark", **PHONE),
        server.http.get("/openapi.json").json()["paths"],
    )
    expect(page.locator("summary > code")).to_have_text(
        [f"{verb.upper()} {path}" for path in paths for verb in paths[path]]
    )
    expect(page.locator("#notation")).to_contain_text(".S../.S../.FF./...# flats")
    page.get_by_text("POST /api/query").click()
    expect(page.locator("details[open] pre")).to_contain_text(f"curl '{server.url}/api/query'")
    check_accessibility(page)
    page.goto("/rules")
    expect(page.locator("#slopes")).to_contain_text("gridsolve's own")
    check_accessibility(page)


@both_sizes
def test_parameters_are_chosen_on_the_page_and_kept_in_the_address(visit, screen):
    page = visit("/?game=connect4&size=3x4&position=1", **screen)
    type_in(page, "#set-line", "2")
    expect(page.locator("#changed")).to_contain_text("line=2")
    assert position(page) == ""
    for column in "141":
        move(page, column)
    verdict(page).to_have_text("Red has won")
    assert not settled(page).locator("[data-move]").count()
    page.reload()
    expect(page.locator("#set-line")).to_have_value("2")
    check_accessibility(page)

    type_in(page, "#set-line", "many")
    expect(page.locator("#detail")).to_contain_text("line must be a whole number")
    page.select_option("#game", "articulated")
    expect(page.locator("#changed")).to_be_hidden()
    type_in(page, "#size", "4x4")
    page.select_option("#set-compensation", "false")
    verdict(page).to_contain_text("+3")
    assert "set=compensation%3Dfalse" in page.url


@both_sizes
def test_a_piece_moves_by_two_taps_and_is_dropped_from_the_hand(visit, screen):
    page = visit("/?game=dobutsu&size=4x3&opponent=", **screen)
    for tap in ("c1", "b2", "b2-b3", "c4", "c4-b3", "C"):
        move(page, tap)
    expect(page.locator("#board .goal")).to_have_count(6)
    expect(page.locator("#board svg")).to_have_attribute("aria-label", re.compile("C in hand"))
    check_accessibility(page)
    move(page, "c@a2")
    expect(page.locator("#position")).to_have_value("b2-b3 c4-b3 c@a2")


def test_quixo_shows_hints_on_its_cubes_and_is_won_by_keyboard(visit):
    page = visit("/?game=quixo&size=3x3&opponent=strong")
    verdict(page).to_have_text("You can win in 7 moves")
    while settled(page).locator(".target").count():
        expect(page.locator("#searching")).to_be_hidden()
        page.locator("#board .target.wins").first.press("Enter")
        page.locator("#board .goal.wins").first.press("Enter")
    verdict(page).to_have_text("You won")


def test_the_list_of_three_players_has_the_order_of_a_query(visit, server):
    page = visit("/?game=slopes&size=4x4&position=a1-b1+b2-b3")
    expect(page.locator("#moves-title")).to_have_text("Moves, best first")
    listed = page.locator("#moves button").evaluate_all("all => all.map(one => one.dataset.listed)")
    moves = accepted(server.query("slopes", "4x4", "a1-b1 b2-b3"))["moves"]
    assert listed == [one["move"] for one in moves] and listed[:2] == ["a3-b4", "b4-c3"]


def test_the_page_says_who_began(visit):
    page = visit("/?game=domineering&size=3x3&position=a1-b1")
    expect(page.locator("#first")).to_have_value("horizontal")
    expect(page.locator("#summary")).not_to_contain_text("Vertical starts")
    page.click("#undo")
    expect(page.locator("#detail")).to_contain_text("Horizontal to move")
    assert position(page) == ""


def test_a_grid_too_long_to_play_does_not_invite_to_play(visit):
    page = visit("/rules")
    page.route(re.compile("/preparation"), lambda route: None)
    page.goto("/?game=straight&size=19x7")
    expect(page.locator("#detail")).to_have_text("This grid is too large to play here.")
    expect(page.locator("#progress")).to_have_text("Searching for the winner.")


def test_the_winning_moves_that_are_counted_are_said_to_be_somebodys(visit):
    page = visit("/rules")
    page.route(re.compile("/reply"), lambda route: None)
    page.goto("/?game=straight&size=4x4&position=b2-c2&opponent=strong")
    verdict(page).to_contain_text("You can win")
    expect(page.locator("#detail")).to_have_text("The computer is thinking…")
    page.select_option("#opponent", "")
    expect(page.locator("#detail")).to_contain_text("none of Steeps's 8 moves wins")
    expect(page.locator("#legend")).to_contain_text("a margin of 0 is a win for Steeps")


def test_connect_four_marks_its_last_stone_and_its_line(visit):
    page = visit("/?game=connect4&size=4x4&position=1+2+1+2+1+2")
    expect(page.locator(".latest")).to_have_count(1)
    expect(page.locator(".deciding")).to_have_count(0)
    move(page, "1")
    expect(page.locator("#board svg")).to_have_attribute(
        "aria-label", re.compile("Last move: a4. Decided by: a1, a2, a3, a4.$")
    )
    expect(page.locator(".cell.deciding")).to_have_count(4)


@pytest.mark.parametrize(
    "address",
    [
        "game=articulated&size=6x6",
        "game=straight&size=7x7",
        "game=diagonal&size=3x4&position=a1-b1+d2-d3",
        "game=lady&size=16x16",
    ],
)
def test_hints_can_be_read_on_a_phone(visit, address):
    page = visit(f"/?{address}", **PHONE)
    board = settled(page)
    expect(board.locator(".badge.empty")).to_have_count(0)
    sizes = board.locator(".badge text").evaluate_all(
        "all => all.map(one => 16 * one.getScreenCTM().a)"
    )
    assert min(sizes) >= 11
    check_accessibility(page)


def test_the_navigation_and_the_menus_stay_on_the_screen_with_large_text(visit):
    page = visit("/?game=straight&size=4x4", **PHONE)
    settled(page)
    page.evaluate("document.documentElement.style.fontSize = '200%'")
    for control in page.locator("header nav a, .toolbar label").all():
        expect(control).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
