"""The `pcashrink` command: the workflow from any folder, and one file to an answer.

Each command imports the libraries that it needs, so the others start at once.
"""

import logging
import shutil
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import click

import pcashrink
from pcashrink.config.dataset import FILES, SOURCES, DatasetConfig
from pcashrink.config.keys import choices_of, parts_of, types_of
from pcashrink.errors import InputError
from pcashrink.folder.analyze_config import default_folder
from pcashrink.folder.layout import TEMPORARY, workflow_root
from pcashrink.folder.lock import working_in
from pcashrink.folder.terminal import last_lines, shown, what_was_read
from pcashrink.pipeline.environment import (
    check_writable,
    collect_garbage_rarely,
    spare_read_only_home,
)
from pcashrink.report.captions import DATASET_CAPTIONS
from pcashrink.steps.outline import file_of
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
  pcashrink analyze glove-100-angular.hdf5 --engine qdrant --shortlist 100
  pcashrink analyze vectors.npy --metric cosine --export 128
  pcashrink analyze cells.h5ad --layer counts
"""


@click.group()
@click.version_option(package_name="pcashrink")
def main() -> None:
    """Measure what PCA costs, for every number of components."""
    collect_garbage_rarely()


main.add_command(transform)


@main.command()
def init() -> None:
    """Write the default study, the UCI study and a Slurm profile into this folder."""
    for name in "config.yaml", "studies/uci.yaml", "profiles/slurm/config.yaml":
        if (path := Path(name)).exists():
            click.echo(f"Kept your {name}")
            continue
        _check_folder(path.parent)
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
@click.option(
    "--figure",
    type=click.Choice(list(DATASET_CAPTIONS)),
    multiple=True,
    metavar="NAME",
    help="Also draw a figure that the page lists but leaves out, such as plane. Repeat for more.",
)
@click.option("--cores", type=click.IntRange(1), help="[default: all]")
@_key_options
def analyze(
    file: Path,
    out: Path | None,
    goal: tuple[str, ...],
    export: tuple[int, ...],
    figure: tuple[str, ...],
    cores: int | None,
    **options: Given,
) -> None:
    """Recommend how many components of FILE to keep, and write a report.

    FILE is a table (CSV or other delimited text, xlsx, Parquet or ARFF), a file of vectors (.npy,
    .npz, .safetensors, .fvecs, .fbin, JSON Lines or HDF5), a folder of shards or one of BEIR's,
    single cells (.h5ad, or a 10x .h5 file or folder), or a sparse matrix (.mtx, SciPy's .npz or
    libsvm).
    """
    keys = _keys(options, _pairs(goal, "--goal"))
    with _one_line_errors():
        out = out or default_folder(file)
        with _workplace(out) as temp_folder:
            result = pcashrink.analyze(file, n_jobs=cores or -1, temp_folder=temp_folder, **keys)
            click.echo(what_was_read(result.outputs.dataset.describe()), err=True)
            folder = result.save(out, export, figure)
    scalings = result.outputs.settings.scalings
    for k, scaling in product(export, scalings):
        arrays = file_of("export_arrays").format(scaling=scaling, k=k)
        click.echo(f"Projection: {shown(folder / arrays)}")
    for name in figure:
        click.echo(f"Figure: {shown(folder / file_of('png').format(figure=name))}")
    click.echo("\n".join(last_lines(folder)))


@contextmanager
def _workplace(out: Path) -> Iterator[str]:
    """Progress on the terminal, and a temporary folder on the disk that the results go to."""
    logger, terminal = logging.getLogger("pcashrink"), logging.StreamHandler()
    with ExitStack() as stack:
        try:
            stack.enter_context(working_in(out))
            shutil.rmtree(out / TEMPORARY, ignore_errors=True)  # of a run that was killed
            (out / TEMPORARY).mkdir(parents=True)
        except OSError as error:
            sys.exit(_unwritable(out, error, "choose another with --out"))
        stack.callback(shutil.rmtree, out / TEMPORARY, ignore_errors=True)
        spare_read_only_home(out)
        logger.setLevel(logging.INFO)
        logger.addHandler(terminal)
        stack.callback(logger.removeHandler, terminal)
        yield str(out / TEMPORARY)


def _keys(options: Mapping[str, Given], goals: dict[str, str]) -> dict[str, Any]:
    """The config's keys, from the options that were given."""
    keys: dict[str, Any] = {"goals": goals}
    for name, value in options.items():
        if value in (None, False, ()):
            continue
        if isinstance(value, tuple) and dict in types_of(KEYS[name]):
            keys[name] = _pairs(value, f"--{name}")
        else:
            keys[name] = [] if value in (("",), ("[]",)) else value
    if len(goals) == 1 and goals.keys() <= set(choices_of(KEYS["aim"])):
        keys.setdefault("aim", *goals)
    if keys.get("metric", "euclidean") != "euclidean":
        keys.setdefault("scalings", ["raw"])  # embeddings are searched as they are
    return keys


def _pairs(values: tuple[str, ...], option: str) -> dict[str, str]:
    pairs = [value.rpartition("=") for value in values]
    if not all(sign for _, sign, _ in pairs):
        raise click.BadParameter("give two parts joined by =", param_hint=option)
    return {key: value for key, _, value in pairs}


def _snakemake(*arguments: str) -> None:
    root = workflow_root()
    options = ["--snakefile", root / "Snakefile", "--workflow-profile", root / "profiles/default"]
    if not any(each.startswith(("-d", "--dir")) for each in arguments):
        _check_folder(Path(".snakemake"))
    spare_read_only_home(Path())
    with _one_line_errors():
        import snakemake.cli

        snakemake.cli.main([*map(str, options), *arguments])


@contextmanager
def _one_line_errors() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")
    except MemoryError:
        sys.exit("error: there is not enough memory; free some, or use fewer cores")
    except KeyboardInterrupt:
        sys.exit("\nerror: interrupted; run the same command again")


def _check_folder(folder: Path) -> None:
    try:
        check_writable(folder)
    except OSError as error:
        sys.exit(_unwritable(folder, error, "work in another"))


def _unwritable(folder: Path, error: OSError, remedy: str) -> str:
    place = str(folder.absolute())
    return f"error: the folder {place!r} cannot be written ({error.strerror}); {remedy}"
