"""Parse the solved notebook that `otter assign` writes, with its tests, as if it were the master.

Its tests are in its metadata or in tests/, and its `grader.check` calls say where they run.
"""

import ast
import doctest
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from textwrap import dedent
from typing import Any

from nbformat import NotebookNode

from autograder.importing.cells import make_cell
from autograder.importing.model import Notes, decode_source
from autograder.importing.otter.master import (
    WRITTEN_SOLUTION,
    Master,
    MasterCell,
    Question,
    TestCase,
)
from autograder.importing.otter.tests import make_test_case
from autograder.utils.errors import UserError
from gdutils.analysis.source import try_parse
from gdutils.notebook.foreign_calls import remove_foreign_calls

SOLUTION_TAG = "otter_assign_solution_cell"
WRITTEN_PROMPT = "Type your answer here"
SOLUTION_MARKER = re.compile(r"(?m)# ?(?:BEGIN )?SOLUTION\b")


def has_checks(cells: Sequence[NotebookNode]) -> bool:
    """Return whether a code cell calls a check of Otter or okpy."""
    return any(remove_foreign_calls(cell.source)[1] for cell in cells if cell.cell_type == "code")


def is_solved_notebook(cells: Sequence[NotebookNode]) -> bool:
    """Return whether `cells` have both Otter's solution markers and its checks."""
    sources = [cell.source for cell in cells if cell.cell_type == "code"]
    return has_checks(cells) and any(map(SOLUTION_MARKER.search, sources))


def parse_solved_notebook(notebook: NotebookNode, directory: Path, notes: Notes) -> Master:
    """Return `notebook` as a master, with the tests from its metadata or `directory`."""
    specs: dict[str, Any] = dict(notebook.metadata.get("otter", {}).get("tests", {}))
    for path in sorted((directory / "tests").glob("[!_]*.py")):
        specs[path.stem] = decode_source(path.read_bytes())
    master = Master()
    check_indices: dict[str, int] = {}  # The last check of a question counts.
    for index, cell in enumerate(notebook.cells):
        names = remove_foreign_calls(cell.source)[1] if cell.cell_type == "code" else []
        names += cell.metadata.get("otter", {}).get("tests", [])
        check_indices |= dict.fromkeys(names, index)
    if missing_names := sorted(check_indices.keys() - specs.keys()):
        notes.tasks.append(f"The tests of {', '.join(missing_names)} were not found in tests/.")
    for index, cell in enumerate(notebook.cells):
        _append_cell(master, cell)
        for name, spec in specs.items():
            if check_indices.get(name, len(notebook.cells) - 1) == index:
                master.cells.append(
                    MasterCell(make_cell("code", ""), _parse_spec(name, spec), "tests")
                )
    return master


def _append_cell(master: Master, cell: NotebookNode) -> None:
    """Append `cell`. A written solution forms a manual question with the prompt above it."""
    is_tagged = SOLUTION_TAG in cell.metadata.get("tags", [])
    if cell.cell_type != "markdown" or not (is_tagged or WRITTEN_SOLUTION.search(cell.source)):
        master.cells.append(MasterCell(cell))
        return
    previous = master.cells[-1] if master.cells else MasterCell(cell)
    question = Question({"name": "written", "manual": True})
    if previous.question and previous.block == "solution":
        question = previous.question
    elif WRITTEN_PROMPT in previous.cell.source:
        master.cells[-1] = replace(previous, question=question, block="prompt")
    master.cells.append(MasterCell(cell, question, "solution"))


def _parse_spec(name: str, spec: Any) -> Question:
    """Return the question for an OK-format dict, or for the source of a test file."""
    try:
        if isinstance(spec, str):
            statements = ast.parse(spec).body
            spec = _read_constants(statements)
            if "test" not in spec:
                return Question(spec | {"name": name}, _parse_test_functions(statements), False)
            spec = spec["test"]
        cases = [
            _parse_doctest(dedent(suite.get("setup", "")) + "\n" + dedent(case["code"]), case)
            for suite in spec["suites"]
            for case in suite["cases"]
        ]
        return Question(dict(spec) | {"name": name}, cases, True)
    except (SyntaxError, ValueError, LookupError, TypeError) as error:
        raise UserError(f"The tests of {name} cannot be read: {error!r}.") from None


def _read_constants(statements: Sequence[ast.stmt]) -> dict[str, Any]:
    return {
        name: ast.literal_eval(node.value)
        for node in statements
        if isinstance(node, ast.Assign)
        and (name := ast.unparse(node.targets[0])) in ("test", "points", "all_or_nothing")
    }


def _parse_test_functions(statements: Sequence[ast.stmt]) -> list[TestCase]:
    imports = [
        node
        for node in statements
        if isinstance(node, ast.Import | ast.ImportFrom) and "otter" not in ast.unparse(node)
    ]
    cases = []
    for node in statements:
        match node:
            case ast.FunctionDef(decorator_list=[ast.Call(keywords=keywords)]):
                config = {str(item.arg): ast.literal_eval(item.value) for item in keywords}
                node.decorator_list, node.body = [], [*imports, *node.body]
                cases.append(make_test_case(ast.unparse(node), None, config))
    return cases


def _parse_doctest(text: str, config: dict[str, Any]) -> TestCase:
    examples = doctest.DocTestParser().get_examples(text)
    examples = [
        example for example in examples if (tree := try_parse(example.source)) is None or tree.body
    ]
    sources = [example.source for example in examples]
    for index, example in enumerate(examples[:-1]):
        tree = try_parse(example.source)
        statement = tree.body[0] if tree else None
        if example.want and isinstance(statement, ast.Expr) and "print(" not in example.source:
            sources[index] = f"print(repr({ast.unparse(statement)}))\n"
    output = "".join(example.want for example in examples).replace("<BLANKLINE>", "")
    # A test that was generated without its output gets that of the solution.
    return make_test_case(
        "".join(sources), output.rstrip() or None, {"hidden": True} | dict(config)
    )
