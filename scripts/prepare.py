from pcashrink.config.dataset import DatasetConfig
from pcashrink.folder.documents import read_json
from pcashrink.folder.prepared import write_prepared
from pcashrink.io.sources.dataset import load_dataset
from pcashrink.pipeline.job import Job, run


def main(job: Job) -> None:
    keys = {key: job.settings[key] for key in DatasetConfig.model_fields if key in job.settings}
    download = (job.files["table"], read_json(job.files["record"])) if job.files else None
    loaded = load_dataset(
        DatasetConfig(**keys), job.settings["file_digests"], job.scratch, download
    )
    write_prepared(loaded, job.output)


if __name__ == "__main__":
    run(main, globals()["snakemake"])
