"""The process that a job runs in."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from pcashrink.pipeline.warm import OPT_OUT, warm_jobs

linux = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked only on Linux")


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Start a job as Snakemake does, of a script that imports `wave`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv(OPT_OUT, raising=False)
    (tmp_path / "step.py").write_text("import wave")

    def job(code, **options):
        (tmp_path / "copy.step.py").write_text(f"import os, sys, time\n{code}")
        return subprocess.Popen([sys.executable, tmp_path / "copy.step.py"], **options)

    with warm_jobs([tmp_path / "step.py"]):
        yield job


@linux
def test_forked_jobs_share_imports_and_nothing_else(start):
    assert start("sys.modules['wave'].mark = 1; import colorsys").wait() == 0
    assert start("assert not hasattr(sys.modules['wave'], 'mark')").wait() == 0
    assert start("sys.modules['colorsys']").wait() == 0


@linux
def test_a_forked_job_has_the_environment_folder_and_streams_that_it_was_given(start, tmp_path):
    (folder := tmp_path / "shadow").mkdir()
    given = {"MARK": "ü\n=", "TMPDIR": str(folder)}
    code = "import tempfile; sys.modules['wave']\n"
    code += "print([os.getcwd(), tempfile.gettempdir(), os.getenv('MARK'), os.getenv('HOME')])"
    job = start(code, cwd=folder, env=given, stdout=subprocess.PIPE, encoding="utf-8")
    assert job.communicate()[0] == f"{[str(folder), str(folder), given['MARK'], None]}\n"


@linux
@pytest.mark.parametrize("code", ["sys.exit(1)", "1 / 0", "os.kill(os.getpid(), 9)"])
def test_a_forked_job_that_fails_is_seen_to_fail(start, code):
    assert start(code).wait() != 0
    assert start("pass").wait() == 0


@linux
def test_a_forked_job_ends_with_its_client(start, tmp_path):
    os.mkfifo(tmp_path / "pid")
    client = start("open('pid', 'w').write(str(os.getpid())); time.sleep(600)")
    job = psutil.Process(int((tmp_path / "pid").read_text()))
    client.send_signal(signal.SIGKILL)
    client.wait()
    assert not psutil.wait_procs([job], timeout=60)[1]
