"""A study on a real single-node Slurm."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from support import QUICK, ROOT, Project, missing

pytestmark = pytest.mark.system
SLURM = ROOT / "tests/local-slurm"
QUICK_POLLS = (
    *("--profile", ROOT / "profiles/slurm", "--retries", "1"),
    *("--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"),
)


@pytest.fixture
def slurm():
    if os.geteuid() or not shutil.which("sbatch"):
        missing("Slurm needs root and its packages")
    with tempfile.TemporaryDirectory() as folder:  # a short path: it holds sockets
        subprocess.run([SLURM, "start", folder], check=True)
        try:
            yield Path(folder)
        finally:
            subprocess.run([SLURM, "stop", folder], check=True)


def test_cluster_tables_equal_local_ones_despite_a_cancelled_and_a_starved_job(slurm, tmp_path):
    local = Project(tmp_path / "local")
    local.configure(local.add_csv("a", rows=900), **QUICK)
    cluster = local.copy(tmp_path / "cluster")
    local.run()
    inside = [SLURM, "run", slurm]
    cluster.configure(cluster.add_csv("a", rows=900), **QUICK, shards=2)
    process = cluster.start(
        *("--profile", ROOT / "profiles/slurm", "--slurm-init-seconds-before-status-checks", "2"),
        *("--seconds-between-status-checks", "1", "--latency-wait", "5"),
        *("--set-resources", "cross_validate:mem_mb=40 if attempt == 1 else 1000"),
        cores=None,
        through=inside,
    )
    try:
        running = [*inside, "squeue", "--noheader", "--states=RUNNING", "--format=%i"]
        while not (jobs := subprocess.check_output(running, text=True).split()):
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.1)
        subprocess.run([*inside, "scancel", jobs[0]], check=True)
        output = process.communicate(timeout=900)[0]
    finally:
        process.kill()
    assert process.returncode == 0, output
    assert cluster.tables() == local.tables()
    assert "JobState=CANCELLED" in (slurm / "jobs.txt").read_text()
    assert "exceeded memory limit" in (slurm / "slurmd.log").read_text().lower()


def test_a_small_dataset_takes_three_submissions_and_a_fault_within_them_is_named(slurm, tmp_path):
    local = Project(tmp_path / "local")
    local.configure(local.add_csv("a"), **QUICK)
    cluster = local.copy(tmp_path / "cluster")
    local.run()
    cluster.run(*QUICK_POLLS, cores=None, through=[SLURM, "run", slurm])
    assert cluster.tables() == local.tables()
    assert len((slurm / "jobs.txt").read_text().splitlines()) == 3

    cluster.configure(cluster.add_csv("a"), **QUICK, scoring="r2")
    output = cluster.run(*QUICK_POLLS, cores=None, through=[SLURM, "run", slurm], fails=True)
    assert output.splitlines()[-1].startswith("error: dataset 'a': `scoring` is r2")


@pytest.mark.parametrize("rule", ["prepare", "choose"])  # alone, and in a group
def test_a_refusal_is_given_in_the_schedulers_words(slurm, tmp_path, rule):
    project = Project(tmp_path)
    project.configure(project.add_csv("a"), **QUICK)
    output = project.run(
        *QUICK_POLLS,
        *("--set-resources", f"{rule}:mem_mb=9000000"),
        cores=None,
        through=[SLURM, "run", slurm],
        fails=True,
    )
    assert "the scheduler refused the job: sbatch: error: Memory" in output.splitlines()[-1]
    assert "Traceback" not in output
