"""Finishes what was interrupted: ranges and plans, tables with their exports, and proofs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from gridsolve.core.ids import GameName, Options, Target
from gridsolve.core.parameters import Params
from gridsolve.core.text import command_line
from gridsolve.errors import BadInput, Damaged, NotSolved
from gridsolve.games.registry import is_file, is_same_file, open_game, params_of, table_name
from gridsolve.inventory.listing import (
    Filter,
    location_of,
    stored_proofs,
    stored_tables,
    unidentified,
)
from gridsolve.inventory.status import statuses
from gridsolve.jobs import proving, solving
from gridsolve.jobs.agendas import Agenda, stopped_agendas
from gridsolve.jobs.running import run_step
from gridsolve.jobs.settings import Settings
from gridsolve.jobs.solving import Solved
from gridsolve.jobs.steps import Step
from gridsolve.runtime.progress import Report
from gridsolve.search.results import Proof
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.place import Place
from gridsolve.tables.location import TableLocation


def resume_all(
    place: Place, wanted: Filter, given: Settings, report: Report | None
) -> Iterator[Solved | Proof]:
    """Finish the wanted work as the iterator is read.

    What is `given` overrides the saved settings. Damage, and work that cannot be resumed, is raised
    only once all else is finished.
    """
    resumer = _Resumer(place, wanted, given, report)
    yield from resumer.agendas()
    yield from resumer.tables()
    yield from resumer.proofs()
    resumer.raise_what_is_left()


def forget_steps(place: Place, wanted: Filter) -> int:
    """Give up the steps that stopped commands have left, and return how many they were."""
    forgotten = 0
    for file in stopped_agendas(place.data):
        with place.data.locked(file):
            agenda = Agenda.read(file)
            for number in _wanted_steps(agenda, place, wanted):
                agenda.strike(number)
                forgotten += 1
    return forgotten


class _Resumer:
    """One `resume`, with the troubles that it has met so far."""

    def __init__(
        self, place: Place, wanted: Filter, given: Settings, report: Report | None
    ) -> None:
        self._place = place
        self._wanted = wanted
        self._given = given
        self._report = report
        self._damage: list[str] = []
        self._obstacles: list[str] = []
        self._found_steps = False
        # A run in progress is left alone, unless the user named its grid and so should be told.
        self._names_a_grid = wanted.size is not None

    def agendas(self) -> Iterator[Solved | Proof]:
        data = self._place.data
        for file in stopped_agendas(data):
            with self._noting_damage(), data.locked(file):
                agenda = Agenda.read(file)
                for number in _wanted_steps(agenda, self._place, self._wanted):
                    self._found_steps = True
                    if obstacle := _obstacle(agenda, agenda.job.steps[number], data):
                        self._obstacles.append(obstacle)
                        continue
                    with self._noting_damage():
                        yield self._step(agenda, number)

    def tables(self) -> Iterator[Solved]:
        for table in stored_tables(self._place, self._wanted):
            with self._noting_damage():
                try:
                    location = location_of(self._place, table, self._wanted.game)
                except (NotSolved, BadInput):
                    continue  # Its game has changed, which is reported at the end.
                # A shared store's driver may have died a moment ago, and a second does no harm.
                store = location.store
                if not self._names_a_grid and not store.allows_two_writers and store.is_busy:
                    continue
                if solved := solving.resume_table(location, self._given, self._report):
                    yield solved

    def proofs(self) -> Iterator[Proof]:
        for proofs in stored_proofs(self._place, self._wanted):
            if self._names_a_grid or not proofs.store.is_surely_busy():
                with self._noting_damage():
                    named = self._wanted.game
                    yield from proving.resume_proofs(proofs, named, self._given, self._report)

    def raise_what_is_left(self) -> None:
        place, wanted = self._place, self._wanted
        left = statuses(place, wanted)
        obstacles = list(dict.fromkeys(self._obstacles))
        damage = self._damage + [str(one.as_error()) for one in unidentified(place, wanted)]
        if damage:
            raise Damaged("\n".join(dict.fromkeys(damage + obstacles)))
        if stranded := next((one for one in left if one.state == "interrupted"), None):
            obstacles.append(
                f"{stranded.game} {stranded.size} cannot be resumed: its game file has moved or "
                "changed, or an environment variable that it reads has, or it was begun by a "
                "version that did not record those. "
                "Put them back as they were, or remove the run and solve it again."
            )
        if obstacles:
            raise NotSolved("\n".join(obstacles))
        is_absent = not left and not self._found_steps
        if is_absent and wanted.game is not None and wanted.size is not None:
            raise _no_such_run(place, wanted.game, wanted.size, wanted.params or ())

    def _step(self, agenda: Agenda, number: int) -> Solved | Proof:
        settings = agenda.job.settings.overridden_by(self._given)
        place = replace(self._place, store=agenda.store)
        work = agenda.job.steps[number].prepared(place, settings)
        agenda.change_settings(settings)
        return run_step(agenda, number, work, self._report)

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        try:
            yield
        except Damaged as error:
            self._damage.append(str(error))


def _wanted_steps(agenda: Agenda, place: Place, wanted: Filter) -> list[int]:
    """Return the numbers of the steps that are left and that the user asks about."""
    if place.store and place.address != agenda.store:
        return []
    targets = {number: agenda.job.steps[number].target for number in sorted(agenda.left)}
    game, size, params = wanted
    if game is None:
        return list(targets)
    numbers = [number for number, target in targets.items() if _is_same_game(target.game, game)]
    if params is not None:
        numbers = [one for one in numbers if params_of(game, targets[one].options.params) == params]
    if size is None:
        return numbers
    return [number for number in numbers if _has_size(targets[number], game, size)]


def _has_size(target: Target, game: GameName, size: str | int) -> bool:
    """Say whether a target has a size. Only the game knows which spellings mean the same."""
    options = Options(params=target.options.params)
    try:
        grid = open_game(game, size, options).id.size
    except BadInput:  # With these parameters, the game has no such size.
        return False
    return open_game(game, target.size, options).id.size == grid


def _is_same_game(saved: GameName, given: GameName) -> bool:
    if is_file(saved) or is_file(given):
        return is_same_file(saved, given)
    return table_name(saved) == table_name(given)


def _obstacle(agenda: Agenda, step: Step, data: DataDirectory) -> str | None:
    """Say why `resume` cannot do a step, and what to do about it. Returns None if it can."""
    game, size = str(step.target.game), str(step.target.size)
    if step.verb == "batch":
        flags = ["--margin"] if step.request.margin else []
        flags += ["--all-moves"] if step.request.all_moves else []
        flags += step.target.options.flags
        flags += ["--first", step.request.first] if step.request.first else []
        batch = "--batch", step.batch_file
        place = Place(data, agenda.store)
        again = command_line("prove", game, size, *batch, *flags, *place.arguments)
        forget = command_line("resume", game, size, "--forget", *data.arguments)
        return (
            f"A batch of {game} {size} was stopped before its end. "
            f"Finish it with {again} and the same positions, or give it up with {forget}."
        )
    if not agenda.has_same_game(step):
        forget = command_line("resume", game, "--forget", *data.arguments)
        return (
            f"Some sizes of {game} are left to solve, but the file has moved or changed. "
            f"Solve them again, or give them up with {forget}."
        )
    return None


def _no_such_run(place: Place, name: GameName, size: str | int, params: Params) -> NotSolved:
    game = open_game(name, size, Options(params=params))
    if game.has_tables and not (table := TableLocation(place, game)).encoding.past_limit:
        command = table.command("solve")
    else:
        command = command_line(
            "prove", str(name), game.id.size, *game.id.options.flags, *place.arguments
        )
    return NotSolved(f"There is no run of {game.id} to resume. Start one with {command}.")
