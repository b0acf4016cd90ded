"""Select the files that an imported lab gets, and convert the modules that students complete."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from autograder.authoring.packaging import find_imported_files, is_support_file, list_imports
from autograder.authoring.solution_markers import has_solution
from autograder.importing.cells import BEGIN_HIDDEN_TESTS, END_HIDDEN_TESTS
from autograder.importing.marked_solutions import (
    convert_markers,
    has_empty_region,
    has_markers,
    list_region_bodies,
    require_marked_solutions,
    require_solved_functions,
)
from autograder.importing.model import (
    AmbiguousSolutionError,
    ConvertedNotebook,
    LabFiles,
    Notes,
    decode_source,
)
from autograder.utils.errors import UserError
from gdutils.analysis.names import analyse_names
from gdutils.directories import walk_directory

MAX_ENTRIES = 20_000
_EXCLUDED_PATTERNS = (".*", "__pycache__", "__MACOSX", "*.pyc", "*.egg-info", "node_modules", "*~")
# An nbgrader course's own files, which hold students' work and grades.
_COURSE_NAMES = ("gradebook.db", "nbgrader_config.py", "submitted", "autograded", "feedback")
_TEST_FILENAME = re.compile(r"(?i)(?:.*_)?(?:unit)?tests?(?:_.*|cases)?\.py")
_HIDDEN_NAME = re.compile(r"(?i)hidden|private|secret")
_PATH_LIKE = re.compile(
    r"""["']([^"'\n]+)["']|\]\(<?([^()\n>]+?)(?: ".*")?>?\)"""
    r"|(?<![\w.%/-])([\w.%/-]{1,200}\.\w+)"
)
_HIDDEN_REGION = re.compile(rf"(?s){BEGIN_HIDDEN_TESTS[4:]}.*?{END_HIDDEN_TESTS[4:]}")
_AUTOTEST_TEMPLATES = "autotests.yml"
_OTTER_OUTPUT = re.compile(r"(?:.*/)?(?:autograder|student)/|tests/.*\.py$")
_ENCODING_DECLARATION = re.compile(r"\A((?:#.*\n)?#.*?coding[:=][ \t]*)[-\w.]+")
_XRANGE_IMPORT = "from past.builtins import xrange"
_NOSE_TOOLS = Path(__file__).with_name("templates") / "nose_tools.txt"


def list_original_files(original: Path, text: str, excluded_directory: Path) -> dict[str, Path]:
    """Return the files in or beside `original` by relative name, without caches and environments.

    If `original` is a file, only the subdirectories that its `text` names are listed, and tests.
    """
    directory = original if original.is_dir() else original.parent
    paths, directory_names = {}, set[str]()
    visited = {directory.resolve(), excluded_directory.resolve()}
    entries = walk_directory(directory, directory_names.__contains__, follow_links=True)
    for count, (name, entry) in enumerate(entries):
        if count == MAX_ENTRIES:
            raise UserError(
                f"{directory} has more than {MAX_ENTRIES} files. "
                "Put the assignment into a directory of its own."
            )
        path = Path(entry)
        is_excluded = any(fnmatch(entry.name, pattern) for pattern in _EXCLUDED_PATTERNS)
        if is_excluded or name in _COURSE_NAMES or is_support_file(name):
            continue
        if path.is_file():
            paths[name] = path
        elif path.is_dir() and path.resolve() not in visited and not (path / "pyvenv.cfg").exists():
            visited.add(path.resolve())
            is_named = quote(name) in text or name in text or name in ("test", "tests", "data")
            if original.is_dir() or "/" in name or is_named:
                directory_names.add(name)
    # nbgrader also looks for its test templates in the course, above source/LAB/.
    templates_path = directory.resolve().parent.parent / _AUTOTEST_TEMPLATES
    return ({_AUTOTEST_TEMPLATES: templates_path} if templates_path.is_file() else {}) | paths


def is_test_file(name: str) -> bool:
    """Return whether the file `name` is named as a module of tests is."""
    return bool(_TEST_FILENAME.fullmatch(posixpath.basename(name)))


def is_hidden_test_file(name: str) -> bool:
    """Return whether the path `name` is that of tests which students are not to see."""
    return is_test_file(name) and bool(_HIDDEN_NAME.search(name))


def convert_modules(paths: Mapping[str, Path]) -> tuple[dict[str, str], set[str]]:
    """Return the converted source of each solved module, and the names of the modules to omit.

    Those are the other copies of the solved modules, or all the unsolved ones if none is solved.
    """
    solved_sources, blank_sources = dict[str, str](), dict[str, str]()
    for name, path in paths.items():
        source = decode_source(path.read_bytes()) if name.endswith(".py") else ""
        if has_markers(source):
            try:
                source = convert_markers(source)
                require_marked_solutions(source)
                if any(map(has_solution, list_region_bodies(source))):
                    require_solved_functions(source)
            except AmbiguousSolutionError as error:
                raise AmbiguousSolutionError(f"{name}: {error}") from None
            if bodies := list_region_bodies(source):
                is_solved = any(map(has_solution, bodies))
                (solved_sources if is_solved else blank_sources)[name] = source
    # The tests import the students' file, so its solved copy takes its name.
    copy_names = set()
    for blank_name, blank_source in blank_sources.items():
        definitions = _list_definitions(blank_source)
        for name, source in list(solved_sources.items()):
            if (
                name not in blank_sources
                and definitions
                and definitions == _list_definitions(source)
            ):
                copy_names.add(name)
                solved_sources[blank_name] = solved_sources.pop(name)
                break
    return solved_sources, copy_names if solved_sources else set(blank_sources)


def _list_definitions(source: str) -> set[str]:
    return set(re.findall(r"(?m)^(?:def|class) +(\w+)", source))


def find_referenced_files(sources: Iterable[str], paths: Mapping[str, Path]) -> set[str]:
    """Return the names in `paths` that `sources` import or mention, also through modules.

    A mention of a directory, or a path with a placeholder, stands for all the files in it.
    """
    referenced_names, texts = set[str](), list(sources)
    while texts:
        mentions = {
            posixpath.normpath(variant)
            for text in texts
            for match in _PATH_LIKE.findall(text)
            for variant in ("".join(match), unquote("".join(match)))
        }
        patterns = {
            re.sub(r"\{[^{}]*\}|%\d*[sd]", "*", mention)
            for mention in mentions
            if re.fullmatch(r"[\w./-]*(?:(?:\{[^{}]*\}|%\d*[sd]|\*)[\w./-]*)+\.\w+", mention)
        }
        modules = {module for text in texts for module in list_imports(text)}
        new_names = find_imported_files(
            modules,
            paths,
            lambda name: decode_source(paths[name].read_bytes()),
            {"", *mentions & _list_directories(paths)},
        )
        packages = {name.rpartition("/")[0] for name in new_names if "/" in name}
        for name in paths:
            parents = set(map(str, PurePosixPath(name).parents[:-1]))
            is_named = name in mentions or any(fnmatch(name, pattern) for pattern in patterns)
            if is_named or parents & (mentions | packages):
                new_names.add(name)
        new_names -= referenced_names
        referenced_names |= new_names
        texts = [
            decode_source(paths[name].read_bytes()) for name in new_names if name.endswith(".py")
        ]
    return referenced_names


def _list_directories(names: Iterable[str]) -> set[str]:
    return {str(parent) for name in names for parent in PurePosixPath(name).parents[:-1]}


def select_files(
    paths: Mapping[str, Path],
    notebooks: Sequence[ConvertedNotebook],
    module_sources: Mapping[str, str],
    takes_all_files: bool,
    notes: Notes,
) -> LabFiles:
    """Return those `paths` that the lab gets. `module_sources` replace the original modules.

    Without `takes_all_files`, it gets only those that it refers to, and the tests of those.
    """
    sources = [cell.source for notebook in notebooks for cell in notebook.cells]
    visible_sources = [_HIDDEN_REGION.sub("", source) for source in sources]
    public_names, private_names = (
        _expand_paths([path for path_list in path_lists for path in path_list], paths, notes)
        for path_lists in (
            [notebook.public_paths for notebook in notebooks],
            [notebook.private_paths for notebook in notebooks],
        )
    )
    used_names = find_referenced_files(sources, paths)
    names = used_names | public_names | private_names
    if any(notebook.lists_its_files for notebook in notebooks):
        names -= set(filter(_OTTER_OUTPUT.match, used_names)) - public_names - private_names
        private_names |= used_names - find_referenced_files(visible_sources, paths)
    elif takes_all_files:
        names = set(paths)
    else:
        names |= _find_tests(paths, notebooks, names & module_sources.keys())
    if not all(notebook.has_original_points for notebook in notebooks):
        private_names |= set(filter(is_hidden_test_file, names))
    if "AUTOTEST" in "".join(sources) and _AUTOTEST_TEMPLATES in paths:
        names.add(_AUTOTEST_TEMPLATES)
    files = LabFiles(
        {name: paths[name] for name in sorted(names)}, private_names & names - public_names
    )
    answer_names = {
        name
        for source in sources
        if list_region_bodies(source)
        for name in _list_definitions(source)
    }
    for name in sorted(names & module_sources.keys()):
        is_export = answer_names and answer_names <= _list_definitions(module_sources[name])
        if is_export and name not in used_names:
            del files.contents[name]
        else:
            files.contents[name] = _ENCODING_DECLARATION.sub(
                r"\1utf-8", module_sources[name]
            ).encode()
            files.answer_modules.add(name)
            if has_empty_region(module_sources[name]):
                notes.tasks.append(f"{name} has markers with no solution between them.")
    if omitted_names := sorted(paths.keys() - files.contents.keys()):
        notes.omissions.append(f"Files that the lab does not use: {format_names(omitted_names)}.")
    _add_replacement_modules(files, sources, notes)
    return files


def _expand_paths(listed_paths: Iterable[str], paths: Collection[str], notes: Notes) -> set[str]:
    """Return the names in `paths` that are, or are below, one of `listed_paths`."""
    names = set()
    for path in map(posixpath.normpath, listed_paths):
        matches = {name for name in paths if PurePosixPath(name).is_relative_to(path)}
        if not matches:
            notes.tasks.append(f"The config names {path}, which is not beside the notebook.")
        names |= matches
    return names


def _find_tests(
    paths: Mapping[str, Path], notebooks: Sequence[ConvertedNotebook], module_names: Collection[str]
) -> set[str]:
    """Return the test files that name an answer or its module, and the files that those use."""
    if all(notebook.has_original_points for notebook in notebooks):
        return set()
    subjects = {PurePosixPath(name).stem for name in module_names}
    for notebook in notebooks:
        for cell in notebook.cells:
            if cell.cell_type == "code" and list_region_bodies(cell.source):
                subjects |= _list_definitions(cell.source) & analyse_names(cell.source).binds
    pattern = re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, subjects))})(?![^\W_])")
    sources = {
        name: decode_source(paths[name].read_bytes()) for name in filter(is_test_file, paths)
    }
    test_names = {name for name, source in sources.items() if subjects and pattern.search(source)}
    fixture_names = {posixpath.join(posixpath.dirname(name), "conftest.py") for name in test_names}
    used_names = find_referenced_files((sources[name] for name in test_names), paths)
    return test_names | used_names | (fixture_names & paths.keys())


def format_names(names: Sequence[str]) -> str:
    """Return the first ten of `names`, and the number of the others."""
    return ", ".join(names[:10]) + (f" and {len(names) - 10} more" if len(names) > 10 else "")


def _add_replacement_modules(files: LabFiles, sources: Sequence[str], notes: Notes) -> None:
    """Add a replacement for each obsolete library that the lab imports."""
    module_sources = [files.read_text(name) for name in files.contents if name.endswith(".py")]
    text = "\n".join([*sources, *module_sources])
    if set(re.findall(r"(?m)^\s*((?:from|import) past\b.*?)\s*$", text)) == {_XRANGE_IMPORT}:
        files.contents.setdefault("past/__init__.py", b"")
        files.contents.setdefault("past/builtins.py", b"xrange = range\n")
        notes.changes.append("past/builtins.py provides `xrange`, so `future` is not needed.")
    if re.search(r"(?m)^\s*(?:from|import) nose\b", text):  # It needs Python 3.11 or older.
        files.contents.setdefault("nose/__init__.py", b"from nose import tools\n")
        files.contents.setdefault("nose/tools.py", _NOSE_TOOLS.read_bytes())
        notes.changes.append("nose/tools.py provides nose's assertions, so nose is not needed.")
