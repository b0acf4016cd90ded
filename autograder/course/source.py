"""List the files in a lab's source directory, and find those that the lab's code uses.

Code uses a file if it imports it, runs it or has its name in a string literal. The module also
lists the paths of a course that are private.
"""

import ast
import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatch
from hashlib import file_digest
from pathlib import Path, PurePosixPath

from autograder.authoring.packaging import (
    find_imported_files,
    find_imported_modules,
    is_support_file,
    list_imports,
    list_run_scripts,
)
from autograder.course.directory import Course
from autograder.course.manifest import STATE_DIRECTORY
from autograder.utils.errors import UserError
from autograder.utils.files import list_files
from autograder.worker.job import compute_digest
from gdutils.analysis.names import parse_cell
from gdutils.directories import walk_directory

# Temporary files, and histories and caches, which hold solutions that leak detection cannot read.
_EXCLUDED_PATTERNS = (
    *(".git", ".hg", ".svn", ".jj", ".ipynb_checkpoints", ".virtual_documents", ".*_cache"),
    *("__pycache__", "*.pyc", ".DS_Store", ".*.partial"),
)
_SHELL_LINE = re.compile(r"(?m)^[ \t]*[!%](.*)")
_DYNAMIC_IMPORT = re.compile(r"""(?:import_module|__import__)\(\s*["']([\w.]+)["']""")
_PRIVATE_STEPS = ("source", "submitted", "autograded", "feedback", "solution")


def find_used_files(sources: Iterable[str], files: Mapping[str, Path]) -> set[str]:
    """Return the names in `files` that `sources` use, directly or through other modules."""
    used_names, texts = set[str](), list(sources)
    while texts:
        modules = {module.partition(".")[0] for module in find_imported_modules(texts)}
        mentioned_names = {
            PurePosixPath(text).name for source in texts for text in _list_string_literals(source)
        }
        new_names = [
            name for name in files.keys() - used_names if _is_used(name, modules, mentioned_names)
        ]
        used_names.update(new_names)
        texts = [
            files[name].read_text("utf-8-sig", "replace")
            for name in new_names
            if name.endswith(".py")
        ]
    return used_names


def _is_used(name: str, modules: set[str], mentioned_names: set[str]) -> bool:
    path = PurePosixPath(name)
    is_imported = path.suffix == ".py" and path.parts[0].removesuffix(".py") in modules
    return is_imported or path.name in mentioned_names


def _list_string_literals(source: str) -> list[str]:
    nodes = ast.walk(tree) if (tree := parse_cell(source)) else []
    values = [node.value for node in nodes if isinstance(node, ast.Constant)]
    return [value for value in values if isinstance(value, str)] + list_run_scripts(source)


def find_executed_modules(sources: Collection[str], files: Mapping[str, Path]) -> set[str]:
    """Return those Python `files` that `sources` may execute, directly or not.

    That includes optional and dynamic imports, and a file in a string or in a shell command.
    """
    words = {word for text in sources for word in " ".join(_SHELL_LINE.findall(text)).split()}
    words |= {literal for text in sources for literal in _list_string_literals(text)}
    scripts = files.keys() & {posixpath.normpath(word) for word in words if word.endswith(".py")}
    dynamic_imports = [
        f"import {name}" for text in sources for name in _DYNAMIC_IMPORT.findall(text)
    ]
    texts = [*sources, *dynamic_imports]
    texts += [files[name].read_text("utf-8-sig", "replace") for name in scripts]
    return scripts | find_required_modules(texts, files, include_optional=True)


def find_required_modules(
    sources: Iterable[str], files: Mapping[str, Path], include_optional: bool = False
) -> set[str]:
    """Return those `files` that `sources` run or import, directly or not.

    An import in a `try` statement counts only with `include_optional`.
    """

    def read_text(name: str) -> str:
        return files[name].read_text("utf-8-sig", "replace")

    texts = list(sources)
    scripts = {name for text in texts for name in list_run_scripts(text) if name in files}
    texts += map(read_text, scripts)
    modules = {
        name for text in texts for name in list_imports(text, include_optional=include_optional)
    }
    added_paths = [
        path for text in texts if "sys.path" in text for path in _list_string_literals(text)
    ]
    search_path = {"", *map(posixpath.normpath, added_paths)}
    return scripts | find_imported_files(modules, files, read_text, search_path, include_optional)


@dataclass
class LabSource:
    """A lab's source files, by relative name. The files that the build generates are omitted."""

    notebooks: dict[str, Path] = field(default_factory=dict)
    files: dict[str, Path] = field(default_factory=dict)
    ignored_files: dict[str, Path] = field(
        default_factory=dict
    )  # Those that nbgrader would ignore.
    # The names in `files` that are under a symlinked directory, which nbgrader does not release.
    symlinked_files: set[str] = field(default_factory=set)
    # The targets of the symlinks that point into c.Grading.readable. They are not copied.
    links: dict[str, Path] = field(default_factory=dict)

    def get_releasable_files(self) -> dict[str, Path]:
        """Return the files that may be released, including the targets of links to files."""
        return self.files | {name: path for name, path in self.links.items() if path.is_file()}

    def get_ignored_modules(self) -> dict[str, Path]:
        """Return the ignored Python files, which the reference solutions may import."""
        return {name: path for name, path in self.ignored_files.items() if name.endswith(".py")}

    def compute_files_digest(self) -> str:
        """Return a digest of `files` and of the target paths of `links`."""
        targets = {name: str(path).encode() for name, path in self.links.items()}
        return compute_digest(compute_file_digests(self.files) | targets)


def compute_file_digests(paths: dict[str, Path]) -> dict[str, bytes]:
    """Return the SHA-256 digest of each file in `paths`, under the same name."""
    digests = {}
    for name, path in paths.items():
        with path.open("rb") as file:
            digests[name] = file_digest(file, "sha256").digest()
    return digests


def read_source(course: Course, lab: str) -> LabSource:
    """Scan and classify the source directory of `lab`. Raise UserError for a broken symlink."""
    source, root = LabSource(), course.get_directory("source", lab)
    readable_paths = [(course.root / path).resolve() for path in course.settings.readable]
    # By name of each directory to enter: whether it is ignored, and whether it is under a symlink.
    directories = {"": (False, False)}
    visited = {root.resolve()}
    for name, entry in walk_directory(root, directories.__contains__, follow_links=True):
        if is_support_file(name) or _matches_any(entry.name, _EXCLUDED_PATTERNS):
            continue
        path = Path(entry)
        target = path.resolve()
        is_parent_ignored, is_under_symlink = directories[name.rpartition("/")[0]]
        is_excluded = is_parent_ignored or is_ignored(course, path.name)
        if path.is_symlink() and not path.exists() and not is_excluded:
            if not path.name.startswith(".#"):  # Emacs marks an open file with such a link.
                raise UserError(f"{path} is a link to {target}, which is not there.")
        elif path.parent == root and path.suffix == ".ipynb" and not path.name.startswith("."):
            (source.ignored_files if is_excluded else source.notebooks)[name] = path
        elif path.is_symlink() and _is_private(course, target, root):
            continue
        elif (
            path.is_symlink()
            and any(map(target.is_relative_to, readable_paths))
            and not is_excluded
        ):
            source.links[name] = target
        elif path.is_dir() and target not in visited:
            visited.add(target)
            directories[name] = is_excluded, is_under_symlink or path.is_symlink()
        elif path.is_file() and (is_excluded or path.suffix == ".ipynb"):
            source.ignored_files[name] = path
        elif path.is_file():
            source.files[name] = path
            if is_under_symlink:
                source.symlinked_files.add(name)
    return source


def is_ignored(course: Course, name: str) -> bool:
    """Return whether any component of the path `name` matches nbgrader's ignore patterns."""
    return any(_matches_any(part, course.coursedir.ignore) for part in name.split("/"))


def _matches_any(name: str, patterns: Collection[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def list_private_paths(course: Course) -> list[Path]:
    """Return the paths that students must not read. The source directory is first."""
    step_directories = [
        course.root / getattr(course.coursedir, f"{step}_directory") for step in _PRIVATE_STEPS
    ]
    return [
        *step_directories,
        course.root / STATE_DIRECTORY,
        course.root / "specs",
        course.root / "quizzes",
        course.root / "gradebook.db",
    ]


def _is_private(course: Course, target: Path, lab_directory: Path) -> bool:
    """Return whether `target` contains the lab, or is in a private path other than source/."""
    paths = [path.resolve() for path in list_private_paths(course)[1:]]
    return lab_directory.resolve().is_relative_to(target) or any(map(target.is_relative_to, paths))


def list_course_specs(course: Course, lab: str) -> dict[str, Path]:
    """Return the files in the course's specs directory for `lab`, by relative name.

    Quiz questions are omitted, since neither the release nor a score depends on them.
    """
    files = list_files(course.get_specs_directory(lab))
    return {name: path for name, path in files.items() if not name.startswith("questions/")}
