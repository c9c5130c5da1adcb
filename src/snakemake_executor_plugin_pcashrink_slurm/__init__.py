"""pcashrink's Slurm executor, as the plugin `pcashrink-slurm`.

Whatever it is asked to do, Snakemake first imports every executor plugin, in the order of their
names. Slurm's runs `which` on import, and minimal images have none. This one comes before it.
"""

import os
import shutil
from pathlib import Path

if not shutil.which("which"):
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), str(Path(__file__).parent / "bin")])

from snakemake_executor_plugin_slurm import ExecutorSettings, common_settings

from snakemake_executor_plugin_pcashrink_slurm.executor import Executor

__all__ = ["Executor", "ExecutorSettings", "common_settings"]
