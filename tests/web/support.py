"""Real servers on 127.0.0.1, and short ways to talk to them."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import pytest

ROOT = Path(__file__).parents[2]
PATIENCE = 300

_WITH_LIMITS = """
import json, pathlib, sys
from gridsolve.web.limits import Limits
from gridsolve.web.server import run
announce = lambda url: print(json.dumps({"url": url}), flush=True)
limits = Limits(**json.loads(sys.argv[3]))
run(pathlib.Path(sys.argv[1]), "127.0.0.1", int(sys.argv[2]), announce, limits)
"""


def program(name):
    """A program on PATH. CI must have it."""
    if path := shutil.which(name):
        return path
    (pytest.fail if "CI" in os.environ else pytest.skip)(f"{name} is not on PATH")


def refused(response, status):
    """The reason for a refusal with this status."""
    assert response.status_code == status, response.text
    assert list(response.json()) == ["error"]
    return response.json()["error"]


def accepted(response):
    assert response.is_success, response.text
    return response.json()


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


class Server:
    """`gridsolve serve`, or the same with some limits changed."""

    def __init__(self, data, port=0, options=(), prefix=(), **limits):
        self.data, self._log = data, tempfile.TemporaryFile("a+")  # noqa: SIM115
        command = ["-m", "gridsolve", "serve", "--json", "--data", data, "--port", port]
        command += ["--no-precompile", *options]
        command = ["-c", _WITH_LIMITS, data, port, json.dumps(limits)] if limits else command
        command = [*prefix, sys.executable, *map(str, command)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=self._log)
        announced = self.process.stdout.readline()
        assert announced, self.log
        self.url = json.loads(announced)["url"]
        self.port = int(self.url.rpartition(":")[2])
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False)

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    def stop(self, number=signal.SIGKILL):
        self.process.send_signal(number)
        return self.process.wait(PATIENCE)

    def close(self):
        self.stop()
        log = self.log
        for resource in (self.http, self.process.stdout, self._log):
            resource.close()
        assert "Traceback" not in log, log

    def get(self, path, **params):
        return self.http.get(f"/api/{path}", params=params)

    def post(self, path, seat=None, **body):
        headers = {"Authorization": f"Bearer {seat['token']}"} if seat else {}
        return self.http.post(f"/api/{path}", json=body, headers=headers)

    def query(self, game, size, position=""):
        return self.get("query", game=game, size=size, position=position)

    def open(self, name="host", **settings):
        return accepted(self.post("games", name=name, **{"seconds_per_move": 3600} | settings))

    def position(self, game, size, position="", **params):
        return accepted(self.get("position", game=game, size=size, position=position, **params))

    def pair(self, flats="host", steeps="guest", **settings):
        """Both seats of a game that has begun."""
        first = self.open(flats, **settings)
        return first, accepted(self.post(f"games/{first['id']}/join", name=steeps))

    def move(self, seat, move):
        return self.post(f"games/{seat['id']}/moves", seat, move=move)

    def play(self, seats, moves):
        return [
            accepted(self.move(seats[turn % len(seats)], move))
            for turn, move in enumerate(moves.split())
        ][-1]

    def game(self, seat, **params):
        return accepted(self.get(f"games/{seat['id']}", **params))

    def play_out(self, seat, choose):
        """Play one seat until the game ends."""
        game = seat
        while game["status"] != "finished":
            mine = game["to_move"] == seat["side"]
            game = (
                accepted(self.move(seat, choose(game)))
                if mine
                else self.game(seat, after=game["version"])
            )
        return game
