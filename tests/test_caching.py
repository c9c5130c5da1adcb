"""What reruns after each kind of change, and what bad input leaves behind."""

import os
import shutil

import pytest
from support import QUICK, ROOT, A, B

STUDY = {("summarize", None), ("study_figures", None), ("study_report", None)}


def of(dataset, *rules):
    return {(rule, dataset) for rule in rules}


def test_a_second_run_does_nothing_even_after_a_touch(project):
    (project.folder / "a.csv").touch()
    assert "Nothing to be done" in project.run()


def test_one_datasets_target_runs_it_alone(project):
    shutil.rmtree(project.results)
    assert {dataset for _, dataset in project.pending("results/datasets/a/report.html")} == {"a"}


def test_adding_or_removing_a_dataset_runs_only_it_and_the_summary(project):
    jobs = project.configure(A, B, project.add_csv("c"), **QUICK).pending()
    assert {job for job in jobs if job[1] != "c"} == STUDY
    assert ("figures", "c") in jobs
    assert project.configure(A, **QUICK).pending() == STUDY


def test_changing_classifiers_reruns_no_geometry(project):
    jobs = project.configure(A | {"classifiers": ["knn"]}, B, **QUICK).pending()
    assert jobs == STUDY | of("a", "cross_validate", "correlate", "choose", "figures")


def test_swapping_two_settings_is_noticed(project):
    target = "results/datasets/a/accuracy.csv"
    project.configure(A | {"cv": {"folds": 3, "repeats": 2}}, B, **QUICK).run(target)
    assert project.pending(target) == set()
    project.configure(A | {"cv": {"folds": 2, "repeats": 3}}, B, **QUICK)
    assert project.pending(target) == of("a", "cross_validate")


def test_an_edited_file_is_noticed_despite_an_old_time_stamp(project):
    project.add_csv("a", seed=5)
    os.utime(project.folder / "a.csv", (0, 0))
    jobs = project.pending()
    assert ("prepare", "a") in jobs
    assert {dataset for _, dataset in jobs} == {"a", None}


def test_an_edited_module_reruns_its_stage_and_the_later_ones(project, tmp_path):
    project.root = tmp_path / "checkout"
    for folder in "src", "scripts", "workflow", "envs", "profiles":
        shutil.copytree(ROOT / folder, project.root / folder, copy_function=shutil.copyfile)
    shutil.copy(ROOT / "Snakefile", project.root)

    def rules_after_editing(module):
        with (project.root / "src/pcashrink" / module).open("a") as file:
            file.write("\n")
        return {rule for rule, _ in project.pending()}

    assert rules_after_editing("cli.py") == set()
    drawing = {"figures", "study_figures", "study_report"}
    assert rules_after_editing("report/templates/style.css") == drawing
    rules = rules_after_editing("kernels/pairs/sums.py")
    assert "shrinkage" in rules
    assert not rules & {"prepare", "describe"}


def test_a_figure_that_is_not_drawn_by_default_is_a_target(project):
    figures = ["results/datasets/a/figures/shepard.png", "results/figures/forest_shrinkage.pdf"]
    assert not any((project.folder / name).exists() for name in figures)
    before = project.files()
    project.run(*figures)
    assert all((project.folder / name).stat().st_size > 1000 for name in figures)
    assert {name for name in before if project.files()[name] != before[name]} == {
        "record/datasets/a.json",
        "record/study.json",
    }
    shutil.rmtree(project.results / "datasets/b/figures")
    project.run(default := "results/datasets/b/figures/answer.png")
    assert (project.folder / default).read_bytes() == before[default.removeprefix("results/")]


def test_a_given_config_stands_alone(project):
    project.configure(A, B, **QUICK)
    (project.folder / "config.yaml").rename(project.folder / "mine.yaml")
    project.configure(A, B, seed=9)
    assert project.pending("--configfile", "mine.yaml") == set()


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (B | {"traget": "x"}, "did you mean 'target'?"),
        (B | {"path": "no.csv"}, "'no.csv' does not exist"),
    ],
)
def test_a_bad_config_stops_before_any_job(finished, project, entry, message):
    output = project.configure(A, entry, **QUICK).run(fails=True)
    assert message in output.splitlines()[-1]
    assert "Traceback" not in output
    assert project.tables() == finished.tables()


def test_one_bad_dataset_costs_nothing_else(finished, project):
    good = (project.folder / "b.csv").read_text()
    (project.folder / "b.csv").write_text(good + "1,2,inf,4,5,6,a\n")
    (project.results / "datasets/a/choices.csv").unlink()
    output = project.run(fails=True)
    assert output.splitlines()[-1].startswith("error: dataset 'b': row 121 (line 122), column 'x2'")
    assert project.tables("datasets") == finished.tables("datasets")
    assert "Traceback" not in output
    assert (project.results / "datasets/b/dataset.json").exists()
    assert not (project.results / "summary.csv").exists()
    assert (project.results / "outdated/summary.csv").read_bytes() == finished.tables()[
        "summary.csv"
    ]

    project.run("partial")
    page = (project.results / "partial/report.html").read_text()
    assert "<b>b</b>: row 121" in page
    assert "../datasets/a/report.html" in page
    assert "datasets/b/" not in page
