"""What people type, made plain for parsing and safe for messages."""

import re
import unicodedata


def plain(text: str) -> str:
    """Text in lower case, without full-width forms, invisible characters or typographic dashes."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
        text = "".join(c for c in text if unicodedata.category(c) != "Cf")
        text = re.sub("[\u2010-\u2015\u2212]", "-", text)
    return text.lower().strip()


def quoted(text: str) -> str:
    """A user's text, short and harmless enough for a message."""
    return repr(text if len(text) <= 40 else text[:37] + "...")
