"""The error that users are meant to read."""

from collections.abc import Iterable


class InputError(ValueError):
    """Data or settings that cannot be used. The message is one line: the cause and the remedy."""


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quote users' names for a message, so that none can break its line or run on for pages."""
    quoted = [repr(str(name)[:60]) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
