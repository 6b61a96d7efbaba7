"""Makes a sample of each thing that gridsolve stores, and notes what it must answer from them."""

import json
import shutil
import tempfile
from contextlib import closing
from pathlib import Path
from unittest import mock

import gridsolve
from gridsolve.search import splitting
from gridsolve.tables.cycles import checkpoints
from tests.released.promised import promised
from tests.support.interrupting import stop_after, stop_proof
from tests.web.support import Server

# Each is a game, a size, what else names its table, and a position.
TABLES = [
    ("straight", "4x4", {}, "b2-c2 a3-a4"),
    ("articulated", "3x4", {}, "b2-c2 a1-b1"),
    (
        "articulated",
        "7x7",
        {"start": "#######/#######/#######/#######/FF..###/....###/S...### flats"},
        None,
    ),
    ("straight", "5x5", {"depth": 1}, ""),
    ("straight", "3x4", {"misere": True}, "a1-b1"),
    ("articulated", "3x3", {"params": {"compensation": False}}, "a1-b1"),
    ("diagonal", "3x3", {}, "a1-b1"),
    ("slopes", "3x4", {}, "a1-b1 d1-d2"),
    ("articulated-slopes", "3x3", {}, "a1-b1"),
    ("connect4", "3x4", {}, ""),
    ("connect4", "3x3", {"params": {"line": 3}}, "2"),
    ("cram", "3x4", {"grundy": True}, ""),
    ("domineering", "4x4", {"depth": 1}, ""),
    ("quixo", "3x3", {}, ""),
]
# Each is a game, a size, an encoding, and the tasks that were done.
INTERRUPTED = [
    ("articulated", "4x4", 2, 6),
    ("domineering", "4x5", 4, 30),
    ("slopes", "4x4", None, 3),
    ("straight", "4x5", 2, 1),
]
# After 160 tasks, this solve is in the middle of a depth, and has a checkpoint.
INTERRUPTED_WITH_CYCLES = "quixo", "3x3", 2, 160
# Each is a game, a size, and the question.
PROOFS = [
    ("straight", "5x7", {"margin": True}),
    ("straight", "4x4", {"misere": True}),
    ("articulated", "5x5", {"params": {"compensation": False}}),
    ("articulated", "3x200", {}),
    ("diagonal", "4x4", {"margin": True}),
    ("connect4", "4x4", {"position": "2", "all_moves": True}),
    ("cram", "4x5", {"grundy": True}),
    ("domineering", "5x5", {"first": "horizontal"}),
]
# Each is a game, a size, and the nodes that were searched.
INTERRUPTED_PROOFS = [("domineering", "6x7", 2000), ("straight", "7x7", 2000)]
CERTIFICATES = {
    "winner": ("articulated", "5x5", {}),
    "margin": ("straight", "5x5", {"margin": True}),
    "diagram": ("articulated", "4x5", {"position": "#..../.FF../...../S...# flats"}),
    "cuts": ("straight", "3x100", {}),
}


def finished_table(game, size, options, position, **where):
    is_compact = game in ("straight", "articulated") and not options
    solved = gridsolve.solve(game, size, **options, encoding=2 if is_compact else None, **where)
    table = gridsolve.open_table(
        game, size, **options, data=where["data"], store=where.get("store")
    )
    answer = table.query(options["start"] if position is None else position)
    return {
        "game": game,
        "size": size,
        "options": options,
        "digest": solved.digest,
        "answer": promised(gridsolve.to_json(answer)),
    }


def interrupted_table(game, size, encoding, tasks, **where):
    """What it must resume to is taken from an uninterrupted solve."""
    with mock.patch.multiple(checkpoints, LEAST_SECONDS=0, WORK_PER_CHECKPOINT=0):
        stop_after(tasks, game, size, encoding=encoding, workers=1, **where)
    with tempfile.TemporaryDirectory() as uninterrupted:
        solved = gridsolve.solve(game, size, encoding=encoding, data=uninterrupted, export=False)
    return promised(gridsolve.to_json(solved))


def finished_proof(game, size, options, **where):
    proof = gridsolve.prove(game, size, **options, **where)
    return {"options": options, "proof": promised(gridsolve.to_json(proof))}


def interrupted_proof(game, size, nodes, **where):
    with mock.patch.object(splitting, "NODES_PER_TASK", 200):
        stop_proof(game, size, nodes=nodes, **where)
    assert gridsolve.status(game, size, **where)[0].state == "interrupted"
    with tempfile.TemporaryDirectory() as uninterrupted:
        return promised(gridsolve.to_json(gridsolve.prove(game, size, data=uninterrupted)))


def data_directory(data, catalog):
    tables = [finished_table(*table, data=data, out=catalog, positions=20) for table in TABLES]
    resumed = [interrupted_table(*run, data=data) for run in INTERRUPTED]
    resumed += [interrupted_proof(*run, data=data) for run in INTERRUPTED_PROOFS]
    proofs = [finished_proof(*question, data=data) for question in PROOFS]
    gridsolve.export("straight", "5x7", data=data, out=catalog)
    return {"tables": tables, "resumed": resumed, "proofs": proofs}


def shared_store(store):
    with tempfile.TemporaryDirectory() as elsewhere:
        where = {"data": elsewhere, "store": store}
        return {
            "tables": [finished_table(*TABLES[0], **where, export=False)],
            "resumed": [
                interrupted_table(*INTERRUPTED[0], **where),
                interrupted_table(*INTERRUPTED_WITH_CYCLES, **where),
                interrupted_proof(*INTERRUPTED_PROOFS[-1], **where),
            ],
            "proofs": [finished_proof(*PROOFS[0], **where)],
        }


def certificates(folder, data):
    """Returns the claim of each file. The data directory marks the grids as certified."""
    folder.mkdir()
    claims = {}
    for name, (game, size, options) in CERTIFICATES.items():
        file = folder / f"{name}.txt"
        gridsolve.prove(game, size, **options, certificate=file, data=data)
        claims[file.name] = file.read_text().splitlines()[1].removeprefix("claim ")
    return claims


def arena_games(folder):
    with tempfile.TemporaryDirectory() as data, closing(Server(Path(data))) as server:
        playing, ended = server.pair(), server.pair("winner", game="straight", size="2x2")
        changed = server.pair("strict", size="3x3", set=["compensation=false"])
        games = [
            server.play(playing, "b2-c2"),
            server.play(ended, "a1-b1"),
            server.play(changed, "a1-b1"),
        ]
        server.stop(2)
        shutil.copytree(Path(data, "arena"), folder)
    kept = "id", "game", "size", "set", "position", "status", "winner", "flats", "steeps"
    return {
        "games": [{name: game[name] for name in kept} for game in games],
        "steeps_token": playing[1]["token"],
    }


def stored_data(folder):
    expected = data_directory(folder / "data", folder / "catalog") | {
        "store": shared_store(str(folder / "store")),
        "certificates": certificates(folder / "certificates", folder / "data"),
        "arena": arena_games(folder / "arena"),
    }
    assert [*folder.glob("store/shards/*/checkpoints/*")]
    (folder / "expected.json").write_text(json.dumps(expected, indent=1))
