"""What a result was made with."""

import platform
from collections.abc import Mapping
from typing import Any

from pcashrink.folder.made_from import DRAWING_LIBRARIES, LIBRARIES, library_version


def provenance(
    settings: Mapping[str, Any], descriptions: Mapping[str, Any], sampled: list[str]
) -> dict[str, Any]:
    packages = ["pcashrink", "snakemake", "ucimlrepo", *sorted(LIBRARIES + DRAWING_LIBRARIES)]
    datasets = settings["datasets"]
    return {
        "versions": {"python": platform.python_version()}
        | {name: library_version(name) for name in packages},
        "config": {**settings["study"], "datasets": list(datasets.values())},
        "seeds": {name: each["seed"] for name, each in datasets.items()},
        "data": {
            name: {"sha256": each["sha256"], "source": each["source"]}
            for name, each in descriptions.items()
        },
        "sampled": sampled,
        "missing": settings["missing"],
    }
