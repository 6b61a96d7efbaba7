"""The proofs of one grid: opening their store, and explaining what is wrong with it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from gridsolve.core.game import AnyGame
from gridsolve.core.ids import GameFile, SolutionId
from gridsolve.core.text import command_line
from gridsolve.errors import BadRecord, Damaged, OtherMoves
from gridsolve.storage.ledger import (
    Ledger,
    RecordWriter,
    Summary,
    ValueBounds,
    copy_ledger,
    start_ledger,
    stored_bounds,
)
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import NewerFormat, Snapshot
from gridsolve.storage.place import Place

BoundsReader = Callable[[bytes], ValueBounds]


class Proofs:
    """The proofs of one grid, which need not exist yet. Its methods raise Damaged for damage."""

    def __init__(self, place: Place, id: SolutionId, file: GameFile | None = None) -> None:
        """With the `file` of a user's game, reading raises OtherMoves if its moves have changed."""
        self.id = id
        self.place = place
        self.store = place.proofs_of(id.folder_name)
        self._file = file
        self._header = {"format": lmdb_file.FORMAT, **id.header()}

    @classmethod
    def of(cls, place: Place, game: AnyGame) -> "Proofs":
        return cls(place, game.proofs_id, game.id.file)

    def summary(self) -> Summary:
        with self._reading() as snapshot:
            return Summary.read(snapshot)

    def outcome(self) -> lmdb_file.Fields:
        """Return what is proved of the usual start, which may be nothing."""
        outcome = self.summary().outcome if self.store.exists else None
        return outcome if outcome and "winner" in outcome else {}

    @contextmanager
    def reading_bounds(self) -> Iterator[BoundsReader]:
        """Yield a function that gives the bounds for a key. The proofs must exist.

        It takes no lock, so it may read beside a running proof.
        """
        with self._reading() as snapshot:
            yield partial(stored_bounds, snapshot)

    @contextmanager
    def writing(self) -> Iterator[Ledger]:
        """Lock the proofs and open them for writing. They are begun if there are none."""
        self.store.require_writable()
        if self.store.exists:
            self.summary()  # This checks the pages, which LMDB would trust.
        with (
            self.store.locked(),
            self._explaining_damage(),
            self.store.writing(self._header, self._begin) as writer,
        ):
            ledger = Ledger(writer)
            if self._file:  # Another run may have begun them while this one waited for the lock.
                self._require_same_moves(ledger.settings, self._file)
            yield ledger

    def _begin(self, writer: RecordWriter) -> None:
        """Write a new ledger. One in a shared store starts from that in the data directory."""
        local = Proofs(self.place.without_store, self.id, self._file)
        if local.store.exists:
            with suppress(Damaged, OtherMoves), local._reading() as snapshot:
                copy_ledger(snapshot, writer)
                return
        start_ledger(writer)

    @contextmanager
    def _reading(self) -> Iterator[Snapshot]:
        with self._explaining_damage(), self.store.reading() as snapshot:
            if snapshot.header != self._header:
                raise BadRecord("its file belongs to something else")
            if self._file:
                self._require_same_moves(Summary.read(snapshot).settings, self._file)
            yield snapshot

    def _require_same_moves(self, settings: lmdb_file.Fields, file: GameFile) -> None:
        if settings.get("fingerprint", file.fingerprint) != file.fingerprint:
            raise OtherMoves(
                f"{self.id} was proved when its game gave other moves, though its files are the "
                "same. Perhaps a package that it imports has changed. "
                f"Run {self._remove_command()} and prove again."
            )

    def _remove_command(self) -> str:
        game = self._file.game if self._file else self.id.game
        flags = ["--proofs", *self.id.options.flags]
        return command_line("remove", game, self.id.size, *flags, *self.place.arguments)

    @contextmanager
    def _explaining_damage(self) -> Iterator[None]:
        try:
            yield
        except NewerFormat as error:
            raise Damaged(
                f"The proofs of {self.id} cannot be read: {error}. Upgrade gridsolve."
            ) from None
        except BadRecord as error:
            remove = self._remove_command()
            raise Damaged(
                f"The proofs of {self.id} are damaged: {error}.\nRun {remove} and prove again."
            ) from None
