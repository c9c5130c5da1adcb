"""A digest of the code that a script reaches, so that it reruns exactly when that changes."""

import ast
import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from importlib.util import resolve_name
from pathlib import Path

from pcashrink.pipeline.digests import sha256

PACKAGE = Path(__file__).resolve().parents[1]
# The libraries whose version can change a result, by the name that imports them.
LIBRARIES = {
    "arff": "liac-arff",
    "chartkick": "chartkick",
    "jinja2": "jinja2",
    "matplotlib": "matplotlib",
    "ml_dtypes": "ml-dtypes",
    "natsort": "natsort",
    "numba": "numba",
    "numpy": "numpy",
    "openpyxl": "openpyxl",
    "pandas": "pandas",
    "pyarrow": "pyarrow",
    "safetensors": "safetensors",
    "scipy": "scipy",
    "sklearn": "scikit-learn",
}
# Such as "pcashrink.models.gaussian:lda", or the start of f"pcashrink.measures.{name}".
REFERENCE = re.compile(r"(\w+(?:\.\w+)*)(?::[\w.]*|(\.))?")
library_version = cache(version)


@dataclass
class Uses:
    """What one file uses. Modules and their members go by their dotted names."""

    names: set[str] = field(default_factory=set)
    data: set[Path] = field(default_factory=set)
    # What is imported for type checkers alone, by the name that it gets. A package hands such
    # names out on first use, and then they count.
    offered: dict[str, str] = field(default_factory=dict)


class Code:
    def __init__(self, package: Path = PACKAGE) -> None:
        self.package = package
        self.uses, self.file_digest = cache(self._read), cache(sha256)
        self.digest, self.module_file = cache(self._digest), cache(self._module_file)

    def reach(self, script: Path) -> tuple[set[Path], set[str]]:
        """The files that a script may run or read, and the outside packages that they import."""
        files = {script} | self.uses(script).data
        pending, seen = list(self.uses(script).names), set()
        while pending:
            if (name := pending.pop()) in seen:
                continue
            seen.add(name)
            parent, _, member = name.rpartition(".")
            pending += [parent] if parent else []  # whose __init__ runs first
            if file := self.module_file(name):
                files |= {file} | self.uses(file).data
                pending += self.uses(file).names
            elif (file := self.module_file(parent)) and file.name == "__init__.py":
                offered = self.uses(file).offered
                pending += [offered[each] for each in offered if member in (each, "*")]
        return files, {name for name in seen if "." not in name} - {self.package.name}

    def _digest(self, script: Path) -> str:
        files, packages = self.reach(script)
        libraries = (f"{p} {library_version(LIBRARIES[p])}" for p in packages & LIBRARIES.keys())
        parts = sorted([*(f"{file.name} {self.file_digest(file)}" for file in files), *libraries])
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()

    def _module_file(self, name: str) -> Path | None:
        top, *rest = name.split(".")
        path = self.package.joinpath(*rest)
        files = [path / "__init__.py", path.with_suffix(".py")] if top == self.package.name else []
        # Some file systems ignore letter case, and would find pca.py for the class PCA.
        found = (f for f in files if f.is_file() and (not rest or _is_listed(path, f)))
        return next(found, None)

    def _read(self, file: Path) -> Uses:
        inside = file.is_relative_to(self.package)
        package = ".".join(file.parent.relative_to(self.package.parent).parts) if inside else ""
        uses, pending = Uses(), list[ast.AST](ast.parse(file.read_bytes()).body)
        while pending:
            match node := pending.pop():
                case ast.If(test=ast.Name("TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING")):
                    imports = (each for line in node.body for each in _imported(line, package))
                    uses.offered.update(imports)
                    pending += node.orelse
                case ast.Import() | ast.ImportFrom():
                    uses.names.update(name for _, name in _imported(node, package))
                case ast.Constant(str(text)) if len(text) < 200:
                    uses.names.update(self._referred(text, package))
                    uses.data.update(_data_files(file.parent, text) if inside else ())
                case _:
                    pending += ast.iter_child_nodes(node)
        if "jinja2.PackageLoader" in uses.names:  # which reads this folder unless told otherwise
            uses.data.update(_data_files(file.parent, "templates"))
        return uses

    def _referred(self, text: str, package: str) -> Iterator[str]:
        """The modules that a string names, for `import_module` and its like."""
        if package and re.fullmatch(r"\.\w+(\.\w+)*", text) and self.module_file(package + text):
            yield package + text
        elif reference := REFERENCE.fullmatch(text):
            name, is_prefix = reference.groups()
            top, *rest = name.split(".")
            if top in LIBRARIES or (top == self.package.name and rest):
                yield name
            if is_prefix and top == self.package.name and rest:
                modules = self.package.joinpath(*rest).glob("*.py")
                yield from (f"{name}.{module.stem}" for module in modules)


def _is_listed(path: Path, file: Path) -> bool:
    wanted = path.name if file.name == "__init__.py" else file.name
    return wanted in _listing(path.parent)


@cache
def _listing(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()}


def _imported(node: ast.AST, package: str) -> Iterator[tuple[str, str]]:
    """Each name that a statement binds, and what it stands for."""
    if isinstance(node, ast.Import):
        # Through a whole package, any of its members may be used.
        yield from ((alias.asname or alias.name, f"{alias.name}.*") for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        yield from ((each.asname or each.name, f"{module}.{each.name}") for each in node.names)


def _data_files(folder: Path, name: str) -> list[Path]:
    """The files, other than code, that a string names beside its module."""
    if (first := name.partition("/")[0]) not in _listing(folder):
        return []
    path = folder / first
    if path.suffix == ".py" or first == "__pycache__" or (path / "__init__.py").exists():
        return []
    return [f for f in (path, *path.rglob("*")) if f.is_file() and not f.name.startswith(".")]
