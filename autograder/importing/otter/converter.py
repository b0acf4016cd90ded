"""Convert a parsed Otter master notebook to nbgrader cells."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nbformat import NotebookNode

from autograder.authoring.solution_markers import has_solution
from autograder.importing.cells import (
    BEGIN_SOLUTION,
    describe_cell,
    format_solution_region,
    get_role,
    make_cell,
    set_role,
)
from autograder.importing.model import AmbiguousSolutionError, ConvertedNotebook, Notes
from autograder.importing.otter.master import Master, MasterCell, Question, parse_config
from autograder.importing.otter.solutions import convert_solution_markers
from autograder.importing.otter.tests import make_test_cells, parse_test_cell
from autograder.utils.errors import UserError
from gdutils.analysis.names import analyse_names
from gdutils.notebook.foreign_calls import remove_foreign_calls

FORMAT_NAME = "Otter"
_DEFAULT_PROMPT = "_Type your answer here, replacing this text._"
_UNSUPPORTED_SETTINGS = {
    "plugins": "plugins do not run",
    "score_threshold": "scores are not turned into pass or fail",
    "requirements": "install these libraries, and list them in the course's requirements.txt",
    "environment": "install its libraries, and list them in the course's requirements.txt",
    "student_files": "students must hand these files in beside their notebook",
}


def convert_master(path: Path, master: Master, notes: Notes) -> ConvertedNotebook:
    """Return `master`, which was read from `path`, as an nbgrader notebook."""
    config = _load_config(master.config, path.parent)
    entries = [entry for entry in master.cells if _convert_code(entry)]
    global_names = {
        name
        for entry in entries
        if entry.cell.cell_type == "code" and entry.block != "tests"
        for name in analyse_names(entry.cell.source).binds
    }
    tests_config = config.get("tests")
    is_doctest = tests_config.get("ok_format", True) if isinstance(tests_config, dict) else True
    entries_by_question: dict[Question | None, list[MasterCell]] = {}
    for entry in entries:
        entries_by_question.setdefault(entry.question, []).append(entry)
    added_cells, omitted_cells = {}, []
    for question, question_entries in entries_by_question.items():
        if question:
            cases = [parse_test_cell(cell, question) for cell in question.test_cells]
            cases = [case for case in (*question.cases, *cases) if case.source.strip()]
            uses_doctests = is_doctest if question.is_doctest is None else question.is_doctest
            tests = make_test_cells(question, cases, uses_doctests, global_names)
            omitted_cells += _convert_written_answer(question, question_entries, notes)
            tasks = _assign_manual_points(question, question_entries, tests, notes)
            added_cells[id(question_entries[-1])] = tests + tasks
    new_cells = []
    for entry in entries:
        if entry.block != "tests" and not any(entry.cell is cell for cell in omitted_cells):
            new_cells.append(entry.cell)
        new_cells += added_cells.get(id(entry), [])
    _scale_points(new_cells, config.get("points_possible") or config.get("points"), notes)
    for key, consequence in _UNSUPPORTED_SETTINGS.items():
        if config.get(key):
            notes.omissions.append(f"Otter's setting `{key}: {config[key]}`: {consequence}.")
    return ConvertedNotebook(
        path.name,
        FORMAT_NAME,
        new_cells,
        setup_lines=_format_seed_call(config, notes),
        lists_its_files=True,
        public_paths=_list_paths(config.get("files")),
        private_paths=_list_paths(config.get("autograder_files")),
    )


def _load_config(config: dict[str, Any], directory: Path) -> dict[str, Any]:
    """Return `config` over that of its `config_file`, with the keys of `generate` at the top."""
    if filename := config.get("config_file"):
        path = directory / str(filename)
        if not path.is_file():
            raise UserError(f"The assignment's config_file, {path}, does not exist.")
        config = parse_config(path.read_text("utf-8-sig", "replace"), str(path)) | config
    grading_config = config.get("generate")
    if not isinstance(grading_config, dict):
        return config
    files = _list_paths(config.get("autograder_files")) + _list_paths(grading_config.get("files"))
    top_level_config = {key: value for key, value in config.items() if value}
    return grading_config | {"files": []} | top_level_config | {"autograder_files": files}


def _list_paths(value: Any) -> list[str]:
    return list(map(str, value if isinstance(value, list) else filter(None, [value])))


def _convert_code(entry: MasterCell) -> bool:
    """Convert the markers in the cell of `entry`, and return whether anything is left of it."""
    cell = entry.cell
    cell.metadata.pop("nbgrader", None)
    if cell.cell_type != "code" or entry.block == "tests" or not cell.source.strip():
        return True
    try:
        cell.source = convert_solution_markers(remove_foreign_calls(cell.source)[0])
    except AmbiguousSolutionError as error:
        raise AmbiguousSolutionError(f"in {describe_cell(cell)}, {error}") from None
    if BEGIN_SOLUTION in cell.source or (entry.question and _is_unmarked_stub(entry)):
        if BEGIN_SOLUTION not in cell.source:  # nbgrader would replace the whole cell.
            cell.source = "\n".join([cell.source, *format_solution_region([], [])])
        set_role(cell, "answer", entry.question.name if entry.question else "answer")
    return bool(cell.source.strip())


def _is_unmarked_stub(entry: MasterCell) -> bool:
    is_stub = "..." in entry.cell.source or not has_solution(entry.cell.source)
    return entry.block in ("prompt", "solution") and is_stub


def _convert_written_answer(
    question: Question, entries: Sequence[MasterCell], notes: Notes
) -> list[NotebookNode]:
    """Merge the Markdown prompt and solutions into one answer, and return the cells to omit."""
    prompts, solutions = (
        [
            entry.cell
            for entry in entries
            if entry.block == block
            and entry.cell.cell_type != "code"
            and "otter_include" not in entry.cell.metadata.get("tags", [])
        ]
        for block in ("prompt", "solution")
    )
    has_code_answer = any(get_role(entry.cell) for entry in entries)
    if not question.config.get("manual"):
        if solutions:
            notes.omissions.append(
                f"The explanation in the solution of {question.name}, which students did not get."
            )
        return solutions
    if not solutions and (has_code_answer or not prompts):
        return []
    answer = (prompts[-1:] or solutions)[0]
    model_answer = "\n\n".join(cell.source for cell in solutions)
    model_answer = re.sub(r"(?m)^.*(BEGIN|END) SOLUTION.*\n?", "", model_answer)
    prompt = answer.source if prompts else _DEFAULT_PROMPT
    visible_lines = [] if prompt.strip() == _DEFAULT_PROMPT else [prompt, ""]
    answer.cell_type = "markdown"
    answer.source = "\n".join(
        [*visible_lines, *format_solution_region(["", model_answer, ""], None)]
    )
    answer.attachments = {
        name: data
        for cell in [answer, *solutions]
        for name, data in cell.get("attachments", {}).items()
    }
    set_role(answer, "manual", question.name, prompt=prompt)
    return [cell for cell in solutions if cell is not answer]


def _assign_manual_points(
    question: Question, entries: Sequence[MasterCell], tests: Sequence[NotebookNode], notes: Notes
) -> list[NotebookNode]:
    """Give a manual question's points to its only answer, or else return a task cell for them."""
    answers = [entry.cell for entry in entries if get_role(entry.cell)]
    has_unmarked_code = any(
        entry.block == "solution" and entry.cell.cell_type == "code" and entry.cell.source.strip()
        for entry in entries
    )
    if has_unmarked_code and not answers:
        raise AmbiguousSolutionError(
            f"the solution of question {question.name} has no `# SOLUTION` or `# BEGIN SOLUTION`"
        )
    if not question.config.get("manual"):
        if not tests:
            notes.tasks.append(f"{question.name} has no tests and is not manual: it earns nothing.")
        return []
    points = question.config.get("points")
    if any(test.metadata.nbgrader.points for test in tests):
        points = 0
        notes.tasks.append(
            f"{question.name} is manual, but its tests have its points. Set those for marking."
        )
    elif not isinstance(points, int | float):
        points = 1
        notes.tasks.append(f"{question.name} is manual and had no points. It now has 1.")
    if len(answers) == 1:
        import_fields = answers[0].metadata.gdlabs.imported
        set_role(answers[0], "manual", question.name, points, **import_fields)
        return []
    task = make_cell("markdown", f"*Your work on {question.name} is marked by a person.*")
    return [set_role(task, "task", f"{question.name}_marking", points, is_added=True)]


def _scale_points(cells: Sequence[NotebookNode], target_total: Any, notes: Notes) -> None:
    tests = [cell.metadata.nbgrader for cell in cells if get_role(cell) == "test"]
    total = sum(test.points for test in tests)
    if isinstance(target_total, int | float) and total:
        for test in tests:
            test.points *= target_total / total
        notes.changes.append(f"The tests' {total:g} points are scaled to {target_total:g}.")


def _format_seed_call(config: dict[str, Any], notes: Notes) -> list[str]:
    """Return the setup code that seeds each cell as Otter's grader does."""
    seed, variable = config.get("seed"), config.get("seed_variable")
    if isinstance(seed, dict):
        variable = seed.get("variable")
        seed = seed.get("autograder_value")
    if not isinstance(seed, int):
        return []
    notes.changes.append(f"The grader's seed, {seed}, now applies in students' notebooks too.")
    arguments = f"{seed}, variable={str(variable)!r}" if variable else str(seed)
    return [f"gdutils.testing.seed_cells({arguments})"]
