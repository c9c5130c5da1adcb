"""Digests of code and data, so that a step reruns when, and only when, they change."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# The libraries whose version can change a result, by the name that imports them.
LIBRARIES = {
    "arff": "liac-arff",
    "jinja2": "jinja2",
    "matplotlib": "matplotlib",
    "numba": "numba",
    "numpy": "numpy",
    "openpyxl": "openpyxl",
    "pandas": "pandas",
    "pyarrow": "pyarrow",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
}
library_version = cache(version)


@cache
def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def content_digest(path: Path) -> str:
    """Of a file, or of the names and contents of a folder's files."""
    if not path.is_dir():
        return file_digest(path)
    files = sorted(p for p in path.iterdir() if p.is_file() and not p.name.startswith("."))
    lines = "".join(f"{file_digest(file)}  {file.name}\n" for file in files)
    return hashlib.sha256(lines.encode()).hexdigest()


@cache
def code_digest(script: Path) -> str:
    """Of the script, every module of the package that it reaches, and their libraries' versions."""
    files, libraries, pending = {script}, set(), [script]
    while pending:
        for name in _imports(pending.pop()):
            top, *rest = name.split(".")
            module = PACKAGE.joinpath(*rest).with_suffix(".py")
            if top in LIBRARIES:
                libraries.add(f"{top} {library_version(LIBRARIES[top])}")
            elif top == "pcashrink" and rest and module.is_file() and module not in files:
                files.add(module)
                pending.append(module)
    if PACKAGE / "report/pages.py" in files:
        files.update((PACKAGE / "report/templates").iterdir())
    parts = sorted([*map(file_digest, files), *libraries])
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()


@cache
def _imports(path: Path) -> list[str]:
    def names(node: ast.AST) -> Iterator[str]:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)

    return [name for node in ast.walk(ast.parse(path.read_bytes())) for name in names(node)]
