"""A catalog in a folder."""

import os
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from gridsolve.datasets.homes.base import PART, PATIENCE_SECONDS, STAGED, Home
from gridsolve.storage.codecs.blocks import Buffer
from gridsolve.storage.disk import removal
from gridsolve.storage.disk.access import explaining_writes, require_writable, sync


class FolderHome(Home):
    def __init__(self, address: str) -> None:
        self.address = address
        self.folder = Path(address)

    def has(self, name: str) -> bool:
        return os.path.lexists(self.folder / name)

    def size(self, name: str) -> int | None:
        path = self.folder / name
        return path.stat().st_size if os.access(path, os.R_OK) and path.is_file() else None

    def open(self, name: str) -> BinaryIO:
        return (self.folder / name).open("rb")

    def find(self, pattern: str) -> list[str]:
        return sorted(
            path.relative_to(self.folder).as_posix() for path in self.folder.glob(pattern)
        )

    def require_writable(self) -> int:
        return require_writable(self.folder).stat().st_dev

    @contextmanager
    def locked(self) -> Iterator[None]:
        busy = f"Another process is writing the catalog {self}."
        with explaining_writes(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            with removal.holding_folder(self.folder, busy, PATIENCE_SECONDS):
                yield

    def write(self, name: str, content: Buffer) -> None:
        with removal.replacing(self.folder / name) as draft:
            draft.write_bytes(content)  # type: ignore[arg-type]

    def move(self, sources: Mapping[str, str]) -> None:
        for name in sources:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        removal.move_all({self.folder / old: self.folder / new for new, old in sources.items()})

    def remove(self, name: str, is_ours: Callable[[str], bool]) -> None:
        if removal.remove_file(self.folder / name, lambda _: is_ours(name)):
            for inner in Path(name).parents[:-2]:
                removal.remove_if_empty(self.folder / inner)

    def claim(self, folder: str) -> str:
        with explaining_writes(self.folder):
            return removal.claim(self.folder / folder, [f"*{STAGED}", f"*{PART}"]).name

    def stage(self, name: str, content: Buffer) -> None:
        path = self.folder / name
        draft = path.with_name(f"{secrets.token_hex(8)}{PART}")
        with explaining_writes(self.folder):
            try:
                draft.write_bytes(content)  # type: ignore[arg-type]
                sync(draft)
                removal.move(draft, path)
            finally:
                removal.remove_file(draft)

    def discard(self, folder: str) -> None:
        removal.discard(self.folder / folder)

    def is_reachable(self, folder: str, token: str) -> bool:
        return (self.folder / folder / token).exists() and os.access(self.folder / folder, os.W_OK)
