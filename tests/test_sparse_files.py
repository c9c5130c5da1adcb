"""Every format of cells and of sparse rows gives the same matrix, or names what is wrong."""

import bz2
import gzip
import sys

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from cell_support import cells_of, counts_of, write_10x_h5, write_folder, write_h5ad
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file
from support import Project

from pcashrink import InputError, analyze

COUNTS, LABELS = counts_of(40, 60)
CELLS = cells_of(COUNTS, LABELS)


def read(data, **keys):
    return analyze(data, **keys).outputs.dataset


def unpacked_too(folder):
    write_folder(folder, CELLS)
    (folder / "matrix.mtx").write_bytes(gzip.decompress((folder / "matrix.mtx.gz").read_bytes()))
    return folder


def with_commas(lines):
    return [*(line.replace("\t", ",").replace("\n", "\r\n") for line in lines), ",\r\n"]


OF_CELLS = {
    "h5ad": lambda at: write_h5ad(at / "c.h5ad", CELLS),
    "dense h5ad": lambda at: write_h5ad(at / "C.H5AD", cells_of(COUNTS.toarray().astype(int))),
    "csc h5ad": lambda at: write_h5ad(at / "c.h5ad", cells_of(COUNTS.tocsc().astype(np.uint16))),
    "h5": lambda at: write_10x_h5(at / "c.h5", CELLS),
    "old h5": lambda at: write_10x_h5(at / "c.h5", CELLS, genomes=["hg19"]),
    "folder": lambda at: write_folder(at / "c", CELLS),
    "old folder": lambda at: write_folder(at / "c/hg19", CELLS, old=True).parent,
    "from GEO": lambda at: write_folder(at, CELLS, prefix="GSM1_a_") / "GSM1_a_matrix.mtx.gz",
    "saved again": lambda at: with_lines("genes.tsv", with_commas)(at),
    "unpacked too": unpacked_too,
    "half precision": lambda at: cells_of(COUNTS.toarray().astype(np.float16)),
    "left on disk": lambda at: anndata.read_h5ad(write_h5ad(at / "c.h5ad", CELLS), backed="r"),
    "in memory": lambda at: CELLS,
    "a view": lambda at: CELLS[:, :],
}


@pytest.mark.parametrize("kind", OF_CELLS)
def test_cells_come_in_rows_with_their_genes(tmp_path, kind):
    data = read(OF_CELLS[kind](tmp_path))
    assert_array_equal(data.X[:], COUNTS.toarray())
    assert (data.cells, data.counts, data.features) == (True, True, list(CELLS.var_names))
    assert data.encoding["aliases"].tolist() == CELLS.var["gene_ids"].tolist()


def save_libsvm(path, zero_based, rows=COUNTS):
    with {".gz": gzip.open, ".bz2": bz2.open}.get(path.suffix, open)(path, "wb") as file:
        dump_svmlight_file(rows, LABELS - 1.0, file, zero_based=zero_based, comment="made up")
    return path


@pytest.mark.parametrize("name", ["a.svm", "a9a", "a.train", "a.txt.gz", "a.t.bz2"])
@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_brings_its_labels(tmp_path, name, zero_based):
    data = read(save_libsvm(tmp_path / name, zero_based))
    assert_array_equal(data.X[:], COUNTS.toarray())
    assert (data.cells, data.classes, data.y.tolist()) == (False, ["-1", "0", "1", "2"], [*LABELS])


@pytest.mark.parametrize("zero_based", [False, True])
def test_new_libsvm_rows_may_lack_the_first_and_the_last_index(tmp_path, zero_based):
    result = analyze(save_libsvm(tmp_path / "a.svm", zero_based))
    new = sp.csr_matrix(COUNTS.toarray() * np.r_[0, np.ones(55), np.zeros(4)])
    scores = result.transform(save_libsvm(tmp_path / "b.svm", zero_based, new), k=3)
    assert_allclose(scores, result.transform(new.toarray(), k=3), atol=1e-9)


@pytest.mark.parametrize("transpose", [False, True])
def test_a_bare_matrix_has_its_samples_in_rows_and_is_no_cells(tmp_path, transpose):
    stored = COUNTS.T if transpose else COUNTS
    scipy.io.mmwrite(tmp_path / "m.mtx", stored)
    sp.save_npz(tmp_path / "m.npz", stored)
    np.savetxt(labels := tmp_path / "y.txt", LABELS, fmt="%d")
    for name in "m.mtx", "m.npz":
        data = read(tmp_path / name, transpose=transpose, labels=labels)
        assert_array_equal(data.X[:], COUNTS.toarray())
        assert (data.cells, data.counts, data.y.tolist()) == (False, False, [*LABELS])


def test_labels_are_joined_on_the_barcodes(tmp_path):
    labels = pd.DataFrame({"Barcode": CELLS.obs_names, "kind": LABELS}).sample(
        frac=1, random_state=0
    )
    labels.to_csv(tmp_path / "y.csv", index=False)
    data = read(write_folder(tmp_path / "c", CELLS), labels=tmp_path / "y.csv")
    assert data.y.tolist() == [*LABELS]


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_layer_or_raw_takes_the_place_of_x(tmp_path, on_disk):
    cells = cells_of(COUNTS, LABELS, layers={"Counts": COUNTS * 2})
    cells.raw = cells
    cells = cells[:, :50].copy()
    cells.X = cells.X.log1p()
    source = write_h5ad(tmp_path / "c.h5ad", cells) if on_disk else cells
    assert_array_equal(read(source, layer="counts").X[:], 2 * COUNTS[:, :50].toarray())
    assert_array_equal(read(source, layer="raw", target="Cell type").X[:], COUNTS.toarray())
    assert "If one of 'Counts', 'raw' holds counts" in read(source).notes[-1]
    with pytest.raises(
        InputError, match="no layer of the data: 'spliced'; its layers are 'Counts'"
    ):
        read(source, layer="spliced")
    with pytest.raises(InputError, match=r"`target` names no column: 'kind'.*'cell_type'"):
        read(source, target="kind")


def test_antibodies_are_left_out_and_repeated_symbols_are_numbered(tmp_path):
    cells = CELLS.copy()
    cells.var_names = ["A", "A", "A-1", *CELLS.var_names[3:]]
    kinds = ["Gene Expression"] * 57 + ["Antibody Capture"] * 3
    data = read(write_10x_h5(tmp_path / "c.h5", cells, kinds=kinds), drop="gene9")
    assert_array_equal(data.X[:], np.delete(COUNTS[:, :57].toarray(), 9, axis=1))
    assert data.features[:2] == ["A", "A-1"] and len({*data.features}) == 56
    assert "Left out 3 features that are no genes: 'Antibody Capture'." in data.notes


def without(name):
    def make(at):
        (write_folder(at, CELLS) / name).unlink()
        return at

    return make


def with_lines(name, change):
    def make(at):
        file = write_folder(at, CELLS, old=True) / name
        file.write_text("".join(change(file.read_text().splitlines(keepends=True))))
        return at

    return make


def in_h5(make, name, change):
    def changed(at):
        with h5py.File(path := make(at), "r+") as file:
            change(file[name])
        return path

    return changed


def cut(make):
    def changed(at):
        (path := make(at)).write_bytes(path.read_bytes()[:900])
        return path

    return changed


def two_samples(at):
    return write_folder(write_folder(at, CELLS, prefix="a_"), CELLS, prefix="b_")


def as_text(name, text):
    return lambda at: ((at / name).write_text(text), at / name)[1]


HUGE_MTX = "%%MatrixMarket matrix coordinate integer general\n9 9 5000000000\n"


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (without("barcodes.tsv.gz"), "there is no barcodes.tsv beside matrix.mtx.gz"),
        (without("features.tsv.gz"), "there is no features.tsv"),
        (without("matrix.mtx.gz"), "there is no matrix.mtx beside"),
        (with_lines("genes.tsv", lambda lines: lines[1:]), "genes.tsv has 59 lines.* 60 genes"),
        (with_lines("barcodes.tsv", lambda lines: ["x\n", *lines]), "41 lines.* 40 cells"),
        (with_lines("barcodes.tsv", lambda lines: []), "barcodes.tsv cannot be read"),
        (with_lines("matrix.mtx", lambda lines: lines[:-9]), "matrix.mtx cannot be read"),
        (two_samples, "holds 'a_matrix.mtx.gz', 'b_matrix.mtx.gz'; name one"),
        (lambda at: write_10x_h5(at / "c.h5", CELLS, ["hg", "mm"]), "'hg', 'mm'; set `layer`"),
        (lambda at: write_h5ad(at / "c.h5", CELLS), "no matrix from Cell Ranger"),
        (lambda at: write_10x_h5(at / "c.h5ad", CELLS), "no obs and var"),
        (cut(OF_CELLS["h5ad"]), "c.h5ad cannot be read"),
        (in_h5(OF_CELLS["h5"], "matrix/indices", lambda d: d.__setitem__(3, 99)), "damaged"),
        (in_h5(OF_CELLS["h5ad"], "X/data", lambda d: d.__setitem__(0, np.nan)), "row 1.* NaN"),
        (in_h5(OF_CELLS["h5ad"], "X", lambda g: g.attrs.create("shape", (10**8, 60))), "limit"),
        (as_text("m.mtx", HUGE_MTX), "5,000,000,000 stored values, and the limit"),
        (as_text("a.svm", "1 1:2 999999999:1\n" * 4), "sparse columns, and the limit"),
        (as_text("a.svm", "1 3:2 1:1\n" * 4), "a.svm cannot be read.*sorted"),
    ],
)
def test_a_bad_file_gets_its_cause(tmp_path, make, message):
    with pytest.raises(InputError, match=message):
        read(make(tmp_path))


def test_without_the_extra_the_error_gives_its_command(tmp_path, monkeypatch):
    file = write_h5ad(tmp_path / "c.h5ad", CELLS)
    monkeypatch.setitem(sys.modules, "anndata", None)
    with pytest.raises(InputError, match=r'need anndata.*pip install "\.\[cells\]"'):
        read(file)
    assert read(write_folder(tmp_path / "c", CELLS)).counts


def test_shards_stay_vectors_beside_a_file_of_barcodes(tmp_path):
    np.save(tmp_path / "part_1.npy", COUNTS.toarray())
    (tmp_path / "barcodes.tsv").write_text("\n".join(CELLS.obs_names))
    assert not read(tmp_path).cells


@pytest.mark.system
def test_sparse_queries_from_a_file_pass_through_the_workflow(tmp_path):
    rows = counts_of(120, 600, depth=90)[0]
    dump_svmlight_file(rows[:100], np.zeros(100), str(tmp_path / "docs.svm"), zero_based=False)
    dump_svmlight_file(rows[100:], np.zeros(20), str(tmp_path / "asked.svm"), zero_based=False)
    keys = {"metric": "cosine", "max_k": 5, "scalings": ["raw"]}
    project = Project(tmp_path)
    project.configure({"name": "a", "path": "docs.svm", "queries": "asked.svm", **keys})
    project.run("results/datasets/a/report.html")
    expected = analyze(rows[:100].toarray(), queries=rows[100:].toarray(), **keys).tables[
        "neighbors"
    ]
    assert_allclose(project.table("a", "neighbors")["recall"], expected["recall"])


def test_a_table_of_times_is_no_libsvm(tmp_path):
    (tmp_path / "t.txt").write_text("".join(f"{i % 7} 0{i % 9}:30\n" for i in range(30)))
    assert isinstance(read(tmp_path / "t.txt").X, np.ndarray)


@pytest.mark.parametrize(
    ("h5", "folder"),
    [
        ("1.2.0/filtered_gene_bc_matrices_h5.h5", "1.2.0/filtered_gene_bc_matrices"),
        ("3.0.0/filtered_feature_bc_matrix.h5", "3.0.0/filtered_feature_bc_matrix"),
    ],
)
def test_cell_rangers_own_files_read_as_in_scanpy(test_data, h5, folder):
    import scanpy

    specimens = test_data / "sparse/cellranger_specimens"
    expected = scanpy.read_10x_h5(specimens / h5)
    filled = expected.X[expected.X.getnnz(axis=1) > 0].toarray()
    for data in read(specimens / h5), read(specimens / folder):
        assert_array_equal(data.X[:], filled)
        assert data.encoding["aliases"].tolist() == expected.var["gene_ids"].tolist()
