"""How a config key is declared. The checks, the options and the manual's table follow from it."""

from copy import copy
from dataclasses import field
from typing import Literal, TypeVar

Value = TypeVar("Value")
# What a source may offer: columns with names, or a file of the user's own.
Need = Literal["table", "file"]


def key(default: Value, description: str, needs: Need | None = None) -> Value:
    """A field of a dataclass of keys. Its type, with `annotated_types`, says what is allowed.

    A key that `needs` something is refused beside a source that does not offer it.
    """
    metadata = {"description": description, "needs": needs}
    return field(default_factory=lambda: copy(default), metadata=metadata)
