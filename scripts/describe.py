from textwrap import shorten

from pcashrink.folder.documents import read_json, write_json
from pcashrink.pipeline.job import Job, logger, run


def main(job: Job) -> None:
    description = read_json(job.input.description)
    write_json(job.output["dataset"], description)
    shape = "{rows:,} rows, {features:,} features".format(**description)
    notes = "".join(f"\n    {shorten(note, 200)}" for note in description["notes"])
    classes = f", {len(description['classes'])} classes" if description["classes"] else ""
    logger.info("%s%s%s", shape, classes, notes)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
