"""The text of a certificate, and the drafts that lie beside its file until it has passed."""

import base64
import lzma
from contextlib import suppress
from pathlib import Path

from gridsolve.games.flats.checker import reading
from gridsolve.games.flats.checker.errors import Refused
from gridsolve.games.flats.checker.reading import Certificate, Part
from gridsolve.storage.disk import removal
from gridsolve.storage.disk.access import explaining_writes

_LINE_LENGTH = 100


def text_of(certificate: Certificate, is_draft: bool = False) -> str:
    """Return the whole file. A draft's moves are packed in less time, and less tightly."""
    claim, game, rows, cols, position, parts = certificate
    lines = [reading.FORMAT, f"claim {claim}", f"game {game} {rows}x{cols}"]
    lines.append("cuts" if position is None else f"position {position}".rstrip())
    for part in parts:
        lines += _lines_of(part, is_draft)
    lines.append(f"end {reading.digest_of(lines)}")
    return "".join(f"{line}\n" for line in lines)


def _lines_of(part: Part, is_draft: bool) -> list[str]:
    where = f" in {part.piece.role} piece {part.piece.length}" if part.piece else ""
    claim = f"part {reading.PLAYERS[part.hero]} gets {part.goal}{where}"
    packed = lzma.compress(part.moves, preset=0 if is_draft else lzma.PRESET_DEFAULT)
    encoded = base64.b64encode(packed).decode()
    return [
        f"{claim}, regions {part.region_size}, steps {len(part.moves)}",
        *(encoded[start : start + _LINE_LENGTH] for start in range(0, len(encoded), _LINE_LENGTH)),
    ]


class Draft:
    """A hidden file beside a certificate's own, which holds the work on it so far."""

    def __init__(self, file: Path, stage: str) -> None:
        self._path = file.with_name(f".{file.name[:200]}.{stage}")

    def moves_for(self, outline: Certificate) -> list[bytes | None]:
        """Return the saved moves of each of an outline's parts, or None where there are none."""
        saved: dict[Part, bytes] = {}
        with suppress(OSError, Refused):
            draft = reading.read(reading.lines_of(self._path.read_text("ascii", "replace")))
            if draft._replace(claim="", parts=[]) == outline._replace(claim="", parts=[]):
                saved = {part._replace(moves=b""): part.moves for part in draft.parts}
        return [saved.get(part) for part in outline.parts]

    def save(self, text: str) -> None:
        folder = self._path.parent
        with explaining_writes(folder), removal.replacing(self._path, _is_certificate) as new:
            new.write_text(text, "ascii")

    def move_to(self, file: Path) -> None:
        with explaining_writes(file.parent):
            removal.move(self._path, file)

    def set_aside(self, file: Path) -> None:
        """Keep the draft, if there is one, where no run will go on from it."""
        if self._path.exists():
            removal.move(self._path, file, _is_certificate)

    def remove(self) -> None:
        removal.remove_file(self._path, _is_certificate)


def _is_certificate(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(reading.FORMAT)) == reading.FORMAT.encode()
