"""The data card: a catalog's README, with the YAML header that Hugging Face reads."""

import hashlib
import os
import re
from pathlib import Path

from gridsolve.datasets.manifest import Entry, Manifest

_SIGNATURE = re.compile(rb"\n# Perfect play in games on grids\r?\n\s+Exact values, computed by gridsolve ")
_CHECKSUM = re.compile(rb"<!-- gridsolve rewrites this card unless it was edited: ([0-9a-f]+) -->")
_DECODER = re.compile(r"<<decodes encoding (\d+) of (.*)>>\n")
_MOST_BYTES = 16 << 20
_EXAMPLE_STATES = 100_000


def is_card(path: Path) -> bool:
    return _SIGNATURE.search(_read(path)) is not None


def may_replace(path: Path) -> bool:
    """Whether it holds nothing of the user's. The cards of gridsolve 1.0 have no checksum."""
    if not os.path.lexists(path) or (path.is_file() and not path.stat().st_size):
        return True
    card = _read(path).replace(b"\r\n", b"\n")
    if stamp := _CHECKSUM.search(card):
        return _stamped(card[: stamp.start()].decode(errors="replace")).encode() == card
    return is_card(path)


def text(manifest: Manifest) -> str:
    card, entries = Path(__file__).with_name("card.md").read_text("utf-8"), manifest.tables
    with_outcome = sum(entry.outcome is not None for entry in entries)
    fields = {
        "configs": _configs(entries),
        "grids": str(with_outcome),
        "outcomes": "yes" * bool(with_outcome),
        "tables": "\n".join(_row(entry) for entry in entries if entry.datasets - {"outcomes"}),
        "version": manifest.software,
    }
    if shown := _example([entry for entry in entries if not entry.min_ply], "positions"):
        fields["positions"] = f"positions/{shown.partition}"
    if decoder := _DECODER.search(card):
        card, encoding, games = card.replace(decoder[0], ""), int(decoder[1]), [f"game={g}" for g in decoder[2].split()]
        readable = [e for e in entries if e.outcome and e.outcome.encoding == encoding]
        shown = _example([entry for entry in readable if entry.partition.split("/")[0] in games], "states")
        if shown and (outcome := shown.outcome):
            fields["decoded"] = (
                f'"{outcome.game}", {outcome.size.replace("x", ", ")}, "{"".join(outcome.winning_moves[:1])}"'
            )
    # A part between <<if NAME>> and <<end>> is left out where the catalog has nothing to show it with.
    card = re.sub(r"(?s)<<if (\w+)>>\n(.*?)<<end>>\n", lambda part: part[2] if fields.get(part[1]) else "", card)
    return _stamped(re.sub(r"<<(\w+)>>", lambda name: fields[name[1]], card) + "\n")


def _read(path: Path) -> bytes:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return b""
    with path.open("rb") as file:
        return file.read(_MOST_BYTES)


def _stamped(card: str) -> str:
    checksum = hashlib.sha256(card.encode()).hexdigest()[:12]
    return f"{card}<!-- gridsolve rewrites this card unless it was edited: {checksum} -->\n"


def _configs(entries: list[Entry]) -> str:
    """The first is what `load_dataset` gives when no name is asked for."""
    configs = {"outcomes": "outcomes/*/*/*.parquet"} if any(entry.outcome for entry in entries) else {}
    for entry in entries:
        grid = "-".join(part.partition("=")[2] for part in entry.partition.split("/"))
        for dataset in sorted(entry.datasets - {"outcomes"}):
            configs[f"{dataset}-{grid}"] = f"{dataset}/{entry.partition}/*.parquet"
    lines = [f"- config_name: {name}\n  data_files: {files}" for name, files in configs.items()]
    return "\n".join([*(f"{first}\n  default: true" for first in lines[:1]), *lines[1:]])


def _row(entry: Entry) -> str:
    outcome, datasets = entry.outcome, ", ".join(sorted(entry.datasets - {"outcomes"}))
    table = f"{outcome.states:,} | {outcome.encoding} | `{outcome.digest}`" if outcome and outcome.digest else " | | "
    return f"| `{entry.partition}` | {table} | {datasets} |"


def _example(entries: list[Entry], dataset: str) -> Entry | None:
    """The grid that the examples read: one that is neither trivial nor slow."""

    def distance(entry: Entry) -> int:
        return abs(((entry.outcome and entry.outcome.states) or 0) - _EXAMPLE_STATES)

    return min((entry for entry in entries if dataset in entry.datasets), key=distance, default=None)
