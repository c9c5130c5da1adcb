"""What a step's results are made from, besides its inputs: its settings, and the code."""

from collections.abc import Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pcashrink.config.dataset import DatasetConfig
from pcashrink.digests import digest, sha256
from pcashrink.extras import is_installed, require
from pcashrink.folder.layout import workflow_root
from pcashrink.steps.outline import ALL_STEPS, Stage

PACKAGE = Path(__file__).resolve().parents[1]
# What each stage never imports, so that redrawing a figure repeats no measurement.
LATER_CODE: dict[Stage, set[str]] = {
    "read": {"kernels", "models", "measures", "certify", "index", "study", "report", "cli.py"},
    "measure": {"report", "cli.py"},
    "draw": {"cli.py"},
}
# Those whose version can change a result.
LIBRARIES = (
    *("liac-arff", "ml-dtypes", "natsort", "numba", "numpy", "pandas", "pyarrow"),
    *("python-calamine", "safetensors", "scikit-learn", "scipy"),
)
DRAWING_LIBRARIES = ("chartkick", "jinja2", "matplotlib")
library_version = cache(version)


def step_settings(name: str, config: DatasetConfig, **more: object) -> dict[str, Any]:
    """Only the keys that the step reads, so that no other makes it run again."""
    step = ALL_STEPS[name]
    script = "figures" if name == "figure" else name
    settings = config.model_dump(mode="json", include={*step.keys}) | more
    if "engine" in step.keys and config.engine == "faiss":  # an extra, which may come later
        settings["faiss"] = _faiss_version()
    return with_code(script, step.stage, settings)


def reading_settings(config: DatasetConfig, file_digests: Mapping[str, str]) -> dict[str, Any]:
    """For `prepare`. Users' files count by their content, and only controls have a seed."""
    seed = {"seed": config.seed} if config.control else {}
    return step_settings("prepare", config, file_digests=dict(file_digests), **seed)


def with_code(script: str, stage: Stage, settings: Mapping[str, Any]) -> dict[str, Any]:
    """In one sorted dict, because Snakemake compares a rule's params as a set."""
    return _sorted({**settings, "code": _code_digest(script, stage)})


@cache
def _faiss_version() -> str | None:
    return str(require("faiss", "embeddings").__version__) if is_installed("faiss") else None


@cache
def _code_digest(script: str, stage: Stage) -> str:
    return digest([sha256(workflow_root() / "scripts" / f"{script}.py"), _package_digest(stage)])


@cache
def _package_digest(stage: Stage) -> str:
    files = {
        file.relative_to(PACKAGE).as_posix(): sha256(file)
        for file in PACKAGE.rglob("[!.]*")
        if file.suffix in (".py", ".html", ".js", ".css", ".j2")
        and file.relative_to(PACKAGE).parts[0] not in LATER_CODE[stage] | {"bundle"}
    }
    libraries = LIBRARIES + DRAWING_LIBRARIES if stage == "draw" else LIBRARIES
    return digest([files, {name: library_version(name) for name in libraries}])


def _sorted(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {k: _sorted(v) if isinstance(v, dict) else v for k, v in sorted(settings.items())}
