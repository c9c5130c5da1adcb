"""After each fault, the same plain command gives the tables of an undisturbed run."""

import os
import signal
import subprocess
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from support import QUICK, Project, missing, still_running

pytestmark = pytest.mark.system


def new_project(folder, **settings):
    project = Project(folder)
    return project.configure(project.add_csv("a", rows=1500), **QUICK, **settings)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("undisturbed"))
    project.run(cores=1)
    return project.tables()


def start_until(project, step):
    """Start a run in a process group of its own, and return once `step` is under way."""
    # A shell's background jobs ignore Ctrl-C, and would pass that on.
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    process = project.start(start_new_session=True, preexec_fn=restore)
    while not any(project.folder.glob(f"logs/**/{step}.log")):
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.005)
    return process


@pytest.mark.parametrize(
    "interrupt",
    [
        lambda process: os.killpg(process.pid, signal.SIGKILL),
        lambda process: process.kill(),
        lambda process: os.killpg(process.pid, signal.SIGINT),
    ],
    ids=["kill everything", "kill the scheduler", "Ctrl-C"],
)
def test_interruptions(tmp_path, undisturbed, interrupt):
    project, groups = new_project(tmp_path), []
    try:
        for step in "prepare", "shrinkage", "figures":
            process = start_until(project, step)
            groups.append(process.pid)
            interrupt(process)
            assert process.wait() != 0
        project.run()
    finally:
        for group in groups:
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
    assert project.tables() == undisturbed
    assert project.pending() == set()


@pytest.mark.parametrize("fresh", ["", "1"], ids=["forked", "fresh"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_no_job_outlives_its_run(tmp_path, monkeypatch, number, fresh):
    """The forests would take many minutes, so a job that is seen to end was stopped."""
    monkeypatch.setenv("PCASHRINK_FRESH_JOBS", fresh)
    slow = {"classifiers": ["random_forest"], "cv": {"folds": 50, "repeats": 100}}
    project = Project(tmp_path)
    project.configure(project.add_csv("a", rows=1500) | slow, **QUICK)
    process = start_until(project, "cross_validate")
    jobs = psutil.Process(process.pid).children(recursive=True)
    try:
        process.send_signal(number)
        assert process.wait(timeout=60) != 0
        assert not still_running(jobs)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def test_ctrl_c_ends_in_one_line(tmp_path):
    process = start_until(new_project(tmp_path), "shrinkage")
    os.killpg(process.pid, signal.SIGINT)
    output = process.communicate()[0]
    assert output.splitlines()[-1].startswith("error: interrupted")
    assert "Traceback" not in output


def test_a_second_run_is_refused(tmp_path, undisturbed):
    project = new_project(tmp_path)
    first = start_until(project, "prepare")
    os.killpg(first.pid, signal.SIGSTOP)  # or it might finish before the second has started
    try:
        assert "another run is working in this folder" in project.run(fails=True).splitlines()[-1]
    finally:
        os.killpg(first.pid, signal.SIGCONT)
    output = first.communicate()[0]
    assert first.returncode == 0, output
    assert project.tables() == undisturbed


def test_a_full_disk_leaves_no_partial_file(tmp_path, undisturbed):
    project = new_project(tmp_path)
    project.results.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=500k", "tmpfs", project.results]
    ).returncode:
        missing("mounting a small disk needs root")
    try:
        assert "No space left on device" in project.run(fails=True).splitlines()[-1]
        assert project.tables()
        assert project.tables().items() < undisturbed.items()
        subprocess.run(["mount", "-o", "remount,size=50m", project.results], check=True)
        project.run()
        assert project.tables() == undisturbed
    finally:
        subprocess.run(["umount", project.results], check=True)


def test_shards_give_the_same_tables_and_only_a_lost_one_is_redone(tmp_path, undisturbed):
    project = new_project(tmp_path, shards=4)
    project.run()
    assert project.tables() == undisturbed
    work = project.results / "datasets/a/work"
    (work / "shrinkage_2_of_4.npz").unlink()
    (work.parent / "shrinkage.csv").unlink()
    others = {path: path.stat().st_mtime_ns for path in work.glob("*_of_4.npz")}
    project.run("results/datasets/a/shrinkage.csv")
    assert len(others) == 11
    assert others == {path: path.stat().st_mtime_ns for path in others}
    assert project.tables()["datasets/a/shrinkage.csv"] == undisturbed["datasets/a/shrinkage.csv"]


@pytest.mark.parametrize(
    "table",
    [
        "x,kind\n1,a\n2,b\n4,a\n",
        "x,y,kind\n" + "1,2,a\n" * 30 + "2,3,b\n",
        "x,y,kind\n" + "1,5,a\n2,7,b\n3,1,c\n" * 9,
    ],
    ids=["three rows", "one row differs", "duplicates"],
)
def test_degenerate_data_runs_to_the_end(tmp_path, table):
    (tmp_path / "t.csv").write_text(table)
    project = Project(tmp_path).configure({"name": "t", "path": "t.csv", "target": "kind"})
    project.run()
    assert project.table("t", "theorems")["holds"].all()
    assert "nan" not in (project.results / "report.html").read_text().split()
    assert not any("Warning" in log.read_text() for log in tmp_path.glob("logs/**/*.log"))

    X = pd.read_csv(tmp_path / "t.csv").drop(columns="kind").to_numpy(float)
    rank, pca = np.linalg.matrix_rank(X - X.mean(axis=0)), PCA().fit(X)
    lost = [pdist(X) - pdist(pca.transform(X)[:, :k]) for k in range(1, rank + 1)]
    spectrum, shrinkage = (
        project.table("t", name).query("scaling == 'raw'") for name in ("spectrum", "shrinkage")
    )
    assert_allclose(spectrum["eigenvalue"], pca.explained_variance_[:rank] * (1 - 1 / len(X)))
    assert_allclose(shrinkage["mean_shrinkage"], np.mean(lost, axis=1), atol=1e-12)
    assert_allclose(shrinkage["max_shrinkage"], np.max(lost, axis=1), atol=1e-12)
