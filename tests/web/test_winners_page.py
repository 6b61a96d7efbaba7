"""The page of winners, in Chromium."""

import re

from playwright.sync_api import expect

from tests.web.pages import (
    PHONE,
    both_sizes,
    check_accessibility,
    expect_on_first_screen,
    settled,
    verdict,
)


def loaded(page):
    expect(page.locator("#charts section").first).to_be_attached()
    expect(page.get_by_text("Loading…")).to_have_count(0)
    return page


@both_sizes
def test_winners_say_what_they_rest_on_and_open_their_grids(visit, screen):
    page = loaded(visit("/winners", **screen))
    expect_on_first_screen(page, "#index", ".bases dt")
    expect(page.locator("#straight").get_by_label("4x4: Flats wins, margin +2")).to_contain_text(
        "table"
    )
    check_accessibility(page)
    proved = page.locator("#articulated").get_by_label(re.compile("^7x7: Steeps wins.*certificate"))
    expect(proved).to_contain_text("search✓")
    proved.click()
    expect(settled(page).locator(".target")).to_have_count(42)
    verdict(page).to_contain_text("Steeps wins")


def test_families_piles_and_the_queen_are_all_there(visit):
    page = loaded(visit("/winners"))
    expect(page.locator("#straight .families")).to_contain_text(
        re.compile(r"Flats wins straight 3xN for every N from \d+ on")
    )
    piles = page.locator("#wythoff a b").all_inner_texts()
    assert piles[:5] == ["0,0", "1,2", "2,1", "3,5", "5,3"]
    expect(page.locator("#wythoff")).not_to_contain_text("all others")
    expect(page.locator("#lady").get_by_label("8x8: Player 1 wins")).to_be_attached()
    expect(page.locator("#lady").get_by_label("4x5: Player 2 wins, by formula")).to_be_attached()


def test_on_a_phone_the_row_numbers_stay_and_back_returns_to_the_place(visit):
    page = loaded(visit("/winners", **PHONE))
    page.locator("#index").get_by_text("Straight", exact=True).click()
    cell = page.locator("#straight").get_by_label(re.compile("^5x100:"))
    cell.scroll_into_view_if_needed()
    expect(page.locator('#straight th[scope="row"]', has_text="5")).to_be_in_viewport()
    cell.click()
    settled(page)
    expect(page.locator("#searching")).to_be_hidden()
    verdict(page).to_have_text("Flats wins")
    page.go_back()
    expect(cell).to_be_in_viewport()
