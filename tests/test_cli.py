"""The command, as a user types it."""

import json
import shlex
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
import yaml
from click.testing import CliRunner
from support import BIN, blob_frame, pcashrink, still_running

from pcashrink import cli
from pcashrink.config.resolve import resolve


@pytest.fixture
def analyze(tmp_path, monkeypatch):
    """Does all but run the workflow, and gives the folder and the datasets' settings."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "_snakemake", lambda *arguments, folder: folders.append(folder))
    folders = []
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "data.csv").write_text(name)

    def invoke(line):
        result = CliRunner().invoke(cli.main, ["analyze", *shlex.split(line)])
        if result.exit_code:
            return result.output
        config = yaml.safe_load((folders[-1] / "analyze.yaml").read_text())
        return str(folders[-1]), {
            n: d.model_dump(mode="json") for n, d in resolve(config)[1].items()
        }

    return invoke


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--goal accuracy=1e-2", {"aim": "accuracy"}),
        ("--goal recall=.8 --goal shrinkage=0.1", {"aim": None}),
        ("--goal recall=0.8 --aim shrinkage", {"aim": "shrinkage"}),
        ("--missing-values -999 --missing-values '***'", {"missing_values": ["-999", "***"]}),
        ("--missing-values ''", {"missing_values": []}),
        ("--seed 0", {"missing_values": None, "seed": 0}),
        ("--header false --relabel a=b --exact", {"header": False, "relabel": {"a": "b"}}),
        ("--metric cosine --neighbors 5", {"scalings": ["raw"], "neighbors": 5}),
    ],
)
def test_options_become_keys(analyze, options, expected):
    assert analyze(f"a/data.csv {options}")[1]["data"].items() >= expected.items()


def test_two_files_of_one_name_keep_their_own_results(analyze):
    folders = [analyze(f"{name}/data.csv")[0] for name in "abab"]
    assert folders == ["data-pcashrink", "data-2-pcashrink"] * 2
    for name in "aba":
        datasets = analyze(f"{name}/data.csv --out both")[1]
    assert {name: each["path"][-10:] for name, each in datasets.items()} == {
        "data": "a/data.csv",
        "data_2": "b/data.csv",
    }


def test_a_folder_of_shards_is_named_after_itself(analyze):
    folder, datasets = analyze("a/ --queries b/data.csv")
    assert folder == "a-pcashrink"
    assert Path(datasets["a"]["queries"]).is_absolute()


def test_a_users_own_config_is_kept(analyze, tmp_path):
    mine = "datasets:\n- {name: wine, bundled: wine}\n"
    (tmp_path / "analyze.yaml").write_text(mine)
    assert "'analyze.yaml' is in the way" in analyze("a/data.csv --out .")
    assert (tmp_path / "analyze.yaml").read_text() == mine


def test_a_folder_that_cannot_be_written_is_named(analyze):
    assert "cannot be written (Not a directory); choose another" in analyze(
        "a/data.csv --out b/data.csv/out"
    )


def test_analyze_ends_with_the_answer_even_with_a_read_only_home(tmp_path):
    blob_frame().to_csv(tmp_path / "my data.csv", index=False)
    home = tmp_path / "home"
    home.touch()  # a file in the folder's place stops root too
    unwritable = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"], str(home))
    line = "analyze 'my data.csv' --target kind --classifiers lda --out 'it is' --export 2"
    first, again = (pcashrink(*shlex.split(line), cwd=tmp_path, **unwritable) for _ in range(2))

    folder = "it is/results/datasets/my_data"
    answer = json.loads((tmp_path / folder / "answer.json").read_text())
    *_, export, _, report, command, _, sentence = first.splitlines()
    assert sentence == answer["sentence"]
    assert report == f"Report: {folder}/report.html"
    assert export == f"Projection: {folder}/projections/standardized/k2.npz"
    assert again.splitlines()[-6:] == first.splitlines()[-6:]

    words = shlex.split(command.partition("pcashrink")[2].replace("FILE", "'my data.csv'"))
    pcashrink(*words, cwd=tmp_path)
    scores = np.genfromtxt(tmp_path / "scores.csv", delimiter=",", names=True)
    assert len(scores) == 120
    assert sum(name.startswith("pc_") for name in scores.dtype.names) == answer["k"]


def contents(folder):
    """Logs aside, which say why a run failed."""
    files = [folder / "analyze.yaml", *folder.glob("results/**/*")]
    return {file: file.is_file() and (file.read_bytes(), file.stat().st_mtime_ns) for file in files}


def test_an_analyze_that_fails_changes_nothing(tmp_path):
    blob_frame().to_csv(tmp_path / "t.csv", index=False)
    folder = tmp_path / "t-pcashrink"
    good = ["analyze", "t.csv", "--target", "kind", "--classifiers", "lda", "--scalings", "raw"]
    mistyped, late = [*good, "--target", "knid"], [*good, "--seed", "1", "--scoring", "r2"]
    assert "names no column: 'knid'" in pcashrink(*mistyped, cwd=tmp_path, fails=True)
    assert {path.name for path in folder.iterdir()} == {".snakemake", "logs"}

    pcashrink(*good, cwd=tmp_path)
    (folder / "results/datasets/t/figures/mine.png").write_text("mine")
    before = contents(folder)
    for arguments in mistyped, late:
        pcashrink(*arguments, cwd=tmp_path, fails=True)
        assert contents(folder) == before
    assert "Nothing to be done" in pcashrink(*good, cwd=tmp_path)


@pytest.mark.system
def test_the_next_analyze_undoes_one_that_was_killed(tmp_path):
    for name in "tu":
        blob_frame().to_csv(tmp_path / f"{name}.csv", index=False)
    options, folder = ["--target", "kind", "--out", "out"], tmp_path / "out"
    pcashrink("analyze", "t.csv", *options, cwd=tmp_path)
    before, log = contents(folder), folder / "logs/datasets/t/shrinkage.log"
    command = [BIN / "pcashrink", "analyze", "t.csv", *options, "--drop", "x0"]
    with subprocess.Popen(command, cwd=tmp_path) as killed:
        for is_there in True, False:  # the old log goes, and the new one comes
            while log.exists() == is_there:
                assert killed.poll() is None
                time.sleep(0.005)
        jobs = psutil.Process(killed.pid).children(recursive=True)
        killed.kill()
    assert not still_running(jobs)
    assert contents(folder) != before
    pcashrink("analyze", "u.csv", *options, "--target", "knid", cwd=tmp_path, fails=True)
    assert contents(folder) == before


def test_the_command_and_the_jobs_import_only_what_they_need():
    heavy = "{'snakemake', 'numba', 'numpy'}"
    modules = "pcashrink.cli, pcashrink.pipeline.job"
    code = f"import sys, {modules}; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
