"""Making sure that a run on Slurm learns how each of its jobs ended."""

import re
import subprocess

from pcashrink.errors import InputError

LONGEST_PAUSE = 180  # seconds between two of the Slurm plugin's polls, which no setting shortens
SHORTEST_MEMORY = LONGEST_PAUSE + 60


def safe_status_command(configuration: str) -> str:
    """`squeue` if it remembers a finished job until the next poll, and otherwise `sacct`.

    The plugin would wait forever for a job that `squeue` has forgotten.
    """
    settings = dict(re.findall(r"^(\w+) *= *(\S+)", configuration, re.MULTILINE))
    memory = int(settings.get("MinJobAge", SHORTEST_MEMORY))
    if memory >= SHORTEST_MEMORY or memory == 0:  # 0 means for ever
        return "squeue"
    if settings.get("AccountingStorageType", "").endswith("slurmdbd"):
        return "sacct"
    raise InputError(
        f"this cluster forgets a finished job after {memory} seconds and keeps no accounts, so the "
        f"run could wait forever; have MinJobAge set to {SHORTEST_MEMORY} or more, or run with "
        "--cores inside one allocation"
    )


def cluster_configuration() -> str:
    """What `scontrol` shows, or nothing where it is not open to users."""
    try:
        return subprocess.check_output(["scontrol", "show", "config"], text=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return ""
