"""The config, checked against the declared keys and resolved into one dict a dataset."""

import difflib
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from pcashrink.errors import InputError, listing
from pcashrink.pipeline.schema import KEYS, SETTINGS, Key
from pcashrink.pipeline.sources import SOURCES

Values = dict[str, Any]  # by key; each has the type that its key declares
TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
EXAMPLE = "{name: wine, bundled: wine}"


def resolve(config: Mapping[str, object]) -> tuple[Values, dict[str, Values]]:
    """The study's settings, and each dataset's by name, with every default filled in."""
    shared = {str(name): value for name, value in config.items() if name != "datasets"}
    _refuse_unknown(shared, ["datasets", *SETTINGS], "config")
    study = _merged(_defaults(SETTINGS), _checked(shared, SETTINGS, "config"))
    entries = config.get("datasets")
    if not entries or not isinstance(entries, list):
        raise InputError(f"config: `datasets` must be a list of one or more, such as [{EXAMPLE}]")

    defaults = DEFAULTS | study
    datasets: dict[str, Values] = {}
    for number, entry in enumerate(entries, start=1):
        given = _checked_entry(entry, number)
        # Some file systems ignore letter case, and two datasets would then share a folder.
        if given["name"].casefold() in map(str.casefold, datasets):
            place = f"config, dataset {given['name']!r}"
            raise InputError(f"{place}: this `name` is repeated; give each dataset its own")
        settings = datasets[given["name"]] = _merged(defaults, given)
        for name in "scalings", "classifiers":  # their order means nothing
            settings[name] = sorted(settings[name])
    return study, datasets


def _checked_entry(entry: object, number: int) -> Values:
    if not isinstance(entry, Mapping):
        raise InputError(f"config, dataset {number}: write it as a mapping, such as {EXAMPLE}")
    name = entry.get("name")
    place = f"config, dataset {number}" if name is None else f"config, dataset {str(name)!r}"
    given = {k: v for k, v in _checked(entry, KEYS, place).items() if v is not None}
    if name is None:
        raise InputError(f"{place}: it has no `name`; write it as in {EXAMPLE}")
    sources = [key for key in SOURCES if key in given]
    if len(sources) != 1:
        found = f"has the sources {listing(sources)}" if sources else "has no source"
        raise InputError(f"{place}: {found}; give exactly one of {listing(SOURCES)}")
    if unused := [key for key in SOURCES[sources[0]].unused if key in given]:
        raise InputError(f"{place}: {listing(unused)} has no use with `{sources[0]}`; remove it")
    if "relevance" in given and not given.keys() & {"queries", "query_vectors"}:
        raise InputError(f"{place}: `relevance` judges queries; give their file as `queries`")
    return given


def _checked(
    given: Mapping[str, object], keys: Mapping[str, Key], place: str, within: str = ""
) -> Values:
    """The given values in their declared types. `within` is the path to them, such as "cv."."""
    values: Values = {}
    _refuse_unknown(given, list(keys), f"{place}, key `{within[:-1]}`" if within else place)
    for name, value in given.items():
        key = keys[name]
        try:
            if not key.parts:
                values[name] = _validated(value, key)
            elif isinstance(value, Mapping):
                values[name] = _checked(value, key.parts, place, f"{name}.")
            else:
                raise _Refused(f"write a mapping with any of {listing(key.parts)}")
        except _Refused as cause:
            raise InputError(f"{place}, key `{within}{name}`: {cause}. {key.description}") from None
    return values


class _Refused(Exception):
    """Why a value is not allowed."""


def _refuse_unknown(given: Mapping[str, object], known: list[str], place: str) -> None:
    for name in (str(name) for name in given if name not in known):
        close = difflib.get_close_matches(name.lower(), known, n=1)
        remedy = f"did you mean {close[0]!r}?" if close else f"use {listing(known, 60)}"
        if name in KEYS and "datasets" in known:
            remedy = "it belongs in a dataset's entry"
        raise InputError(f"{place}: unknown key {name!r}; {remedy}")


def _validated(value: object, key: Key) -> object:
    try:
        typed = _adapter(key.hint).validate_python(_retyped(value, key.types), strict=True)
    except ValidationError as error:
        raise _Refused(_cause(error)) from None
    if isinstance(typed, tuple) and key.choices and len(set(typed)) < len(typed):
        raise _Refused("a choice is repeated")
    return _plain(typed)


@cache
def _adapter(hint: object) -> TypeAdapter[object]:
    return TypeAdapter(hint)  # type: ignore[arg-type]


def _retyped(value: object, types: set[object]) -> object:
    """Undo YAML's guesses: a column may be called 2020, and `1e-2` is a number."""
    if isinstance(value, Mapping):
        return {str(name): _retyped(each, types) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return tuple(_retyped(each, types) for each in value)
    if type(value) in (int, float) and not types & {int, float}:
        return str(value) if str in types else value
    if isinstance(value, str) and str not in types:
        with suppress(ValueError):
            value = TRUTH[value.lower()] if value.lower() in TRUTH else float(value)
    is_whole = isinstance(value, float) and value.is_integer()
    return int(value) if is_whole and int in types else value  # type: ignore[call-overload]


def _cause(error: ValidationError) -> str:
    problem = error.errors()[0]
    value, message = problem["input"], problem["msg"]
    if problem["type"] == "predicate_failed":
        return "the value is not allowed"  # and is not repeated, as it may hold a password
    if problem["type"] == "tuple_type":
        return f"write a list, such as [{value}]"
    if problem["type"] == "too_short":
        return "the list is empty"
    if problem["type"] == "string_type" and not isinstance(value, tuple | dict):
        return f"YAML reads this as {value}; put a word such as no, true or null in quotes"
    shown = repr(_plain(value))[:60]
    if error.error_count() > 1 and isinstance(problem["loc"][0], str):  # one for each of its types
        return f"{shown} is not allowed"
    return message.replace("Input", shown, 1) if message.startswith("Input") else message


def _plain(value: object) -> object:
    return list(value) if isinstance(value, tuple) else value


def _defaults(keys: Mapping[str, Key]) -> Values:
    return {
        name: _defaults(key.parts) if key.parts else _plain(key.default)
        for name, key in keys.items()
    }


DEFAULTS = _defaults(KEYS)


def _merged(base: Values, over: Values) -> Values:
    nested = {name: base[name] | value for name, value in over.items() if KEYS[name].parts}
    return base | over | nested
