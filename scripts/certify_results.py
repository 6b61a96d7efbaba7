"""Certifies the winners of Straight and Articulated in results/, and marks those that pass.

    python scripts/certify_results.py --data DIR
        Make each certificate that is lacking, in DIR/certificates, and check all the others.
    python scripts/certify_results.py --data DIR --most-nodes inf
        Do that even for a grid whose proof took billions of nodes.

results/certificates gets the smallest files, as many as fit in 10 MB. The long grids of one side
and one orientation share a certificate, which has the pieces for all their lengths.
results/families.json lists the lengths that each of those proves.
"""

import json
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import gridsolve
from gridsolve.answers.outcomes import Outcome, sides_of
from gridsolve.core.size import Size
from gridsolve.datasets.catalog import updating
from gridsolve.datasets.export import export_outcome
from gridsolve.datasets.families import FAMILIES
from gridsolve.datasets.homes import home_at
from gridsolve.games.flats.certificates.parts import outline_of_cut
from gridsolve.games.flats.certificates.writer import Workshop, write_certificate
from gridsolve.games.flats.checker.checking import Conclusion, Options, check
from gridsolve.games.flats.checker.cuts import Cut
from gridsolve.games.flats.definitions import VARIANTS
from gridsolve.runtime import host
from gridsolve.runtime.budget import Resources
from gridsolve.runtime.progress import Meter

RESULTS = Path(__file__).parents[1] / "results"
MOST_BYTES = 10_000_000
_MORE_LENGTHS = 20
"""A family gets the pieces of this many lengths from its published one on, which serve for all."""


def main(
    data: Annotated[Path, typer.Option(help="Where the proofs and the certificates go.")],
    most_nodes: Annotated[float, typer.Option(help="Leave out proofs that took more.")] = 5e8,
    memory: Annotated[str | None, typer.Option(help="As for `gridsolve prove`.")] = None,
    results: Annotated[Path, typer.Option(help="The catalog to mark.")] = RESULTS,
) -> None:
    folder = data / "certificates"
    folder.mkdir(parents=True, exist_ok=True)
    for published in (results / "certificates").glob("*.txt"):
        shutil.copy(published, folder)

    for row in sorted(rows_of(results), key=effort_of):
        file = folder / f"{name_of(row)}.txt"
        if file.exists():
            conclusion = check(file.read_text(), Options(host.usable_cores()))
            accept(row, conclusion, results)
        elif (row.search_nodes or 0) > most_nodes:
            print(f"{row.game} {row.size} is left out.")
            continue
        elif row.method == "cuts":
            accept(row, certify_family(row, file, data, memory), results)
        else:
            proof = gridsolve.prove(row.game, row.size, certificate=file, data=data, memory=memory)
            if proof.winner != row.winner:
                raise SystemExit(f"{proof.headline} That is not the published winner.")
        print(f"{row.game} {row.size} has passed: {file.stat().st_size:,} bytes", flush=True)
        publish_smallest(folder, results / "certificates")
        if not row.certified:
            with updating(home_at(results)) as catalog:
                export_outcome(catalog, replace(row, certified=True))


def rows_of(results: Path) -> Iterator[Outcome]:
    with updating(home_at(results)) as catalog:
        outcomes = [entry.outcome for entry in catalog.manifest.tables if entry.outcome]
    for row in outcomes:
        has_usual_rules = not (row.misere or row.params or row.start)
        if row.game in ("straight", "articulated") and has_usual_rules:
            yield row


def effort_of(row: Outcome) -> float:
    """Order the grids roughly by their cost. Articulated is the harder game."""
    dots = 50 if row.method == "cuts" else Size(*sides_of(row.size)).cells
    return dots * (1.4 if row.game == "articulated" else 1)


def name_of(row: Outcome) -> str:
    return f"{row.game}-{family_of(row) if row.method == 'cuts' else row.size}"


def family_of(row: Outcome) -> str:
    rows, cols = sides_of(row.size)
    return f"{rows}xN" if cols >= rows else f"Nx{cols}"


def certify_family(row: Outcome, file: Path, data: Path, memory: str | None) -> Conclusion:
    size, pieces = Size(*sides_of(row.size)), []
    for more in range(_MORE_LENGTHS):
        is_wide = size.cols >= size.rows
        longer = Size(size.rows, size.cols + more) if is_wide else Size(size.rows + more, size.cols)
        pieces += gridsolve.prove(row.game, str(longer), data=data, memory=memory).pieces or ()

    def meter_for(phase: str, total: int, done: int) -> Meter:
        return Meter(None, file.stem, phase, total, done)

    workshop = Workshop(host.usable_cores(), Resources(memory=memory).budget // 2, meter_for)
    return write_certificate(file, outline_of_cut(VARIANTS[row.game], size, pieces), workshop)


def accept(row: Outcome, conclusion: Conclusion, results: Path) -> None:
    """Stop unless a certificate proves the published winner. List its family, if it has one."""
    if conclusion.claim != f"{row.game} {row.size}: {(row.winner or '').title()} wins.":
        raise SystemExit(f"{conclusion.claim} That is not the published row of {row.size}.")
    if conclusion.cut:
        file = results / FAMILIES
        families = json.loads(file.read_text()) if file.exists() else {}
        families.setdefault(row.game, {})[family_of(row)] = family_fields(conclusion.cut)
        file.write_text(json.dumps(families, indent=2, sort_keys=True) + "\n")


def family_fields(cut: Cut) -> dict[str, object]:
    """Return the fields of a `Family`, all but its size."""
    all_from = cut.all_from()
    if all_from is None:
        raise SystemExit(f"{cut.family_in_words()} That is not every N from some length on.")
    return {
        "winner": cut.winner.lower(),
        "all_from": all_from,
        "shorter": cut.won_below(all_from),
        "words": cut.family_in_words(),
    }


def publish_smallest(folder: Path, published: Path) -> None:
    published.mkdir(exist_ok=True)
    room = MOST_BYTES
    for file in sorted(folder.glob("*.txt"), key=lambda file: file.stat().st_size):
        room -= file.stat().st_size
        if room >= 0:
            shutil.copy(file, published)
        else:
            (published / file.name).unlink(missing_ok=True)


if __name__ == "__main__":
    typer.run(main)
