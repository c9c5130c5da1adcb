"""Under Snakemake too, the product deletes, moves or overwrites only files that it wrote."""

import shutil
import zipfile

import pytest
from support import QUICK, ROOT, Project

pytestmark = pytest.mark.system


@pytest.fixture
def fresh(tmp_path):
    project = Project(tmp_path)
    return project.configure(project.add_csv("a"), {"name": "far", "uci": 7}, **QUICK)


@pytest.mark.parametrize(
    "name",
    [
        "results/summary.csv",
        "results/figures",
        "results/figures/losses.png",
        "results/datasets/a/work/figures/notes.txt",
        "logs/summarize.log",
        "downloads/uci-7.csv",
    ],
)
def test_a_file_in_the_way_is_named_before_any_job(fresh, uci, name):
    survives = fresh.plant(name)
    last = fresh.run("--config", f"uci_url={uci.url}", fails=True).splitlines()[-1]
    assert last.startswith(f"error: '{name}' is in the way")
    assert survives()
    assert not list(fresh.folder.glob("logs/datasets/*/*"))


def test_an_edited_result_is_not_overwritten(project):
    table = project.results / "datasets/a/spectrum.csv"
    edited = table.read_text().replace("raw", "RAW")  # of the same size
    table.write_text(edited)
    output = project.run("--forceall", fails=True)
    assert "a/spectrum.csv' was changed after pcashrink wrote it" in output.splitlines()[-1]
    assert table.read_text() == edited


def test_files_beside_ours_survive_and_the_run_goes_on(finished, project):
    survive = project.plant(
        *("results/figures/thesis.png", "results/datasets/a/figures/mine.png"),
        *("results/partial/notes.txt", "results/outdated/summary.csv", "results/.staging/mine/x"),
        *("results/datasets/b/notes.txt", "results/datasets/mine/spectrum.csv", "logs/mine.log"),
    )
    project.configure(project.add_csv("a", seed=5), **QUICK).run()
    assert survive()
    scree = "datasets/a/figures/scree.png"
    assert project.files()[scree] != finished.files()[scree]
    assert [path.name for path in (project.results / "datasets/b").iterdir()] == ["notes.txt"]
    assert {path.name for path in (project.results / "outdated").iterdir()} == {
        "summary.csv",
        "datasets",
    }

    project.run("--report", "report.zip")
    with zipfile.ZipFile(project.folder / "report.zip") as report:
        names = {name.rpartition("/")[2] for name in report.namelist()}
    assert "scree.png" in names
    assert not names & {"thesis.png", "mine.png"}


def test_a_lost_figure_is_drawn_again(project):
    shutil.rmtree(project.results / "datasets/b/figures")
    assert project.pending("results/datasets/b/figures") == {
        ("figures", "b"),
        ("figures_folder", None),
    }


@pytest.fixture
def released(tmp_path, uci):
    """The archives hold a study that f2cacd8 ran and one that fa2e435 ran, less most figures."""

    def unpack(version):
        shutil.unpack_archive(ROOT / f"tests/released-study-{version}.zip", tmp_path)
        return Project(tmp_path).configure({"name": "kept", "uci": 7}, uci_url=uci.url, **QUICK)

    return unpack


@pytest.mark.parametrize("version", ["0.1", "0.2"])
def test_a_released_folder_goes_on_with_no_download(released, uci, version):
    project = released(version)
    survives = project.plant("results/figures/thesis.png", "results/datasets/gone/notes.txt")
    before = project.files()
    assert ("prepare", "kept") in project.pending()
    assert project.files() == before

    project.run()
    after = project.files()
    assert not uci.requests
    assert survives()
    assert project.pending() == set()
    assert not any(name.endswith((".made", "kept/work/scores.npz")) for name in after)
    assert after["datasets/kept/spectrum.csv"].count(b"\n") == 3
    export = "datasets/kept/projections/raw/k1.npz"
    assert export not in after
    of_gone = {name for name in before if name.startswith("datasets/gone/")}
    assert of_gone & after.keys() == {"datasets/gone/notes.txt"}
    not_moved = ("/work/figures/", "notes.txt", ".snakemake_timestamp")
    for name in export, *(name for name in of_gone if not any(p in name for p in not_moved)):
        assert after[f"outdated/{name}"] == before[name]


def test_a_users_table_in_a_folder_of_the_first_release_is_not_adopted(released):
    project = released("0.1")
    survives = project.plant("results/rules.csv")
    assert "'results/rules.csv' is in the way" in project.run(fails=True)
    assert survives()


def test_an_edit_to_a_result_of_the_second_release_is_kept(released):
    second = released("0.2")
    table = second.results / "datasets/kept/spectrum.csv"
    table.write_text(edited := table.read_text().replace("raw", "RAW"))
    assert "kept/spectrum.csv' was changed after" in second.run(fails=True).splitlines()[-1]
    assert table.read_text() == edited


def test_faults_in_the_second_releases_record_are_named(released):
    second = released("0.2")
    note = second.results / "record/datasets/kept/spectrum.csv.made"
    note.write_text(note.read_text().replace('"size"', '"owner": "me", "size"'))
    assert "has the unknown field 'owner'" in second.run(fails=True).splitlines()[-1]
    shutil.rmtree(second.results / "record")
    assert "'results/record' is missing" in second.run(fails=True).splitlines()[-1]
