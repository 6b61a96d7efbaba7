"""Plans: TOML files that list what to solve and prove."""

import difflib
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gridsolve.api.proving import provable
from gridsolve.api.selection import table_to_solve
from gridsolve.api.settings import Settings
from gridsolve.core.ids import Scope, options_of
from gridsolve.core.size import expand_sizes
from gridsolve.core.textfiles import decoded, open_file
from gridsolve.engine.location import TableLocation
from gridsolve.errors import BadInput
from gridsolve.games.registry import is_file
from gridsolve.storage.directory import DataDirectory

_LONGEST_PLAN = 1 << 20
_SETTINGS: dict[str, tuple[type, ...]] = {
    "workers": (int,),
    "memory": (str,),
    "address": (str,),
    "ray": (bool,),
    "export": (bool,),
    "out": (str,),
    "positions": (int,),
    "seed": (int,),
}
_GRIDS: dict[str, tuple[type, ...]] = {"game": (str,), "sizes": (list, str, int)}
_STEPS = {
    "solve": _GRIDS | {"grundy": (bool,), "misere": (bool,), "start": (str,), "depth": (int,), "encoding": (int,)},
    "prove": _GRIDS | {"margin": (bool,), "all_moves": (bool,)},
}
_STRINGS_AND_COMMENTS = re.compile(r"""  "(?:[^"\\\n]|\\.)*"?  |  '[^'\n]*'?  |  \#.*  """, re.VERBOSE)
_KINDS = {int: "a whole number", str: "text in quotes", bool: "true or false", list: "a list"}


@dataclass(frozen=True)
class Step:
    verb: str
    game: str
    size: str
    options: dict[str, Any]

    def table(self, data: DataDirectory) -> TableLocation:
        given = self.options.get
        options, scope = (
            options_of(given("grundy", False), given("misere", False)),
            Scope(given("start"), given("depth")),
        )
        return table_to_solve(data, self.game, self.size, options, scope, given("encoding"))


def read_plan(path: Path) -> tuple[dict[str, Any], list[Step]]:
    """The settings, and the steps: every solve, then every proof. Paths count from the plan's own folder."""
    with open_file(path) as file, decoded(file) as reader:
        text = reader.read(_LONGEST_PLAN + 1)
    if len(text) > _LONGEST_PLAN:
        raise BadInput(f"{path} is over 1 MiB, the limit for a plan.")
    # TOML reads 0x4 as the number 4, which here would be a size that nobody meant.
    if re.search(r"\b0x[0-9]", _STRINGS_AND_COMMENTS.sub("", text)):
        raise BadInput(f'{path}: a size goes in quotes, such as "4x5", and has no side of 0.')
    try:
        fields = tomllib.loads(text.replace("\u00a0", " ").rstrip("\x1a"))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid TOML: {str(error)[:200]}. {_hint(text)}") from None
    settings = _checked(fields, _SETTINGS | dict.fromkeys(_STEPS, (list, dict)), path, "")
    steps = []
    for verb, allowed in _STEPS.items():
        entries = settings.pop(verb, [])
        for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
            where = f" in [[{verb}]] number {number}"
            options = _checked(entry if isinstance(entry, dict) else {}, allowed, path, where)
            game, sizes = options.pop("game", ""), options.pop("sizes", [])
            if not game or sizes == []:
                raise BadInput(f"{path}: `game` and `sizes` are needed{where}.")
            game = str(path.parent / Path(game).expanduser()) if is_file(game) else game
            for size in expand_sizes(sizes if isinstance(sizes, list) else [sizes]):
                with _blaming(f"{path},{where}"):
                    if verb == "solve":
                        Step(verb, game, size, options).table(DataDirectory())
                    else:
                        provable(game, str(size))
                steps.append(Step(verb, game, str(size), options))
    if not steps:
        raise BadInput(f"{path} has no [[solve]] or [[prove]] entry.")
    if "out" in settings:
        settings["out"] = path.parent / Path(settings["out"]).expanduser()
    with _blaming(path):
        Settings().overridden(**settings)
    return settings, steps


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


def _checked(fields: dict[str, Any], allowed: dict[str, tuple[type, ...]], path: Path, where: str) -> dict[str, Any]:
    checked = {}
    for written, value in fields.items():
        key = written.strip().lower().replace("-", "_")
        if key not in allowed:
            close = difflib.get_close_matches(key, allowed, 1)
            hint = f"Did you mean {close[0]!r}?" if close else f"The keys are {', '.join(allowed)}."
            raise BadInput(f"{path}: unknown key {written[:40]!r}{where}. {hint}")
        if key in checked:
            raise BadInput(f"{path}: the key {key!r} is given twice{where}.")
        if type(value) not in allowed[key]:
            raise BadInput(f"{path}: {key!r}{where} must be {_KINDS[allowed[key][0]]}.")
        if isinstance(value, str) and (not value.strip() or "\0" in value):
            raise BadInput(f"{path}: {key!r}{where} is {'not plain text' if value.strip() else 'empty'}.")
        checked[key] = value.strip() if isinstance(value, str) else value
    return checked
