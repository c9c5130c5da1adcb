"""Sample data, and a folder in which to run the workflow as a user would."""

import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import yaml

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
QUICK = {"scalings": ["raw"], "classifiers": ["lda"], "cv": {"folds": 3, "repeats": 1}}
A, B = ({"name": name, "path": f"{name}.csv", "target": "kind"} for name in "ab")
rng = np.random.default_rng


def missing(what):
    """Skip a test for want of something that CI must have."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def pcashrink(*arguments, cwd, fails=False, **environment):
    """What the command prints."""
    result = subprocess.run(
        [BIN / "pcashrink", *arguments],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": str(ROOT / "src")} | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert bool(result.returncode) == fails, result.stdout
    assert "Traceback" not in result.stdout, result.stdout
    return result.stdout


def still_running(processes, seconds=30):
    """Those that do not end. In a container, nothing may be there to reap those that have."""

    def is_running(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + seconds
    while (left := list(filter(is_running, processes))) and time.monotonic() < deadline:
        time.sleep(0.05)
    return left


def edit_in_place(file):
    """Its size and its time stamp stay."""
    before = file.stat()
    with file.open("r+b") as stream:
        stream.seek(before.st_size - 3)
        stream.write(b"#")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def blobs(rows=120, columns=6, classes=3, seed=0):
    """Overlapping classes on correlated columns, with no ties."""
    random = rng(seed)
    y = random.permutation(rows) % classes
    X = random.normal(size=(rows, columns)) + random.normal(size=(classes, columns))[y]
    return X @ random.normal(size=(columns, columns)), y


def blob_frame(**shape):
    X, y = blobs(**shape)
    return pd.DataFrame(X.round(4)).add_prefix("x").assign(kind=np.array(list("abc"))[y])


def rotation(size, seed):
    return np.linalg.qr(rng(seed).normal(size=(size, size))).Q


def code_blocks(page, language):
    text = (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


class Project:
    def __init__(self, folder, root=ROOT):
        self.folder, self.root, self.snakefile = folder, root, None
        self.results = folder / "results"
        folder.mkdir(parents=True, exist_ok=True)

    def configure(self, *datasets, **settings):
        config = yaml.safe_dump({"datasets": list(datasets), **settings})
        (self.folder / "config.yaml").write_text(config)
        return self

    def add_csv(self, name, **shape):
        blob_frame(**shape).to_csv(self.folder / f"{name}.csv", index=False)
        return {"name": name, "path": f"{name}.csv", "target": "kind"}

    def copy(self, folder):
        shutil.copytree(self.folder, folder, dirs_exist_ok=True)
        return Project(folder, self.root)

    def start(self, *arguments, cores=2, through=(), env=None, **options):
        snakefile = self.snakefile or self.root / "Snakefile"
        command = [*through, BIN / "snakemake", *arguments, "--snakefile", snakefile]
        return subprocess.Popen(
            command + (["--cores", str(cores)] if cores else []),
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": str(self.root / "src")} | (env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def run(self, *arguments, fails=False, **options):
        process = self.start(*arguments, **options)
        output = process.communicate()[0]
        assert bool(process.returncode) == fails, output
        return output

    def pending(self, *arguments):
        """The jobs that a run would start, as (rule, dataset), the target rule aside."""
        jobs = re.split(
            r"^ *(?:local)?rule ", self.run(*arguments, "--dry-run"), flags=re.MULTILINE
        )
        names = (
            (job.split(":")[0], re.search(r"wildcards: dataset=(\w+)", job)) for job in jobs[1:]
        )
        return {(rule, found and found[1]) for rule, found in names if rule != "all"}

    def tables(self, under=""):
        folder = self.results / under
        files = (path for path in folder.rglob("*.csv") if ".staging" not in path.parts)
        return {str(path.relative_to(folder)): path.read_bytes() for path in files}

    def files(self):
        """Everything under results/, by content."""
        files = (path for path in self.results.rglob("*") if path.is_file())
        return {str(path.relative_to(self.results)): path.read_bytes() for path in files}

    def plant(self, *names):
        """Files of the user's own. Gives a function that tells whether all are still there."""
        for name in names:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(f"my {name}")
        return lambda: all((self.folder / name).read_text() == f"my {name}" for name in names)

    def table(self, dataset, name):
        return pd.read_csv(self.results / "datasets" / dataset / f"{name}.csv")
