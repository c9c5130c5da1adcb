"""The content of the user's files that a dataset names. Importing this loads no numeric library."""

from pcashrink.config.dataset import Source
from pcashrink.digests import file_digest, shards_digest
from pcashrink.errors import InputError
from pcashrink.io.sparse.layout import sparse_format, tenx_files
from pcashrink.io.vectors.benchmark_layouts import judgment_files
from pcashrink.io.vectors.shards import shard_files


def file_digests(config: Source) -> dict[str, str]:
    """By key: each file's sha256, or a digest of a folder's shards."""
    if cause := absent_file(config):
        raise InputError(cause)
    files, digests = config.files, {}
    for key, path in files.items():
        others = [files[other] for other in files if other != key]
        try:
            if key == "relevance" and (parts := judgment_files(path)) != [path]:
                digests[key] = shards_digest(parts)
            elif sparse_format(path) == "10x folder":
                digests[key] = shards_digest(tenx_files(path))
            elif path.is_dir():
                digests[key] = shards_digest(shard_files(path, others))
            else:
                digests[key] = file_digest(path)
        except OSError as error:
            cause = f"{str(error.filename)!r} cannot be read ({error.strerror})"
            raise InputError(f"{cause}; correct its permissions, or `{key}`") from None
    return digests


def absent_file(config: Source) -> str | None:
    for key, path in config.files.items():
        if "://" in getattr(config, key):
            return f"`{key}` is an address, and remote storage is not read; download the file"
        if not path.exists():
            return f"the file {str(path)!r} does not exist; correct `{key}`"
    return None
