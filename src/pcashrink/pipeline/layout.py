"""For a Snakefile that uses ours as a module: where ours lies."""

from pcashrink.folder.layout import workflow_root

__all__ = ["workflow_root"]
