"""The data card: a catalog's README, with the YAML header that Hugging Face reads."""

import hashlib
import json
import os
import re
from pathlib import Path

from gridsolve.core.text import escaped
from gridsolve.datasets import licenses
from gridsolve.datasets.first_card import is_unedited_first_card
from gridsolve.datasets.manifest import Entry, Manifest

_SIGNATURE = re.compile(
    rb"\n# Perfect play in games on grids\r?\n\s+Exact values, computed by gridsolve "
)
_STAMP = "<!-- gridsolve rewrites this card unless it was edited: "
_CHOSEN_LICENSE = re.compile(r"The publisher of this catalog chose the licence `(.*?)`")
_DECODER = re.compile(r"<<decodes encoding (\d+) of (.*)>>\n")
_MOST_BYTES = 16 << 20
_EXAMPLE_STATES = 100_000


def is_card(path: Path) -> bool:
    return _SIGNATURE.search(_read(path)) is not None


def may_replace(path: Path, manifest: Manifest) -> bool:
    """Whether it is known to hold nothing of the user's. `manifest` lies beside it."""
    if not os.path.lexists(path) or (path.is_file() and not path.stat().st_size):
        return True
    card = _read(path).replace(b"\r\n", b"\n")
    body, mark, _ = card.rpartition(_STAMP.encode())
    if mark:
        return _stamped(body.decode(errors="replace")).encode() == card
    return is_unedited_first_card(card.decode(errors="replace"), manifest)


def chosen_license(path: Path) -> str | None:
    """The licence that a card says its publisher chose, in case the manifest is lost."""
    stated = _CHOSEN_LICENSE.search(_read(path).decode(errors="replace"))
    return stated[1] if stated and licenses.is_license(stated[1]) else None


def text(manifest: Manifest) -> str:
    card, entries = Path(__file__).with_name("card.md").read_text("utf-8"), manifest.tables
    with_outcome = sum(entry.outcome is not None for entry in entries)
    users_games = sorted({entry.key.game for entry in entries if entry.source})
    fields = {
        "license": manifest.license.lower() if licenses.is_license(manifest.license) else "other",
        "terms": _terms(manifest),
        "users_games": ", ".join(f"`{game}`" for game in users_games),
        "only_our_games": "" if users_games else "yes",
        "configs": _configs(entries),
        "grids": str(with_outcome),
        "outcomes": "yes" * bool(with_outcome),
        "tables": "\n".join(_row(entry) for entry in entries if entry.datasets - {"outcomes"}),
        "version": manifest.software,
    }
    if shown := _example([entry for entry in entries if not entry.min_ply], "positions"):
        fields["positions"] = f"positions/{shown.partition}/"
    if decoder := _DECODER.search(card):
        card, encoding, games = (
            card.replace(decoder[0], ""),
            int(decoder[1]),
            [f"game={g}" for g in decoder[2].split()],
        )
        readable = [e for e in entries if e.outcome and e.outcome.encoding == encoding]
        shown = _example(
            [entry for entry in readable if entry.partition.split("/")[0] in games], "states"
        )
        if shown and (outcome := shown.outcome):
            fields["decoded"] = (
                f'"{outcome.game}", {outcome.size.replace("x", ", ")}, {json.dumps("".join(outcome.winning_moves[:1]))}'
            )
    # A part between <<if NAME>> and <<end>> is left out where the catalog has nothing to show it with.
    card = re.sub(
        r"(?s)<<if (\w+)>>\n(.*?)<<end>>\n",
        lambda part: part[2] if fields.get(part[1]) else "",
        card,
    )
    return _stamped(re.sub(r"<<(\w+)>>", lambda name: fields[name[1]], card) + "\n")


def _read(path: Path) -> bytes:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return b""
    with path.open("rb") as file:
        return file.read(_MOST_BYTES)


def _stamped(card: str) -> str:
    checksum = hashlib.sha256(card.encode()).hexdigest()[:12]
    return f"{card}{_STAMP}{checksum} -->\n"


def _terms(manifest: Manifest) -> str:
    if manifest.chosen_license:
        return f"The publisher of this catalog chose the licence `{manifest.chosen_license}`."
    if manifest.license == licenses.UNKNOWN:
        return "No licence is stated. The publisher can state one with `--license NAME`."
    return f"{manifest.license}."


def _configs(entries: list[Entry]) -> str:
    """The first is what `load_dataset` gives when no name is asked for.

    They name each file, since a pattern would also match those that an update has replaced.
    """
    files: dict[str, list[str]] = {"outcomes": []}
    for entry in entries:
        grid = entry.partition.removeprefix("game=").replace("/size=", "-")
        for file in sorted(entry.files, key=lambda file: file.path):
            name = "outcomes" if file.dataset == "outcomes" else f"{file.dataset}-{grid}"
            files.setdefault(name, []).append(file.path)
    lines: list[str] = []
    for name, paths in files.items():
        if paths:
            default = [] if lines else ["  default: true"]
            lines += [
                f"- config_name: {name}",
                *default,
                "  data_files:",
                *(f"  - {path}" for path in paths),
            ]
    return "\n".join(lines)


def _row(entry: Entry) -> str:
    outcome, datasets = entry.outcome, ", ".join(sorted(entry.datasets - {"outcomes"}))
    table = (
        f"{outcome.states:,} | {outcome.encoding} | `{escaped(outcome.digest)}`"
        if outcome and outcome.digest
        else " | | "
    )
    return f"| `{entry.partition}` | {table} | {datasets} |"


def _example(entries: list[Entry], dataset: str) -> Entry | None:
    """The grid that the examples read: one that is neither trivial nor slow."""

    def distance(entry: Entry) -> int:
        return abs(((entry.outcome and entry.outcome.states) or 0) - _EXAMPLE_STATES)

    return min(
        (entry for entry in entries if dataset in entry.datasets), key=distance, default=None
    )
