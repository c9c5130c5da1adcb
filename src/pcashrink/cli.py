"""The `pcashrink` command: the workflow from any folder, and one file to an answer."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import click
import yaml
from tabulate import tabulate

from pcashrink.errors import InputError
from pcashrink.pipeline import layout
from pcashrink.pipeline.config import resolve
from pcashrink.pipeline.documents import read_rows
from pcashrink.pipeline.layout import ANALYZE_CONFIG, workflow_root
from pcashrink.pipeline.schema import KEYS
from pcashrink.pipeline.sources import FILES, SOURCES
from pcashrink.report.words import label, percent

NOT_OPTIONS = ("name", "uci_url", *SOURCES)
EXAMPLES = """\b
Examples:
  pcashrink analyze plants.csv --target species
  pcashrink analyze survey.xlsx --target outcome --drop site --missing median
  pcashrink analyze vectors.npy --metric cosine --goal recall=0.95
  pcashrink analyze vectors.npy --metric cosine --export 128
"""


@click.group()
@click.version_option(package_name="pcashrink")
def main() -> None:
    """Measure what PCA costs, for every number of components."""


@main.command()
def init() -> None:
    """Write the default study, the UCI study and a Slurm profile into this folder."""
    for name in "config.yaml", "studies/uci.yaml", "profiles/slurm/config.yaml":
        if (path := Path(name)).exists():
            click.echo(f"Kept your {name}")
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(workflow_root() / name, path)
            click.echo(f"Wrote {name}")
    click.echo("Edit config.yaml, then: pcashrink run --cores 8")


@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run(arguments: tuple[str, ...]) -> None:
    """Run the study in config.yaml. ARGUMENTS go to Snakemake, such as --cores 8."""
    os.execv(sys.executable, _snakemake(*arguments))


def _dataset_options(command: Any) -> Any:
    """One option for each key that can apply to a file, from its declaration."""
    for name, key in reversed(KEYS.items()):
        if name not in NOT_OPTIONS and not key.parts:
            many = bool(key.types & {tuple, dict})
            command = click.option(
                f"--{name.replace('_', '-')}",
                type=click.Choice(key.choices) if key.choices else None,
                is_flag=key.types == {bool},
                multiple=many,
                metavar="OLD=NEW" if dict in key.types else None,
                help=key.description.replace("`", "") + " Repeat for more." * many,
            )(command)
    return command


@main.command(epilog=EXAMPLES)
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="[default: FILE's name + -pcashrink]",
)
@click.option(
    "--goal",
    multiple=True,
    metavar="NAME=SHARE",
    help="accuracy=0.01, recall=0.9 or shrinkage=0.05.",
)
@click.option(
    "--export",
    type=click.IntRange(1),
    multiple=True,
    metavar="K",
    help="Export the projection to K components.",
)
@click.option("--cores", type=click.IntRange(1), help="[default: all]")
@_dataset_options
def analyze(
    file: Path,
    out: Path | None,
    goal: tuple[str, ...],
    export: tuple[int, ...],
    cores: int | None,
    **keys: Any,
) -> None:
    """Recommend how many components of FILE to keep, and write a report.

    FILE is CSV, TSV or other delimited text (also gzipped), xlsx, Parquet, ARFF or .npy.
    """
    name = re.sub(r"\W+", "_", Path(file.name.removesuffix(".gz")).stem)[:60].strip("_") or "data"
    config = {"datasets": [_entry(name, file, keys) | {"goals": _pairs(goal, "--goal")}]}
    if len(goal) == 1 and (aim := goal[0].partition("=")[0]) in KEYS["aim"].choices:
        config["datasets"][0].setdefault("aim", aim)
    try:
        settings = resolve(config)[1][name]
    except InputError as error:
        sys.exit(f"error: {error}")
    out = out or Path(f"{name}-pcashrink")
    out.mkdir(parents=True, exist_ok=True)
    (out / ANALYZE_CONFIG).write_text(yaml.safe_dump(config, allow_unicode=True), encoding="utf-8")
    folder = layout.DATASETS / name
    exports = [folder / f"projections/{s}/k{k}.npz" for s in settings["scalings"] for k in export]
    targets = map(str, [folder / "report.html", *exports])
    command = _snakemake(
        *targets, "--configfile", str(ANALYZE_CONFIG), "--cores", str(cores or "all")
    )
    if status := subprocess.run([*command, "--quiet", "all"], cwd=out, check=False).returncode:
        sys.exit(status)
    click.echo(f"\n{_recommendations(out / folder / 'choices.csv')}\n")
    lines = [f"Projection: {out / path}" for path in exports]
    click.echo("\n".join(lines) or "To export a projection, run this again with --export K.")
    click.echo(f"Report: {out / folder / 'report.html'}")


def _snakemake(*arguments: str) -> list[str]:
    root = workflow_root()
    options = ["--snakefile", root / "Snakefile", "--workflow-profile", root / "profiles/default"]
    # -P: a user's own numpy.py or yaml.py in this folder must not be imported.
    return [sys.executable, "-P", "-m", "snakemake", *map(str, options), *arguments]


def _entry(name: str, file: Path, keys: dict[str, Any]) -> dict[str, Any]:
    """The dataset's entry in a config, from the options that were given."""
    given = {k: v for k, v in keys.items() if v is not None and v is not False and v != ()}
    entry: dict[str, Any] = {k: list(v) if isinstance(v, tuple) else v for k, v in given.items()}
    entry |= {"name": name, "path": str(file.absolute())}
    entry["relabel"] = _pairs(keys["relabel"], "--relabel")
    for key in entry.keys() & FILES:
        entry[key] = str(Path(entry[key]).expanduser().absolute())
    if entry.get("metric", "euclidean") != "euclidean":
        entry.setdefault("scalings", ["raw"])  # embeddings are searched as they are
    return entry


def _pairs(values: tuple[str, ...], option: str) -> dict[str, str]:
    pairs = [value.rpartition("=") for value in values]
    if not all(sign for _, sign, _ in pairs):
        raise click.BadParameter("give two parts joined by =", param_hint=option)
    return {key: value for key, _, value in pairs}


def _recommendations(choices: Path) -> str:
    costs = ("explained_variance", "relative_p95", "recall", "accuracy")
    rules = {"accuracy": "Accuracy", "recall": "Recall", "shrinkage": "Shrinkage"}
    rules["variance_95"] = f"({label('variance_95')})"
    rows = [
        [
            *(row["scaling"], rules[row["rule"]], row["k"] or "–"),
            *(percent(row[cost]) for cost in costs),
            row["note"] or ("costs accuracy" if row["costs_accuracy"] else ""),
        ]
        for row in read_rows(choices)
        if row["rule"] in rules
    ]
    headers = ["Scaling", "Goal", "Keep k", "Variance", "Shrinkage p95", "Recall", "Accuracy", ""]
    return str(tabulate(rows, headers, colalign=["left"] * 2 + ["right"] * 5 + ["left"]))
