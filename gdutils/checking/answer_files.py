"""Distinguish the modules that students fill in from the modules that a lab provides.

The build lists a lab's answer modules in a manifest beside its case files, one path per line.
"""

import ast
import sys
from functools import lru_cache
from pathlib import Path, PurePath
from types import ModuleType

from gdutils.analysis.names import parse_cell
from gdutils.analysis.source import is_library_file
from gdutils.checking.loader import get_cases_directory

MANIFEST_FILENAME = "answer_modules.txt"
_NON_LOCAL_PACKAGES = {"__main__", "__mp_main__", "gdutils", "autograder"}


def get_answer_filename(path: str) -> str:
    """Return the lab's relative name for `path` if it is an answer module, and otherwise ""."""
    if not path.endswith(".py") or is_library_file(path):
        return ""
    posix_path = f"/{PurePath(path).as_posix()}"
    names = list_answer_filenames()
    return max((name for name in names if posix_path.endswith(f"/{name}")), key=len, default="")


def list_answer_filenames() -> tuple[str, ...]:
    """Return the relative names of the answer modules of all labs whose cases are in use."""
    return _read_manifests(get_cases_directory())


@lru_cache(maxsize=8)
def _read_manifests(cases_directory: Path) -> tuple[str, ...]:
    paths = cases_directory.glob(f"*/{MANIFEST_FILENAME}")
    return tuple(name for path in paths for name in path.read_text("utf-8").splitlines())


def extract_imports(source: str) -> str:
    """Return the top-level import statements of the cell `source`."""
    tree = parse_cell(source)
    nodes = tree.body if tree else []
    return "\n".join(
        ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)
    )


def has_only_imports(source: str) -> bool:
    """Return whether the cell `source` has no statement other than imports and `pass`."""
    tree = parse_cell(source)
    statement_types = (ast.Import, ast.ImportFrom, ast.Pass)
    return tree is not None and all(isinstance(node, statement_types) for node in tree.body)


def find_local_modules() -> dict[str, Path]:
    """Return the source file of each imported module that is not part of a library, by name."""
    paths = {}
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in _NON_LOCAL_PACKAGES or type(module) is not ModuleType:
            continue
        path = vars(module).get("__file__")
        if isinstance(path, str) and path.endswith(".py") and not is_library_file(path):
            paths[name] = Path(path).absolute()
    return paths


def unload_local_modules(directory: Path) -> dict[str, ModuleType]:
    """Remove the packages and modules below `directory` from `sys.modules`, and return them."""
    packages = {
        name.partition(".")[0]
        for name, path in find_local_modules().items()
        if path.is_relative_to(directory)
    }
    names = [name for name in sys.modules if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}
