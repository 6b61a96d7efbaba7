"""Tells whether a data card of gridsolve 1.0, which has no checksum, was edited.

What that version filled in follows from the manifest. With those parts taken out again, an unedited
card is one of a few known texts.
"""

import hashlib

from gridsolve.answers.outcomes import Outcome
from gridsolve.datasets.manifest import Manifest

_TEMPLATES = {
    "fe42780c9ee8d649",
    "8c6a2e4a3573ddfa",
    "b399d2b2eed42df7",
    "96f8b9f01a67fee6",
    "38e7b8373e1581a1",
}
"""The hashes of its template, with each choice of the optional parts."""


def is_unedited_first_card(card: str, manifest: Manifest) -> bool:
    for text, placeholder in _placeholders(manifest).items():
        if text:
            card = card.replace(text, placeholder, 1)
    return hashlib.sha256(card.encode()).hexdigest()[:16] in _TEMPLATES


def _placeholders(manifest: Manifest) -> dict[str, str]:
    """Return each text that gridsolve 1.0 may have filled in, with the placeholder it replaced."""
    configs = ["- config_name: outcomes\n  data_files: outcomes/*/*/*.parquet"]
    rows = []
    examples = {}
    for entry in manifest.tables:
        outcome = entry.outcome
        datasets = sorted(entry.datasets - {"outcomes"})
        if not outcome or not datasets:
            continue
        game, size = outcome.game, outcome.size
        for dataset in datasets:
            files = f"{dataset}/{entry.partition}/*.parquet"
            configs.append(f"- config_name: {dataset}-{game}-{size}\n  data_files: {files}")
        about_table = f"{outcome.states or 0:,} | `{outcome.digest}`"
        rows.append(f"| {game} | {size} | {about_table} | {', '.join(datasets)} |")
        examples[f'"positions/{entry.partition}/"'] = '"<<positions>>/"'
        examples[f'"positions/{entry.partition}"'] = '"<<positions>>"'
        examples[f"margin({_decoded_example(outcome)})"] = "margin(<<decoded>>)"

    filled_in = {
        "\n".join(configs): "<<configs>>",
        "\n".join(rows): "<<tables>>",
        f"catalog: {len(manifest.tables)}.": "catalog: <<grids>>.",
        f"gridsolve {manifest.software},": "gridsolve <<version>>,",
        f"Version {manifest.software}": "Version <<version>>",
    }
    return filled_in | examples


def _decoded_example(outcome: Outcome) -> str:
    """Return the arguments with which that version's card called its decoder."""
    if outcome.size == "4x4":
        position = "b2-c2 a3-a4"
    elif outcome.size.endswith("x1"):
        position = ""
    else:
        position = "a1-b1"
    return f'"{outcome.game}", {outcome.size.replace("x", ", ")}, "{position}"'
