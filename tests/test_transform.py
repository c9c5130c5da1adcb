"""An export, applied to raw rows in any format, gives the scores of the run."""

import re
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from reading import labels_of, load, refused, save
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler
from support import ROOT, blob_frame, rng

from pcashrink import load_projection
from pcashrink.cli import main
from pcashrink.core.pca import fit_pca
from pcashrink.io import table
from pcashrink.io.exact_csv import read_csv
from pcashrink.io.export import exported_arrays, exported_scores

N = 150
CLEAN = blob_frame(rows=N, columns=3)
RAW = CLEAN.assign(
    id=[f"{i:04}" for i in range(N)],
    x0=CLEAN["x0"].mask(CLEAN.index % 9 == 0, -999),
    price=[f"${value:,.2f}" for value in rng(1).uniform(900, 1100, N)],
    depth=[f"{value:.1f} mm" for value in rng(2).uniform(1, 9, N)],
    site=rng(3).choice(["east", "East", "west.", "west", "", "None"], N),
    code=rng(4).choice([3, 7, 11], N),
    passed=rng(5).choice(["TRUE", "false"], N),
    e=[str(row) for row in rng(6).normal(size=(N, 2)).round(3).tolist()],
)
KEYS = {"target": "kind", "missing": "median", "missing_values": ("-999",)}
KEYS |= {"categories": ("code",), "level_case": "merge"}


class Run:
    def __init__(self, path, content, **keys):
        self.dataset, self.path = load(path, content, **keys), path.with_name("k.npz")
        X = self.dataset.X
        pca = fit_pca(X, "standardized", keys.get("metric", "euclidean"), gaps=np.isnan(X).any())
        arrays = exported_arrays(pca, 2, self.dataset)
        np.savez(self.path, allow_pickle=False, **arrays)
        self.scores, self.projection = exported_scores(arrays, X), load_projection(self.path)
        assert_allclose(self.scores, pca.transform(X)[:, :2], atol=1e-12)

    def command(self, file, out, *options):
        arguments = ["transform", self.path, file, "--out", out, *options]
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return Run(tmp_path_factory.mktemp("run") / "raw.csv", RAW, **KEYS)


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(table, "PIECE_CELLS", 1)
    monkeypatch.setattr(table, "PIECE_ROWS", 64)


def test_the_scores_are_those_of_scikit_learn_on_the_parsed_table(run):
    x0 = RAW["x0"].replace(-999, np.nan)
    levels = {"site": RAW["site"].str.lower().str.rstrip("."), "code": RAW["code"].astype(str)}
    parsed = np.c_[
        x0.fillna(x0.median()),
        RAW[["x1", "x2"]],
        [float(price[1:].replace(",", "")) for price in RAW["price"]],
        [float(depth[:-3]) for depth in RAW["depth"]],
        pd.get_dummies(pd.DataFrame(levels), dtype=float),
        1.0 * (RAW["passed"] == "TRUE"),
        [cell[1:-1].split(",") for cell in RAW["e"]],
    ].astype(float)
    expected = PCA(2).fit_transform(StandardScaler().fit_transform(parsed))
    with pytest.warns(UserWarning, match="median: 17 in 'x0'"):
        scores = run.projection.transform(RAW).to_numpy()
    assert_allclose(scores * np.sign(scores[0] / expected[0]), expected, atol=1e-9)


@pytest.mark.parametrize("name", ["t.csv", "t.csv.gz", "t.xlsx", "t.parquet"])
@pytest.mark.parametrize("out", ["z.csv", "z.parquet", "z.npy"])
def test_any_format_and_order_gives_the_same_digits(run, tmp_path, small_pieces, name, out):
    rows = rng(0).permutation(N)
    new = RAW.drop(columns="kind").iloc[rows, ::-1].rename(columns={"x1": " X1"})
    result = run.command(save(tmp_path / name, new), tmp_path / out)
    assert "median: 17 in 'x0'" in result.output
    if out == "z.npy":
        assert_array_equal(np.load(tmp_path / out), run.scores[rows])
        return
    as_csv = out == "z.csv"
    scores = (
        read_csv(tmp_path / out, dtype={"id": str}) if as_csv else pd.read_parquet(tmp_path / out)
    )
    assert list(scores) == ["row", "id", "pc_1", "pc_2"]
    assert (scores["row"].tolist(), scores["id"].tolist()) == (list(range(N)), new["id"].tolist())
    assert_array_equal(scores[["pc_1", "pc_2"]], run.scores[rows])


@pytest.mark.parametrize("rows", [[1], [1, 2], [5, 5, 5]])
@pytest.mark.parametrize("header", [True, False])
def test_a_few_rows_get_the_same_digits(run, tmp_path, rows, header):
    file = save(tmp_path / "t.csv", RAW.take(rows).to_csv(index=False, header=header))
    assert_array_equal(run.projection.transform(file), run.scores[rows])
    scores = run.projection.transform(RAW.take(rows), k=1)
    assert (scores.index.tolist(), scores["pc_1"].tolist()) == (rows, run.scores[rows, 0].tolist())


def test_unseen_levels_and_missing_numbers_are_counted(run, tmp_path):
    new = RAW[1:4].assign(site=["north", "south", "EAST"], x1=[np.nan, 1, 1])
    result = run.command(save(tmp_path / "t.csv", new), tmp_path / "z.npy")
    assert "median: 1 in 'x1'" in result.output
    assert "none of its levels: 2 in 'site'" in result.output
    X = pd.DataFrame(run.dataset.X[1:4], columns=run.dataset.features)
    X["x1"] = [CLEAN["x1"].median(), 1, 1]
    for name in X.filter(like="site="):
        X[name] = [0, 0, float(name.lower() == "site=east")]
    assert_allclose(np.load(tmp_path / "z.npy"), run.projection.transform(X.to_numpy()))


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (RAW.drop(columns=["x1", "site"]), "no column 'x1', 'site'"),
        (RAW.assign(x2=[*RAW["x2"][:-1], "lost"]), "row 150 (line 151), column 'x2' holds 'lost'"),
        (RAW.assign(depth="3 cm"), "holds '3 cm', where the run had numbers in mm"),
        (RAW.assign(x2=np.inf), "holds 'inf'"),
        (RAW.assign(e="[1.5, 2.5, 3.5]"), "vectors of 3 numbers, and the projection takes 2"),
        (RAW[:0], "no rows"),
    ],
)
def test_bad_rows_are_named_and_nothing_is_lost(run, tmp_path, small_pieces, new, message):
    out = save(tmp_path / "z.csv", "earlier scores")
    result = run.command(save(tmp_path / "t.csv", new), out, "--force")
    assert result.exit_code == 1
    assert message in result.output
    assert out.read_text() == "earlier scores"
    assert {path.name for path in tmp_path.iterdir()} == {"t.csv", "z.csv"}


def test_the_input_is_never_overwritten(run, tmp_path):
    file = save(tmp_path / "t.csv", RAW)
    (tmp_path / "link.csv").symlink_to(file)
    (tmp_path / "projection.npy").hardlink_to(run.path)
    for out in file, tmp_path / "link.csv", tmp_path / "projection.npy":
        assert "overwrite its input" in run.command(file, out, "--force").output
    assert "among the shards" in run.command(tmp_path, tmp_path / "z.npy").output
    assert "must end in" in run.command(file, tmp_path / "z.txt").output
    assert file.read_text() == RAW.to_csv(index=False)


@pytest.mark.parametrize("name", ["z.csv", "z.parquet", "z.npy"])
def test_only_its_own_unchanged_output_is_replaced_unasked(run, tmp_path, name):
    file, out = save(tmp_path / "t.csv", RAW), tmp_path / name
    assert [run.command(file, out, "--k", k).exit_code for k in "12"] == [0, 0]
    mine = out.read_bytes()[:-2] + b"7\n"
    out.write_bytes(mine)
    refusal = run.command(file, out)
    assert (refusal.exit_code, out.read_bytes()) == (1, mine)
    assert "--force" in refusal.output
    assert run.command(file, out, "--force").exit_code == 0
    assert out.read_bytes() != mine


def test_identifiers_stay_text_in_a_spreadsheet_and_still_join(run, tmp_path):
    ids = ["=1+1", "-Xk3f", "@b", "'c", "a,b", "-12", *(f"p{row}" for row in range(N - 6))]
    file = save(tmp_path / "t.parquet", RAW.assign(id=ids))
    assert (
        "spreadsheet would run them: 4, such as '=1+1'"
        in run.command(file, tmp_path / "z.csv").output
    )
    assert pd.read_csv(tmp_path / "z.csv")["id"][:6].tolist() == [
        *(f"'{i}" for i in ids[:4]),
        *ids[4:6],
    ]
    assert "apostrophe" not in run.command(file, tmp_path / "z.parquet").output
    assert pd.read_parquet(tmp_path / "z.parquet")["id"].tolist() == ids
    labels = save(tmp_path / "y.csv", pd.DataFrame({"id": ids, "kind": CLEAN["kind"]})[::-1])
    assert labels_of(load(tmp_path / "z.csv", labels=labels)) == CLEAN["kind"].tolist()


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx", "t.parquet"])
@pytest.mark.parametrize("word", ["Mean", "Average", "Total"])
def test_a_level_that_reads_like_a_summary_is_a_row(tmp_path, name, word):
    rated = CLEAN.iloc[:, :3].copy()
    rated.insert(0, "rating", [*np.resize(["Good", "Poor"], N - 1), word])
    run = Run(tmp_path / name, rated)
    assert len(run.scores) == N
    assert_array_equal(run.projection.transform(save(tmp_path / name, rated[-4:])), run.scores[-4:])


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: pd.concat([rows, rows.agg(["sum"])]),
        lambda rows: pd.concat([rows.agg(["mean"]), rows]),
        lambda rows: pd.concat([pd.DataFrame([[100, 200, 300, 400]], columns=rows.columns), rows]),
        lambda rows: pd.concat([rows, pd.DataFrame(index=["St. John's"])]),
    ],
    ids=["a total", "a mean", "a far first row", "a last row of gaps"],
)
def test_each_row_in_gives_a_row_out(tmp_path, change):
    rows = blob_frame(rows=30, columns=4).drop(columns="kind").rename(index="p{}".format)
    run, new = Run(tmp_path / "t.csv", rows), change(rows)
    run.command(save(tmp_path / "new.csv", new.to_csv()), tmp_path / "z.npy")
    assert_allclose(
        np.load(tmp_path / "z.npy"), run.projection.transform(new.fillna(rows.median()).to_numpy())
    )


THOUSANDS = "pay;age\n950;31\n1.200;45\n870;28\n2.450;52\n"
SIGNED = CLEAN.to_csv(index=False) + "\nBy: us\n"


@pytest.mark.parametrize(
    ("name", "content", "keys"),
    [
        ("t.csv", THOUSANDS, {"decimal": ","}),
        ("t.csv", CLEAN.to_csv(sep=";", decimal=","), {"target": "kind"}),
        ("t.csv", SIGNED, {"target": "kind"}),
        ("t.csv", CLEAN.iloc[:, ::-1].to_csv(header=False, index=False), {"target": "column_1"}),
        ("t.csv", CLEAN.T.to_csv(), {"transpose": True, "target": "kind"}),
        ("t.csv", CLEAN.add_prefix("é").to_csv().encode("cp1252"), {"encoding": "cp1252"}),
        (
            "t.arff",
            "@relation r\n@attribute a real\n@attribute b {u,v}\n@data\n1,u\n2,v\n4,u\n",
            {},
        ),
        ("t.npy", CLEAN.iloc[:, :3].to_numpy("f2"), {"metric": "cosine"}),
        ("t.npy", CLEAN.iloc[:, :3].to_numpy(), {"drop": ("column_1",)}),
    ],
)
def test_the_run_s_own_file_needs_no_options(tmp_path, name, content, keys):
    run = Run(tmp_path / name, content, **keys)
    assert_array_equal(run.projection.transform(tmp_path / name), run.scores)


def test_new_rows_need_not_be_saved_as_the_run_s_were(tmp_path):
    run = Run(tmp_path / "t.csv", CLEAN.T.to_csv(sep=";"), transpose=True, target="kind")
    for text in CLEAN.to_csv(), CLEAN.to_csv(sep="\t", decimal=","):
        assert_array_equal(run.projection.transform(save(tmp_path / "new.csv", text)), run.scores)


def test_vectors_in_every_form(tmp_path):
    X = rng(0).normal(size=(N, 8)).astype("f4")
    run = Run(tmp_path / "X.npy", X, metric="cosine")
    assert run.projection.search == "inner_product"
    np.savez(tmp_path / "X.npz", X)
    np.c_[np.full(N, 8, "i4").view("f4"), X].tofile(tmp_path / "X.fvecs")
    frame = pd.DataFrame({"doc_id": range(N), "embedding": list(X)})
    for suffix, whole in (".npy", X), (".parquet", frame):
        (tmp_path / suffix[1:]).mkdir()
        for number, part in enumerate([whole[:100], whole[100:]]):
            save(tmp_path / suffix[1:] / f"part{number}{suffix}", part)
    for name in "X.npz", "X.fvecs", "npy", "parquet":
        assert_array_equal(run.projection.transform(tmp_path / name), run.scores)
    assert run.projection.transform(tmp_path / "parquet").index[-1] == (N - 1, N - 1)
    for rows in X, X.tolist(), frame, pd.DataFrame(X), pd.DataFrame(X).add_prefix("d"):
        assert_array_equal(run.projection.transform(rows), run.scores)
    for rows in X[:, :7], np.c_[X, X]:
        with refused("the projection takes 8"):
            run.projection.transform(rows)
    with pytest.warns(UserWarning, match="Missing numbers"):
        run.projection.transform(np.ma.masked_greater(X, 2))


def test_the_first_release_s_recipe_works_on_clean_tables(tmp_path):
    run = Run(tmp_path / "t.csv", CLEAN)
    p = np.load(run.path)
    rows = pd.get_dummies(CLEAN, prefix_sep="=", dtype=float)
    Z = (rows[p["features"]].to_numpy() - p["mean"]) / p["scale"] @ p["components"].T
    assert_allclose(Z, run.scores, atol=1e-12)
    assert_array_equal(run.projection.transform(rows), run.scores)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_exports_of_the_first_release(metric):
    folder = ROOT / "tests/released_exports"
    projection = load_projection(folder / f"{metric}.npz")
    expected = pd.read_csv(folder / "scores.csv").filter(like=metric)
    for rows in folder / "rows.csv", pd.read_csv(folder / "rows.csv"):
        with pytest.warns(UserWarning, match="1 in 'length'"):
            assert_allclose(projection.transform(rows), expected, atol=1e-12)
    assert projection.search == "euclidean"


def test_what_is_no_export_is_named(run, tmp_path):
    np.savez(tmp_path / "other.npz", X=np.eye(2))
    np.savez(tmp_path / "later.npz", **{**np.load(run.path), "format_version": 2})
    save(tmp_path / "cut.npz", run.path.read_bytes()[:-99])
    metric = "euclidean".encode("utf-32-le")
    save(tmp_path / "torn.npz", run.path.read_bytes().replace(metric, bytes(len(metric))))
    causes = {"other": "no export", "later": "update", "cut": "no export", "none": "not exist"}
    causes["torn"] = "is damaged"
    for name, cause in causes.items():
        with refused(cause):
            load_projection(tmp_path / f"{name}.npz")


@pytest.mark.parametrize("name", ["t.csv", "t.npy"])
def test_memory_does_not_grow_with_the_rows(tmp_path, monkeypatch, name):
    monkeypatch.setattr(table, "PIECE_CELLS", 16_000)
    run, peaks = Run(tmp_path / "run.csv", CLEAN, target="kind"), []
    for copies in 200, 1000:
        rows = pd.concat([CLEAN.iloc[:, :3]] * copies)
        file = save(tmp_path / name, rows if name == "t.csv" else rows.to_numpy())
        tracemalloc.start()
        run.command(file, tmp_path / "z.npy")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert len(np.load(tmp_path / "z.npy")) == 1000 * N
    assert peaks[1] < peaks[0] + 800 * N * 4  # half a number for each further row


def test_it_starts_without_the_workflow(run, tmp_path):
    arguments = ["transform", run.path, save(tmp_path / "t.csv", RAW), "--out", tmp_path / "z.csv"]
    command = [sys.executable, "-X", "importtime", "-c", "from pcashrink.cli import main; main()"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True, check=True)
    assert "Wrote 150 rows" in done.stdout
    assert not re.search(r"\| +(snakemake|numba|sklearn|scipy|matplotlib)$", done.stderr, re.M)
