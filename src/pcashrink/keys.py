"""How a config key is declared. The checks, the options and the manual's table follow from it."""

import re
from copy import copy
from dataclasses import field
from typing import TypeVar

from annotated_types import Predicate

Value = TypeVar("Value")


def key(default: Value, description: str) -> Value:
    """A field of a dataclass of keys. Its type, with `annotated_types`, says what is allowed."""
    return field(default_factory=lambda: copy(default), metadata={"description": description})


def matching(pattern: str) -> Predicate:
    """Annotates a text that must match the whole pattern."""
    return Predicate(lambda text: bool(re.fullmatch(pattern, text)))
