"""Plays a series of Flats and Steeps in a gridsolve arena, sides alternating. Put your idea in
`choose_move`.

    python player.py SERVER NAME OPPONENT [GAMES] [RULES] [SIZE]

OPPONENT is strong, perfect, easy or random. For a match between two programs, one says `host` and
the other `join`.
"""

import json
import random
import secrets
import sys
import time
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

Json = dict[str, Any]


def choose_move(game: Json) -> str:
    """`game["position"]` holds the moves so far, such as "b2-c2 a3-a4"."""
    moves: list[str] = game["legal_moves"]
    return random.choice(moves)


class Refused(Exception):
    def __init__(self, error: HTTPError) -> None:
        super().__init__(json.load(error)["error"])
        self.status = error.code


def call(url: str, body: Json | None = None, token: str = "") -> Json:
    """A GET, or a POST if there is a body.

    It keeps trying for a minute, so a game outlives a server's restart.
    """
    headers = {"Content-Type": "application/json"} | (
        {"Authorization": f"Bearer {token}"} if token else {}
    )
    request = Request(url, None if body is None else json.dumps(body).encode(), headers)
    for _ in range(60):
        try:
            with urlopen(request, timeout=120) as response:
                return dict(json.load(response))
        except HTTPError as error:
            if error.code != 503:
                raise Refused(error) from None
        except (OSError, HTTPException):
            pass
        print(f"No answer from {url}. Trying again.", file=sys.stderr)
        time.sleep(1)
    sys.exit("The server is not answering.")


def join(games: str, name: str, rules: str, size: str) -> Json:
    """Take a seat in the first game of this kind that someone else opens."""
    print(f"Looking for a game of {rules} {size}.", file=sys.stderr)
    while True:
        for game in call(f"{games}?{urlencode({'game': rules, 'size': size})}")["games"]:
            try:
                return call(
                    f"{games}/{game['id']}/join", {"name": name, "token": secrets.token_hex()}
                )
            except Refused as refusal:
                if refusal.status not in (404, 409) or name in (
                    game[side] for side in game["sides"]
                ):
                    raise  # or else the seat has just gone
        time.sleep(0.2)


def play(games: str, seat: Json) -> Json:
    url, game = f"{games}/{seat['id']}", seat
    while game["status"] in ("waiting", "playing"):
        if game["to_move"] != seat["side"]:
            game = call(f"{url}?after={game['version']}")  # answers as soon as something happens
            continue
        try:
            game = call(f"{url}/moves", {"move": choose_move(game)}, seat["token"])
        except Refused as refusal:
            print(f"Refused: {refusal}", file=sys.stderr)
            game = call(f"{url}?after={game['version']}&wait=1")
    return game


def main(
    server: str,
    name: str,
    opponent: str,
    count: str = "2",
    rules: str = "articulated",
    size: str = "4x4",
) -> None:
    games, wins = f"{server.rstrip('/')}/api/games", 0
    for number in range(int(count)):
        if opponent == "join":
            seat = join(games, name, rules, size)
        else:
            new = {
                "name": name,
                "game": rules,
                "size": size,
                "side": ("flats", "steeps")[number % 2],
            }
            # With a token of our own, a request whose answer was lost is safe to send again.
            seat = call(
                games,
                new
                | {
                    "opponent": None if opponent == "host" else opponent,
                    "token": secrets.token_hex(),
                },
            )
        game = play(games, seat)
        wins += game["winner"] == seat["side"]
        result = (
            "cancelled"
            if game["winner"] is None
            else "won"
            if game["winner"] == seat["side"]
            else "lost"
        )
        print(f"{result} as {seat['side']}: {server.rstrip('/')}/arena/{game['id']}", flush=True)
    print(f"{name} won {wins} of {count}")


if __name__ == "__main__":
    if not 3 <= len(sys.argv[1:]) <= 6:
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except Refused as refusal:
        sys.exit(f"Refused: {refusal}")
    except KeyboardInterrupt:
        sys.exit(130)
