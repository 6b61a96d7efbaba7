"""The arena, in Chromium."""

import re

from playwright.sync_api import expect

from tests.web.support import accepted

MARKUP = "<img src=x onerror=alert(1)>"


def move(page, name):
    page.locator(f'#board [data-move="{name}"]').click()


def test_two_browsers_play_while_a_third_watches(visit, server):
    flats = visit("/arena")
    flats.fill("#name", MARKUP)
    flats.select_option("#game", "straight")
    flats.fill("#seconds", "3600")
    flats.click("#open")
    expect(flats.locator("h1")).to_have_text("Waiting for an opponent")

    steeps = visit("/arena")
    steeps.locator("#waiting li", has_text=MARKUP).get_by_text("Join").click()
    steeps.locator("#join input").fill("<b>guest</b>")
    steeps.click("#join button")
    watcher = visit(flats.url)
    expect(watcher.locator("h1")).to_have_text(f"{MARKUP} to move")
    expect(flats.locator("#clock")).to_have_text(re.compile(r"\d\d:\d\d"))
    expect(watcher.locator(".target")).to_have_count(0)
    expect(steeps.locator(".target")).to_have_count(0)

    moves = ["b1-c1", *accepted(server.query("straight", "4x4", "b1-c1"))["best_line"]]
    for turn, name in enumerate(moves):
        move((flats, steeps)[turn % 2], name)
        expect(watcher.locator(".segment")).to_have_count(turn + 1)
        if turn == 1:
            steeps.reload()  # the seat is kept
    expect(flats.locator("h1")).to_have_text("You lost")
    expect(steeps.locator("h1")).to_have_text("You won")

    expect(watcher.locator("#decisive")).to_have_text("Flats threw the win away at move 1, b1-c1.")
    expect(watcher.locator(".share.steeps")).to_contain_text("100% best moves")
    watcher.click("#decisive button")
    expect(watcher.locator(".segment")).to_have_count(1)
    watcher.click("#next")
    expect(watcher.locator(".segment")).to_have_count(2)

    flats.goto("/arena")
    expect(flats.locator("#standings")).to_contain_text(MARKUP)
    for page in (flats, steeps, watcher):
        expect(page.locator("main img, bdi *")).to_have_count(0)
    watcher.click("#explore")
    expect(watcher.locator("#position")).to_have_value(" ".join(moves[:2]))


def test_an_unsolved_grid_offers_no_perfect_player(visit):
    page = visit("/arena")
    page.fill("#name", "visitor")
    page.select_option("#opponent", "perfect")
    page.fill("#size", "8x8")
    expect(page.locator("#no-table")).to_be_visible()
    expect(page.locator("#opponent")).to_have_value("easy")
    page.click("#open")
    move(page, "d4-e4")
    expect(page.locator(".segment")).to_have_count(2)
    page.on("dialog", lambda dialog: dialog.accept())
    page.click("#resign")
    expect(page.locator("#detail")).to_contain_text("Flats resigned.")


def test_a_game_in_the_browser_outlives_a_restart(visit, serve, stocked):
    first = serve(stocked)
    flats = first.open()
    page = visit(f"{first.url}/arena/{flats['id']}")
    page.fill("#name", "guest")
    page.click("#join button")
    expect(page.locator("#detail")).to_contain_text("You play Steeps.")
    first.stop()
    expect(page.locator("#problem")).to_have_text("The server is not answering.")
    second = serve(stocked, first.port)
    second.play([flats], "b2-c2")
    move(page, "a3-a4")
    expect(page.locator("#problem")).to_be_hidden()
    assert second.game(flats, after=2)["position"] == "b2-c2 a3-a4"
