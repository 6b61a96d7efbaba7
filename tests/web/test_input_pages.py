"""No input to the explorer is lost or misread, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.pages import (
    both_sizes,
    check_accessibility,
    move,
    position,
    settled,
    type_in,
    verdict,
)
from tests.web.support import eventually

pytestmark = pytest.mark.slow


def begin_to_set_up(page):
    settled(page)
    page.click("#edit")
    verdict(page).to_have_text("Setting up")


def done(page):
    page.click("#done")
    expect(page.locator("#editing")).to_be_hidden()
    return position(page)


def middle_of_the_cell(page, corner, opposite):
    boxes = [page.locator(f'[data-place="{dot}"]').bounding_box() for dot in (corner, opposite)]
    return [
        sum(box[axis] + box[extent] / 2 for box in boxes) / 2
        for axis, extent in (("x", "width"), ("y", "height"))
    ]


@both_sizes
def test_setting_up_a_position(visit, screen):
    page = visit("/?game=articulated&size=2x3", **screen)
    begin_to_set_up(page)
    expect(page.locator("#detail")).to_contain_text("a hole, at which no segment may end")
    for dot in ("a1", "c2", "c2", "a2", "a2", "a2"):
        move(page, dot)
    page.select_option("#mover", "steeps")
    page.check("#spent")
    check_accessibility(page)
    assert done(page) == "#.S/F.. steeps spent"
    expect(page.locator("#legend")).to_contain_text(re.compile("compensation.*is a hole"))
    move(visit(page.url), "c1-c2")
    page.click("#restart")
    expect(page.locator("#position")).to_have_value("#../... flats")


def test_an_unchanged_board_stays_and_a_changed_one_shows_what_it_implies(visit):
    played = "b2-c2 b3-b4 c3-d3 b1-c1"
    page = visit(f"/?game=articulated&size=4x4&position={played}")
    begin_to_set_up(page)
    expect(page.locator(".segment")).to_have_count(4)
    assert done(page) == played
    begin_to_set_up(page)
    move(page, "d1")
    expect(page.locator("#board svg")).to_have_attribute("aria-label", re.compile("c2-c3"))
    assert done(page) == ".S../.SFF/.FF./.SSF flats spent"


def test_an_answer_does_not_overwrite_a_parameter_that_is_being_typed(visit):
    page, held = visit("/rules"), []
    page.route(re.compile("/api/position"), lambda route: held.append(route), times=1)
    page.goto("/?game=connect4&size=3x4")
    page.fill("#set-line", "2")
    # Playwright calls a route's handler only while it waits for something.
    eventually(lambda: page.wait_for_timeout(10) or held)
    held[0].continue_()
    settled(page)
    page.press("#set-line", "Enter")
    expect(page.locator("#changed")).to_contain_text("line=2")


def test_the_menus_and_the_size_keep_an_edit(visit):
    page = visit("/?game=straight&size=3x3")
    begin_to_set_up(page)
    move(page, "b2")
    page.select_option("#opponent", "strong")
    page.select_option("#you", "1")
    type_in(page, "#size", "3x4")
    expect(page.locator("#board .target")).to_have_count(12)
    assert done(page) == "..../.F../.... flats"

    # The computer is to move, but it waits, so that the values can be seen.
    expect(page.locator("#board .badge.empty")).to_have_count(0)
    page.click("#release")
    expect(page.locator("#detail")).to_contain_text("Flats played")
    page.click("#undo")
    expect(page.locator("#release")).to_be_visible()
    assert position(page) == "..../.F../.... flats"

    page.select_option("#you", "0")
    type_in(page, "#size", "4x4")
    verdict(page).to_have_text("You can win, margin +2")
    page.go_back()
    expect(page.locator("#position")).to_have_value("..../.F../.... flats")


def test_skipping_to_the_content_keeps_typed_text_and_the_way_back(visit):
    page = visit("/?game=straight")
    move(page, "b3-c3")
    assert position(page) == "b3-c3"
    page.fill("#position", "a1-b1")
    page.press(".skip", "Enter")
    settled(page)
    assert page.input_value("#position") == "a1-b1"
    page.go_back()
    expect(page.locator("#position")).to_have_value("")


def test_skipping_to_the_content_keeps_an_edit(visit):
    page = visit("/?game=straight")
    begin_to_set_up(page)
    expect(page.locator("#editing")).to_be_visible()
    page.press(".skip", "Enter")
    settled(page)
    expect(page.locator("#editing")).to_be_visible()


def test_an_illegal_edit_is_explained_and_kept(visit):
    page = visit("/?game=connect4&size=4x4&position=9")
    verdict(page).to_have_text("That cannot be shown")
    begin_to_set_up(page)
    move(page, "a2")
    page.click("#done")
    expect(page.locator("#problem")).to_contain_text("has a free cell under it")
    move(page, "a1")
    move(page, "a1")
    assert done(page) == "..../..../r.../y... red"
    expect(page.locator("#problem")).to_be_hidden()


def test_whoever_lays_the_last_domino_of_a_set_up_board_wins(visit):
    page = visit("/?game=cram&size=2x2&position=%23%23%2F..&turn=2&opponent=strong&you=2")
    verdict(page).to_have_text("You can win in 1 move")
    move(page, "a1-b1")
    verdict(page).to_have_text("You won")
    expect(page.locator(".segment.side-1")).to_have_count(1)
    page.reload()
    verdict(page).to_have_text("You won")


@pytest.mark.parametrize(("size", "typed"), [("8x8", "3,5"), ("50000x50000", "40000,49997")])
def test_a_move_typed_as_the_position_passes_the_turn(visit, size, typed):
    page = visit(f"/?game=wythoff&size={size}")
    settled(page)
    type_in(page, "#position", typed)
    expect(page.locator("#detail")).to_contain_text("Player 2 to move")
    page.click("#undo")
    page.select_option("#opponent", "strong")
    expect(page.locator("#detail")).to_contain_text("Your move")
    type_in(page, "#position", typed)
    expect(page.locator("#detail")).to_contain_text("Player 2 played")


def test_a_size_typed_without_enter_is_used(visit):
    page = visit("/?game=straight&size=4x4&opponent=strong")
    settled(page)
    page.fill("#size", "3x3")
    page.select_option("#you", "1")
    expect(page.locator("#detail")).to_contain_text("Flats played")
    assert "size=3x3" in page.url
    page.fill("#size", "4x4")
    page.press("#size", "Tab")
    expect(page.locator("#board svg")).to_have_attribute("aria-label", re.compile("^4 by 4"))


def test_a_tap_on_a_crossing_asks_and_one_on_a_lone_slope_plays(visit):
    page = visit("/?game=slopes&size=4x4&position=a1-b1+d1-d2")
    settled(page)
    page.mouse.click(*middle_of_the_cell(page, "a3", "b4"))
    expect(page.locator("dialog button")).to_have_text(["╱ a3-b4", "╲ a4-b3", "Neither"])
    check_accessibility(page)
    page.get_by_text("Neither").click()
    assert position(page) == "a1-b1 d1-d2"
    page.mouse.click(*middle_of_the_cell(page, "a3", "b4"))
    page.get_by_text("╲ a4-b3").click()
    expect(page.locator("#position")).to_have_value("a1-b1 d1-d2 a4-b3")

    page.click("#undo")
    expect(page.locator("#position")).to_have_value("a1-b1 d1-d2")
    settled(page)
    page.mouse.click(*middle_of_the_cell(page, "c1", "b2"))
    expect(page.locator("#position")).to_have_value("a1-b1 d1-d2 b2-c1")


def test_a_double_click_in_the_list_plays_one_move(visit):
    page = visit("/?game=straight&size=4x4")
    settled(page)
    page.locator("#moves button").first.hover()
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("#detail")).to_contain_text("Steeps to move")
    assert len(position(page).split()) == 1


def test_offline_a_move_is_said_to_be_kept(visit):
    page = visit("/?game=straight&size=4x4")
    settled(page)
    page.context.set_offline(True)
    move(page, "b2-c2")
    expect(page.locator("#detail")).to_contain_text("Your move b2-c2 is kept")
    page.context.set_offline(False)
    expect(page.locator("#detail")).to_contain_text("Steeps to move")


@pytest.mark.parametrize(
    ("address", "typed", "words"),
    [
        ("game=cram&size=2x2&position=%23%23%2F..&turn=2&you=2", "##/.. a1-b1", "You won"),
        ("game=lady&size=8x8", "b8", "The computer can win"),
    ],
)
def test_a_move_typed_after_a_diagram_or_on_an_empty_board_is_yours(visit, address, typed, words):
    page = visit(f"/?{address}&opponent=strong")
    settled(page)
    type_in(page, "#position", typed)
    verdict(page).to_contain_text(words)


def test_a_typed_size_goes_into_set_up_and_a_bad_one_is_not_passed_over(visit):
    page = visit("/?game=straight&size=3x3&position=a2-b2")
    settled(page)
    page.fill("#size", "3x4")
    page.click("#edit")
    expect(page.locator("#board .target")).to_have_count(12)
    page.fill("#size", "0x4")
    page.click("#done")
    expect(page.locator("#problem")).to_contain_text("is empty")
    page.fill("#size", "3x4")
    assert done(page) == "..../FF../.... steeps"
