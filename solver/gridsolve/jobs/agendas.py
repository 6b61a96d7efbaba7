"""Agendas: the steps that a range, a plan or a batch has yet to finish.

A table or a proof records its own progress, but nothing else would tell `resume` of the grids that
a stopped command never reached. An agenda is a file of JSON lines in the data directory. The first
line has the job. Each later line has the number of a finished step, or settings that replace the
job's. The file is removed with its last step.
"""

import hashlib
import json
import operator
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gridsolve.authoring.addresses import FileAddress
from gridsolve.errors import CannotAccess, Damaged, Unavailable
from gridsolve.games.registry import game_file, has_file, is_file
from gridsolve.jobs.settings import Settings
from gridsolve.jobs.steps import Step
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.disk import removal
from gridsolve.storage.disk.access import explaining_writes
from gridsolve.storage.place import Place

_FOLDER = "agendas"
_FILES = "*.jsonl"


@dataclass(frozen=True)
class Job:
    """All that one command was asked to do."""

    steps: Sequence[Step]
    settings: Settings


@dataclass
class Agenda:
    job: Job
    store: str | None
    digests: dict[str, str]
    """For each game file, its digest when the job began."""
    left: set[int]
    """The numbers of the steps that are not finished."""
    file: Path | None = None
    """None if the job is not on record."""

    @classmethod
    def of(cls, job: Job, place: Place) -> "Agenda":
        """Make the agenda of a new job, with paths that mean the same from any folder."""
        steps = [_with_absolute_path(step) for step in job.steps]
        files = {str(game): game_file(game) for game in {step.target.game for step in steps}}
        digests = {game: file.digest for game, file in files.items() if file}
        return cls(replace(job, steps=steps), place.address, digests, set(range(len(steps))))

    @classmethod
    def read(cls, file: Path) -> "Agenda":
        try:
            first_line, *later_lines = file.read_bytes().split(b"\n")
            head = json.loads(first_line)
            steps = [Step.from_fields(step) for step in head["steps"]]
            saved, left = head["settings"], set(range(len(steps)))
            for line in later_lines:
                with suppress(ValueError):  # A crash may have cut it short.
                    record = json.loads(line)
                    saved = record.get("settings", saved)
                    left.discard(record.get("finished"))
            settings = Settings.from_fields(saved)
            settings = replace(settings, force=head["force"], repair=head["repair"])
            return cls(Job(steps, settings), head["store"], head["digests"], left, file)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Damaged(
                f"{file} lists the grids that a stopped command had left, and is damaged. "
                "Delete it, and run that command again."
            ) from None

    def has_same_game(self, step: Step) -> bool:
        """Say whether a step's game is still the one that the job began with."""
        game = os.fspath(step.target.game)
        if not is_file(game):
            return True
        file = game_file(game) if has_file(game) else None
        return file is not None and file.may_be(self.digests[game])

    def strike(self, number: int) -> None:
        """Take a step off the agenda."""
        self.left.discard(number)
        if self.left:
            self._append({"finished": number})
        elif self.file:
            removal.remove_file(self.file)

    def change_settings(self, settings: Settings) -> None:
        if settings != self.job.settings:
            self.job = replace(self.job, settings=settings)
            self._append({"settings": settings.as_fields()})

    def _append(self, record: dict[str, object]) -> None:
        if self.file:
            with explaining_writes(self.file.parent), self.file.open("a") as file:
                file.write("\n" + _json(record))


@contextmanager
def on_record(agenda: Agenda, data: DataDirectory) -> Iterator[None]:
    """Write an agenda, in place of one with the same steps, and mark it as running.

    The job goes on without a record if the same one is running already, or if the data directory
    cannot be written. It needs neither to read finished tables or to use a shared store.
    """
    settings = agenda.job.settings
    steps = [step.as_fields() for step in agenda.job.steps]
    name = hashlib.sha256(_json([agenda.store, steps]).encode()).hexdigest()[:16]
    head = {
        "steps": steps,
        "settings": settings.as_fields(),
        "force": bool(settings.force),
        "repair": bool(settings.repair),
        "store": agenda.store,
        "digests": agenda.digests,
    }
    with ExitStack() as stack:
        with suppress(CannotAccess, Unavailable), explaining_writes(data.path):
            with data.locked(data.path / _FOLDER):
                file = removal.claim(data.path / _FOLDER, [_FILES]) / f"{name}.jsonl"
            stack.enter_context(data.locked(file))
            with removal.replacing(file) as draft:
                draft.write_text(_json(head))
            agenda.file = file
        yield


def stopped_agendas(data: DataDirectory) -> list[Path]:
    """Return the files of the jobs that are not running, the oldest first."""
    folders = filter(removal.is_marked, data.path.glob(f"{_FOLDER}*"))
    files = [file for folder in folders for file in folder.glob(_FILES) if not data.is_busy(file)]
    return sorted(files, key=lambda file: file.stat().st_mtime_ns)


def _with_absolute_path(step: Step) -> Step:
    address = FileAddress.parse(step.target.game)
    return replace(step, target=replace(step.target, game=str(address))) if address else step


def _json(record: object) -> str:
    return json.dumps(record, default=operator.index)  # A caller may give NumPy's integers.
