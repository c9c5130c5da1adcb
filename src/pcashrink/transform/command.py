"""`pcashrink transform`. The numeric libraries load only when it runs."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

import click

from pcashrink.config.settings import Scaling
from pcashrink.errors import InputError, listing
from pcashrink.progress import working_on
from pcashrink.transform.destination import check_destination, remember

EXAMPLES = """\b
Examples:
  pcashrink transform projection.npz new_plants.csv --out scores.csv
  pcashrink transform k128.npz shards/ --out vectors.npy
  pcashrink transform projection.npz cells.h5ad --out reduced.h5ad
"""
SEARCH = {"euclidean": "Euclidean distance", "inner_product": "inner product"}


@click.command(epilog=EXAMPLES)
@click.argument("projection", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="A .csv or .parquet file, with the rows' identifiers, a .npy file of scores alone, or an "
    ".h5ad file for scanpy.",
)
@click.option("--force", is_flag=True, help="Replace --out even if this command did not write it.")
@click.option(
    "--k", type=click.IntRange(1), help="Keep K components, fewer or more than the answer's."
)
@click.option(
    "--scaling",
    type=click.Choice(get_args(Scaling)),
    help="Another of the run's scalings than the answer's.",
)
@click.option("--vectors", help="The column or array that holds the vectors.")
@click.option("--layer", help="The layer of an .h5ad file, where it is not the run's.")
@click.option("--sheet", help="A workbook's sheet, by name or by number from 1.")
@click.option("--encoding", help="Of a text file, such as cp1252 or utf-16.")
@click.option("--separator", type=click.Choice([",", ";", "|", "tab", "whitespace"]))
@click.option("--decimal", type=click.Choice([".", ","]))
@click.option("--header", metavar="true|false|LINE", help="Where the guess is wrong.")
@click.option("--transpose/--no-transpose", default=None, help="The samples are in columns.")
def transform(
    projection: Path,
    file: Path,
    out: Path,
    force: bool,
    k: int | None,
    scaling: str | None,
    **reading: object,
) -> None:
    """Apply an exported PROJECTION to the raw rows of FILE.

    FILE has the run's columns in any order, in any format that analyze reads, and needs no
    target. It is read as the run's file was, unless an option says otherwise. A missing number
    takes the run's median, and a level that the run never saw counts as none of its levels.
    """
    reading["header"] = _header(reading["header"])
    given = {name: value for name, value in reading.items() if value is not None}
    try:
        check_destination(out, projection, file, force)
        with working_on("projecting the rows"):
            _transform(projection, file, out, k, scaling, given)
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error}; check the paths, their permissions and the free space")


def _header(value: object) -> bool | int | None:
    if value is None:
        return None
    word = str(value).lower()
    if word in ("true", "false"):
        return word == "true"
    if not word.isdecimal():
        raise click.BadParameter("give true, false or a line's number", param_hint="--header")
    return int(word)


def _transform(
    path: Path,
    file: Path,
    out: Path,
    k: int | None,
    scaling: str | None,
    reading: Mapping[str, object],
) -> None:
    from pcashrink.io.encoding import Substitutions
    from pcashrink.transform.projection import load_projection
    from pcashrink.transform.writers import WRITERS, write_scores

    if (suffix := out.suffix.lower()) not in (suffixes := (*WRITERS, ".h5ad")):
        raise InputError(f"--out must end in one of {', '.join(suffixes)}; rename {out.name}")
    projection, substitutions = load_projection(path, scaling).reaching(k), Substitutions()
    k = len(projection.score_names(k))
    if suffix == ".h5ad":
        from pcashrink.transform.annotated import write_h5ad

        written = write_h5ad(out, projection, file, substitutions, k, reading)
    else:
        written = write_scores(out, projection.transform_file(file, substitutions, k, reading), k)
    remember(out)
    if written.escaped:
        click.echo(
            f"Identifiers that got a leading apostrophe, or a spreadsheet would run them: "
            f"{written.escaped:,}, such as {listing([written.first_escaped])}. pcashrink takes it "
            "off when it reads them, and a .parquet file holds them unchanged."
        )
    for line in (*dict.fromkeys(substitutions.notes), *substitutions.sentences()):
        click.echo(line)
    click.echo(f"Wrote {written.rows:,} rows of {k:,} scores to {out}")
    if projection.arrays["metric"] != "euclidean":
        click.echo(f"Search them by {SEARCH[projection.search]}.")
