"""Keeps fifty arena games going, kills the server midway, and checks that no accepted move is lost.

Some players stall, vanish or send nonsense, and --visitors explore small and large grids meanwhile.
The script starts its own server on 127.0.0.1, with a temporary data directory. It prints one JSON
object, with the latency of /api/query under the load, and exits with 1 on any fault.
"""

import argparse
import asyncio
import json
import multiprocessing
import random
import secrets
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlencode

import httpx

Json = dict[str, Any]

GRIDS = [("articulated", "4x4"), ("straight", "4x4"), ("articulated", "8x8"), ("straight", "7x8")]
SOLVED_GRIDS = GRIDS[:2]
MANNERS = ["honest", "stalls", "nonsense", "vanishes", "built-in"]
NONSENSE = [
    b"",
    b"{",
    b"[]",
    b"\xff\xfe",
    b'{"move": 7}',
    b'{"move": "z9-z10"}',
    b'{"move": "a1-c3"}',
    b"x" * 5000,
]
QUERY_PAUSE_SECONDS, VISIT_PAUSE_SECONDS = 0.02, 2
RETRY_SECONDS, RETRIES = 0.25, 480


class Server:
    def __init__(self, data: str) -> None:
        self.data, self.url = data, "http://127.0.0.1:0"

    async def start(self) -> None:
        """On a free port the first time, and on the same one after that."""
        command = [
            "-m",
            "gridsolve",
            "serve",
            "--json",
            "--data",
            self.data,
            "--port",
            self.url.rpartition(":")[2],
        ]
        self.process = await asyncio.create_subprocess_exec(
            sys.executable, *command, stdout=asyncio.subprocess.PIPE
        )
        assert self.process.stdout
        self.url = json.loads(await self.process.stdout.readline())["url"]

    async def kill(self) -> None:
        if self.process.returncode is None:
            self.process.kill()
            await self.process.wait()


class Trial:
    def __init__(self, server: Server, options: argparse.Namespace) -> None:
        self.server, self.options, self.random = server, options, random.Random(options.seed)
        self.seen: dict[str, Json] = {}
        """The latest state of each game that the server has told anyone."""
        self.faults: list[str] = []
        self.latencies: list[float] = []
        self.counts: Counter[str] = Counter()
        self.visits: Counter[str] = Counter()

    def client(self) -> httpx.AsyncClient:
        # One for each player: a shared pool of a hundred connections would cost more than the
        # server does.
        return httpx.AsyncClient(
            base_url=f"{self.server.url}/api", timeout=300, trust_env=False, verify=False
        )

    async def send(
        self, client: httpx.AsyncClient, method: str, path: str, **options: Any
    ) -> httpx.Response:
        for _ in range(RETRIES):
            try:
                response = await client.request(method, path, **options)
            except httpx.TransportError:
                await asyncio.sleep(RETRY_SECONDS)
                continue
            if response.status_code >= 500 and path != "/position":
                self.faults.append(f"{method} {path} gave {response.status_code}")
            elif response.is_success and "version" in (game := response.json()):
                self.witness(game)
            return response
        raise TimeoutError("The server did not come back.")

    def witness(self, game: Json) -> None:
        older, newer = sorted(
            [self.seen.get(game["id"], game), game], key=lambda state: state["version"]
        )
        if not newer["position"].startswith(older["position"]) or older["winner"] not in (
            None,
            newer["winner"],
        ):
            self.faults.append(f"game {game['id']} changed its past")
        self.seen[game["id"]] = newer

    async def keep_a_game_going(self, number: int) -> None:
        manner = MANNERS[number % len(MANNERS)]
        async with self.client() as host, self.client() as guest:
            while True:
                rules, size = self.random.choice(GRIDS)
                new: Json = {"name": f"host {number}", "game": rules, "size": size}
                new |= {"seconds_per_move": self.options.clock, "token": secrets.token_urlsafe()}
                if manner == "built-in":
                    new["opponent"] = (
                        "perfect" if (rules, size) in SOLVED_GRIDS else self.options.built_in
                    )
                seat = (await self.send(host, "POST", "/games", json=new)).raise_for_status().json()
                players = [(host, seat, "honest")]
                if manner != "built-in":
                    joining = {"name": manner, "token": secrets.token_urlsafe()}
                    joined = await self.send(
                        guest, "POST", f"/games/{seat['id']}/join", json=joining
                    )
                    players.append((guest, joined.raise_for_status().json(), manner))
                await asyncio.gather(*(self.play(*player) for player in players))

    async def play(self, client: httpx.AsyncClient, seat: Json, manner: str) -> None:
        path, game = f"/games/{seat['id']}", seat
        headers = {"Authorization": f"Bearer {seat['token']}", "Content-Type": "application/json"}
        while game["status"] in ("waiting", "playing"):
            if game["to_move"] == seat["side"]:
                if manner == "vanishes" and self.random.random() < 0.4:
                    return
                if manner == "nonsense":
                    body = self.random.choice(NONSENSE)
                    if (
                        await self.send(
                            client, "POST", f"{path}/moves", content=body, headers=headers
                        )
                    ).is_success:
                        self.faults.append(f"{body[:40]!r} was accepted")
                    self.counts["nonsense_sent"] += 1
                longest = 1.3 * self.options.clock if manner == "stalls" else 2 * self.options.think
                await asyncio.sleep(self.random.uniform(0, longest))
                move = {"move": self.random.choice(game["legal_moves"])}
                response = await self.send(
                    client, "POST", f"{path}/moves", json=move, headers=headers
                )
                self.counts["moves_accepted" if response.is_success else "moves_refused"] += 1
            response = await self.send(client, "GET", path, params={"after": game["version"]})
            game = response.raise_for_status().json()

    async def visit(self, number: int) -> None:
        """As the explorer does: look a position up, search if that leaves any of it open, and play
        on.
        """
        rules, size = GRIDS[number % len(GRIDS)]
        headers, position = (
            {"X-Forwarded-For": f"127.0.1.{number % 250}"},
            "",
        )  # as a proxy tells visitors apart
        async with self.client() as client:
            while True:
                await asyncio.sleep(self.random.uniform(0, 2 * VISIT_PAUSE_SECONDS))
                for seconds in (0, 1):
                    asked = {"game": rules, "size": size, "position": position, "seconds": seconds}
                    response = await self.send(
                        client, "GET", "/position", params=asked, headers=headers
                    )
                    self.visits[f"{'search' if seconds else 'lookup'} {response.status_code}"] += 1
                    if not seconds:
                        shown = response.raise_for_status().json()
                    if shown["complete"]:
                        break
                position = self.random.choice(shown["moves"])["position"] if shown["moves"] else ""

    async def time_queries(self, timer: Executor) -> None:
        while True:
            rules, size = self.random.choice(SOLVED_GRIDS)
            games = [
                game for game in self.seen.values() if (game["game"], game["size"]) == (rules, size)
            ]
            moves = self.random.choice(games)["position"].split() if games else []
            query = {
                "game": rules,
                "size": size,
                "position": " ".join(moves[: self.random.randint(0, len(moves))]),
            }
            if timing := await asyncio.wrap_future(
                timer.submit(timed_query, self.server.url, query)
            ):
                status, milliseconds = timing
                self.latencies.append(milliseconds)
                if status != 200:
                    self.faults.append(f"the query {query} gave {status}")
            await asyncio.sleep(QUERY_PAUSE_SECONDS)

    async def half_of_the_load(self) -> None:
        """On a slow machine it lasts until there is a move for each game, and a query."""
        moves, queries = self.counts["moves_accepted"] + self.options.games, len(self.latencies) + 1
        await asyncio.sleep(self.options.seconds / 2)
        async with asyncio.timeout(RETRIES * RETRY_SECONDS):
            while self.counts["moves_accepted"] < moves or len(self.latencies) < queries:
                await asyncio.sleep(RETRY_SECONDS)

    async def audit(self, client: httpx.AsyncClient) -> None:
        """Everything that anyone was told must still be so."""
        for id, told in list(self.seen.items()):
            response = await self.send(client, "GET", f"/games/{id}")
            stored: Json = (
                response.json() if response.is_success else {"position": "", "version": -1}
            )
            self.counts["moves_lost"] += max(
                0, len(told["position"].split()) - len(stored["position"].split())
            )
            if stored["version"] < told["version"]:
                self.faults.append(
                    f"game {id} went back from version {told['version']} to {stored['version']}"
                )

    async def run(self, timer: Executor) -> Json:
        async with self.client() as client:
            for rules, size in SOLVED_GRIDS:  # so that no solve competes with the load
                (
                    await client.get("/query", params={"game": rules, "size": size})
                ).raise_for_status()
            for rules, size in GRIDS[2:] * bool(self.options.visitors):  # nor any compiling
                (
                    await client.get(
                        "/position", params={"game": rules, "size": size, "seconds": 0.1}
                    )
                ).raise_for_status()
            async with asyncio.TaskGroup() as group:
                load = [
                    group.create_task(self.keep_a_game_going(number))
                    for number in range(self.options.games)
                ]
                load += [
                    group.create_task(self.visit(number)) for number in range(self.options.visitors)
                ]
                load.append(group.create_task(self.time_queries(timer)))
                await self.half_of_the_load()
                await self.server.kill()
                self.counts["open_at_kill"] = sum(
                    game["winner"] is None for game in self.seen.values()
                )
                self.counts["moves_before_kill"] = self.counts["moves_accepted"]
                await self.server.start()
                await self.audit(client)
                await self.half_of_the_load()
                while running := [
                    task for task in load if task.cancel()
                ]:  # httpx can swallow one cancellation
                    await asyncio.wait(running, timeout=RETRY_SECONDS)
            await self.audit(client)
        endings = Counter(game["reason"] or "unfinished" for game in self.seen.values())
        report = {
            "games_at_once": self.options.games,
            "games": len(self.seen),
            "endings": endings,
            **self.counts,
        }
        report |= {"visits": self.visits}
        return report | {
            "queries": len(self.latencies),
            "query_ms": summary(self.latencies),
            "faults": self.faults,
        }


def timed_query(url: str, query: Json) -> tuple[int, float] | None:
    """Status and milliseconds, or None while the server is down.

    It has its own process, so no player delays it.
    """
    began = time.perf_counter()
    try:
        with closing(HTTPConnection(url.removeprefix("http://"), timeout=300)) as connection:
            connection.request("GET", f"/api/query?{urlencode(query)}")
            response = connection.getresponse()
            response.read()
    except (OSError, HTTPException):
        return None
    return response.status, 1000 * (time.perf_counter() - began)


def summary(values: list[float]) -> dict[str, float]:
    if len(values) < 2:
        return {}
    cuts = statistics.quantiles(values, n=100, method="inclusive")
    figures = {"median": cuts[49], "p95": cuts[94], "p99": cuts[98], "max": max(values)}
    return {name: round(figure, 1) for name, figure in figures.items()}


async def main(options: argparse.Namespace) -> int:
    timer = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with timer, tempfile.TemporaryDirectory(prefix="gridsolve-load-") as data:
        server = Server(data)
        await server.start()
        try:
            report = await Trial(server, options).run(timer)
        finally:
            await server.kill()
    print(json.dumps(report))
    return 1 if report["faults"] else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--games", type=int, default=50, help="games at once")
    parser.add_argument("--visitors", type=int, default=0, help="people in the explorer")
    parser.add_argument("--built-in", default="strong", help="the opponent on large grids")
    parser.add_argument(
        "--seconds", type=float, default=60, help="length of the load, not counting the restart"
    )
    parser.add_argument("--clock", type=int, default=5, help="seconds allowed for a move")
    parser.add_argument(
        "--think", type=float, default=0.25, help="mean seconds that an honest player takes"
    )
    parser.add_argument("--seed", type=int, default=0, help="of the players' choices")
    sys.exit(asyncio.run(main(parser.parse_args())))
