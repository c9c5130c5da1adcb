"""Generated embeddings, brute force, and a way to run the lines that build an index."""

import json
import os
import tempfile
import uuid
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psycopg
from support import missing, rng, rotation

from pcashrink.folder.store import write_arrays
from pcashrink.report.index_code import index_code


def embeddings(rows, width=24, seed=0, decay=0.7):
    """Vectors with a falling spectrum, and a direction that all share."""
    X = rng(seed).normal(size=(rows, width)) / np.arange(1, width + 1) ** decay
    X[:, 3] += 1
    return (X @ rotation(width, 0)).astype(np.float32)


def unit(X):
    return X / np.linalg.norm(X.astype(float), axis=1, keepdims=True)


def top(products, count):
    return np.argsort(-products, axis=1, kind="stable")[:, :count]


def overlap(found, true):
    return np.mean([len(set(a) & set(b)) / len(b) for a, b in zip(found, true, strict=True)])


def nearness(documents, queries, metric):
    X, Q = (
        unit(each) if metric == "cosine" else each.astype(float) for each in (documents, queries)
    )
    return Q @ X.T - (metric == "euclidean") * (X**2).sum(axis=1) / 2


@contextmanager
def empty_database():
    """Where `psycopg.connect()` then leads. Never to a server that the user's variables name."""
    if not (socket := os.environ.get("PCASHRINK_TEST_POSTGRES")):
        missing("PCASHRINK_TEST_POSTGRES names no socket folder of a server with pgvector")
    others = {key: value for key, value in os.environ.items() if not key.startswith("PG")}
    name, ours = f"test_{uuid.uuid4().hex}", {"PGHOST": socket, "PGUSER": "postgres"}
    with (
        patch.dict(os.environ, others | ours, clear=True),
        psycopg.connect(autocommit=True) as admin,
    ):
        admin.execute(f"CREATE DATABASE {name}")
        os.environ["PGDATABASE"] = name
        try:
            yield
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def run_lines(lines, documents, queries):
    """In the working folder. It gives the rows found, and the bytes that the engine stores."""
    made = {"documents": documents, "queries": queries}
    if "psycopg" in lines:
        with empty_database():
            exec(lines, made)
            with made["database"] as database:
                (size,) = database.execute("SELECT pg_column_size(small) FROM items").fetchone()
        return made["found"], size
    exec(lines, made)
    if "faiss" in made:
        return made["found"], made["index"].sa_code_size()
    made["shard"].close()
    codes = [file.stat().st_size for file in Path("qdrant-index").rglob("quantized.data")]
    return made["found"], sum(codes) / len(documents) if codes else None


def build_cheapest(result, documents, queries):
    """The same for a `Result`, without the time that its whole folder would take."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_arrays(Path("cheapest.npz"), result.outputs.answered["cheapest_projection"])
        answer = json.loads(json.dumps(result.answer))
        lines = index_code(answer, {"features": documents.shape[1]}, Path())
        return run_lines(lines, documents, queries)
