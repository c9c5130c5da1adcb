"""Runs in surroundings that fail them: a Slurm of mock commands, no `which`, remote storage."""

import os
import shutil
import signal
import subprocess
import time

import pytest
from support import BIN, QUICK, ROOT, Project

system = pytest.mark.system
NO_ACCOUNTING = "echo 'Slurm accounting storage is disabled' >&2; exit 1"
COMMANDS = {
    "sbatch": "touch submitted; echo 41",
    "squeue": "",
    "sacct": NO_ACCOUNTING,
    "scontrol": "echo 'MinJobAge = 300 sec'",
    "scancel": 'echo "$@" >>cancelled',
    "sinfo": "echo 'main*'",
    "sacctmgr": "",
    "srun": 'while [ "${1#-}" != "$1" ]; do shift; done; exec "$@"',
}
RUNS_THE_JOB = """for each; do case $each in --wrap=*) job=${each#--wrap=};; esac; done
SLURM_JOB_ID=41 sh -c "$job" >job.log 2>&1; echo 41"""
TARGET = "results/datasets/a/work/X.npy"


@pytest.fixture
def on_slurm(tmp_path):
    project = Project(tmp_path)
    project.configure(project.add_csv("a"), **QUICK)

    def start(**commands):
        (tmp_path / "bin").mkdir()
        for name, code in (COMMANDS | commands).items():
            (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{code}\n")
            (tmp_path / "bin" / name).chmod(0o755)
        return project.start(
            *(TARGET, "--profile", ROOT / "profiles/slurm", "--retries", "0"),
            *("--slurm-init-seconds-before-status-checks", "1"),
            *("--seconds-between-status-checks", "1"),
            cores=None,
            env={"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"},
        )

    return start


def ending(process):
    try:
        return process.communicate(timeout=120)[0].splitlines()[-1]
    finally:
        process.kill()


@system
@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        ({}, "is no longer known to squeue or sacct"),
        ({"squeue": "echo 'Socket timed out' >&2; exit 1"}, "not answer (squeue: Socket timed out"),
        ({"sacct": "[ $1 = -X ] && echo '41|CANCELLED by 1000'"}, "ended as CANCELLED"),
        ({"squeue": "echo '41|PREEMPTED'"}, "was PREEMPTED, and not requeued"),
        ({"squeue": "echo '41|TIMEOUT'", "scontrol": "echo 'MinJobAge = 0 sec'"}, "as TIMEOUT"),
        ({"squeue": "echo '41|TIMEOUT'", "scontrol": "exit 1"}, "as TIMEOUT"),
    ],
)
def test_a_run_on_slurm_ends_with_its_cause(on_slurm, commands, cause):
    process = on_slurm(**commands)
    last = ending(process)
    assert process.returncode
    assert last.startswith("error: dataset 'a': prepare did not finish: Slurm job 41 ")
    assert cause in last


@system
@pytest.mark.parametrize(
    "squeue",
    [
        "",
        "echo >>polls; [ $(wc -l <polls) -gt 5 ] && echo '41|COMPLETED'",
        "echo >>polls; set -- PREEMPTED PENDING PREEMPTED PREEMPTED RUNNING COMPLETED; "
        'shift $(($(wc -l <polls) - 1)); echo "41|$1"',
    ],
    ids=["forgotten", "after failed polls", "requeued"],
)
def test_a_job_that_did_its_work_counts_as_done(on_slurm, tmp_path, squeue):
    process = on_slurm(sbatch=RUNS_THE_JOB, squeue=squeue)
    last = ending(process)
    assert process.returncode == 0, last
    assert (tmp_path / TARGET).exists()
    assert not (tmp_path / "cancelled").exists()


@system
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_run_cancels_its_jobs_on_slurm(on_slurm, tmp_path, number):
    process = on_slurm(squeue='echo "$@" >asked; echo "41|RUNNING"')
    while not (tmp_path / "asked").exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.05)
    process.send_signal(number)
    ending(process)
    deadline = time.monotonic() + 30
    while not (tmp_path / "cancelled").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    run = (tmp_path / "asked").read_text().split()[-1]
    assert f"--name {run}" in (tmp_path / "cancelled").read_text().splitlines()


@pytest.mark.parametrize("command", [["snakemake", "-s", ROOT / "Snakefile"], ["pcashrink", "run"]])
def test_a_machine_without_which_can_run(tmp_path, command):
    project = Project(tmp_path / "study")
    project.configure(project.add_csv("a"), **QUICK)
    (tmp_path / "bash").symlink_to(shutil.which("bash"))
    arguments = [BIN / command[0], *command[1:], "--cores", "1", TARGET]
    subprocess.run(arguments, cwd=project.folder, env={"PATH": str(tmp_path)}, check=True)
    assert (project.folder / TARGET).exists()


def test_remote_storage_is_refused_by_name(tmp_path):
    project = Project(tmp_path)
    project.configure(project.add_csv("a") | {"path": "s3://bucket/a.csv"})
    assert "remote storage is not read" in project.run(fails=True).splitlines()[-1]
    storage = ["--default-storage-provider", "fs", "--default-storage-prefix", "store"]
    last = project.configure(project.add_csv("a")).run(*storage, fails=True).splitlines()[-1]
    assert "storage plugins are not supported, and --default-storage-provider is 'fs'" in last
