"""Finishes what was interrupted: ranges and plans, tables with their exports, and proofs."""

import shlex
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gridsolve.api import proving
from gridsolve.core.paths import expanded
from gridsolve.errors import BadInput, Damaged, NotSolved
from gridsolve.games.registry import GameName, is_file, open_game, table_name
from gridsolve.inventory import listing as inventory
from gridsolve.jobs import runs
from gridsolve.jobs.agendas import Agenda, stopped_agendas
from gridsolve.jobs.running import run_step
from gridsolve.jobs.runs import Solved
from gridsolve.jobs.settings import Memory, Settings
from gridsolve.jobs.steps import Step
from gridsolve.runtime.progress import Report
from gridsolve.search.results import Proof
from gridsolve.storage.directory import DataDirectory, PathLike
from gridsolve.storage.objects.address import store_address
from gridsolve.tables.location import TableLocation


def resume(
    game: GameName | None = None,
    size: str | int | None = None,
    *,
    data: PathLike | None = None,
    store: str | None = None,
    workers: int | None = None,
    memory: Memory = None,
    address: str | None = None,
    ray: bool | None = None,
    export: bool | None = None,
    out: PathLike | None = None,
    license: str | None = None,
    force: bool = False,
    forget: bool = False,
    progress: Report | None = None,
) -> list[Solved | Proof]:
    """Finish interrupted solves, exports and proofs, and the rest of each stopped range or plan.

    They keep their saved settings unless others are given. `ray=True` or `ray=False` moves a run
    off its cluster. Without a size, runs in progress are left alone. With `forget` nothing is run,
    and the rest of each range, plan or batch is given up.

    Raises NotSolved, once all else is finished, if some of the work cannot be resumed.
    """
    if forget:
        forget_steps(game, size, data, store)
        return []
    given = {"workers": workers, "memory": memory, "address": address, "ray": ray}
    given_for_export = {"export": export, "out": out, "license": license}
    return list(resume_all(game, size, data, store, force, progress, **given, **given_for_export))


def resume_all(
    game: GameName | None,
    size: str | int | None,
    data: PathLike | None,
    store: str | None,
    force: bool,
    progress: Report | None,
    **given: Any,
) -> Iterator[Solved | Proof]:
    """`resume` as the iterator is read. Damage is raised only once all else is finished."""
    directory, damage, undone = DataDirectory(data, store), list[str](), list[str]()
    Settings().overridden(**given)
    had_steps = False
    for file in stopped_agendas(directory):
        with _noting(damage), directory.locked(file):
            agenda = Agenda.read(file)
            for number in _chosen_steps(agenda, game, size, store):
                had_steps = True
                if obstacle := _obstacle(agenda, agenda.job.steps[number], directory):
                    undone.append(obstacle)
                    continue
                with _noting(damage):
                    yield _resume_step(agenda, number, data, given, force, progress)
    for stored in inventory.stored_in(directory, directory.tables, game, size):
        with _noting(damage):
            try:
                location = inventory.location_of(directory, stored, game)
            except (NotSolved, BadInput):
                continue
            # A shared store's driver may have died a moment ago, and a second one can do no harm.
            if size is not None or location.store.allows_two_writers or not location.store.is_busy:
                yield from runs.resume_table(location, given, force, progress)
    for folder, _ in inventory.stored_in(directory, directory.proofs, game, size):
        if size is not None or not directory.is_busy(folder):
            with _noting(damage):
                yield from proving.resume_proofs(directory, folder, given, progress)
    left = inventory.statuses(directory, game, size)
    undone = list(dict.fromkeys(undone))
    if damage:
        raise Damaged("\n".join(dict.fromkeys(damage + undone)))
    if stranded := next((one for one in left if one.state == "interrupted"), None):
        undone.append(
            f"{stranded.game} {stranded.size} cannot be resumed: its game file has moved or changed, or an "
            "environment variable that it reads has, or it was begun by a version that did not record those. "
            "Put them back as they were, or remove the run and solve it again."
        )
    if undone:
        raise NotSolved("\n".join(undone))
    if game is not None and size is not None and not left and not had_steps:
        location = TableLocation(directory, open_game(game, size))
        verb = "prove" if location.encoding.past_limit else "solve"
        raise NotSolved(
            f"There is no run of {location.name} to resume. Start one with {location.command(verb)}."
        )


def forget_steps(
    game: GameName | None, size: str | int | None, data: PathLike | None, store: str | None
) -> int:
    """Give up the steps that stopped commands have left, and return how many they were."""
    directory, forgotten = DataDirectory(data, store), 0
    for file in stopped_agendas(directory):
        with directory.locked(file):
            agenda = Agenda.read(file)
            for number in _chosen_steps(agenda, game, size, store):
                agenda.strike(number)
                forgotten += 1
    return forgotten


def _chosen_steps(
    agenda: Agenda, game: GameName | None, size: str | int | None, store: str | None
) -> list[int]:
    if store and store_address(store) != agenda.store:
        return []
    numbers, steps = sorted(agenda.left), agenda.job.steps
    if game is None:
        return numbers
    numbers = [number for number in numbers if _is_same_game(steps[number].game, game)]
    if size is None:
        return numbers
    grid = open_game(game, size).id.size
    return [number for number in numbers if open_game(game, steps[number].size).id.size == grid]


def _is_same_game(saved: str, given: GameName) -> bool:
    if is_file(saved) or is_file(given):
        return Path(saved).resolve() == expanded(given).resolve()
    return table_name(saved) == table_name(given)


def _obstacle(agenda: Agenda, step: Step, data: DataDirectory) -> str | None:
    """Why `resume` cannot do a step, and what to do about it."""

    def command(*words: str) -> str:
        return f"`{shlex.join(['gridsolve', *words, *data.arguments])}`"

    if step.verb == "batch":
        flags = [
            f"--{name.replace('_', '-')}" for name in ("margin", "all_moves") if step.options[name]
        ]
        again = command("prove", step.game, step.size, "--batch", step.options["file"], *flags)
        forget = command("resume", step.game, step.size, "--forget")
        return (
            f"A batch of {step.game} {step.size} was stopped before its end. "
            f"Finish it with {again} and the same positions, or give it up with {forget}."
        )
    if not agenda.has_same_game(step):
        return (
            f"Some sizes of {step.game} are left to solve, but the file has moved or changed. "
            f"Solve them again, or give them up with {command('resume', step.game, '--forget')}."
        )
    return None


def _resume_step(
    agenda: Agenda,
    number: int,
    data: PathLike | None,
    given: Mapping[str, Any],
    force: bool,
    report: Report | None,
) -> Solved | Proof:
    job, directory = agenda.job, DataDirectory(data, agenda.store)
    settings = job.settings.overridden(**given)
    work = job.steps[number].prepared(directory, settings, force or job.force, job.repair)
    agenda.change_settings(settings)
    return run_step(agenda, number, work, report)


@contextmanager
def _noting(damage: list[str]) -> Iterator[None]:
    try:
        yield
    except Damaged as error:
        damage.append(str(error))
