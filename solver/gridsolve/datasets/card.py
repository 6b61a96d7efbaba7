"""The data card: a catalog's README, with the YAML header that Hugging Face reads."""

from pathlib import Path

from gridsolve.datasets.manifest import Manifest, partition


def text(manifest: Manifest) -> str:
    configs = {"outcomes": "outcomes/*/*/*.parquet"}
    rows = []
    for entry in manifest.tables:
        outcome = entry.outcome
        datasets = sorted({file.dataset for file in entry.files} - {"outcomes"})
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
    card = Path(__file__).with_name("card.md").read_text("utf-8")
    for name, value in fields.items():
        card = card.replace(f"<<{name}>>", value)
    return card
