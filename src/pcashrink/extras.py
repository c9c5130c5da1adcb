"""Libraries that only one audience needs. Importing this loads none of them."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from pcashrink.errors import InputError


def is_installed(library: str) -> bool:
    try:
        return find_spec(library) is not None
    except (ImportError, ValueError):
        return False


def how_to_install(extra: str) -> str:
    return f'in the clone of pcashrink, run pip install ".[{extra}]"'


def require(library: str, extra: str) -> ModuleType:
    try:
        return import_module(library)
    except ImportError:
        raise InputError(
            f"these files or options need {library}; {how_to_install(extra)}"
        ) from None
