"""Plans: TOML files that list what to solve and prove."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gridsolve.api.proving import checked_request, provable
from gridsolve.core.paths import expanded
from gridsolve.core.size import expand_sizes
from gridsolve.core.textfiles import decoded, open_file
from gridsolve.errors import BadInput
from gridsolve.games.registry import is_file
from gridsolve.jobs.plan_fields import Grids, checked_fields
from gridsolve.jobs.settings import Settings
from gridsolve.jobs.steps import Step
from gridsolve.storage.directory import DataDirectory

_LONGEST_PLAN = 1 << 20
_MOST_STEPS = 100_000
_MOST_KEY_PARTS = 16
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_LONG_DOTTED_KEY = re.compile(rf"(?:\.[ \t]*+{_KEY_PART}[ \t]*+){{{_MOST_KEY_PARTS}}}")
_MOST_DOTS_AND_BRACKETS = 100_000
_STRINGS_AND_COMMENTS = re.compile(
    r"""  "(?:[^"\\\n]|\\.)*"?  |  '[^'\n]*'?  |  \#.*  """, re.VERBOSE
)


def read_plan(path: Path) -> tuple[dict[str, Any], list[Step]]:
    """The settings, and the steps: every solve, then every proof. Paths count from the plan's own folder."""
    written = _read_toml(path)
    with _blaming(path):
        fields = checked_fields(written)
    steps = []
    for verb, entries in (("solve", fields.solve), ("prove", fields.prove)):
        for number, entry in enumerate(entries, 1):
            with _blaming(f"{path}, in [[{verb}]] number {number}"):
                steps += [
                    _checked(step, path.parent) for step in _steps_of(verb, entry, path.parent)
                ]
            if len(steps) > _MOST_STEPS:
                raise BadInput(f"{path} has more than {_MOST_STEPS:,} grids, the limit for a plan.")
    if not steps:
        raise BadInput(f"{path} has no [[solve]] or [[prove]] entry.")
    settings = fields.model_dump(exclude_unset=True, exclude={"solve", "prove"})
    with _blaming(path):
        if fields.out:
            settings["out"] = path.parent / expanded(fields.out)
        if fields.store and "://" not in fields.store:
            settings["store"] = str(path.parent / expanded(fields.store))
        Settings().overridden(**{key: value for key, value in settings.items() if key != "store"})
    return settings, steps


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
    """tomllib takes a kilobyte for each table, and for a dotted key the square of its length."""
    if long_key := _LONG_DOTTED_KEY.search(text):
        line = text.count("\n", 0, long_key.start()) + 1
        raise BadInput(
            f"{path}: line {line} joins more than {_MOST_KEY_PARTS} names with dots. "
            "The keys of a plan are single words."
        )
    if sum(map(text.count, ".[{")) > _MOST_DOTS_AND_BRACKETS:
        raise BadInput(
            f"{path} has more than {_MOST_DOTS_AND_BRACKETS:,} dots and brackets, the limit for a plan."
        )


def _steps_of(verb: str, entry: Grids, folder: Path) -> list[Step]:
    game = str(folder / expanded(entry.game)) if is_file(entry.game) else entry.game
    options = entry.model_dump(exclude_unset=True, exclude={"game", "sizes"})
    sizes = expand_sizes(entry.sizes)
    if "certificate" in options:
        if len(sizes) > 1:
            raise BadInput("A certificate is for one size.")
        options["certificate"] = str(folder.absolute() / expanded(options["certificate"]))
    return [Step(verb, game, size, options) for size in sizes]


def _checked(step: Step, folder: Path) -> Step:
    if step.verb == "solve":
        step.table(DataDirectory(folder))  # any directory will do, as nothing is written
    else:
        checked_request(provable(step.game, step.size), step.options)
    return step


@contextmanager
def _blaming(where: object) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{where}: {error}") from None


def _hint(text: str) -> str:
    if re.search("(?m)^[^#\n]*[“”‘’]", text):
        return 'Use straight quotes (").'
    if "```" in text:
        return "Remove the lines with ```."
    if re.search(r"=\s*(True|False|TRUE|FALSE)\b", text):
        return "Write true and false in lower case."
    if "\\" in text:
        return "Write paths with /."
    return 'Text and sizes go in quotes, such as "4x5".'
