"""A config, checked and with its defaults filled in. A mistake is named in one line."""

import difflib
from collections.abc import Mapping
from typing import TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from pcashrink.config.dataset import DatasetConfig, StudyConfig
from pcashrink.config.keys import Keys, parts_of
from pcashrink.errors import InputError, listing

Checked = TypeVar("Checked", bound=Keys)
EXAMPLE = "{name: wine, bundled: wine}"


class RefusedValue(InputError):
    """With its parts, for a caller who knows the key under another name."""

    key: str
    value: object
    cause: str


def resolve(config: Mapping[str, object]) -> tuple[StudyConfig, dict[str, DatasetConfig]]:
    """The study's settings, and each dataset's by name."""
    shared = {str(name): value for name, value in config.items() if name != "datasets"}
    study = checked(StudyConfig, shared, "config")
    entries = config.get("datasets")
    if not entries or not isinstance(entries, list):
        raise InputError(f"config: `datasets` must be a list of one or more, such as [{EXAMPLE}]")
    datasets: dict[str, DatasetConfig] = {}
    for number, entry in enumerate(entries, start=1):
        dataset = _dataset(entry, number, study)
        # Some file systems ignore letter case, and two datasets would then share a folder.
        if dataset.name.casefold() in map(str.casefold, datasets):
            place = f"config, dataset {dataset.name!r}"
            raise InputError(f"{place}: this `name` is repeated; give each dataset its own")
        datasets[dataset.name] = dataset
    return study, datasets


def checked(model: type[Checked], given: Mapping[str, object], place: str) -> Checked:
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise _explained(error.errors(), model, place) from None


def _dataset(entry: object, number: int, study: StudyConfig) -> DatasetConfig:
    if not isinstance(entry, Mapping):
        raise InputError(f"config, dataset {number}: write it as a mapping, such as {EXAMPLE}")
    if (name := entry.get("name")) is None:
        raise InputError(f"config, dataset {number}: it has no `name`; write it as in {EXAMPLE}")
    values = study.model_dump(exclude_unset=True)
    for key, value in entry.items():
        if isinstance(value, Mapping) and isinstance(values.get(key), dict):
            values[key] |= value
        elif value is not None or key not in DatasetConfig.model_fields:
            values[str(key)] = value
    place = f"config, dataset {str(name)!r}"
    dataset = checked(DatasetConfig, values, place)
    if cause := dataset.misfit():
        raise InputError(f"{place}: {cause}")
    return dataset


def _explained(problems: list[ErrorDetails], model: type[Keys], place: str) -> InputError:
    # A misspelt key comes first, as it may be the cause of the rest.
    problem = min(problems, key=lambda each: each["type"] != "extra_forbidden")
    name, *within = map(str, problem["loc"])
    fields = model.model_fields
    if name not in fields:
        return InputError(f"{place}: {_unknown(name, model)}")
    field, parts = fields[name], parts_of(fields[name])
    if parts and within:
        if within[0] not in parts:
            return InputError(f"{place}, key `{name}`: {_unknown(within[0], type(field.default))}")
        name, field = f"{name}.{within[0]}", parts[within[0]]
    elif parts:
        return InputError(f"{place}, key `{name}`: write a mapping with any of {listing(parts)}")
    is_of_a_union = bool(within) and not parts and isinstance(problem["loc"][1], str)
    cause = f"{_cause(problem, is_of_a_union)}. {field.description}"
    refusal = RefusedValue(f"{place}, key `{name}`: {cause}")
    refusal.key, refusal.value, refusal.cause = name, problem["input"], cause
    return refusal


def _unknown(name: str, model: type[Keys]) -> str:
    known = [*model.model_fields, *(["datasets"] if model is StudyConfig else [])]
    if model is StudyConfig and name in DatasetConfig.model_fields:
        remedy = "it belongs in a dataset's entry"
    elif close := difflib.get_close_matches(name.lower(), known, n=1):
        remedy = f"did you mean {close[0]!r}?"
    else:
        remedy = f"use {listing(known, 60)}"
    return f"unknown key {name!r}; {remedy}"


def _cause(problem: ErrorDetails, is_of_a_union: bool) -> str:
    value, kind = problem["input"], problem["type"]
    if kind == "string_pattern_mismatch":
        return "the value is not allowed"  # and is not repeated, as it may hold a password
    if kind == "tuple_type":
        return f"write a list, such as [{value}]"
    if kind == "string_type" and not isinstance(value, list | dict):
        return f"YAML reads this as {value}; put a word such as no, true or null in quotes"
    shown = repr(value)[:60]
    if is_of_a_union:
        return f"{shown} is not allowed"
    return problem["msg"].removeprefix("Value error, ").replace("Input", shown, 1)
