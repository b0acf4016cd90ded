"""Find a lab's answer modules: the Python files with solution regions that its notebooks use."""

import io
import re
import tokenize
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import decode_source

from nbgrader.preprocessors import ClearSolutions

from autograder.authoring.answer_modules import AnswerModule
from autograder.authoring.case_files import CASES_DIRECTORY
from autograder.authoring.module_stubs import SolutionSyntax, generate_stub
from autograder.course.directory import Course
from autograder.course.release_record import ReleaseRecord
from autograder.course.source import LabSource, find_executed_modules, read_source
from autograder.utils.errors import UserError
from gdutils.checking.answer_files import MANIFEST_FILENAME
from gdutils.notebook.cells import Cell, NotebookParseError, read_cells
from gdutils.notebook.handout_bootstrap import parse_module_cell


def find_answer_modules(course: Course, lab: str, source: LabSource) -> dict[str, AnswerModule]:
    """Return the answer modules of `lab` by relative path. Raise UserError for an invalid one."""
    python_files = {name: path for name, path in source.files.items() if name.endswith(".py")}
    if not python_files:
        return {}
    settings = ClearSolutions(config=course.config)
    syntax = SolutionSyntax(
        settings.begin_solution_delimeter,
        settings.end_solution_delimeter,
        settings.code_stub.get("python", ""),
    )
    contents = {name: path.read_bytes() for name, path in python_files.items()}
    delimiters = (syntax.begin_delimiter.encode(), syntax.end_delimiter.encode())
    marked_names = [
        name
        for name, content in contents.items()
        if any(delimiter in content for delimiter in delimiters)
        and f"{lab}/{name}" not in course.settings.release_anyway
    ]
    if not marked_names:
        return {}
    cell_sources = _list_code_sources(source)
    written_names = {parse_module_cell(text)[0] for text in cell_sources}  # A cell is the answer.
    used_names, modules = find_executed_modules(cell_sources, python_files) - written_names, {}
    for name in filter(used_names.__contains__, marked_names):
        other_sources = [contents[other].decode(errors="replace") for other in used_names - {name}]
        external_names = set(re.findall(r"\w+", "\n".join(cell_sources + other_sources)))
        try:
            encoding, _ = tokenize.detect_encoding(io.BytesIO(contents[name]).readline)
            text = decode_source(contents[name])
        except (SyntaxError, UnicodeError) as error:
            raise UserError(f"{name} cannot be decoded ({error}). Save it as UTF-8.") from None
        stub = generate_stub(name, text, syntax, external_names)
        modules[name] = AnswerModule(text, stub, encoding.removesuffix("-sig"))
    return modules


def _list_code_sources(source: LabSource) -> list[str]:
    sources = []
    for path in source.notebooks.values():
        with suppress(NotebookParseError):  # The build reports it.
            cells = read_cells(path.read_bytes())
            sources += [cell.source for cell in cells if cell.cell_type == "code"]
    return sources


def list_module_cells(course: Course, lab: str) -> list[Cell]:
    """Return an answer cell and a stub cell for each answer module of `lab`, for leak detection."""
    try:
        modules = find_answer_modules(course, lab, read_source(course, lab)).values()
    except UserError:  # The build of that lab reports it.
        return []
    answers = [
        Cell("code", module.source, nbgrader_metadata={"solution": True}) for module in modules
    ]
    stubs = [Cell("code", module.stub, gdlabs_metadata={"is_stub": True}) for module in modules]
    return answers + stubs


def list_released_modules(record: ReleaseRecord | None) -> list[str]:
    """Return the answer modules in `record`: each is withheld, and released as a stub."""
    return sorted(set(record.files) & set(record.withheld_files)) if record else []


def read_released_stubs(
    course: Course, lab: str, source: LabSource, record: ReleaseRecord
) -> dict[str, bytes]:
    """Return the stub of each answer module in the current release, by relative path."""
    names = list_released_modules(record)
    modules = find_answer_modules(course, lab, source) if names else {}
    return {name: module.encode_stub() for name, module in modules.items() if name in names}


def serialize_manifest(lab: str, modules: Mapping[str, object]) -> dict[str, bytes]:
    """Return the file from which `gdutils` reads the names of `modules`, by relative path."""
    content = "".join(f"{name}\n" for name in modules).encode()
    return {f"{CASES_DIRECTORY}/{lab}/{MANIFEST_FILENAME}": content} if modules else {}
