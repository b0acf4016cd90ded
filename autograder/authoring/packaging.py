"""Determine what is distributed with a lab: imported files, `gdutils` and pip requirements."""

import ast
import posixpath
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from importlib.metadata import distribution, packages_distributions, version

from packaging.requirements import Requirement
from packaging.version import Version

from autograder.authoring.case_files import CASES_DIRECTORY
from autograder.utils.files import list_files
from autograder.utils.paths import (
    GDUTILS_DIRECTORY,
    LABS_DIRECTORY,
    PACKAGE_DIRECTORY,
    SPECS_DIRECTORY,
)
from autograder.worker.job import SELF_CHECK_FILENAME, compute_digest
from gdutils.analysis.names import parse_cell
from gdutils.checking.values import PACKAGES

STUDENT_LIBRARIES = {
    *("numpy", "matplotlib", "autograd", "sympy", "numdifftools"),
    *("jupyterlab", "ipykernel", "ipython", "ipywidgets", "pytest", "psutil"),
    *("contourpy", "pillow", "traitlets"),
}
_RUN_MAGIC = re.compile(r"(?m)^\s*%run\s+(?:-\w\s+)*(\S+)")


@cache  # Most labs import the same modules of gdutils.
def list_imports(source: str, package: str = "", include_optional: bool = True) -> frozenset[str]:
    """Return every name in `source` that may be a module. In `from a import b`, that is `a.b`.

    Relative imports start from `package`. Imports in a `try` statement count only with
    `include_optional`.
    """
    names: set[str] = set()
    tree = parse_cell(source)
    for node in _walk_nodes(tree, include_optional) if tree else []:
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package.split(".")
            parents = parents[: len(parents) + 1 - node.level] if node.level else []
            module = [part for part in (*parents, node.module) if part]
            names.update(".".join([*module, alias.name]) for alias in node.names)
    return frozenset(names)


def _walk_nodes(tree: ast.AST, include_try: bool) -> Iterator[ast.AST]:
    nodes = [tree]
    while nodes:
        yield (node := nodes.pop())
        if include_try or not isinstance(node, ast.Try):
            nodes += ast.iter_child_nodes(node)


def list_run_scripts(source: str) -> list[str]:
    """Return the paths that `source` passes to IPython's `%run`."""
    return [posixpath.normpath(path) for path in _RUN_MAGIC.findall(source)]


def find_imported_files(
    modules: Iterable[str],
    file_names: Collection[str],
    read_text: Callable[[str], str],
    search_path: Iterable[str] = ("",),
    include_optional: bool = True,
) -> set[str]:
    """Return those `file_names` that importing `modules` runs, directly or indirectly.

    `search_path` has the directories from which modules are imported.
    """
    imported_files: set[str] = set()
    pending_modules, directories = list(modules), list(search_path)
    while pending_modules:
        parts = pending_modules.pop().split(".")
        for length in range(1, len(parts) + 1):
            stem = "/".join(parts[:length])
            for relative_path in (f"{stem}.py", f"{stem}/__init__.py"):
                package = posixpath.dirname(relative_path).replace("/", ".")
                for name in (posixpath.join(root, relative_path) for root in directories):
                    if name in file_names and name not in imported_files:
                        imported_files.add(name)
                        pending_modules += list_imports(read_text(name), package, include_optional)
    return imported_files


def is_support_file(name: str) -> bool:
    """Return whether the build generates the file `name` beside a lab's notebook."""
    return name == SELF_CHECK_FILENAME or name.partition("/")[0] == "gdutils"


@cache
def _read_gdutils_files() -> dict[str, bytes]:
    return {
        f"gdutils/{name}": path.read_bytes() for name, path in list_files(GDUTILS_DIRECTORY).items()
    }


def read_support_files() -> dict[str, bytes]:
    """Return the files of `gdutils` without any cases, and the pytest file, by relative path."""
    files = {
        name: content
        for name, content in _read_gdutils_files().items()
        if not name.startswith(f"{CASES_DIRECTORY}/")
    }
    return files | {SELF_CHECK_FILENAME: (LABS_DIRECTORY / SELF_CHECK_FILENAME).read_bytes()}


def read_shipped_cases(lab: str) -> dict[str, bytes]:
    """Return the content of the case files of the shipped `lab`, by relative path."""
    paths = [
        GDUTILS_DIRECTORY / "cases" / f"{lab}.json",
        *sorted((GDUTILS_DIRECTORY / "cases" / lab).glob("*.json")),
    ]
    return {
        path.relative_to(GDUTILS_DIRECTORY.parent).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file()
    }


@cache
def compute_package_digest() -> str:
    """Return a digest of the installed files that a lab's build depends on."""
    paths = {**list_files(SPECS_DIRECTORY), **list_files(PACKAGE_DIRECTORY / "authoring")}
    return compute_digest(
        _read_gdutils_files()
        | read_support_files()
        | {name: path.read_bytes() for name, path in paths.items()}
    )


def find_imported_modules(sources: Iterable[str], top_level_only: bool = False) -> set[str]:
    """Return the modules that `sources` import by absolute name.

    With `top_level_only`, ignore imports inside an `if`, a `try` or a `def`.
    """
    modules: set[str] = set()
    for tree in filter(None, map(parse_cell, sources)):
        for node in tree.body if top_level_only else ast.walk(tree):
            if isinstance(node, ast.Import):
                modules.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                modules.add(node.module)
    return modules


@cache
def _read_declared_requirements() -> dict[str, str]:
    """Return gdlabs's requirement lines, keyed by library name, without those of its extras."""
    metadata = distribution("gdlabs").metadata
    extras = metadata.get_all("Provides-Extra") or []
    parsed = {line: Requirement(line) for line in metadata.get_all("Requires-Dist") or []}
    return {
        dependency.name: line
        for line, dependency in parsed.items()
        if not _is_for_extra(dependency, extras)
    }


def _is_for_extra(dependency: Requirement, extras: list[str]) -> bool:
    """Return whether `dependency` applies only with one of `extras`."""
    marker = dependency.marker
    if marker is None or marker.evaluate({"extra": ""}):
        return False
    return any(marker.evaluate({"extra": extra}) for extra in extras)


def get_requirement(library: str) -> str:
    """Return the pip requirement for `library`, with gdlabs's version bounds if it has any."""
    return _read_declared_requirements().get(library, library)


def find_libraries(modules: Iterable[str]) -> dict[str, str]:
    """Return the distribution name for each third-party top-level module in `modules`.

    A module that is not installed is omitted, since a guessed name could be an unrelated package.
    """
    names = {module.partition(".")[0] for module in modules}
    names -= {*sys.stdlib_module_names, "autograder", "gdutils"}
    libraries = {
        name: name.lower() for name in names if name.lower() in _read_declared_requirements()
    }
    if undeclared_names := names - libraries.keys():
        installed = _get_installed_distributions()
        libraries |= {
            name: installed[name][0].lower() for name in undeclared_names if name in installed
        }
    return dict(sorted(libraries.items()))


_get_installed_distributions = cache(packages_distributions)  # It reads each library's file list.


def list_case_imports(files: Mapping[str, bytes]) -> list[str]:
    """Return an import statement for each package that the arguments in the case `files` need.

    An answer can use the methods of a table or a tensor although the lab imports no such library.
    """
    contents = [
        content for name, content in files.items() if name.startswith(f"{CASES_DIRECTORY}/")
    ]
    packages = {
        package
        for tag, package in PACKAGES.items()
        if tag != "$random" and any(f'"{tag}":'.encode() in content for content in contents)
    }
    return [f"import {package}" for package in sorted(packages)]


def list_requirements(libraries: set[str], sources: Iterable[str] = ()) -> list[str]:
    """Return pip requirements for `libraries` and the installed libraries that `sources` import."""
    required_names = libraries | set(
        find_libraries(find_imported_modules(sources, top_level_only=True)).values()
    )
    return [
        _read_declared_requirements().get(name) or f"{name}>={Version(version(name)).public}"
        for name in sorted(required_names)
    ]
