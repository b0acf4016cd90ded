"""Convert Otter's test cases to nbgrader test cells, with the points that Otter gives them."""

import ast
import re
from collections.abc import Collection, Sequence
from typing import Any

from nbformat import NotebookNode

from autograder.importing.cells import hide_test, indent_code, make_cell, set_role
from autograder.importing.otter.master import TEST_HEADER, Question, TestCase, parse_config
from autograder.importing.solved_run import UNKNOWN_OUTPUT_ARGUMENT
from autograder.utils.errors import UserError
from gdutils.analysis.names import analyse_names, parse_cell
from gdutils.notebook.cells import normalize_text
from gdutils.testing import normalize_output

_TEST_CONFIG = re.compile(
    r"""(?is)\s*(?:\w+\s*=\s*)?["']+\s*#\s*BEGIN\s*TEST\s*CONFIG[^\n]*\n(.*?)"""
    r"""(?:["']+;?\s*#\s*END\s*TEST\s*CONFIG|(?<=\n)["']{3})[^\n]*\n?"""
)


def parse_test_cell(cell: NotebookNode, question: Question) -> TestCase:
    """Return the test case in a master notebook's test `cell`."""
    source, config = cell.source.lstrip("\n"), {}
    first_line = source.partition("\n")[0]
    is_hidden = bool(re.match(r"(?i)\s*#.*\bhidden", first_line))
    if is_hidden or TEST_HEADER.match(source):
        source = source.partition("\n")[2]
    if match := _TEST_CONFIG.match(source):
        config = parse_config(match[1], f"A test config of question {question.name}")
        source = source[match.end() :]
    texts = [
        output.get("text")
        if output.get("name") == "stdout"
        else output.get("data", {}).get("text/plain")
        for output in cell.get("outputs", [])
        if output.get("name") == "stdout" or output.get("output_type") == "execute_result"
    ]
    saved_output = normalize_output("".join(map(normalize_text, texts))) if texts else None
    return make_test_case(source, saved_output, {"hidden": is_hidden} | config)


def make_test_case(source: str, saved_output: str | None, config: dict[str, Any]) -> TestCase:
    """Return the test case that Otter's keys in `config` describe."""
    return TestCase(
        source.strip("\n"),
        saved_output,
        bool(config.get("hidden")),
        config.get("points"),
        str(config.get("failure_message") or ""),
        str(config.get("success_message") or ""),
    )


def distribute_points(question: Question, cases: Sequence[TestCase]) -> list[float]:
    """Return the points of each of `cases`, by Otter's rules."""
    total = question.config.get("points")
    case_points = [case.points for case in cases]
    if isinstance(total, dict):
        total = total.get("each", 1) * len(cases)
    elif isinstance(total, list):
        if len(total) != len(cases):
            raise UserError(
                f"Question {question.name} lists {len(total)} points for {len(cases)} tests."
            )
        case_points, total = total, None
    for points in (total, *case_points):
        if points is not None and not (isinstance(points, int | float) and points >= 0):
            raise UserError(f"Question {question.name} has points {points!r}; expected a number.")
    specified_total = sum(filter(None, case_points))
    if total is None:
        total = specified_total or 1
    if specified_total > total + 1e-9:
        raise UserError(
            f"The tests of question {question.name} have {specified_total:g} points, "
            f"but the question has {total:g}."
        )
    share = max(0, total - specified_total) / (case_points.count(None) or 1)
    return [share if points is None else points for points in case_points]


def make_test_cells(
    question: Question, cases: Sequence[TestCase], is_doctest: bool, global_names: Collection[str]
) -> list[NotebookNode]:
    """Return a test cell for each of `cases`, or one for all if the question is all or nothing.

    `global_names` are the names that the notebook's other cells bind.
    """
    points, sources = distribute_points(question, cases), []
    for number, case in enumerate(cases, 1):
        tree = parse_cell(case.source)
        if tree is None:
            raise UserError(f"Test {number} of question {question.name} is not valid Python.")
        if is_doctest:
            name = re.sub(r"\W", "_", f"test_{question.name}_{number}")
            source = _convert_doctest(case, tree, name, global_names)
        else:
            source = _convert_test_function(case, tree, question)
        sources.append(hide_test(source) if case.is_hidden else source)
    if question.config.get("all_or_nothing") and cases:
        points, sources = [sum(points)], ["\n\n\n".join(sources)]
    return [
        set_role(
            make_cell("code", source),
            "test",
            f"{question.name}_test_{number}" if len(sources) > 1 else f"{question.name}_test",
            cell_points,
            question=question.name,
            is_added=True,
        )
        for number, (source, cell_points) in enumerate(zip(sources, points, strict=True), 1)
    ]


def _format_decorator(case: TestCase, arguments: list[str]) -> str:
    messages = {"failure_message": case.failure_message, "success_message": case.success_message}
    arguments = arguments + [f"{key}={text!r}" for key, text in messages.items() if text]
    return f"@gdutils.testing.run_test({', '.join(arguments)})"


def _convert_doctest(
    case: TestCase, tree: ast.Module, name: str, global_names: Collection[str]
) -> str:
    """Return `case` as a function, whose assignments stay local as those of a doctest do."""
    lines = case.source.split("\n")
    last_statement = tree.body[-1] if tree.body else None
    if isinstance(last_statement, ast.Expr) and not case.source.rstrip().endswith(";"):
        row, column = last_statement.lineno - 1, last_statement.col_offset
        line = lines[row].encode()
        lines[row] = (line[:column] + b"return " + line[column:]).decode()
    star_imports = [line for line in lines if re.match(r"from \S+ import \*", line)]
    body = "\n".join(line for line in lines if line not in star_imports)
    body = re.sub(r"(?<![\w.])(?:vars|locals|dir)\(\)", "globals()", body)
    if len(tree.body) == len(star_imports):
        body += "\npass"
    usage = analyse_names(case.source)
    bound_names, rebound_names = set[str](), set[str]()
    for statement in tree.body:
        statement_usage = analyse_names(ast.unparse(statement))
        rebound_names |= (statement_usage.reads - bound_names) & usage.binds
        bound_names |= statement_usage.binds
    parameters = ", ".join(
        f"{variable}=globals().get({variable!r})"
        for variable in sorted(rebound_names.intersection(global_names))
    )
    output_argument = f"expected_output={case.saved_output!r}"
    decorator = _format_decorator(
        case, [UNKNOWN_OUTPUT_ARGUMENT if case.saved_output is None else output_argument]
    )
    return "\n".join([*star_imports, decorator, f"def {name}({parameters}):", indent_code(body)])


def _convert_test_function(case: TestCase, tree: ast.Module, question: Question) -> str:
    """Return an exception-based test, whose parameters name the notebook's variables."""
    function = tree.body[0] if tree.body else None
    if not isinstance(function, ast.FunctionDef):
        raise UserError(
            f"A test of question {question.name} does not start with a function, "
            "which `ok_format: false` requires."
        )
    nodes = [node for node in ast.walk(function) if isinstance(node, ast.Name)]
    assigned_names = {node.id for node in nodes if not isinstance(node.ctx, ast.Load)}
    parameters = [
        f"{name}=globals()" if name == "env" else f"{name}=globals().get({name!r})"
        for name in (argument.arg for argument in function.args.args)
        if name == "env" or name in assigned_names
    ]
    definition = ast.get_source_segment(case.source, function) or ""
    header = f"def {function.name}({', '.join(parameters)})"
    definition = re.sub(r"(?s)def .*?\)(?=\s*(->.*?)?:)", lambda _: header, definition, count=1)
    # Otter never binds the test's name in the notebook, where it may be a student's variable.
    if not function.name.startswith("test_"):
        definition = definition.replace("def ", "def test_", 1)
    return f"{_format_decorator(case, [])}\n{definition}"
