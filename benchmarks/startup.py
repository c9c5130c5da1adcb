"""What forking jobs from one warm process saves: the default study with it and without."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import publish, race

from pcashrink.pipeline.warm import OPT_OUT

PCASHRINK = str(Path(sys.executable).with_name("pcashrink"))


def default_study(**environment):
    """Run it in a new folder, and give the processor seconds that it took."""
    before = os.times()
    with tempfile.TemporaryDirectory() as folder:
        for command in ["init"], ["run", "--cores", "2"]:
            subprocess.run(
                [PCASHRINK, *command],
                cwd=folder,
                env=os.environ | environment,
                check=True,
                capture_output=True,
            )
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


if __name__ == "__main__":
    ways = {"A new interpreter": partial(default_study, **{OPT_OUT: "1"}), "A fork": default_study}
    seconds, processor = race(2, *ways.values())
    rows = [
        {"Each job is": way, "Seconds": wall, "Processor seconds": used, "Share": wall / seconds[0]}
        for way, wall, used in zip(ways, seconds, processor, strict=True)
    ]
    publish("startup", rows)
