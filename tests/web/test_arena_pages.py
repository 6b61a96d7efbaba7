"""The arena, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.pages import (
    PHONE,
    both_sizes,
    check_accessibility,
    expect_on_first_screen,
    join_dots,
    press,
)
from tests.web.support import accepted

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"


def target(page, name):
    return page.locator(f'#board [data-move="{name}"]')


def open_game(page, name, **menus):
    page.fill("#name", name)
    page.fill("#seconds", "3600")
    for menu, choice in menus.items():
        (page.fill if menu == "size" else page.select_option)(f"#{menu.replace('_', '-')}", choice)
    page.click("#open")
    expect(page.locator("#table")).to_be_visible()
    return {"id": page.url.rpartition("/")[2]}


def join(page, name):
    page.locator("#join input").fill(name)
    page.click("#join button")


def lose_the_first_answer(page, path):
    def swallow(route):
        route.fetch()
        route.abort()

    page.route(re.compile(f"{path}$"), swallow, times=1)


def test_two_browsers_play_while_a_third_watches(visit, server):
    flats = visit("/arena")
    open_game(flats, MARKUP, game="straight", opponent="anyone")
    expect(flats.locator("h1")).to_have_text("Waiting for an opponent")

    steeps = visit("/arena", **PHONE)
    expect_on_first_screen(steeps, "#waiting .button")
    check_accessibility(steeps)
    steeps.locator("#waiting li", has_text=MARKUP).get_by_text("Join").click()
    expect_on_first_screen(steeps, "#join button")
    join(steeps, "<b>guest</b>")
    watcher = visit(flats.url)
    expect(watcher.locator("h1")).to_have_text(f"{MARKUP} to move")
    expect(flats.locator("#clock")).to_have_text(re.compile(r"\d\d:\d\d"))
    expect(watcher.locator(".target")).to_have_count(0)
    expect(steeps.locator(".target")).to_have_count(0)
    check_accessibility(flats)

    moves = ["b1-c1", *accepted(server.query("straight", "4x4", "b1-c1"))["best_line"]]
    for turn, name in enumerate(moves):
        press(target((flats, steeps)[turn % 2], name))
        expect(watcher.locator(".segment")).to_have_count(turn + 1)
        if turn == 1:
            steeps.reload()  # the seat is kept
    expect(flats.locator("h1")).to_have_text("You lost")
    expect(steeps.locator("h1")).to_have_text("You won")

    expect(watcher.locator("#decisive")).to_have_text("Flats threw the win away at move 1, b1-c1.")
    expect(watcher.locator(".share.side-1")).to_contain_text("100% best moves")
    watcher.click("#decisive button")
    watcher.click("#next")
    expect(watcher.locator(".segment")).to_have_count(2)
    check_accessibility(watcher)
    watcher.click("#explore")
    expect(watcher.locator("#position")).to_have_value(" ".join(moves[:2]))

    flats.click("#rematch")
    steeps.get_by_text("Go to the rematch").click()
    expect(steeps.locator("h1")).to_have_text("Your move")
    expect(flats.locator("#detail")).to_contain_text("You play Steeps")

    steeps.locator("#players a", has_text=MARKUP).click()
    expect(steeps.locator("#finished li")).to_have_text(
        [re.compile(r"Straight 4x4 · <b>guest</b> won · .*20\d\d")]
    )
    expect(steeps.locator("#standings")).to_contain_text("1484")
    check_accessibility(steeps)
    steeps.fill("#search", "B>GUEST")
    steeps.press("#search", "Enter")
    expect(steeps.locator("#standings")).to_contain_text("1516")
    for page in (flats, steeps, watcher):
        expect(page.locator("main img, bdi *")).to_have_count(0)


@both_sizes
def test_three_players(visit, screen):
    page = visit("/arena", **screen)
    open_game(
        page,
        "third",
        game="slopes",
        size="4x4",
        side="slopes",
        opponent="strong",
        second_opponent="easy",
    )
    expect(page.locator("#players .player")).to_have_count(3)
    expect(page.locator("#moves i")).to_have_text(["exact"])
    while (
        expect(page.locator("h1")).to_have_text(re.compile("Your move|won|lost"))
        or page.locator(".target").count()
    ):
        drawn = page.locator(".segment.side-2").count()
        join_dots(page, page.locator(".target").first.get_attribute("data-move"))
        expect(page.locator(".segment.side-2")).to_have_count(drawn + 1)
    expect(page.locator(".share")).to_have_count(3)
    check_accessibility(page)


def test_each_tab_of_one_browser_comes_back_to_its_own_seat(visit):
    opener = visit("/arena")
    open_game(opener, "opener")
    guest = visit(opener.url, beside=opener)
    join(guest, "other tab")
    expect(guest.locator("#detail")).to_contain_text("You play Steeps")
    opener.close()
    back = visit("/arena", beside=guest)
    back.locator("#own").get_by_text("Return").click()
    expect(back.locator("#detail")).to_contain_text("You play Flats")
    asking = visit(guest.url, beside=guest)
    asking.get_by_text("Play Steeps here").click()
    expect(asking.locator("#detail")).to_contain_text("You play Steeps")


def test_many_tabs_hold_no_move_back(visit, server):
    steeps = server.open(side="steeps")
    page, polls = visit(f"/arena/{steeps['id']}"), set()
    join(page, "many tabs")
    page.context.on(
        "request", lambda request: re.search(r"after=\d+$", request.url) and polls.add(request)
    )
    page.context.on("requestfinished", lambda request: polls.discard(request))
    for _ in range(6):
        tab = visit(f"/arena/{server.pair()[0]['id']}", beside=page)
        expect(tab.locator("#detail")).to_contain_text("You are watching")
    target(page, "b2-c2").click()
    expect(page.locator(".segment")).to_have_count(1)
    assert len(polls) <= 3  # two lanes, and one that may be changing hands


def test_lost_answers_and_hasty_fingers_cost_nothing(visit, server):
    flats = server.open()
    page = visit(f"/arena/{flats['id']}", **PHONE)
    lose_the_first_answer(page, "/join")
    join(page, "unlucky")
    expect(page.locator("#detail")).to_contain_text("You play Steeps")
    server.play([flats], "b2-c2")
    page.locator('[data-place="a3"]').tap()
    expect(page.locator(".picked")).to_have_count(1)
    assert server.game(flats)["position"] == "b2-c2"
    target(page, "d3-d4").dblclick()
    expect(page.locator(".segment")).to_have_count(2)
    server.play([flats], "a1-b1")
    lose_the_first_answer(page, "/moves")
    target(page, "a3-a4").tap()
    # The request is held until Playwright runs again, which waiting on the server would prevent.
    expect(page.locator(".segment")).to_have_count(4)
    assert server.game(flats, after=4)["position"] == "b2-c2 d3-d4 a1-b1 a3-a4"
    server.play([flats], "c1-d1")
    expect(page.locator(".segment")).to_have_count(5)
    expect(page.locator("#problem")).to_be_hidden()


def test_opening_is_done_once_and_cancel_does_not_resign(visit, server):
    page = visit("/arena")
    lose_the_first_answer(page, "/api/games")
    page.route(re.compile("after="), lambda route: None)  # so the page does not hear of the guest
    game = open_game(page, "hesitant", opponent="anyone")
    assert len(accepted(server.get("games", name="hesitant"))["games"]) == 1
    accepted(server.post(f"games/{game['id']}/join", name="quick"))
    page.click("#cancel")
    expect(page.locator("#problem")).to_contain_text("just begun")
    expect(page.locator("h1")).to_have_text("Your move")
    page.unroute_all(behavior="ignoreErrors")


def test_a_large_grid_has_strong_and_a_review(visit):
    page = visit("/arena")
    page.select_option("#opponent", "perfect")
    page.fill("#size", "8")
    expect(page.locator("#no-table")).to_be_visible()
    page.locator("#size").press_sequentially("x1")
    expect(page.locator("#no-table")).to_be_hidden()
    expect(page.locator("#opponent")).to_have_value("perfect")
    open_game(page, "visitor", game="straight", size="8x8", opponent="strong")
    target(page, "a1-b1").click()
    expect(page.locator("#detail")).to_contain_text(re.compile("by estimate|an exact move"))
    page.on("dialog", lambda dialog: dialog.accept())
    page.route(re.compile("/review"), lambda route: route.abort(), times=1)
    page.click("#resign")
    expect(page.locator("#progress")).to_have_text("The server is not answering. Trying again.")
    expect(page.locator("#comment")).to_contain_text("Move 2")
    expect(page.locator("#review-card")).not_to_contain_text(re.compile("table|PB|/"))


def test_a_game_in_the_browser_outlives_a_restart(visit, serve, stocked):
    first = serve(stocked)
    flats = first.open()
    page = visit(f"{first.url}/arena/{flats['id']}")
    join(page, "guest")
    expect(page.locator("#detail")).to_contain_text("You play Steeps.")
    first.stop()
    expect(page.locator("#problem")).to_have_text("The server is not answering.")
    second = serve(stocked, first.port)
    second.play([flats], "b2-c2")
    target(page, "a3-a4").click()
    expect(page.locator("#problem")).to_be_hidden()
    assert second.game(flats, after=2)["position"] == "b2-c2 a3-a4"


def test_offline_a_move_is_seen_waiting_and_a_resignation_is_not_dropped(visit, server):
    steeps = server.open(side="steeps")
    page = visit(f"/arena/{steeps['id']}")
    join(page, "offline")
    expect(page.locator("h1")).to_have_text("Your move")
    page.on("dialog", lambda dialog: dialog.accept())
    page.context.set_offline(True)
    target(page, "b2-c2").click()
    expect(page.locator("#board .unsent")).to_have_count(1)
    page.click("#resign")
    expect(page.locator("#unsent")).to_have_text(
        re.compile("move b2-c2 is not.*resignation is not")
    )
    page.context.set_offline(False)
    expect(page.locator("h1")).to_have_text("You lost")
    expect(page.locator("#unsent")).to_be_hidden()
    ended = server.game(steeps)
    assert (ended["position"], ended["reason"]) == ("b2-c2", "resigned")


def test_a_game_whose_answer_never_came_is_found_again(visit, server):
    page = visit("/arena")

    def swallow(route):
        route.fetch()
        route.abort()

    page.route(re.compile("/api/games$"), swallow)
    page.fill("#name", "unanswered")
    page.click("#open")
    expect(page.locator("#refusal")).to_have_text("The server is not answering.")
    later = visit("/arena", beside=page)
    page.close()
    later.locator("#own").get_by_text("Return").click()
    expect(later.locator("#detail")).to_contain_text("Send this page's link")
    expect(later.locator("#cancel")).to_be_visible()


def test_a_refused_join_is_not_among_ones_own_games(visit, server):
    host = server.open("namesake")
    page = visit(f"/arena/{host['id']}")
    join(page, "namesake")
    expect(page.locator("#problem")).to_contain_text("Another seat has that name")
    page.goto("/arena")
    expect(page.locator("#waiting li").first).to_be_visible()
    expect(page.locator("#own-card")).to_be_hidden()
    page.fill("#name", "Perfect")
    page.click("#open")
    expect(page.locator("#refusal")).to_have_text("Name: That name belongs to a built-in player.")


def test_the_link_of_a_rematch_lets_the_invited_player_accept(visit, server):
    host = server.open("inviter")
    page = visit(f"/arena/{host['id']}")
    join(page, "invited")
    expect(page.locator("#detail")).to_contain_text("You play Steeps")
    accepted(server.post(f"games/{host['id']}/resign", host))
    rematch = accepted(server.post(f"games/{host['id']}/rematch", host))
    link = visit(f"/arena/{rematch['id']}", beside=page)
    page.close()
    link.reload()
    expect(link.locator("h1")).to_have_text("You are offered a rematch")
    link.click("#accept")
    expect(link.locator("h1")).to_have_text("Your move")


def test_a_waiting_game_warns_of_its_end_and_gives_the_reason(visit):
    page = visit("/arena")
    open_game(page, "patient")
    expect(page.locator("#expiry")).to_have_text(re.compile(r"cancelled in (10|\d):\d\d"))
    page.click("#cancel")
    expect(page.locator("#detail")).to_contain_text("A player cancelled it.")


def test_a_loss_among_three_names_the_winner_and_says_why_it_does_not_count(visit):
    page = visit("/arena")
    page.fill("#name", "idle")
    page.fill("#seconds", "1")
    page.select_option("#game", "slopes")
    for menu in ("#opponent", "#second-opponent"):
        page.select_option(menu, "random")
    page.click("#open")
    expect(page.locator("h1")).to_have_text("You lost")
    expect(page.locator("#detail")).to_contain_text(
        "Flats ran out of time. Slopes won. It does not count in the standings, because the loser "
        "ran out of time before their first move."
    )
