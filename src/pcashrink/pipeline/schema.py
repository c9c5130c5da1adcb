"""Every config key as one record, read from the dataclasses that declare them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal, get_args, get_origin

from annotated_types import MinLen

from pcashrink.data.options import Options
from pcashrink.keys import key, matching
from pcashrink.models.catalog import CLASSIFIERS
from pcashrink.pipeline.sources import SourceKeys
from pcashrink.settings import Settings

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


@dataclass(frozen=True)
class Identity:
    name: Annotated[str, matching(r"\w[\w.-]{0,79}")] | None = key(
        None,
        "Names the results folder. Up to 80 letters, digits, `_`, `-` and `.`, with no `-` or `.` "
        "first.",
    )


@dataclass(frozen=True)
class Mirror:
    uci_url: Annotated[str, matching(r"""https?://[^@\s{}'"]+""")] = key(
        "https://archive.ics.uci.edu",
        "The UCI repository or a mirror, as an http or https address without a password.",
    )


@dataclass(frozen=True)
class Key:
    """A key, or a mapping such as `cv` whose `parts` are keys."""

    name: str
    hint: object
    default: object
    description: str
    parts: Mapping[str, "Key"]

    @cached_property
    def types(self) -> set[object]:
        """What its value is built from, such as {tuple, str}."""
        named = (get_origin(hint) or hint for hint in _nested(self.hint))
        built_from = {kind for kind in named if kind in (bool, int, float, str, tuple, dict)}
        return built_from | set(map(type, self.choices))

    @property
    def is_many(self) -> bool:
        return bool(self.types & {tuple, dict})

    @cached_property
    def choices(self) -> list[str]:
        literals = (hint for hint in _nested(self.hint) if get_origin(hint) is Literal)
        return [choice for literal in literals for choice in get_args(literal)]


def _nested(hint: object) -> Iterator[object]:
    yield hint
    for argument in get_args(hint):
        yield from _nested(argument)


def _keys(*declarations: "type[DataclassInstance]") -> dict[str, Key]:
    keys = {}
    for declaration in declarations:
        defaults = declaration()
        for field in (field for field in fields(declaration) if field.metadata):
            default = getattr(defaults, field.name)
            parts = _keys(type(default)) if is_dataclass(default) else {}  # type: ignore[arg-type]
            keys[field.name] = Key(field.name, field.type, default, parts=parts, **field.metadata)
    return keys


SETTINGS = _keys(Settings, Mirror)
# The library also takes estimators there. A config can only name the catalog's.
_Classifiers = Annotated[tuple[Literal[*CLASSIFIERS], ...], MinLen(1)]  # type: ignore[valid-type]
SETTINGS["classifiers"] = replace(SETTINGS["classifiers"], hint=_Classifiers)

READING = _keys(SourceKeys, Options)
DATASET_KEYS = _keys(Identity) | READING
KEYS = DATASET_KEYS | SETTINGS
