"""The data card: a catalog's README, with the YAML header that Hugging Face reads.

It is made from the template card.md. There `<<NAME>>` stands for a field, and a part between `<<if
NAME>>` and `<<end>>` is left out if that field is empty. The card ends with a stamp, a checksum of
the rest, so that a card which its publisher has edited is never overwritten.
"""

import hashlib
import json
import re
from pathlib import Path

from gridsolve.core.text import escaped
from gridsolve.datasets import licenses
from gridsolve.datasets.first_card import is_unedited_first_card
from gridsolve.datasets.homes.base import Home
from gridsolve.datasets.manifest import Entry, Manifest, game_folder_of

NAME = "README.md"
_SIGNATURE = re.compile(
    rb"\n# Perfect play in games on grids\r?\n\s+Exact values, computed by gridsolve "
)
_STAMP = "<!-- gridsolve rewrites this card unless it was edited: "
_CHOSEN_LICENSE = re.compile(r"The publisher of this catalog chose the licence `(.*?)`")
_DECODER = re.compile(r"<<decodes encoding (\d+) of (.*)>>\n")
_OPTIONAL_PART = re.compile(r"(?s)<<if (\w+)>>\n(.*?)<<end>>\n")
_FIELD = re.compile(r"<<(\w+)>>")
_MOST_BYTES = 16 << 20
_EXAMPLE_STATES = 100_000


def is_card(home: Home) -> bool:
    """Return whether a README is a data card of gridsolve, edited or not."""
    return _SIGNATURE.search(_read(home)) is not None


def may_replace(home: Home, manifest: Manifest) -> bool:
    """Return whether a card is known to hold nothing of the user's. `manifest` lies beside it."""
    if not home.has(NAME) or home.size(NAME) == 0:
        return True
    card = _read(home).replace(b"\r\n", b"\n")
    body, mark, _ = card.rpartition(_STAMP.encode())
    if mark:
        return _stamped(body.decode(errors="replace")).encode() == card
    return is_unedited_first_card(card.decode(errors="replace"), manifest)


def chosen_license(home: Home) -> str | None:
    """Return the licence that a card says its publisher chose, in case the manifest is lost."""
    stated = _CHOSEN_LICENSE.search(_read(home).decode(errors="replace"))
    return stated[1] if stated and licenses.is_license(stated[1]) else None


def text(manifest: Manifest) -> str:
    """Return the card of a catalog, with its stamp."""
    template = Path(__file__).with_name("card.md").read_text("utf-8")
    fields = _fields(manifest)
    if decoder := _DECODER.search(template):
        template = template.replace(decoder[0], "")
        fields["decoded"] = _decoder_arguments(manifest.tables, int(decoder[1]), decoder[2].split())
    kept = _OPTIONAL_PART.sub(lambda part: part[2] if fields.get(part[1]) else "", template)
    filled = _FIELD.sub(lambda field: str(fields[field[1]]), kept)
    return _stamped(filled + "\n")


def _fields(manifest: Manifest) -> dict[str, object]:
    """Return the values that the template names."""
    entries = manifest.tables
    outcome_count = sum(entry.outcome is not None for entry in entries)
    users_games = sorted({entry.key.game for entry in entries if entry.source})
    fields: dict[str, object] = {
        "license": manifest.license.lower() if licenses.is_license(manifest.license) else "other",
        "terms": _terms(manifest),
        "users_games": ", ".join(f"`{game}`" for game in users_games),
        "only_our_games": not users_games,
        "configs": _configs(entries),
        "grids": outcome_count,
        "outcomes": outcome_count > 0,
        "tables": "\n".join(_row(entry) for entry in entries if entry.datasets - {"outcomes"}),
        "version": manifest.software,
    }
    if example := _example([entry for entry in entries if not entry.min_ply], "positions"):
        fields["positions"] = f"positions/{example.partition}/"
    return fields


def _decoder_arguments(entries: list[Entry], encoding: int, games: list[str]) -> str:
    """Return the arguments with which the card calls its decoder of `states`, as Python text.

    The decoder reads one encoding of some games. The text is empty if there is no such table.
    """
    folders = [f"game={game}" for game in games]
    readable = [
        entry
        for entry in entries
        if entry.outcome and entry.outcome.encoding == encoding
        if game_folder_of(entry.partition) in folders
    ]
    example = _example(readable, "states")
    if example is None or example.outcome is None:
        return ""
    outcome = example.outcome
    sides = outcome.size.replace("x", ", ")
    position = outcome.winning_moves[0] if outcome.winning_moves else ""
    return f'"{outcome.game}", {sides}, {json.dumps(position)}'


def _read(home: Home) -> bytes:
    """Return the start of a card, or nothing if it cannot be read."""
    return home.read(NAME, _MOST_BYTES) or b""


def _stamped(card: str) -> str:
    checksum = hashlib.sha256(card.encode()).hexdigest()[:12]
    return f"{card}{_STAMP}{checksum} -->\n"


def _terms(manifest: Manifest) -> str:
    """Return the sentence that states the catalog's licence."""
    if manifest.chosen_license:
        return f"The publisher of this catalog chose the licence `{manifest.chosen_license}`."
    if manifest.license == licenses.UNKNOWN:
        return "No licence is stated. The publisher can state one with `--license NAME`."
    return f"{manifest.license}."


def _configs(entries: list[Entry]) -> str:
    """Return the YAML list of configurations, by whose names `load_dataset` chooses files.

    The first is the default. Each names its files one by one, since a pattern would also match
    those that an update has replaced.
    """
    files: dict[str, list[str]] = {"outcomes": []}
    for entry in entries:
        grid = entry.partition.removeprefix("game=").replace("/size=", "-")
        for file in sorted(entry.files, key=lambda file: file.path):
            name = "outcomes" if file.dataset == "outcomes" else f"{file.dataset}-{grid}"
            files.setdefault(name, []).append(file.path)
    lines: list[str] = []
    for name, paths in files.items():
        if not paths:
            continue
        is_first = not lines
        lines.append(f"- config_name: {name}")
        if is_first:
            lines.append("  default: true")
        lines.append("  data_files:")
        lines += [f"  - {path}" for path in paths]
    return "\n".join(lines)


def _row(entry: Entry) -> str:
    """Return an entry's row in the card's Markdown table."""
    outcome = entry.outcome
    about_table = " | | "
    if outcome and outcome.digest:
        about_table = f"{outcome.states:,} | {outcome.encoding} | `{escaped(outcome.digest)}`"
    datasets = ", ".join(sorted(entry.datasets - {"outcomes"}))
    return f"| `{entry.partition}` | {about_table} | {datasets} |"


def _example(entries: list[Entry], dataset: str) -> Entry | None:
    """Return the entry whose `dataset` the examples read: one neither trivial nor slow."""

    def distance(entry: Entry) -> int:
        states = entry.outcome.states if entry.outcome else None
        return abs((states or 0) - _EXAMPLE_STATES)

    return min(
        (entry for entry in entries if dataset in entry.datasets), key=distance, default=None
    )
