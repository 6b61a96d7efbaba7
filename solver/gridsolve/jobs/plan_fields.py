"""The keys of a plan, and what to say about one that is wrong."""

import difflib
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    FailFast,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from gridsolve.core.text import quoted
from gridsolve.errors import BadInput


def _as_list(given: object) -> object:
    return given if isinstance(given, list) else [given]


def _as_text(given: object) -> object:
    return str(given) if type(given) in (int, float) else given


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, pattern=r"^[^\x00]*$")]
TextOrNumber = Annotated[Text, BeforeValidator(_as_text)]


class _Section(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, written: object) -> object:
        if not isinstance(written, dict):
            return written
        keys = [key.strip().lower().replace("-", "_") for key in written]
        if len(set(keys)) < len(keys):
            raise ValueError(f"the key {quoted(max(keys, key=keys.count))} is given twice")
        return dict(zip(keys, written.values(), strict=True))


class Grids(_Section):
    game: Text
    sizes: Annotated[list[TextOrNumber], FailFast(), BeforeValidator(_as_list), Field(min_length=1)]
    set: dict[str, Any] = {}


class Solve(Grids):
    grundy: bool = False
    misere: bool = False
    start: TextOrNumber | None = None
    depth: int | None = None
    encoding: int | None = None


class Prove(Grids):
    grundy: bool = False
    misere: bool = False
    first: Text | None = None
    position: Text | None = None
    margin: bool = False
    all_moves: bool = False
    certificate: Text | None = None


class PlanFields(_Section):
    workers: int | None = None
    memory: Text | None = None
    address: Text | None = None
    ray: bool | None = None
    store: Text | None = None
    export: bool | None = None
    out: Text | None = None
    license: Text | None = None
    positions: int | None = None
    seed: int | None = None
    solve: Annotated[list[Solve], FailFast(), BeforeValidator(_as_list)] = []
    prove: Annotated[list[Prove], FailFast(), BeforeValidator(_as_list)] = []


_ENTRIES: dict[object, type[Grids]] = {"solve": Solve, "prove": Prove}
_COMPLAINTS = {
    "int_type": "must be a whole number",
    "string_type": "must be text in quotes",
    "dict_type": "must be names with values, such as { k = 4 }",
    "bool_type": "must be true or false",
    "string_too_short": "is empty",
    "string_pattern_mismatch": "is not plain text",
}


def checked_fields(written: dict[str, Any]) -> PlanFields:
    try:
        return PlanFields.model_validate(written)
    except ValidationError as failure:
        # A misspelt key also leaves one missing, and is the cause of both.
        first = min(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise BadInput(_in_words(first)) from None


def _in_words(error: ErrorDetails) -> str:
    place, kind = error["loc"], error["type"]
    section: type[_Section] = PlanFields
    where = ""
    if len(place) > 1:
        section, where, place = (
            _ENTRIES[place[0]],
            f" in [[{place[0]}]] number {int(place[1]) + 1}",
            place[2:],
        )
    if kind == "value_error":
        return f"{error['ctx']['error']}{where}."
    if kind in ("missing", "too_short", "model_type"):
        return f"`game` and `sizes` are needed{where}."
    key = str(place[0])
    if kind == "extra_forbidden":
        return f"unknown key {quoted(key)}{where}. {_hint(key, section)}"
    return f"{quoted(key)}{where} {_COMPLAINTS.get(kind, 'is not valid')}."


def _hint(key: str, section: type[_Section]) -> str:
    if section is not PlanFields and key in PlanFields.model_fields:
        return "It is for the whole plan, and goes above the first [[solve]] or [[prove]]."
    if section is PlanFields and key in Solve.model_fields | Prove.model_fields:
        return "It goes under a [[solve]] or [[prove]] line."
    close = difflib.get_close_matches(key, section.model_fields, 1)
    return (
        f"Did you mean {close[0]!r}?"
        if close
        else f"The keys are {', '.join(section.model_fields)}."
    )
