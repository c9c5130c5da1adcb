"""docs/embeddings.md, from the command to the index, on one run."""

import json
import os
import subprocess

import numpy as np
import pandas as pd
import pytest
from support import BIN, ROOT, Project, code_blocks
from test_search import embeddings, overlap, top, unit

DOCUMENTS, QUERIES = embeddings(900, 40).astype(np.float16), embeddings(300, 40, seed=1)
TRUE = top(unit(QUERIES) @ unit(DOCUMENTS).T, 10)
TAKE_A_ROW, FAISS, DENSE = code_blocks("docs/embeddings.md", "python")
OUT, RESULTS = "documents-pcashrink", "results/datasets/documents"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("embeddings")
    np.save(folder / "documents.npy", DOCUMENTS)
    np.save(folder / "queries.npy", QUERIES)
    pd.DataFrame({"query": range(300), "row": TRUE[:, 2]}).to_csv(folder / "judged.csv")
    program, *arguments = code_blocks("docs/embeddings.md", "sh")[0].split()
    environment = os.environ | {"PYTHONPATH": str(ROOT / "src")}
    subprocess.run(
        [BIN / program, *arguments, "--cores=1"], cwd=folder, env=environment, check=True
    )
    return folder


@pytest.fixture
def answer(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return json.loads((folder / OUT / RESULTS / "answer.json").read_text())


def test_the_answer_names_the_cheapest_certified_row(folder, answer):
    table, curve = (
        Project(folder / OUT).table("documents", name) for name in ("search", "neighbors")
    )
    assert answer["cheapest"]["bytes"] == table.query("recall_low >= 0.9")["bytes"].min()
    assert table.loc[0, "ndcg"] == pytest.approx(1 / np.log2(4))
    floats = table.query("pca and precision == 'float32' and rescored == 0").set_index("k")
    assert answer["k"] in floats.index
    same_ks = curve.set_index("k").loc[floats.index]
    columns = ["recall", "recall_se", "ndcg"]
    np.testing.assert_allclose(floats[columns], same_ks[columns], atol=1e-3)


def test_the_faiss_recipe_reproduces_every_kind_of_row(folder, answer):
    table = Project(folder / OUT).table("documents", "search")
    kinds = table[table["k"].isin([7, answer["k"], 40])].to_dict("records")
    assert len(kinds) == 40
    recipe = {}
    exec(TAKE_A_ROW, recipe)
    for row in (recipe["row"], recipe["row"]["without_rescoring"], *kinds):
        recipe["row"] = row
        exec(FAISS, recipe)
        assert overlap(recipe["found"], TRUE) == pytest.approx(row["recall"], abs=1e-3), row
        assert recipe["index"].code_size == row["bytes"]


def test_shards_of_files_and_of_work_give_the_same_table(folder, tmp_path):
    (tmp_path / "parts").mkdir()
    for number, part in enumerate(np.split(DOCUMENTS, 12)):
        np.save(tmp_path / f"parts/part_{number}.npy", part)
    files = {"queries": str(folder / "queries.npy"), "relevance": str(folder / "judged.csv")}
    dataset = {"name": "documents", "path": "parts", "metric": "cosine", **files}
    Project(tmp_path).configure(dataset, scalings=["raw"], shards=2).run(
        f"{RESULTS}/search.csv", cores=1
    )
    first, second = (
        (each / RESULTS / "search.csv").read_text() for each in (folder / OUT, tmp_path)
    )
    assert first == second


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
