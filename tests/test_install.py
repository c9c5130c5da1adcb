"""The package as others get it: a wheel, a git URL, and conda environments."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest
from packaging.specifiers import SpecifierSet
from support import QUICK, ROOT, Project, missing

pytestmark = pytest.mark.system
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PYTHONS = SpecifierSet(PROJECT["requires-python"])
PURE_SOURCE = ("connection-pool", "liac-arff")  # have no wheel, and need no compiler


def call(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def read_only(folder):
    """A prefix under which `folder` cannot be written. Permissions alone would not stop root."""
    if os.geteuid():
        call("chmod", "-R", "a-w", folder)
        return []
    return ["unshare", "--mount", "sh", "-c", 'mount -o bind,ro "$0" "$0" && exec "$@"', folder]


def test_installed_from_a_git_url_and_from_a_wheel(tmp_path):
    home = tmp_path / "mes données"
    call(sys.executable, "-m", "venv", home / "venv")
    pip = [home / "venv/bin/python", "-m", "pip"]
    pcashrink = home / "venv/bin/pcashrink"
    call(*pip, "install", "--constraint", ROOT / "envs/requirements.txt", f"git+{ROOT.as_uri()}")
    (package,) = home.glob("venv/lib/*/site-packages/pcashrink")
    environment = os.environ | {"XDG_CACHE_HOME": str(home / "cache"), "PYTHONPATH": ""}

    def use(folder, prefix):
        project = Project(folder)
        options = {"cwd": folder, "env": environment}
        call(*prefix, pcashrink, "init", **options)
        assert "hidden_signal" in call(*prefix, pcashrink, "run", "--cores", "2", "-n", **options)
        project.configure(project.add_csv("a"), **QUICK)
        call(*prefix, pcashrink, "init", **options)  # must keep that config
        call(*prefix, pcashrink, "run", "--cores", "2", **options)
        assert [path.name for path in project.results.glob("datasets/*")] == ["a"]
        assert (project.results / "report.html").exists()
        assert "Report:" in call(
            *prefix, pcashrink, "analyze", "a.csv", "--target", "kind", **options
        )
        return project.tables()

    from_git = use(home / "étude un", [])
    call(sys.executable, "-m", "build", "--wheel", "--outdir", home / "dist", ROOT)
    call(*pip, "uninstall", "--yes", "pcashrink")
    shutil.rmtree(package, ignore_errors=True)  # the compiled kernels
    call(*pip, "install", *home.glob("dist/*.whl"))
    assert use(home / "étude deux", read_only(package)) == from_git
    assert not any(package.rglob("*.nbi"))
    assert any((home / "cache").rglob("*.nbi"))
    call(pcashrink, "run", "--report", "report.zip", cwd=home / "étude deux", env=environment)
    with zipfile.ZipFile(home / "étude deux/report.zip") as report:
        assert any(name.endswith("scree.png") for name in report.namelist())


@pytest.mark.parametrize("minor", [minor for minor in range(11, 20) if f"3.{minor}" in PYTHONS])
def test_the_pins_need_no_compiler_on_any_python_that_we_claim(tmp_path, minor):
    pins = (ROOT / "envs/requirements.txt").read_text().splitlines()[1:]
    call(
        *(sys.executable, "-m", "pip", "install", "--dry-run", "--no-deps", "--target", tmp_path),
        *("--only-binary", ":all:", "--python-version", f"3.{minor}"),
        *(pin for pin in pins if not pin.startswith(PURE_SOURCE)),
    )


def test_with_conda_environments(tmp_path):
    if not shutil.which("conda"):
        missing("conda is not installed")
    project = Project(tmp_path)
    project.configure(project.add_csv("a"), **QUICK).run("--sdm", "conda")
    assert (project.results / "report.html").exists()
    # A job also sees the launcher's packages. Without them, the env must still serve each script.
    (python,) = tmp_path.glob(".snakemake/conda/*/bin/python")
    scripts = "; ".join(f"import {path.stem}" for path in (ROOT / "scripts").glob("*.py"))
    paths = {"PYTHONPATH": f"{ROOT / 'src'}{os.pathsep}{ROOT / 'scripts'}"}
    call(
        python,
        "-c",
        f"{scripts}; import arff, pyarrow, python_calamine, sklearn",
        env=os.environ | paths,
    )
