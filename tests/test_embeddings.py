"""docs/embeddings.md, from the command to the index, on one run."""

import html
import json
import os
import re
import subprocess
from pathlib import Path

import faiss
import numpy as np
import pandas as pd
import pytest
from engine_support import embeddings, overlap, run_lines, top, unit
from support import BIN, ROOT, Project, code_blocks, pcashrink

from pcashrink import load_projection
from pcashrink.report.index_code import index_code

DOCUMENTS, QUERIES = embeddings(900, 40).astype(np.float16), embeddings(300, 40, seed=1)
TRUE = top(unit(QUERIES) @ unit(DOCUMENTS).T, 10)
SHOWN_LINES, DENSE = code_blocks("docs/embeddings.md", "python")
OUT, RESULTS = "documents-pcashrink", "results/datasets/documents"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("embeddings")
    np.save(folder / "documents.npy", DOCUMENTS)
    np.save(folder / "queries.npy", QUERIES)
    pd.DataFrame({"query": range(300), "row": TRUE[:, 2]}).to_csv(folder / "judged.csv")
    program, *arguments = code_blocks("docs/embeddings.md", "sh")[0].split()
    environment = os.environ | {"PYTHONPATH": str(ROOT / "src")}
    printed = subprocess.check_output(
        [BIN / program, *arguments, "--cores=1"], cwd=folder, env=environment, text=True
    )
    (folder / "printed.txt").write_text(printed)
    return folder


@pytest.fixture
def answer(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return json.loads((folder / OUT / RESULTS / "answer.json").read_text())


def test_the_answer_names_the_cheapest_certified_row(folder, answer):
    table, curve = (
        Project(folder / OUT).table("documents", name) for name in ("search", "neighbors")
    )
    certified = table.query("recall_low >= 0.9")
    assert answer["cheapest"]["total_bytes"] == certified["total_bytes"].min()
    assert table.loc[0, "ndcg"] == pytest.approx(1 / np.log2(4))
    floats = table.query("pca and precision == 'float32' and rescored == 0").set_index("k")
    assert answer["k"] in floats.index
    same_ks = curve.set_index("k").loc[floats.index]
    columns = ["recall", "recall_se", "ndcg"]
    np.testing.assert_allclose(floats[columns], same_ks[columns], atol=1e-3)


def test_the_command_and_the_page_print_lines_that_build_the_index(folder, answer):
    printed = (folder / "printed.txt").read_text()
    lines = re.search(r"(?s)import pcashrink.*\n(?=\nKeep )", printed)[0]
    page = (folder / OUT / RESULTS / "report.html").read_text()
    assert html.unescape(re.search(r'(?s)id="index-code">(.*?)</code>', page)[1]) == lines
    found, size = run_lines(lines, DOCUMENTS, QUERIES)
    assert overlap(found, TRUE) == pytest.approx(answer["cheapest"]["recall"], abs=0.01)
    assert size == answer["cheapest"]["bytes"]


def test_the_manuals_lines_are_those_of_its_example(folder, answer):
    row = answer["cheapest"] | {"k": 64, "precision": "pq", "factory": "PQ32x4np"}
    example = answer | {"cheapest": row | {"rescored": 40, "training_step": 2}}
    assert index_code(example, {"features": 384}, Path(OUT, RESULTS)) == SHOWN_LINES


def test_the_command_transforms_files_by_the_cheapest_index(folder, answer):
    export = f"{OUT}/{RESULTS}/cheapest.npz"
    pcashrink("transform", export, "queries.npy", "--out", "asked.npy", cwd=folder)
    expected = load_projection(export).transform(QUERIES)
    np.testing.assert_allclose(np.load("asked.npy"), expected, atol=1e-6)
    assert expected.shape == (300, answer["cheapest"]["k"])


def test_the_rows_that_0_2_had_are_built_from_search_npz_as_before(folder, answer):
    """With the rotation that `rotation_seed` stands for."""
    table = Project(folder / OUT).table("documents", "search")
    rows = table.query("precision == 'int4' and rescored == 0 and k > 3").dropna(
        subset="rotation_seed"
    )
    components = np.load(f"{OUT}/{RESULTS}/search.npz")["components"]
    assert len(rows) > 10
    for row in rows.itertuples():
        stored, asked = (unit(X) @ components[: row.k].T for X in (DOCUMENTS, QUERIES))
        normal = np.random.default_rng(int(row.rotation_seed)).normal(size=(row.k - 1, row.k - 1))
        for Z in stored, asked:
            Z[:, 1:] = Z[:, 1:] @ np.linalg.qr(normal).Q
        index = faiss.index_factory(row.k, "SQ4", faiss.METRIC_INNER_PRODUCT)
        index.train(stored)
        index.add(stored)
        assert overlap(index.search(asked, 10)[1], TRUE) == pytest.approx(row.recall, abs=3e-3)


def test_shards_of_files_and_of_work_give_the_same_table(folder, tmp_path):
    (tmp_path / "parts").mkdir()
    for number, part in enumerate(np.split(DOCUMENTS, 12)):
        np.save(tmp_path / f"parts/part_{number}.npy", part)
    files = {"queries": str(folder / "queries.npy"), "relevance": str(folder / "judged.csv")}
    dataset = {"name": "documents", "path": "parts", "metric": "cosine", **files}
    Project(tmp_path).configure(dataset, scalings=["raw"], shards=2).run(
        f"{RESULTS}/search.csv", cores=1
    )
    first, second = (each / RESULTS for each in (folder / OUT, tmp_path))
    assert (first / "search.csv").read_text() == (second / "search.csv").read_text()
    np.testing.assert_equal(*(dict(np.load(each / "cheapest.npz")) for each in (first, second)))


@pytest.mark.system
def test_the_dense_recipe_reproduces_the_recall(answer):
    if not os.environ.get("CI"):
        pytest.importorskip("sentence_transformers")
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models

    # A model that needs no download: each text is one word, which stands for one vector.
    vectors = np.vstack([DOCUMENTS, QUERIES], dtype=np.float32)
    words = [f"word{number}" for number in range(len(vectors))]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, words[0]))
    model = SentenceTransformer(modules=[StaticEmbedding(tokenizer, vectors)], device="cpu")
    exec(DENSE, {"model": model})
    smaller = SentenceTransformer("smaller-model", device="cpu")
    documents, queries = np.split(smaller.encode(words), [len(DOCUMENTS)])
    found = top(smaller.similarity(queries, documents).numpy(), 10)
    assert documents.shape[1] == answer["k"] < 40
    assert overlap(found, TRUE) == pytest.approx(answer["costs"]["recall"], abs=1e-3)
