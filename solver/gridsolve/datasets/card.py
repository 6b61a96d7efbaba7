"""The data card: a catalog's README, with the YAML header that Hugging Face reads."""

import re
from pathlib import Path

from gridsolve.datasets.manifest import Entry, Manifest, partition

_DECODED = "straight", "articulated"


def text(manifest: Manifest) -> str:
    configs = {"outcomes": "outcomes/*/*/*.parquet"}
    rows = []
    for entry in manifest.tables:
        outcome = entry.outcome
        datasets = sorted(entry.datasets - {"outcomes"})
        for dataset in datasets:
            configs[f"{dataset}-{outcome.game}-{outcome.size}"] = (
                f"{dataset}/{partition(outcome.game, outcome.size)}/*.parquet"
            )
        if datasets:
            rows.append(
                f"| {outcome.game} | {outcome.size} | {outcome.states:,} | `{outcome.digest}` | {', '.join(datasets)} |"
            )
    fields = {
        "configs": "\n".join(f"- config_name: {name}\n  data_files: {files}" for name, files in configs.items()),
        "grids": str(len(manifest.tables)),
        "tables": "\n".join(rows),
        "version": manifest.software,
    }
    if shown := _example(manifest.tables, "positions"):
        fields["positions"] = f"positions/{partition(shown.outcome.game, shown.outcome.size)}"
    if shown := _example([entry for entry in manifest.tables if entry.outcome.game in _DECODED], "states"):
        game, size = shown.outcome.game, shown.outcome.size
        position = "b2-c2 a3-a4" if size == "4x4" else "a1-b1" if not size.endswith("x1") else ""
        fields["decoded"] = f'"{game}", {size.replace("x", ", ")}, "{position}"'
    card = Path(__file__).with_name("card.md").read_text("utf-8")
    # A part between <<if NAME>> and <<end>> is left out where the catalog has nothing to show it with.
    card = re.sub(r"(?s)<<if (\w+)>>\n(.*?)<<end>>\n", lambda part: part[2] if fields.get(part[1]) else "", card)
    return re.sub(r"<<(\w+)>>", lambda name: fields[name[1]], card)


def _example(entries: list[Entry], dataset: str) -> Entry | None:
    """The grid that the examples read: Articulated 4x4, or else the table that is nearest to it in size."""

    def distance(entry: Entry) -> tuple[bool, int]:
        outcome = entry.outcome
        return (outcome.game, outcome.size) != ("articulated", "4x4"), abs((outcome.states or 0) - 100_000)

    return min((entry for entry in entries if dataset in entry.datasets), key=distance, default=None)
