"""The manual stays in step with the product."""

import doctest
import os
import re
import subprocess
from importlib import import_module

import pandas as pd
import pytest
import yaml
from support import BIN, ROOT, code_blocks

from pcashrink.config.dataset import DatasetConfig, StudyConfig
from pcashrink.config.keys import parts_of
from pcashrink.config.resolve import resolve
from pcashrink.report.captions import (
    DATASET_CAPTIONS,
    STUDY_CAPTIONS,
    drawn_by_default,
    drawn_on_request,
)
from pcashrink.report.pages import CHART_JS

CONFIGURATION = ROOT / "docs/configuration.md"
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
    for path in sorted(ROOT.glob("src/**/*.py"))
    if ">>> " in (text := path.read_text("utf-8")) and "+SKIP" not in text
]
PAGES = [
    "README.md",
    "results/README.md",
    *(f"docs/{p.name}" for p in sorted(ROOT.glob("docs/*.md"))),
]


def table_rows(keys, within=""):
    for name, key in keys.items():
        if parts := parts_of(key):
            yield from table_rows(parts, f"{name}.")
            continue
        spelt = yaml.safe_dump([key.default], default_flow_style=True).strip()[1:-1]
        default = "" if key.default is None or name == "name" else f"`{spelt}`"
        yield f"| `{within}{name}` | {default} | {key.description} |\n"


def configuration_page():
    """The page, with its two tables made from the declarations of the keys."""
    shared = StudyConfig.model_fields
    own = {name: key for name, key in DatasetConfig.model_fields.items() if name not in shared}
    tables = ("".join(table_rows(keys)) for keys in (shared, own))
    return re.sub(r"(?m)(^\| `.*\n)+", lambda _: next(tables), CONFIGURATION.read_text("utf-8"))


def test_the_configuration_page_follows_the_declarations():
    assert CONFIGURATION.read_text("utf-8") == configuration_page(), "run `make docs`"


def test_config_examples_are_valid():
    examples = [block for page in PAGES for block in code_blocks(page, "yaml")]
    assert len(examples) >= 3
    for example in examples:
        assert resolve(yaml.safe_load(example))[1]


def test_library_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    variables = {}
    exec("\n".join(code_blocks("docs/library.md", "python")), variables)
    assert variables["scores"].shape == (569, variables["result"].k)
    assert (tmp_path / "cancer/results/datasets/data/report.html").exists()
    assert len(variables["shrinkage"]) == 13
    assert 1 < variables["budget"].n_components_ < 13


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstring_examples_run(module):
    results = doctest.testmod(import_module(module))
    assert results.attempted
    assert not results.failed


def test_the_manual_says_which_figures_are_drawn():
    page = (ROOT / "docs/outputs.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| (?:A dataset's|The study's) \|(.*)\|(.*)\|$", page)
    listed = [[re.findall(r"`(\w+)`", cell) for cell in row] for row in rows]
    captions = DATASET_CAPTIONS, STUDY_CAPTIONS
    assert listed == [[drawn_by_default(each), drawn_on_request(each)] for each in captions]


def test_the_readmes_commands_print_what_it_shows(tmp_path):
    _install, *commands = code_blocks("README.md", "sh")[0].splitlines()
    typed, printed = code_blocks("README.md", "console")[0].splitlines()
    environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    outputs = {
        line: subprocess.check_output(line, shell=True, cwd=tmp_path, env=environment, text=True)
        for line in commands
    }
    assert outputs[typed.removeprefix("$ ")].splitlines()[-1] == printed
    assert pd.read_csv(tmp_path / "scores.csv").filter(like="pc_").shape == (1797, 14)


def test_what_the_pages_embed_is_named():
    banner = CHART_JS.read_text("utf-8").partition("*/")[0]
    names = re.findall(r"\* (\S+) v\d", banner)
    assert len(names) == banner.lower().count("mit license") > 0
    assert all(f"`{name}`" in (ROOT / "docs/outputs.md").read_text("utf-8") for name in names)


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", text):
        target = (ROOT / page).parent / path
        assert target.exists(), path
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in target.read_text().lower().replace(
                "'", ""
            ), anchor


if __name__ == "__main__":
    CONFIGURATION.write_text(configuration_page(), "utf-8")
