"""`Result.save`, and so the command: it redoes only what is stale, and loses nobody's file."""

import json
import shutil

import pandas as pd
import pytest
from filelock import FileLock
from support import QUICK, ROOT, Project, blob_frame, edit_in_place

from pcashrink import InputError, analyze
from pcashrink.folder.results_folder import ResultsFolder

DATASET = "results/datasets/t"


def save(project, export=(), figures=(), **keys):
    result = analyze(project.folder.parent / "t.csv", **{"target": "kind"} | QUICK | keys)
    return result.save(project.folder, export, figures)


def state(project):
    files = [project.folder / "analyze.yaml", *project.folder.glob("results/**/*")]
    return {f: f.is_file() and (f.read_bytes(), f.stat().st_mtime_ns) for f in files}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("saved") / "out")
    blob_frame().to_csv(project.folder.parent / "t.csv", index=False)
    save(project, export=[2])
    return project


@pytest.fixture
def saved(first, tmp_path):
    """A copy, beside which the same table lies under another path."""
    project = first.copy(tmp_path / "out")
    shutil.copy(first.folder.parent / "t.csv", tmp_path)
    (project.folder / "analyze.yaml").unlink()
    return project


@pytest.fixture
def empty(tmp_path):
    blob_frame().to_csv(tmp_path / "t.csv", index=False)
    return Project(tmp_path / "out")


def test_only_the_steps_that_read_a_changed_key_are_redone(empty):
    def rewritten(**keys):
        before = state(empty)
        save(empty, **keys)
        changed = [file for file, now in state(empty).items() if now != before.get(file)]
        return {file.stem for file in changed if file.suffix == ".csv"}

    assert len(rewritten()) == 23
    before = state(empty)
    assert rewritten() == set()
    assert state(empty) == before
    assert rewritten(neighbors=5) == {
        *("neighbors", "signal", "choices", "score_loss"),
        *("columns", "unusual_rows", "unusual_values"),
    }
    assert rewritten(neighbors=5, export=3) == {"k3"}
    fresh = analyze(empty.folder.parent / "t.csv", "kind", neighbors=5, **QUICK)
    assert json.loads((empty.folder / DATASET / "answer.json").read_text()) == fresh.answer


def test_data_from_memory_never_passes_for_earlier_data(tmp_path):
    for seed in 0, 1:
        result = analyze(blob_frame(seed=seed), "kind", **QUICK)
        folder = result.save(tmp_path)
        written = pd.read_csv(folder / "spectrum.csv")["eigenvalue"]
        assert written.tolist() == pytest.approx(result.tables["spectrum"]["eigenvalue"].tolist())
    assert folder == tmp_path / "results/datasets/data"


def test_what_followed_from_replaced_results_is_set_aside(saved, caplog):
    before, export = saved.files(), "datasets/t/projections/raw/k2.npz"
    save(saved, drop="x0")
    assert export not in saved.files()
    assert saved.files()[f"outdated/{export}"] == before[export]
    assert "outdated/datasets/t" in caplog.text


def test_a_figure_that_no_longer_applies_goes_and_the_page_stays(saved):
    save(saved, target=None)
    files = saved.files()
    assert "datasets/t/report.html" in files
    assert [name for name in files if name.endswith("label_variance.png")] == [
        "outdated/datasets/t/figures/label_variance.png"
    ]


def test_a_figure_is_drawn_on_request(saved):
    figures = saved.folder / DATASET / "figures"
    assert (figures / "answer.png").exists() and not (figures / "shepard.png").exists()
    save(saved, figures=["shepard", "answer"])
    assert (figures / "shepard.png").read_bytes().startswith(b"\x89PNG")
    assert (figures / "shepard.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"seed": 1, "scoring": "r2"}, "the target holds classes"),
        ({"seed": 1, "export": [7]}, "beyond the rank"),
        ({"seed": 1, "figures": ["frontier"]}, "does not apply"),  # which is the last step
        ({"figures": ["shephard"]}, "'shephard' is no figure"),
    ],
)
def test_a_failure_changes_nothing(saved, keys, message):
    before = state(saved)
    with pytest.raises(InputError, match=message):
        save(saved, **keys)
    assert state(saved) == before


@pytest.mark.parametrize(
    "name",
    [
        f"{DATASET}/choices.csv",
        f"{DATASET}/figures",
        f"{DATASET}/figures/answer.pdf",
        f"{DATASET}/work/figures/notes.txt",
        "results",
        "analyze.yaml",
    ],
)
def test_a_file_in_the_way_is_named_and_kept(empty, name):
    survives = empty.plant(name)
    with pytest.raises(InputError, match=f"{name}' is in the way"):
        save(empty)
    assert survives()
    assert not (empty.folder / DATASET / "spectrum.csv").exists()


def test_an_edited_result_is_kept_and_a_lost_one_is_made_again(saved):
    before, table = saved.files(), saved.folder / DATASET / "spectrum.csv"
    table.write_text(edited := table.read_text().replace("raw", "RAW"))
    with pytest.raises(InputError, match=r"spectrum\.csv' was changed after pcashrink wrote it"):
        save(saved)
    assert table.read_text() == edited
    table.unlink()
    survives = saved.plant(f"{DATASET}/figures/mine.png", f"{DATASET}/notes.txt")
    save(saved)
    assert survives()
    assert table.read_bytes() == before["datasets/t/spectrum.csv"]


def test_a_lost_record_is_named(saved):
    shutil.rmtree(saved.results / "record")
    with pytest.raises(InputError, match="record' is missing"):
        save(saved)


def test_a_large_result_counts_by_its_content(tmp_path):
    results, path = ResultsFolder(tmp_path), "results/datasets/a/projections/raw/k2.csv"
    with results.scratch() as scratch:
        (scratch / "k2.csv").write_bytes(b"0" * (2**25 + 1))
        results.publish({path: scratch / "k2.csv"}, {}, "settings", scratch)
    assert not results.is_stale([path], "settings")
    edit_in_place(tmp_path / path)
    assert results.is_stale([path], "settings")
    with pytest.raises(InputError, match="was changed after"):
        results.claim(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda stored: stored.update(owner="me"), "has the unknown field 'owner'"),
        (lambda stored: stored["entries"][0].update(keep=True), "has the unknown field 'keep'"),
        (lambda stored: stored.update(format_version=4, more=1), "has a later format, 4"),
        (lambda stored: stored["entries"][0].pop("inputs"), "is damaged"),
        (lambda stored: stored["entries"][0]["outputs"].update({"a.csv": ""}), "is damaged"),
    ],
)
def test_a_record_that_is_not_understood_is_refused(saved, change, message):
    file = saved.results / "record/datasets/t.json"
    change(stored := json.loads(file.read_text()))
    file.write_text(json.dumps(stored))
    with pytest.raises(InputError, match=f"t.json' {message}"):
        save(saved)


def test_a_folder_in_use_is_refused(saved):
    with FileLock(saved.folder / ".snakemake/pcashrink.lock"), pytest.raises(InputError) as caught:
        save(saved)
    assert "another run is working in this folder" in str(caught.value)


@pytest.mark.parametrize("version", ["0.1", "0.2"])
def test_a_released_folder_is_taken_over_whole(empty, version):
    shutil.unpack_archive(ROOT / f"tests/released-study-{version}.zip", empty.folder)
    before = empty.files()
    with pytest.raises(InputError):
        save(empty, name="kept", scoring="r2")
    assert empty.files() == before

    save(empty, name="kept")
    after, export = empty.files(), "datasets/kept/projections/raw/k1.npz"
    assert after[f"outdated/{export}"] == before[export]
    assert after["outdated/summary.csv"] == before["summary.csv"]
    others = {name: content for name, content in before.items() if name.startswith("datasets/gone")}
    assert others and after.items() >= others.items()
    assert len(empty.table("kept", "spectrum")) == 6
