"""The command, as a user types it."""

import json
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from support import BIN, blob_frame, blobs, pcashrink

from pcashrink import cli
from pcashrink.config.resolve import resolve
from pcashrink.folder import saving


@pytest.fixture
def analyze(tmp_path, monkeypatch):
    """Does all but measure, and gives the folder and its datasets' settings."""
    monkeypatch.chdir(tmp_path)
    folders = []

    def draft_nothing(saver, *_):
        folders.append(saver.results.root)
        return []

    monkeypatch.setattr(saving._Saver, "save", draft_nothing)
    monkeypatch.setattr(cli, "last_lines", lambda folder: [])
    for seed, name in enumerate("ab"):
        (tmp_path / name).mkdir()
        blob_frame(seed=seed).to_csv(tmp_path / name / "data.csv", index=False)

    def invoke(line):
        result = CliRunner().invoke(cli.main, ["analyze", *shlex.split(line)])
        if result.exit_code:
            return result.output
        config = yaml.safe_load((folders[-1] / "analyze.yaml").read_text())
        datasets = resolve(config)[1].items()
        return str(folders[-1]), {name: each.model_dump(mode="json") for name, each in datasets}

    return invoke


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--target kind --goal accuracy=1e-2", {"aim": "accuracy"}),
        ("--goal recall=.8 --goal shrinkage=0.1", {"aim": None}),
        ("--goal recall=0.8 --aim shrinkage", {"aim": "shrinkage"}),
        ("--missing-values -999 --missing-values '***'", {"missing_values": ["-999", "***"]}),
        ("--missing-values ''", {"missing_values": []}),
        ("--seed 0", {"missing_values": None, "seed": 0}),
        ("--header true --relabel a=b --exact", {"header": True, "relabel": {"a": "b"}}),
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
    Path("parts").mkdir()
    for name in "parts/0.npy", "parts/1.npy", "queries.npy":
        np.save(name, blobs(seed=len(name))[0])
    folder, datasets = analyze("parts/ --queries queries.npy")
    assert folder == "parts-pcashrink"
    assert Path(datasets["parts"]["queries"]).is_absolute()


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
    page = (tmp_path / folder / "report.html").read_text()
    assert f"pcashrink transform &#39;{folder}/projection.npz&#39; FILE" in page
    assert "../../report.html" not in page
    assert again.splitlines()[-6:] == first.splitlines()[-6:]

    words = shlex.split(command.partition("pcashrink")[2].replace("FILE", "'my data.csv'"))
    pcashrink(*words, cwd=tmp_path)
    scores = np.genfromtxt(tmp_path / "scores.csv", delimiter=",", names=True)
    assert len(scores) == 120
    assert sum(name.startswith("pc_") for name in scores.dtype.names) == answer["k"]


def contents(folder):
    files = [folder / "analyze.yaml", *folder.glob("results/**/*")]
    return {file: file.is_file() and (file.read_bytes(), file.stat().st_mtime_ns) for file in files}


def test_an_analyze_that_fails_leaves_no_folder_and_one_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blob_frame().to_csv("t.csv", index=False)
    for options, cause in [
        ("--target knid", "names no column: 'knid'; the columns are 'x0', 'x1'"),
        ("--target kind --scoring r2", "the target holds classes"),
    ]:
        result = CliRunner().invoke(cli.main, ["analyze", "t.csv", *options.split()])
        assert result.exit_code == 1
        assert re.match(f"error: .*{cause}", result.output.splitlines()[-1])
        assert list(tmp_path.iterdir()) == [tmp_path / "t.csv"]


@pytest.mark.system
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_an_analyze_that_is_stopped_changes_no_result(tmp_path, number):
    blob_frame().to_csv(tmp_path / "t.csv", index=False)
    good, folder = ["analyze", "t.csv", "--target", "kind"], tmp_path / "t-pcashrink"
    pcashrink(*good, cwd=tmp_path)
    before = contents(folder)
    # A shell's background jobs ignore Ctrl-C, and would pass that on.
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    command = [BIN / "pcashrink", *good, "--drop", "x0"]
    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=restore) as stopped:
        while not any(folder.glob("results/.staging/*/**/choices.csv")):
            assert stopped.poll() is None
            time.sleep(0.005)
        stopped.send_signal(number)
    assert stopped.returncode != 0
    assert contents(folder).items() >= before.items()
    assert "Nothing to be done" in pcashrink(*good, cwd=tmp_path)
    assert contents(folder) == before


def test_analyze_runs_without_snakemake(tmp_path):
    blob_frame().to_csv(tmp_path / "t.csv", index=False)
    code = (
        "import sys; from pcashrink.cli import main\n"
        "main(['analyze', 't.csv', '--target', 'kind'], standalone_mode=False)\n"
        "print({'snakemake'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert output.splitlines()[-1] == "set()"


def test_the_command_and_the_jobs_import_only_what_they_need():
    heavy = "{'snakemake', 'numba', 'numpy'}"
    modules = "pcashrink.cli, pcashrink.pipeline.job"
    code = f"import sys, {modules}; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
