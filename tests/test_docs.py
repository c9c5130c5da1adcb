"""The manual stays in step with the product."""

import re

import pytest
import yaml
from support import ROOT, code_blocks

from pcashrink.pipeline.config import resolve

PAGES = [
    "README.md",
    "results/README.md",
    *(f"docs/{p.name}" for p in sorted(ROOT.glob("docs/*.md"))),
]


def described(properties, prefix=""):
    for key, schema in properties.items():
        if "properties" in schema:
            yield from described(schema["properties"], f"{key}.")
        else:
            yield prefix + key, (schema.get("default"), schema["description"])


def test_the_configuration_page_matches_the_schema():
    page = (ROOT / "docs/configuration.md").read_text()
    rows = re.findall(r"^\| `(.+?)` \| `?(.*?)`? \| (.*) \|$", page, re.MULTILINE)
    documented = {key: (yaml.safe_load(default), meaning) for key, default, meaning in rows}
    assert documented == dict(described(SCHEMA["properties"]["datasets"]["items"]["properties"]))


def test_config_examples_are_valid():
    examples = [block for page in PAGES for block in code_blocks(page, "yaml")]
    assert len(examples) >= 3
    for example in examples:
        assert resolve(yaml.safe_load(example))[1]


def test_library_examples_run():
    variables = {}
    exec("\n".join(code_blocks("docs/library.md", "python")), variables)
    assert len(variables["shrinkage"]) == 13
    assert 1 < variables["budget"].n_components_ < 13


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", text):
        target = (ROOT / page).parent / path
        assert target.exists(), path
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in target.read_text().lower(), anchor
