"""`gdlabs handout`: write a lab as one notebook, whose first cell bundles its dependencies.

The cell contains only the part of `gdutils` that the lab needs, so that it stays small. The grader
removes it: see gdutils/notebook/handout_bootstrap.py.
"""

import ast
import json
import zlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from importlib.metadata import version
from importlib.util import decode_source
from pathlib import Path, PurePosixPath
from typing import Any

import gdutils
from autograder.authoring.case_files import CASES_DIRECTORY, collect_function_names, parse_suites
from autograder.authoring.packaging import (
    find_imported_files,
    find_imported_modules,
    find_libraries,
    get_requirement,
    list_imports,
)
from autograder.course.directory import Course
from autograder.course.manifest import install_files, read_manifest
from autograder.distribution.minification import minify_file
from autograder.distribution.released_lab import ReleasedLab, load_released_labs
from autograder.distribution.templating import read_template
from autograder.utils.errors import UserError
from autograder.utils.files import create_zip
from autograder.worker.job import compute_digest
from gdutils.analysis.names import analyse_names, parse_cell
from gdutils.data.declarations import LOADERS_BY_FILE
from gdutils.notebook.cells import normalize_text
from gdutils.notebook.embedded_images import embed_images
from gdutils.notebook.handout_bootstrap import BOOTSTRAP_TAG
from gdutils.notebook.limits import MB, Limits

HANDOUTS_DIRECTORY = "handouts"
VERSION_KEY = "gdlabs_version"  # In the notebook metadata. The site compares it with its own.
# A submission contains the payload and its figures, and must fit the grader's size limit.
MAX_PAYLOAD_MB = Limits.notebook_mb // 2
_RUN_INSTRUCTION = "Run the folded cell above first: click here, and press Shift+Enter.\n"
_MODULE_INSTRUCTION = (
    "The cell above is the file {name}. Write your answers in it, and run it after each change.\n"
    "They are then part of this notebook when you hand it in.\n"
)
_KERNEL_PACKAGES = {"IPython", "traitlets"}
_OPTIONAL_PACKAGES = {"ipywidgets", "psutil"}
_MATPLOTLIB_PACKAGES = {"PIL", "contourpy", "mpl_toolkits"}


def select_support_files(lab: ReleasedLab) -> dict[str, bytes]:
    """Return the modules, data and case files of `gdutils` that `lab` needs, by path."""
    package = {
        name: content for name, content in lab.support_files.items() if name.startswith("gdutils/")
    }
    case_files = {
        name: content for name, content in package.items() if name.startswith(f"{CASES_DIRECTORY}/")
    }
    function_names = {
        name
        for suite in parse_suites(case_files).values()
        for name in collect_function_names(suite)
    }
    modules = {name.rpartition(".")[0] for name in function_names}
    modules |= {f"gdutils.{module}" for module in gdutils.EXPORT_MODULES.values()}
    lab_sources = lab.list_sources()
    modules |= {module for source in lab_sources for module in list_imports(source)}
    module_files = find_imported_files(modules, package, lambda name: package[name].decode())
    used_names = {name.rpartition(".")[2] for name in function_names}
    for source in [*lab_sources, *(package[name].decode() for name in module_files)]:
        used_names |= _list_used_names(source)
    data_files = [
        name
        for name in package
        if not (name.endswith(".py") or name in case_files)
        and _is_in_bundled_package(name, module_files)
        and _is_used(name, used_names, lab_sources)
    ]
    return {name: package[name] for name in [*module_files, *data_files]} | case_files


@cache  # The labs bundle mostly the same modules.
def _list_used_names(source: str) -> frozenset[str]:
    """Return the global names and attributes that `source` reads, and the names that it imports."""
    tree = parse_cell(source)
    nodes = ast.walk(tree) if tree else []
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    imported = {name.rpartition(".")[2] for name in list_imports(source)}
    return analyse_names(source).reads | attributes | imported


def _is_in_bundled_package(name: str, module_files: Collection[str]) -> bool:
    """Return whether the file `name` is directly in `gdutils`, or below a bundled subpackage."""
    directories = PurePosixPath(name).parents[:-2]
    return not directories or any(f"{path}/__init__.py" in module_files for path in directories)


def _is_used(name: str, used_names: set[str], lab_sources: list[str]) -> bool:
    """Return whether the lab may read the file `name`. It may if no loader is declared."""
    if name not in LOADERS_BY_FILE or LOADERS_BY_FILE[name] & used_names:
        return True
    return any(PurePosixPath(name).name in source for source in lab_sources)


def write_handouts(course: Course | None, lab: str) -> list[Path]:
    """Write the handouts of `lab` and return their paths. Refuse to overwrite an edited one."""
    directory = (course.root if course else Path.cwd()) / HANDOUTS_DIRECTORY
    files = build_handouts(load_released_labs(course, [lab])[0])
    changes = install_files(directory, read_manifest(directory, "folder of handouts"), files)
    if changes.skipped:
        raise UserError(
            f"{directory / changes.skipped[0]} has been edited, and may hold answers. "
            "Move it away or delete it, and run this again."
        )
    return [directory / name for name in files]


def build_handouts(lab: ReleasedLab, for_browser: bool = False) -> dict[str, bytes]:
    """Return a handout for each notebook of `lab`, by file name."""
    support_files = select_support_files(lab)
    source = _build_bootstrap_source(lab, support_files, for_browser)
    notebooks = {name: _embed_images(content, lab) for name, content in lab.notebooks.items()}
    image_size = max(
        (len(notebooks[name]) - len(lab.notebooks[name]) for name in notebooks), default=0
    )
    if len(source) + image_size > MAX_PAYLOAD_MB * MB:
        largest_name = max(lab.files, key=lambda name: len(lab.files[name]))
        raise UserError(
            f"The files of {lab.name} are too large for a handout, which carries up to "
            f"{MAX_PAYLOAD_MB} MB. Make {largest_name} smaller, or distribute the lab's directory "
            "in release/."
        )
    return {
        get_handout_name(lab, name): _insert_bootstrap_cell(
            _insert_module_cells(notebook, lab), source, support_files | lab.files
        )
        for name, notebook in notebooks.items()
    }


def get_handout_name(lab: ReleasedLab, notebook_name: str) -> str:
    """Return the relative path of the handout for `notebook_name`."""
    return f"{lab.name}.ipynb" if len(lab.notebooks) == 1 else f"{lab.name}/{notebook_name}"


def _build_bootstrap_source(
    lab: ReleasedLab, support_files: dict[str, bytes], for_browser: bool
) -> str:
    module_sources = [
        content.decode() for name, content in support_files.items() if name.endswith(".py")
    ]
    gdutils_imports = _get_top_level_packages(
        name for source in module_sources for name in list_imports(source)
    )
    # gdutils imports its libraries lazily. A library that a lab imports lazily is optional.
    required_packages = _get_top_level_packages(
        find_imported_modules(lab.list_sources(), top_level_only=True)
    ) | (gdutils_imports - _OPTIONAL_PACKAGES)
    lab_modules = {Path(name).parts[0].removesuffix(".py") for name in lab.files}
    libraries = _get_requirements(required_packages - lab_modules)
    parts = [read_template("handout_cell.txt")]
    if for_browser:  # Top-level `await` is needed only there, and is invalid in plain Python.
        browser_libraries = dict(libraries)
        if "ipywidgets" in gdutils_imports | _get_top_level_packages(
            find_imported_modules(lab.list_sources())
        ):
            # The version must match the site's widget front end.
            browser_libraries["ipywidgets"] = f"ipywidgets=={version('ipywidgets')}"
        parts += [
            read_template("handout_browser.txt"),
            f"await _gdlabs_fetch({[*browser_libraries.values()]!r})\n",
        ]
    payload = _encode_payload(support_files | lab.files)
    arguments = f'{libraries!r}, {lab.course_requirements!r}, "{payload}"'
    if lab.solved_modules:
        parts.append(read_template("handout_modules.txt"))
        arguments += f", {list(lab.solved_modules)!r}"
    parts.append(f"_gdlabs_unpack({arguments})")
    return "".join(parts)


def _encode_payload(files: dict[str, bytes]) -> str:
    """Return `files` as base64 text. One zlib stream is smaller than a stream for each file."""
    minified_files = {name: minify_file(name, content) for name, content in files.items()}
    return b64encode(zlib.compress(create_zip(minified_files, compression_level=0), 9)).decode()


def _get_top_level_packages(modules: Iterable[str]) -> set[str]:
    return {name.partition(".")[0] for name in modules}


def _get_requirements(packages: set[str]) -> dict[str, str]:
    """Return the pip requirement for each of `packages` that must be installed."""
    if packages & _MATPLOTLIB_PACKAGES:
        packages = packages | {"matplotlib"}
    libraries = find_libraries(packages - _KERNEL_PACKAGES - _MATPLOTLIB_PACKAGES)
    return {package: get_requirement(library) for package, library in libraries.items()}


def _embed_images(notebook_content: bytes, lab: ReleasedLab) -> bytes:
    """Embed the lab's image files in the Markdown cells, except in those that students edit."""
    notebook, has_changed = json.loads(notebook_content), False
    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown" and not cell["metadata"].get("nbgrader", {}).get(
            "solution"
        ):
            source = normalize_text(cell["source"])
            if (embedded_source := embed_images(source, lab.files)) != source:
                cell["source"], has_changed = embedded_source.splitlines(keepends=True), True
    return json.dumps(notebook).encode() if has_changed else notebook_content


def _insert_module_cells(notebook_content: bytes, lab: ReleasedLab) -> bytes:
    """Add an editable cell for each answer module, above the first cell that imports it."""
    if not lab.solved_modules:
        return notebook_content
    notebook = json.loads(notebook_content)
    sources = [
        "".join(cell["source"]) if cell["cell_type"] == "code" else "" for cell in notebook["cells"]
    ]
    imported_files = [
        find_imported_files(
            list_imports(source), lab.files, lambda name: lab.files[name].decode(errors="replace")
        )
        for source in sources
    ]
    cells_by_index = defaultdict(list)
    for number, name in enumerate(lab.solved_modules):
        indices = [i for i, names in enumerate(imported_files) if name in names]
        # It may also be run as a script, or imported from another entry of `sys.path`.
        indices += [i for i, source in enumerate(sources) if PurePosixPath(name).stem in source]
        if not indices and len(lab.notebooks) > 1:
            continue
        source = f"%%module {name}\n{decode_source(lab.files[name])}"
        cell = _make_code_cell(source, _MODULE_INSTRUCTION.format(name=name), {"deletable": False})
        if notebook["nbformat_minor"] >= 5:
            cell["id"] = f"gdlabs-module-{number}"
        cells_by_index[indices[0] if indices else 0].append(cell)
    for index in sorted(cells_by_index, reverse=True):
        notebook["cells"][index:index] = cells_by_index[index]
    return json.dumps(notebook).encode()


def _make_code_cell(source: str, output_text: str, metadata: dict[str, Any]) -> dict[str, Any]:
    return {
        "cell_type": "code",
        "execution_count": None,
        "metadata": metadata,
        "outputs": [{"output_type": "stream", "name": "stdout", "text": [output_text]}],
        "source": source.splitlines(keepends=True),
    }


def _insert_bootstrap_cell(notebook_content: bytes, source: str, files: dict[str, bytes]) -> bytes:
    """Prepend the cell `source`, and record a version that also covers `files`."""
    notebook = json.loads(notebook_content)
    notebook["metadata"][VERSION_KEY] = compute_digest(files | {"": notebook_content})
    metadata = {
        "tags": [BOOTSTRAP_TAG],
        "jupyter": {"source_hidden": True},
        "cellView": "form",  # Collapses the cell in Colab.
        "deletable": False,
        "editable": False,
    }
    cell = _make_code_cell(source, _RUN_INSTRUCTION, metadata)
    if notebook["nbformat_minor"] >= 5:
        cell["id"] = BOOTSTRAP_TAG
    notebook["cells"].insert(0, cell)
    return (json.dumps(notebook, separators=(",", ":"), ensure_ascii=False) + "\n").encode()
