"""Short ways to work the pages."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

DESKTOP = {"viewport": {"width": 1100, "height": 800}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
both_sizes = pytest.mark.parametrize("screen", [DESKTOP, PHONE], ids=["desktop", "phone"])


def press(locator):
    """With a finger on a phone, and otherwise with the mouse."""
    (locator.tap if locator.page.viewport_size == PHONE["viewport"] else locator.click)()


def join_dots(page, move):
    """Plays a segment by its two ends."""
    expect(page.locator(f'#board [data-move="{move}"]')).to_be_attached()
    for dot in move.split("-"):
        press(page.locator(f'[data-place="{dot}"]'))


def check_accessibility(page):
    """Nothing that axe finds, and nothing wider than the screen."""
    violations = Axe().run(page).response["violations"]
    assert [
        (one["id"], one["nodes"][0]["html"], one["nodes"][0]["failureSummary"])
        for one in violations
    ] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], (
        page.url
    )


def expect_on_first_screen(page, *selectors):
    assert page.evaluate("scrollY") == 0
    for selector in selectors:
        expect(page.locator(selector).first).to_be_in_viewport(ratio=0.99)


def settled(page):
    """The board, once it is the visitor's turn or the game is over."""
    expect(page.locator("#board")).to_have_attribute("aria-busy", "false")
    return page.locator("#board")


def move(page, name):
    press(settled(page).locator(f'[data-move="{name}"]'))


def position(page):
    settled(page)
    return page.input_value("#position")


def type_in(page, field, text):
    # Wait first, or a late answer could refill the field after `fill` has selected its old text.
    settled(page)
    page.fill(field, text)
    page.press(field, "Enter")
    settled(page)


def verdict(page):
    return expect(page.locator("#verdict"))
