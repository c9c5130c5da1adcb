import re
import subprocess
import sys
import tomllib
from importlib.metadata import version

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.version import Version
from snakemake.iocontainers import Wildcards
from support import ROOT

from pcashrink import InputError
from pcashrink.config.catalog import CLASSIFIERS
from pcashrink.config.resolve import resolve
from pcashrink.config.settings import Settings
from pcashrink.pipeline.resources import Size, cost_of
from pcashrink.pipeline.study import Study

FILE = {"name": "t", "path": "t.csv"}
WINE = {"name": "wine", "bundled": "wine"}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({}, "`datasets` must be a list"),
        ({"datasets": ["wine"]}, "dataset 1: write it as a mapping"),
        ({"datasets": [{"bundled": "wine"}]}, "dataset 1: it has no `name`"),
        ({"datasets": [WINE], "target": "y"}, "it belongs in a dataset's entry"),
        ({"datasets": [WINE], "goals": {"recal": 1}}, "did you mean 'recall'?"),
        ({"datasets": [WINE], "seed": True}, "key `seed`: True should be a valid integer"),
        ({"datasets": [WINE], "scalings": ["raw", "raw"]}, "a choice is repeated"),
        ({"datasets": [FILE | {"header": 0}]}, "key `header`: 0 is not allowed"),
        ({"datasets": [FILE | {"drop": "site"}]}, "write a list, such as [site]"),
        ({"datasets": [FILE | {"missing_values": [None]}]}, "null in quotes"),
        ({"datasets": [FILE | {"sha256": "abc"}]}, "key `sha256`"),
        ({"datasets": [FILE | {"relevance": "r.csv"}]}, "give their file as `queries`"),
        (
            {"datasets": [WINE], "scaling": ["raw"]},
            "unknown key 'scaling'; did you mean 'scalings'?",
        ),
        ({"datasets": [WINE | {"traget": "y"}]}, "dataset 'wine': unknown key 'traget'"),
        ({"datasets": [WINE], "cv": {"folds": 1}}, "key `cv.folds`"),
        ({"datasets": [WINE], "classifiers": ["tree"]}, "key `classifiers`"),
        ({"datasets": [WINE, WINE | {"name": "Wine"}]}, "`name` is repeated"),
        ({"datasets": [WINE | {"uci": 1}]}, "the sources 'bundled', 'uci'"),
        ({"datasets": [{"name": "x"}]}, "no source"),
        ({"datasets": [WINE | {"name": "../up"}]}, "key `name`"),
        ({"datasets": [WINE | {"sheet": 1}]}, "'sheet' has no use"),
    ],
)
def test_mistakes_are_named_in_one_line(config, message):
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        resolve(config)
    assert "\n" not in str(caught.value)


def test_a_password_is_refused_and_not_repeated():
    with pytest.raises(InputError, match="uci_url") as caught:
        resolve({"datasets": [WINE], "uci_url": "http://me:secret@127.0.0.1"})
    assert "secret" not in str(caught.value)


def test_a_dataset_overrides_the_study_key_by_key():
    entry = {"name": "t", "path": "t.csv", "target": 2020, "relabel": {1: 2}, "cv": {"folds": "3"}}
    settings = resolve({"datasets": [entry], "cv": {"repeats": 7}})[1]["t"].model_dump()
    assert settings["cv"] == {"folds": 3, "repeats": 7}
    assert (settings["target"], settings["relabel"]) == ("2020", {"1": "2"})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("missing_values: [-999, 9.5, '***']", ["-999", "9.5", "***"]),
        ("missing_values: []", []),
        ("missing_values:", None),
        ("header: 1", 1),
        ("header: '1'", 1),
        ("header: 'true'", True),
        ("sheet: '2'", "2"),
        ("seed: 3.0", 3),
        ("goals: {accuracy: 1e-2}", {"accuracy": 0.01, "recall": 0.9, "shrinkage": 0.05}),
        (f"classifiers: [{', '.join(CLASSIFIERS)}]", sorted(CLASSIFIERS)),
    ],
)
def test_values_mean_what_was_typed(text, expected):
    dataset = resolve({"datasets": [FILE | yaml.safe_load(text)]})[1]["t"]
    value = dataset.model_dump(mode="json")[text.partition(":")[0]]
    assert (value, type(value)) == (expected, type(expected))


def test_the_default_config_spells_out_the_defaults():
    spelt_out = yaml.safe_load((ROOT / "config.yaml").read_text())
    assert resolve(spelt_out)[0].model_dump() == resolve({"datasets": [WINE]})[0].model_dump()


@pytest.mark.parametrize(
    "name", ["snakemake", "snakemake-executor-plugin-slurm", "ucimlrepo", "chartkick"]
)
def test_a_package_whose_internals_we_use_is_capped_at_what_is_tested(name):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    (wanted,) = (r for r in map(Requirement, project["dependencies"]) if r.name == name)
    major, minor, *_ = Version(version(name)).release
    assert version(name) in wanted.specifier
    assert f"{major}.{minor + 1}" not in wanted.specifier


def test_the_env_the_pins_and_pyproject_agree():
    def pins(name):
        lines = (ROOT / "envs" / name).read_text().splitlines()
        return dict(line.split("==") for line in lines if not line.startswith("#"))

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    runtime, extras = pins("requirements.txt"), project["optional-dependencies"]
    for_users = extras["cells"] + extras["embeddings"]
    every_pin = runtime | pins("requirements-dev.txt")
    for wanted, pinned in (
        (project["dependencies"], runtime),
        (extras["dev"] + for_users, every_pin),
    ):
        for requirement in map(Requirement, wanted):
            assert pinned[requirement.name] in requirement.specifier
    names = {Requirement(each).name for each in project["dependencies"] + for_users}
    launcher = {"click", "pygments", "pyyaml"}
    expected = [f"{n}=={every_pin[n]}" for n in sorted(names - launcher) if "snakemake" not in n]
    environment = yaml.safe_load((ROOT / "envs/pcashrink.yaml").read_text())
    assert environment["dependencies"][-1]["pip"] == expected


@pytest.mark.parametrize("step", ["cross_validate", "choose"])
def test_a_square_table_asks_for_the_room_of_its_folds_and_a_tall_one_does_not(step):
    memory = cost_of(step, Settings()).mem_mb
    square, tall = Size(5_000, 5_000), Size(1_250_000, 20)
    assert 2 * memory(tall) < memory(square) < 8_000


def test_resources_follow_size_and_grow_on_a_retry():
    cost, small, large = cost_of("cross_validate", Settings()), Size(150, 4), Size(10**6, 100)
    assert cost.threads(small) == 1 < cost.threads(large)
    assert cost.mem_mb(small) < cost.mem_mb(large)
    sampled, exact = (cost.minutes(large, exact, 1, 8) for exact in (False, True))
    assert cost.minutes(small, False, 1, 1) < sampled < exact
    assert cost.minutes(large, True, 1 / 100, 8) < exact / 20
    for step in "prepare", "cross_validate":
        resources = Study({"datasets": [WINE]}).resources(step)
        job = Wildcards(fromdict={"dataset": "wine"})
        assert resources["mem_mb"](job, 2) == 2 * resources["mem_mb"](job, 1) > 0
        assert resources["runtime"](job, 1, 2) == 2 * resources["runtime"](job, 1, 1) > 0


def test_importing_the_package_is_light():
    code = "import sys, pcashrink; print({'numpy', 'pandas', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
