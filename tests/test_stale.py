"""Under Snakemake, no stale result passes as current, and a run touches only what it rebuilds."""

import shutil

import pytest
from support import QUICK, A, B, Project, code_blocks, edit_in_place

pytestmark = pytest.mark.system
EXPORT = "datasets/a/projections/raw/k2.npz"


def under(files, folder):
    return {name.removeprefix(folder): files[name] for name in files if name.startswith(folder)}


def test_a_copy_without_snakemakes_records_knows_what_is_current(project):
    shutil.rmtree(project.folder / ".snakemake")
    assert project.pending() == set()
    jobs = project.configure(A | {"neighbors": 5}, B, **QUICK).pending()
    assert {job for job in jobs if job[0] in ("project", "neighbors")} == {("neighbors", "a")}
    project.add_csv("b", seed=9)
    assert {("prepare", "b"), ("figures", "b")} <= project.pending()


def test_one_new_table_leaves_no_old_result_beside_it(finished, project):
    project.add_csv("a", seed=5)
    assert "'results/outdated/datasets/a'" in project.run("results/datasets/a/shrinkage.csv")
    before, after = finished.files(), project.files()
    for name in "datasets/a/choices.csv", "datasets/a/report.html", EXPORT, "summary.csv":
        assert name not in after
        assert after[f"outdated/{name}"] == before[name]
    assert not (project.results / "datasets/a/figures").exists()
    assert after["datasets/a/shrinkage.csv"] != before["datasets/a/shrinkage.csv"]
    assert under(after, "datasets/b/") == under(before, "datasets/b/")


def test_another_config_for_one_target_costs_no_other_result(project):
    project.configure(A, B | {"shards": 2}, **QUICK)
    project.run("results/datasets/b/shrinkage.csv", "--forcerun", "shrinkage_shard")
    before = project.files()
    assert "datasets/b/work/shrinkage_1_of_2.npz" in before
    project.run("results/datasets/a/neighbors.csv", "--config", "seed=1", "neighbors=5")
    after = project.files()
    assert under(after, "datasets/b/") == under(before, "datasets/b/")
    assert after["datasets/a/accuracy.csv"] == before["datasets/a/accuracy.csv"]
    assert after["datasets/a/neighbors.csv"] != before["datasets/a/neighbors.csv"]
    assert "datasets/a/choices.csv" not in after  # it was made from the earlier neighbours


def test_a_dataset_that_left_is_set_aside_when_the_study_is_rebuilt(finished, project):
    survives = project.plant("results/outdated/datasets/b/spectrum.csv")
    assert "Nothing to be done" in project.configure(A, **QUICK).run(f"results/{EXPORT}")
    assert project.files().items() >= finished.files().items()
    project.run()
    assert not (project.results / "datasets/b").exists()
    assert survives()
    kept = under(finished.files(), "datasets/b/")
    kept = {name: kept[name] for name in kept if not name.startswith("work/figures")}
    assert under(project.files(), "outdated/datasets/b-2/").items() >= kept.items()


@pytest.mark.parametrize("name", ["datasets/a/spectrum.csv", "datasets/b/figures/scree.pdf"])
def test_a_result_that_was_edited_to_the_same_size_is_not_current(project, name):
    edit_in_place(project.results / name)
    edited = project.files()
    assert f"{name}' was changed after pcashrink wrote it" in project.run(fails=True)
    assert project.files() == edited


def test_a_damaged_work_file_is_made_again(project):
    edit_in_place(project.results / "datasets/a/work/X.npy")
    assert {("prepare", "a"), ("figures", "a")} <= project.pending()


def test_an_input_that_changes_after_planning_is_not_taken_for_the_planned_one(project):
    project.add_csv("a", seed=5)
    planned = (project.folder / "a.csv").read_bytes()
    project.snakefile = project.folder / "Snakefile"
    project.snakefile.write_text(
        f"include: {str(project.root / 'Snakefile')!r}\nonstart:\n    shell('cp b.csv a.csv')\n"
    )
    target = "results/datasets/a/spectrum.csv"
    last = project.run(target, fails=True).splitlines()[-1]
    assert last == "error: dataset 'a': a.csv changed after the run began; run again"
    (project.folder / "a.csv").write_bytes(planned)
    assert ("prepare", "a") in project.pending(target)


@pytest.mark.parametrize("lost", ["record", "record/datasets/b.json"])
def test_a_lost_record_is_named_as_the_cause(project, lost):
    (project.results / lost).rename(project.folder / "lost")
    before = project.files()
    last = project.run(fails=True).splitlines()[-1]
    assert last.startswith(f"error: the record 'results/{lost}' is missing")
    assert project.files() == before
    (project.folder / "lost").rename(project.results / lost)
    assert project.pending() == set()


def test_touch_and_dry_runs_change_no_result(finished, project):
    project.run("--touch", "--forceall")
    assert project.pending() == set()
    project.add_csv("a", seed=5)
    project.run("--touch")
    assert ("prepare", "a") in project.pending()
    assert project.files() == finished.files()


def test_as_a_module_under_a_prefix(finished, tmp_path):
    project = Project(tmp_path)
    project.snakefile = tmp_path / "Snakefile"
    project.snakefile.write_text(code_blocks("docs/configuration.md", "snakemake")[0])
    project.add_csv("a")
    results = Project(tmp_path / "pca")
    project.run("pca_all")
    assert results.table("a", "shrinkage").equals(finished.table("a", "shrinkage"))
    assert (results.results / "report.html").exists()
    assert not project.results.exists()

    project.add_csv("a", seed=5)
    project.run("pca/results/datasets/a/spectrum.csv")
    assert not (results.results / "datasets/a/choices.csv").exists()

    (tmp_path / "a.csv").write_text("x,y\n1,2\n")
    assert "error: dataset 'a': " in project.run("pca_all", fails=True).splitlines()[-1]


@pytest.mark.parametrize(
    ("layout", "default"),
    [("{mine}{module}", "mine"), ("{module}{mine}", "mine"), ("{module}", "pca_all")],
)
def test_a_host_keeps_its_default_target(tmp_path, layout, default):
    project = Project(tmp_path)
    project.add_csv("a")
    mine = '\nrule mine:\n    output: touch("mine.txt")\n\n'
    module = code_blocks("docs/configuration.md", "snakemake")[0]
    project.snakefile = tmp_path / "Snakefile"
    project.snakefile.write_text(layout.format(mine=mine, module=module))
    assert {rule for rule, _ in project.pending()} & {"mine", "pca_all"} == {default}
