"""The config, checked against its closed schema and resolved into one dict a dataset."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError
from jsonschema.exceptions import best_match

from pcashrink.errors import InputError, listing

Settings = dict[str, Any]
SOURCES = ("bundled", "control", "uci", "path")
FILE_KEYS = ("labels", "transpose", "sheet", "encoding", "separator", "decimal", "header")
TABLE_KEYS = ("target", "groups", "sha256")
SCHEMA = Path("workflow/schemas/config.schema.yaml")


def workflow_root() -> Path:
    """The folder with the Snakefile: inside an installed package, or the checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "bundle" if (package / "bundle").is_dir() else package.parents[1]


def load_schema(root: Path) -> Settings:
    schema: Settings = yaml.safe_load((root / SCHEMA).read_text(encoding="utf-8"))
    return schema


def resolve(config: Mapping[str, Any], schema: Settings) -> tuple[Settings, dict[str, Settings]]:
    """The study's settings, and each dataset's by name, with every default filled in."""
    config = _typed(config, schema)
    if error := best_match(Draft202012Validator(schema).iter_errors(config)):
        raise InputError(_explain(error, config))
    study = _merged(_defaults(schema), {k: v for k, v in config.items() if k != "datasets"})
    defaults = _merged(_defaults(schema["properties"]["datasets"]["items"]), study)
    datasets: dict[str, Settings] = {}
    for entry in config["datasets"]:
        _check_entry(entry, datasets)
        settings = datasets[entry["name"]] = _merged(defaults, entry)
        for key in "scalings", "classifiers":
            settings[key] = sorted(settings[key])
    return study, datasets


def _typed(value: Any, schema: Mapping[str, Any]) -> Any:
    """Undo YAML's guesses: a column may be called 2020, and `--config` quotes nested numbers."""
    kind = schema.get("type")
    if isinstance(value, Mapping):
        rest = schema.get("additionalProperties") or {}
        known = schema.get("properties", {})
        return {str(key): _typed(each, known.get(key, rest)) for key, each in value.items()}
    if isinstance(value, list):
        return [_typed(each, schema.get("items", {})) for each in value]
    if kind == "string" and type(value) in (int, float):
        return str(value)
    if kind in ("integer", "number", "boolean", ["boolean", "integer"]) and isinstance(value, str):
        value = yaml.safe_load(value) if value.replace(".", "").isalnum() else value
    return (
        int(value) if kind == "integer" and type(value) is float and value.is_integer() else value
    )


def _defaults(schema: Mapping[str, Any]) -> Settings:
    return {
        key: _defaults(each) if "properties" in each else each.get("default")
        for key, each in schema["properties"].items()
        if key != "datasets"
    }


def _merged(base: Settings, over: Mapping[str, Any]) -> Settings:
    nested = {k: base[k] | v for k, v in over.items() if isinstance(base.get(k), dict)}
    return {**base, **over, **nested}


def _explain(error: ValidationError, config: Mapping[str, Any]) -> str:
    path, schema, instance = list(error.absolute_path), error.schema, error.instance
    assert isinstance(schema, Mapping)
    place = "config"
    if len(path) > 1 and path[0] == "datasets":
        entry = config["datasets"][path[1]]
        name = entry.get("name") if isinstance(entry, dict) else None
        place += f", dataset {name!r}" if name else f", dataset {int(path[1]) + 1}"
        path = path[2:]
    if keys := [step for step in path if isinstance(step, str)]:
        place += f", key `{'.'.join(keys)}`"
    if error.validator == "additionalProperties" and isinstance(instance, Mapping):
        key = min(set(instance) - set(schema["properties"]))
        close = difflib.get_close_matches(key.lower(), schema["properties"], n=1)
        remedy = (
            f"did you mean {close[0]!r}?" if close else f"use {listing(schema['properties'], 40)}"
        )
        return f"{place}: unknown key {key!r}; {remedy}"
    cause = "the value is not allowed" if error.validator == "pattern" else error.message[:200]
    return f"{place}: {cause}. {schema.get('description', '')}".strip()


def _check_entry(entry: Mapping[str, Any], earlier: Mapping[str, Settings]) -> None:
    place = f"config, dataset {entry['name']!r}"
    # Some file systems ignore letter case, and two datasets would then share a folder.
    if entry["name"].casefold() in map(str.casefold, earlier):
        raise InputError(f"{place}: this `name` is repeated; give each dataset its own")
    sources = [key for key in SOURCES if key in entry]
    if len(sources) != 1:
        given = f"has the sources {listing(sources)}" if sources else "has no source"
        raise InputError(f"{place}: {given}; give exactly one of {listing(SOURCES)}")
    unused = {"path": (), "uci": FILE_KEYS}.get(sources[0], (*FILE_KEYS, *TABLE_KEYS))
    if given_keys := [key for key in unused if key in entry]:
        raise InputError(
            f"{place}: {listing(given_keys)} has no use with `{sources[0]}`; remove it"
        )
