import shutil

from pcashrink.folder.documents import read_json
from pcashrink.folder.terminal import what_was_read
from pcashrink.pipeline.job import Job, logger, run


def main(job: Job) -> None:
    shutil.copyfile(job.files["description"], job.output["dataset"])
    logger.info("%s", what_was_read(read_json(job.files["description"])))


if __name__ == "__main__":
    run(main, globals()["snakemake"])
