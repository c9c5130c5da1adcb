import shutil

from pcashrink.folder.documents import write_json
from pcashrink.folder.downloads import kept_copy
from pcashrink.pipeline.job import Job, run


def main(job: Job) -> None:
    uci_id, pin = job.settings["uci"], job.settings["sha256"]
    table, record = kept_copy(uci_id, job.resources.uci_url, pin, job.scratch)
    shutil.copyfile(table, job.output["table"])
    write_json(job.output["record"], record)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
