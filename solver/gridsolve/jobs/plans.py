"""Plans: TOML files that list what to solve and prove."""

import logging
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from gridsolve.core.ids import Options, Scope, Target
from gridsolve.core.parameters import as_params
from gridsolve.core.paths import expanded
from gridsolve.core.size import expand_sizes
from gridsolve.core.textfiles import decoded, open_file
from gridsolve.errors import BadInput
from gridsolve.games.registry import is_file
from gridsolve.inventory.selection import table_to_solve
from gridsolve.jobs.agendas import Job
from gridsolve.jobs.plan_fields import PlanFields, Prove, Solve, checked_fields
from gridsolve.jobs.proving import checked_request, provable_game
from gridsolve.jobs.running import run_job
from gridsolve.jobs.settings import Settings
from gridsolve.jobs.solving import Solved
from gridsolve.jobs.steps import Step
from gridsolve.runtime.progress import Report
from gridsolve.search.results import Proof, Request
from gridsolve.storage.place import Place

_LONGEST_PLAN = 1 << 20
_MOST_STEPS = 100_000
_MOST_KEY_PARTS = 16
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_LONG_DOTTED_KEY = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{{_MOST_KEY_PARTS}}}")
_MOST_DOTS_AND_BRACKETS = 100_000
_STRINGS_AND_COMMENTS = re.compile(
    r"""  "(?:[^"\\\n]|\\.)*"?  |  '[^'\n]*'?  |  \#.*  """, re.VERBOSE
)

_log = logging.getLogger(__name__)


class TomlPlan(NamedTuple):
    steps: list[Step]
    """Every solve, and then every proof."""
    settings: Settings
    store: str | None


def run_plan(
    path: Path, place: Place, given: Settings, asked: Request, report: Report | None
) -> Iterator[Solved | Proof]:
    """Check all of a plan now, and run it as the iterator is read.

    What is `given` overrides the plan's own settings, and what is `asked` is added to each proof.
    """
    plan = read_plan(path)
    settings = plan.settings.overridden_by(given)
    steps = [_also_asking(step, asked) for step in plan.steps]
    _warn_of_unused_options(Job(steps, settings), place, given, asked)
    return run_job(Job(steps, settings), replace(place, store=place.store or plan.store), report)


def read_plan(path: Path) -> TomlPlan:
    """Read and check a plan. Its paths count from its own folder."""
    written, folder = _read_toml(path), path.parent
    with _blaming(path):
        fields = checked_fields(written)
    steps: list[Step] = []
    for verb, entries in (("solve", fields.solve), ("prove", fields.prove)):
        for number, entry in enumerate(entries, 1):
            with _blaming(f"{path}, in [[{verb}]] number {number}"):
                if isinstance(entry, Solve):
                    steps += _solving_steps(entry, folder)
                elif isinstance(entry, Prove):
                    steps += _proving_steps(entry, folder)
            if len(steps) > _MOST_STEPS:
                raise BadInput(f"{path} has more than {_MOST_STEPS:,} grids, the limit for a plan.")
    if not steps:
        raise BadInput(f"{path} has no [[solve]] or [[prove]] entry.")
    with _blaming(path):
        return TomlPlan(steps, _settings_of(fields, folder), _store_of(fields, folder))


def _read_toml(path: Path) -> dict[str, Any]:
    with open_file(path) as file, decoded(file, path) as reader:
        text = reader.read(_LONGEST_PLAN + 1)
    if len(text) > _LONGEST_PLAN:
        raise BadInput(f"{path} is over 1 MiB, the limit for a plan.")
    # TOML reads 0x4 as the number 4, which here would be a size that nobody meant.
    if re.search(r"\b0x[0-9]", _STRINGS_AND_COMMENTS.sub("", text)):
        raise BadInput(f'{path}: a size goes in quotes, such as "4x5", and has no side of 0.')
    text = text.replace("\u00a0", " ").rstrip("\x1a")
    _refuse_costly_nesting(text, path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {str(error)[:200]}. {_hint(text)}") from None


def _refuse_costly_nesting(text: str, path: Path) -> None:
    """Refuse what would take tomllib too much memory or time.

    It takes a kilobyte for each table, and for a dotted key the square of the key's length.
    """
    if long_key := _LONG_DOTTED_KEY.search(text):
        line = text.count("\n", 0, long_key.start()) + 1
        raise BadInput(
            f"{path}: line {line} joins more than {_MOST_KEY_PARTS} names with dots. "
            "The keys of a plan are single words."
        )
    if sum(map(text.count, ".[{")) > _MOST_DOTS_AND_BRACKETS:
        raise BadInput(
            f"{path} has more than {_MOST_DOTS_AND_BRACKETS:,} dots and brackets, "
            "the limit for a plan."
        )


def _solving_steps(entry: Solve, folder: Path) -> list[Step]:
    game = _game_of(entry.game, folder)
    options, scope = (
        Options(entry.grundy, entry.misere, as_params(entry.set)),
        Scope(entry.start, entry.depth),
    )
    sizes = expand_sizes(entry.sizes)
    targets = [Target(game, size, options, scope, entry.encoding) for size in sizes]
    for target in targets:
        table_to_solve(Place.of(folder), target)  # Any place will do, since this only checks.
    return [Step("solve", target) for target in targets]


def _proving_steps(entry: Prove, folder: Path) -> list[Step]:
    game = _game_of(entry.game, folder)
    options = Options(entry.grundy, entry.misere, as_params(entry.set))
    targets = [Target(game, size, options) for size in expand_sizes(entry.sizes)]
    certificate = None
    if entry.certificate:
        if len(targets) > 1:
            raise BadInput("A certificate is for one size.")
        certificate = str(folder.absolute() / expanded(entry.certificate))
    request = Request(entry.position or "", entry.margin, entry.all_moves, certificate, entry.first)
    for target in targets:
        checked_request(provable_game(target), request)
    return [Step("prove", target, request) for target in targets]


def _game_of(written: str, folder: Path) -> str:
    return str(folder / expanded(written)) if is_file(written) else written


def _settings_of(fields: PlanFields, folder: Path) -> Settings:
    written = fields.model_dump(exclude={"solve", "prove"})
    if fields.out and "://" not in fields.out:
        written["out"] = folder / expanded(fields.out)
    return Settings.from_fields(written)


def _store_of(fields: PlanFields, folder: Path) -> str | None:
    if fields.store is None or "://" in fields.store:
        return fields.store
    return str(folder / expanded(fields.store))


def _also_asking(step: Step, asked: Request) -> Step:
    if step.verb != "prove":
        return step
    request = step.request._replace(
        margin=step.request.margin or bool(asked.margin),
        all_moves=step.request.all_moves or bool(asked.all_moves),
    )
    return replace(step, request=request)


def _warn_of_unused_options(job: Job, place: Place, given: Settings, asked: Request) -> None:
    """Tell the user of each option that they gave and that no step of the plan will use."""

    def warn(reason: str, options: dict[str, object]) -> None:
        for name, value in options.items():
            if value is not None and value is not False:
                _log.warning("--%s has no effect, since the plan %s.", name, reason)

    verbs = {step.verb for step in job.steps}
    of_samples: dict[str, object] = {"positions": given.export.positions, "seed": given.export.seed}
    if "prove" not in verbs:
        warn("has no [[prove]] entry", {"margin": asked.margin, "all-moves": asked.all_moves})
    if "solve" not in verbs:
        of_tables = {"force": given.force, "repair": given.repair}
        warn("has no [[solve]] entry", of_samples | of_tables)
    elif not job.settings.export.is_on:
        warn("is not exported", of_samples)
    if not job.settings.export.is_on:
        warn("is not exported", {"out": given.export.out, "license": given.export.license})


@contextmanager
def _blaming(where: object) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{where}: {error}") from None


def _hint(text: str) -> str:
    """Guess why a plan is not valid TOML, from the mistakes that people often make."""
    if re.search("(?m)^[^#\n]*[“”‘’]", text):
        return 'Use straight quotes (").'
    if "```" in text:
        return "Remove the lines with ```."
    if re.search(r"=\s*(True|False|TRUE|FALSE)\b", text):
        return "Write true and false in lower case."
    if "\\" in text:
        return "Write paths with /."
    return 'Text and sizes go in quotes, such as "4x5".'
