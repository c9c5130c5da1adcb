"""What the models of keys share. The command's options and the manual's tables follow from them."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self, TypeVar, get_args, get_origin

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.fields import FieldInfo
from pydantic_core import PydanticKnownError

Value = TypeVar("Value")


class Keys(BaseModel):
    # YAML takes a column called 2020 for a number. Most jobs check nothing, so building waits.
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True
    )

    def replace(self, **values: object) -> Self:
        return self.model_copy(update=values)


def key(default: Value, description: str) -> Value:
    field: Any = Field(default, description=description)
    return field  # type: ignore[no-any-return]


def _no_truth_value(value: object) -> object:
    if isinstance(value, bool):
        raise PydanticKnownError("int_type")
    return value


def _no_number(value: object) -> object:
    """To a user of pandas, `header: 0` is the first line, and not false."""
    if str(value)[:1].isdigit():
        raise PydanticKnownError("bool_type")
    return value


def _as_set(choices: tuple[str, ...]) -> tuple[str, ...]:
    if not choices:
        raise ValueError("the list is empty")
    if len(set(choices)) < len(choices):
        raise ValueError("a choice is repeated")
    return tuple(sorted(choices))


Integer = Annotated[int, BeforeValidator(_no_truth_value)]
Number = Annotated[float, BeforeValidator(_no_truth_value)]
Truth = Annotated[bool, BeforeValidator(_no_number)]
Name = Annotated[str, Field(min_length=1)]
Choices = Annotated[tuple[Value, ...], AfterValidator(_as_set)]  # whose order means nothing


def types_of(field: FieldInfo) -> set[object]:
    """What a key's value is built from, such as {tuple, str}."""
    named = {get_origin(hint) or hint for hint in _nested(field.annotation) if callable(hint)}
    return named & {bool, int, float, str, tuple, dict}


def choices_of(field: FieldInfo) -> list[str]:
    literals = (hint for hint in _nested(field.annotation) if get_origin(hint) is Literal)
    return [choice for literal in literals for choice in get_args(literal)]


def parts_of(field: FieldInfo) -> dict[str, FieldInfo]:
    """The keys within a mapping such as `cv`."""
    return type(field.default).model_fields if isinstance(field.default, Keys) else {}


def _nested(hint: object) -> Iterator[object]:
    yield hint
    for argument in get_args(hint):
        yield from _nested(argument)
