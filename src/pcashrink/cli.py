"""The `pcashrink` command: the workflow from any folder, and one file to an answer.

Snakemake and pydantic are imported by the commands that need them, so the others start at once.
"""

import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import click

from pcashrink.config.dataset import FILES, SOURCES, DatasetConfig
from pcashrink.config.keys import choices_of, parts_of, types_of
from pcashrink.errors import InputError
from pcashrink.folder import analyze_config as analyzed
from pcashrink.folder.layout import ANALYZE_CONFIG, DATASETS
from pcashrink.pipeline.environment import check_writable, spare_read_only_home
from pcashrink.pipeline.layout import workflow_root
from pcashrink.transform.command import transform

Command = Callable[..., None]
Given = str | bool | tuple[str, ...] | None  # an option's value
KEYS = DatasetConfig.model_fields
NOT_OPTIONS = ("name", "uci_url", *SOURCES)
EXAMPLES = """\b
Examples:
  pcashrink analyze plants.csv --target species
  pcashrink analyze survey.xlsx --target outcome --drop site --missing median
  pcashrink analyze shards/ --metric cosine --queries queries.npy --goal recall=0.95
  pcashrink analyze vectors.npy --metric cosine --export 128
"""


@click.group()
@click.version_option(package_name="pcashrink")
def main() -> None:
    """Measure what PCA costs, for every number of components."""


main.add_command(transform)


@main.command()
def init() -> None:
    """Write the default study, the UCI study and a Slurm profile into this folder."""
    for name in "config.yaml", "studies/uci.yaml", "profiles/slurm/config.yaml":
        if (path := Path(name)).exists():
            click.echo(f"Kept your {name}")
            continue
        _check_folder(path.parent, "work in another")
        with _one_line_errors():
            shutil.copyfile(workflow_root() / name, path)
        click.echo(f"Wrote {name}")
    click.echo("Edit config.yaml, then: pcashrink run --cores 8")


@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def run(arguments: tuple[str, ...]) -> None:
    """Run the study in config.yaml. ARGUMENTS go to Snakemake, such as --cores 8."""
    _snakemake(*arguments)


def _key_options(command: Command) -> Command:
    """One option for each key that can apply to a file, from its declaration."""
    for name, field in reversed(KEYS.items()):
        if name in NOT_OPTIONS or parts_of(field):
            continue
        types, choices = types_of(field), choices_of(field)
        is_many, meaning = bool(types & {tuple, dict}), str(field.description).replace("`", "")
        command = click.option(
            f"--{name.replace('_', '-')}",
            type=click.Choice(choices) if choices else None,
            is_flag=types == {bool} or None,  # False would make a value optional
            multiple=is_many,
            metavar=_metavar(name, types),
            help=f"{meaning} Repeat for more." if is_many else meaning,
        )(command)
    return command


def _metavar(name: str, types: set[object]) -> str | None:
    if name in FILES:
        return "FILE"
    if dict in types:
        return "OLD=NEW"
    return "INTEGER" if types == {int} else None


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
    help="accuracy=0.01, recall=0.9 or shrinkage=0.05. A lone goal is also the aim.",
)
@click.option(
    "--export",
    type=click.IntRange(1),
    multiple=True,
    metavar="K",
    help="Also export the rows and the projection at K components.",
)
@click.option("--cores", type=click.IntRange(1), help="[default: all]")
@_key_options
def analyze(
    file: Path,
    out: Path | None,
    goal: tuple[str, ...],
    export: tuple[int, ...],
    cores: int | None,
    **options: Given,
) -> None:
    """Recommend how many components of FILE to keep, and write a report.

    FILE is a table (CSV or other delimited text, xlsx, Parquet or ARFF), a file of vectors (.npy,
    .npz, .safetensors or .fvecs), or a folder of shards.
    """
    from pcashrink.config.resolve import resolve
    from pcashrink.pipeline.rollback import undone_on_failure

    with _one_line_errors():
        out = out or analyzed.default_folder(file)
        name = analyzed.dataset_name(out, file)
        entry = {"name": name} | _entry(file, options, _pairs(goal, "--goal"))
        scalings = resolve({"datasets": [entry]})[1][name].scalings
    _check_folder(out, "choose another with --out")
    exports = [f"projections/{scaling}/k{k}.npz" for scaling in scalings for k in export]
    targets = (str(DATASETS / name / target) for target in ["report.html", *exports])
    config = str((out / ANALYZE_CONFIG).absolute())
    with _one_line_errors(), undone_on_failure(out, name):
        analyzed.add_entry(out, entry)
        _snakemake(*targets, "--configfile", config, "--cores", str(cores or "all"), folder=out)


def _entry(file: Path, options: Mapping[str, Given], goals: dict[str, str]) -> dict[str, object]:
    """The dataset's entry in a config, from the options that were given."""
    entry: dict[str, object] = {"path": str(file.absolute()), "goals": goals, "relabel": {}}
    for name, value in options.items():
        if value in (None, False, ()):
            continue
        if isinstance(value, tuple) and dict in types_of(KEYS[name]):
            entry[name] = _pairs(value, f"--{name}")
        elif isinstance(value, tuple):
            entry[name] = [] if value in (("",), ("[]",)) else list(value)
        else:
            entry[name] = str(Path(str(value)).expanduser().absolute()) if name in FILES else value
    if len(goals) == 1 and goals.keys() <= set(choices_of(KEYS["aim"])):
        entry.setdefault("aim", *goals)
    if entry.get("metric", "euclidean") != "euclidean":
        entry.setdefault("scalings", ["raw"])  # embeddings are searched as they are
    return entry


def _pairs(values: tuple[str, ...], option: str) -> dict[str, str]:
    pairs = [value.rpartition("=") for value in values]
    if not all(sign for _, sign, _ in pairs):
        raise click.BadParameter("give two parts joined by =", param_hint=option)
    return {key: value for key, _, value in pairs}


def _snakemake(*arguments: str, folder: Path | None = None) -> None:
    root = workflow_root()
    options = ["--snakefile", root / "Snakefile", "--workflow-profile", root / "profiles/default"]
    if folder:
        options += ["--directory", folder.absolute()]
    elif not any(each.startswith(("-d", "--dir")) for each in arguments):
        _check_folder(Path(".snakemake"), "work in another")
    spare_read_only_home(folder or Path())
    with _one_line_errors():
        import snakemake.cli

        snakemake.cli.main([*map(str, options), *arguments])


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("\nerror: interrupted; run the same command again to go on")


def _check_folder(folder: Path, remedy: str) -> None:
    try:
        check_writable(folder)
    except OSError as error:
        place = str(folder.absolute())
        sys.exit(f"error: the folder {place!r} cannot be written ({error.strerror}); {remedy}")
