"""The store of a grid's proofs. It is never sealed, since any later proof adds to it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from gridsolve.core.game import AnyGame
from gridsolve.core.ids import GameFile, SolutionId
from gridsolve.core.text import command_line
from gridsolve.errors import BadRecord, Damaged, OtherMoves
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.ledger import Ledger, Summary, ValueBounds, start_ledger, stored_bounds
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import NewerFormat, Snapshot
from gridsolve.storage.local_store import LocalStore


class ProofStore(LocalStore):
    def __init__(self, data: DataDirectory, name: str) -> None:
        super().__init__(data, data.proofs, name)


BoundsReader = Callable[[bytes], ValueBounds]


class Proofs:
    """The proofs of one grid, which need not exist yet. Its methods raise Damaged for damage."""

    def __init__(self, data: DataDirectory, id: SolutionId, file: GameFile | None = None) -> None:
        """With the `file` of a user's game, reading raises OtherMoves if its moves have changed."""
        self.id = id
        self.store = ProofStore(data, id.folder_name)
        self._file = file
        self._header = {"format": lmdb_file.FORMAT, **id.header()}

    @classmethod
    def of(cls, data: DataDirectory, game: AnyGame) -> "Proofs":
        return cls(data, game.proofs_id, game.id.file)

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
        self.store.data.require_local_and_writable()
        if self.store.exists:
            self.summary()  # This checks the pages, which LMDB would trust.
        with self.store.locked(), self._explaining_damage():
            if not self.store.exists:
                with self.store.building(self._header) as writer:
                    start_ledger(writer)
            with lmdb_file.writing(self.store.folder, self._header) as writer:
                yield Ledger(writer)

    @contextmanager
    def _reading(self) -> Iterator[Snapshot]:
        with self._explaining_damage(), self.store.reading_unsealed() as snapshot:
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
        game = str(self._file.path) if self._file else self.id.game
        flags = ["--proofs", *(f"--{option}" for option in self.id.options.names)]
        return command_line("remove", game, self.id.size, *flags, *self.store.data.arguments)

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
