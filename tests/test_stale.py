"""After a successful run, every result in its usual place is current."""

import shutil

from support import QUICK, A, B, Project, code_blocks

EXPORT = "datasets/a/projections/raw/k2.npz"


def under(files, folder):
    return {name.removeprefix(folder): files[name] for name in files if name.startswith(folder)}


def test_a_copy_without_snakemakes_records_knows_what_is_current(project):
    shutil.rmtree(project.folder / ".snakemake")
    assert project.pending() == set()
    jobs = project.configure(A | {"neighbors": 5}, B, **QUICK).pending()
    assert {job for job in jobs if job[0] in ("project", "neighbors")} == {("neighbors", "a")}
    project.add_csv("b", seed=9)
    assert {("prepare", "b"), ("report", "b")} <= project.pending()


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


def test_a_dataset_that_left_is_set_aside_even_with_nothing_to_do(finished, project):
    survives = project.plant("results/outdated/datasets/b/spectrum.csv")
    assert "Nothing to be done" in project.configure(A, **QUICK).run(f"results/{EXPORT}")
    assert not (project.results / "datasets/b").exists()
    assert not (project.results / "report.html").exists()
    assert survives()
    kept = under(finished.files(), "datasets/b/")
    kept = {name: kept[name] for name in kept if not name.startswith("work/figures")}
    assert under(project.files(), "outdated/datasets/b-2/").items() >= kept.items()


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
