"""The store of a grid's proofs. It is never sealed, since any later proof adds to it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from gridsolve.core.game import AnyGame
from gridsolve.core.ids import SolutionId
from gridsolve.core.text import command_line
from gridsolve.errors import BadRecord, Damaged
from gridsolve.storage.directory import DataDirectory
from gridsolve.storage.ledger import Ledger, MarginBounds, Summary, start_ledger, stored_bounds
from gridsolve.storage.lmdb import lmdb_file
from gridsolve.storage.lmdb.lmdb_file import NewerFormat, Snapshot
from gridsolve.storage.local_store import LocalStore


class ProofStore(LocalStore):
    def __init__(self, data: DataDirectory, name: str) -> None:
        super().__init__(data, data.proofs, name)


class Proofs:
    """The proofs of one grid, which need not exist yet. Its methods raise Damaged for damage."""

    def __init__(self, data: DataDirectory, id: SolutionId) -> None:
        self.id = id
        self.store = ProofStore(data, id.folder_name)
        self._header = {"format": lmdb_file.FORMAT, **id.header()}

    @classmethod
    def of(cls, data: DataDirectory, game: AnyGame) -> "Proofs":
        return cls(data, SolutionId(game.id.name, game.id.size, kind="proof"))

    def summary(self) -> Summary:
        with self._reading() as snapshot:
            return Summary.read(snapshot)

    def outcome(self) -> lmdb_file.Fields:
        """Return what is proved of the empty grid, which may be nothing."""
        if not self.store.exists:
            return {}
        return self.summary().outcome or {}

    def bounds(self, keys: Iterable[bytes]) -> list[MarginBounds]:
        """Return the bounds of some positions, or an empty list if the grid has no proofs.

        It takes no lock, so it may read beside a running proof.
        """
        if not self.store.exists:
            return []
        with self._reading() as snapshot:
            return [stored_bounds(snapshot, key) for key in keys]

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
            yield snapshot

    @contextmanager
    def _explaining_damage(self) -> Iterator[None]:
        try:
            yield
        except NewerFormat as error:
            raise Damaged(
                f"The proofs of {self.id} cannot be read: {error}. Upgrade gridsolve."
            ) from None
        except BadRecord as error:
            arguments = self.store.data.arguments
            remove = command_line("remove", self.id.game, self.id.size, "--proofs", *arguments)
            raise Damaged(
                f"The proofs of {self.id} are damaged: {error}.\nRun {remove} and prove again."
            ) from None
