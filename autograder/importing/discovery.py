"""Find the tests of an assignment that has no test cells: in its cells and in its files."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import PurePosixPath

from nbformat import NotebookNode

from autograder.authoring.packaging import find_imported_modules
from autograder.importing.cells import (
    BEGIN_SOLUTION,
    END_SOLUTION,
    get_role,
    hide_test,
    make_cell,
    set_role,
)
from autograder.importing.files import is_test_file
from autograder.importing.model import ConvertedNotebook, LabFiles
from autograder.worker.environment_errors import is_library
from gdutils.analysis.names import analyse_names, parse_cell

_CHECKER_NAME = re.compile(r"(?i)test|check|grade|verify")
VERDICT = re.compile(r"(?i)\b(?:pass(?:ed|es)?|(?:in)?correct|success\w*|fail\w*|wrong|ok|good)\b")
_WEIGHT = re.compile(r"\b(?:weight|points|score)\((\d+(?:\.\d*)?)\)")
_BUILT_IN_FIXTURES = {"capsys", "capfd", "caplog", "monkeypatch", "request", "tmp_path", "tmpdir"}
_UNITTEST_MAIN = re.compile(r"(?m)^([ \t]*)unittest\.main\(.*\);?[ \t]*$")
_UNITTEST_ASSERTION = r'\1assert unittest.main(argv=[""], exit=False).result.wasSuccessful()'
_Function = ast.FunctionDef


def get_module_name(filename: str) -> str:
    """Return the dotted name by which the file `filename` is imported."""
    return filename.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _list_statements(source: str) -> list[ast.stmt]:
    tree = parse_cell(source)
    return tree.body if tree else []


def _list_called_names(nodes: Iterable[ast.AST]) -> set[str]:
    calls = (child for node in nodes for child in ast.walk(node) if isinstance(child, ast.Call))
    return {getattr(call.func, "attr", None) or getattr(call.func, "id", "") for call in calls}


def _has_assertion(nodes: Sequence[ast.AST], checker_names: Collection[str]) -> bool:
    called_names = _list_called_names(nodes)
    return any(name.startswith("assert") or name in checker_names for name in called_names) or any(
        isinstance(child, ast.Assert) for node in nodes for child in ast.walk(node)
    )


def _find_checker_names(sources: Iterable[str]) -> set[str]:
    """Return the functions in `sources` that are named as tests, and assert or print a verdict."""
    functions = [
        node
        for source in sources
        for node in _list_statements(source)
        if isinstance(node, _Function)
    ]
    judging_names: set[str] = set()
    for _ in range(3):  # A test may reach its assertions through two helpers.
        judging_names |= {
            function.name
            for function in functions
            if _has_assertion([function], judging_names) or _prints_verdict(function)
        }
    return set(filter(_CHECKER_NAME.search, judging_names))


def _prints_verdict(node: ast.AST) -> bool:
    reports = [
        child
        for child in ast.walk(node)
        if isinstance(child, ast.Raise)
        or (isinstance(child, ast.Expr) and "print(" in ast.unparse(child))
    ]
    return any(VERDICT.search(ast.unparse(report)) for report in reports)


def find_dependent_cells(cells: Sequence[NotebookNode], files: LabFiles) -> list[NotebookNode]:
    """Return the code cells that read an answer, or a variable that was computed from one."""
    packages = {get_module_name(name).partition(".")[0] for name in files.answer_modules}
    answer_names, dependent_cells = set[str](), []
    for cell in cells:
        if cell.cell_type != "code":
            continue
        is_answer, is_dependent = get_role(cell) in ("answer", "manual"), False
        for statement in _list_statements(cell.source):
            usage = analyse_names(text := ast.unparse(statement))
            if isinstance(statement, ast.Import | ast.ImportFrom):
                modules = {name.partition(".")[0] for name in find_imported_modules([text])}
                answer_names |= usage.binds if modules & packages else set()
            elif is_answer or usage.reads & answer_names:
                answer_names |= usage.binds
                is_dependent = True
            elif isinstance(statement, ast.Assign):  # It replaces the value from an answer.
                answer_names -= {getattr(target, "id", "") for target in statement.targets}
            if "*" in answer_names:
                answer_names.remove("*")
                for name in files.answer_modules:
                    answer_names |= analyse_names(files.read_text(name)).binds
        if not is_answer and (is_dependent or analyse_names(cell.source).reads & answer_names):
            dependent_cells.append(cell)
    return dependent_cells


def list_marked_functions(source: str) -> set[str]:
    """Return the functions and methods in the converted `source` that contain a solution."""
    lines = source.split("\n")
    return {
        node.name
        for statement in _list_statements(source)
        for node in ast.walk(statement)
        if isinstance(node, _Function)
        and BEGIN_SOLUTION in "\n".join(lines[node.lineno : node.end_lineno])
    }


def mark_test_cells(notebook: ConvertedNotebook, files: LabFiles) -> None:
    """Make each cell that asserts something about an answer a test cell."""
    sources = [
        files.read_text(name)
        for name in files.contents
        if name.endswith(".py") and name not in files.answer_modules
    ]
    sources += [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    answer_names = {
        name
        for cell in notebook.cells
        for name in list_marked_functions(cell.source if get_role(cell) == "answer" else "")
    }
    checker_names = _find_checker_names(sources) - answer_names
    notebook.cells = [
        part
        for cell in notebook.cells
        for part in (_split_off_tests if get_role(cell) else _split_off_demo)(cell, checker_names)
    ]
    for cell in find_dependent_cells(notebook.cells, files):
        cell.source = _UNITTEST_MAIN.sub(_UNITTEST_ASSERTION, cell.source)
        statements = [
            node
            for node in _list_statements(cell.source)
            if not isinstance(node, _Function | ast.ClassDef)
        ]
        has_conditional_verdict = any(
            isinstance(node, ast.If) and _prints_verdict(node) for node in statements
        )
        if has_conditional_verdict or _has_assertion(statements, checker_names):
            import_fields = cell.metadata.get("gdlabs", {}).get("imported", {})
            set_role(cell, "test", name_test(cell, notebook.cells), **import_fields)


def name_test(cell: NotebookNode, cells: Sequence[NotebookNode]) -> str:
    """Return a `grade_id` for the test `cell`, from the answer above it."""
    index = next(index for index, other in enumerate(cells) if other is cell)
    answers = [other for other in cells[:index] if get_role(other) == "answer"]
    return f"{answers[-1].metadata.nbgrader.grade_id}_test" if answers else "test"


def _split_off_tests(cell: NotebookNode, checker_names: Collection[str]) -> list[NotebookNode]:
    """Return `cell`, and the assertions that follow its last solution as another cell."""
    if get_role(cell) != "answer" or cell.cell_type != "code" or END_SOLUTION not in cell.source:
        return [cell]
    lines = cell.source.split("\n")
    end_row = max(row for row, line in enumerate(lines, 1) if END_SOLUTION in line)
    statements = _list_statements(cell.source)
    last_definition_row = max(
        (node.end_lineno or 0 for node in statements if isinstance(node, _Function | ast.ClassDef)),
        default=0,
    )
    trailing_statements = [
        node for node in statements if node.lineno > max(end_row, last_definition_row)
    ]
    tests = [node for node in trailing_statements if _has_assertion([node], checker_names)]
    if not tests:
        return [cell]
    return _split_cell(cell, tests[0].lineno - 1)


def _split_off_demo(cell: NotebookNode, checker_names: Collection[str]) -> list[NotebookNode]:
    """Return `cell`, and as another cell its final calls of test functions if they stand alone.

    The statements above them may need an earlier answer, whose failure must not fail this test.
    """
    statements = _list_statements(cell.source) if cell.cell_type == "code" else []
    tail = list(takewhile(partial(_is_test_or_import, checker_names), reversed(statements)))[::-1]
    demo = statements[: len(statements) - len(tail)]
    is_test = _has_assertion(tail, checker_names) and not _has_assertion(demo, checker_names)
    if not demo or not is_test or cell.source.startswith("%%"):
        return [cell]
    demo_text, tail_text = ("\n".join(map(ast.unparse, nodes)) for nodes in (demo, tail))
    is_shared = analyse_names(demo_text).binds & analyse_names(tail_text).reads
    if is_shared or "seed" in demo_text or demo[-1].end_lineno == tail[0].lineno:
        return [cell]
    return _split_cell(cell, demo[-1].end_lineno or 0)


def _is_test_or_import(checker_names: Collection[str], node: ast.stmt) -> bool:
    match node:
        case ast.Expr(ast.Call(ast.Name(name))):
            return name in checker_names
    return isinstance(node, ast.Import | ast.ImportFrom)


def _split_cell(cell: NotebookNode, index: int) -> list[NotebookNode]:
    """Return `cell` with its lines before `index`, and a new cell with the others."""
    lines = cell.source.split("\n")
    cell.source = "\n".join(lines[:index]).rstrip()
    test = make_cell("code", "\n".join(lines[index:]).lstrip("\n"))
    test.metadata["gdlabs"] = {"imported": {"is_added": True}}
    return [cell, test]


def add_file_tests(notebooks: Sequence[ConvertedNotebook], files: LabFiles) -> None:
    """Append a test cell for each test in `files` that no cell calls."""
    sources = [cell.source for book in notebooks for cell in book.cells if cell.cell_type == "code"]
    called_names = _list_called_names(node for text in sources for node in _list_statements(text))
    for filename in files.contents:
        if filename in files.answer_modules:
            notebook, tests = notebooks[0], _iter_inline_tests(filename, files, called_names)
        elif is_test_file(filename):
            text = files.read_text(filename)
            counts = [sum(name in text for name in _list_answer_names(book)) for book in notebooks]
            notebook = notebooks[counts.index(max(counts))]
            tests = _iter_file_tests(filename, files, notebook, called_names)
        else:
            continue
        for function, source in tests:
            decorators = " ".join(map(ast.unparse, function.decorator_list))
            weight = _WEIGHT.search(decorators)
            is_hidden = filename in files.held_back_names
            cell = make_cell("code", hide_test(source) if is_hidden else source)
            grade_id = "hidden_test" if is_hidden else function.name
            set_role(cell, "test", grade_id, float(weight[1]) if weight else 0, is_added=True)
            notebook.cells.append(cell)


def _list_answer_names(notebook: ConvertedNotebook) -> set[str]:
    answers = [cell for cell in notebook.cells if get_role(cell) == "answer"]
    return {name for cell in answers for name in analyse_names(cell.source).binds}


def _iter_inline_tests(
    filename: str, files: LabFiles, called_names: Collection[str]
) -> Iterator[tuple[_Function, str]]:
    """Yield a copy of each test in an answer module, since students can edit the module's own."""
    source = files.read_text(filename)
    module_names, checker_names = analyse_names(source).binds, _find_checker_names([source])
    for node in _list_statements(source):
        if not isinstance(node, _Function) or node.name not in checker_names or node.args.args:
            continue
        lines = source.split("\n")[node.lineno - 1 : node.end_lineno]
        definition = "\n".join(lines)
        is_runner = _list_called_names([node]) & checker_names and "assert" not in definition
        if BEGIN_SOLUTION not in definition and node.name not in called_names and not is_runner:
            names = ", ".join(sorted(analyse_names(definition).reads & module_names))
            imports = f"from {get_module_name(filename)} import {names}\n\n\n" if names else ""
            yield node, f"{imports}{definition}\n\n\n{node.name}()"


def _iter_file_tests(
    filename: str, files: LabFiles, notebook: ConvertedNotebook, called_names: Collection[str]
) -> Iterator[tuple[_Function, str]]:
    source = files.read_text(filename)
    statements, checker_names = _list_statements(source), _find_checker_names([source])
    answer_names = _list_answer_names(notebook)
    modules_by_name = {
        name: get_module_name(module)
        for module in files.answer_modules
        for name in analyse_names(files.read_text(module)).binds
    }
    has_fixtures = "pytest" in source or any(
        name.endswith("conftest.py") for name in files.contents
    )
    notebook_module = _find_notebook_module(source, files, notebook)
    suffix = f", notebook_module={notebook_module!r})" if notebook_module else ")"
    helper_names = _list_called_names(statements) - _list_called_names(
        node for node in statements if not isinstance(node, _Function | ast.ClassDef)
    )
    for node in statements:
        if isinstance(node, ast.ClassDef):
            if node.name.startswith("Test") or any(
                "TestCase" in ast.unparse(base) for base in node.bases
            ):
                for method in node.body:
                    if isinstance(method, _Function) and method.name.startswith("test"):
                        node_id = f"{filename}::{node.name}::{method.name}"
                        yield method, f"gdutils.testing.run_pytest({node_id!r}{suffix}"
        elif isinstance(node, _Function) and node.name not in {*called_names, *helper_names}:
            parameters = {argument.arg for argument in node.args.args}
            subject = re.sub(r"^test_|_tests?$", "", node.name)
            takes_fixtures = has_fixtures or parameters <= _BUILT_IN_FIXTURES
            if node.name.startswith("test") and takes_fixtures:
                is_fixture = "fixture" in " ".join(map(ast.unparse, node.decorator_list))
                # A function that returns a value and judges nothing only makes test data.
                is_data = node.name not in checker_names and isinstance(node.body[-1], ast.Return)
                if not (is_fixture or is_data):
                    yield node, f"gdutils.testing.run_pytest({f'{filename}::{node.name}'!r}{suffix}"
            elif len(parameters) == 1 and subject in {*answer_names, *modules_by_name} - {
                node.name
            }:
                lines = [f"from {get_module_name(filename)} import {node.name}"]
                if subject not in answer_names:
                    lines.append(f"from {modules_by_name[subject]} import {subject}")
                yield node, "\n".join([*lines, "", f"{node.name}({subject})"])


def _find_notebook_module(test_source: str, files: LabFiles, notebook: ConvertedNotebook) -> str:
    """Return the missing module from which `test_source` imports the notebook's answers, or ""."""
    known_modules = {PurePosixPath(name).stem for name in files.contents}
    answer_names = _list_answer_names(notebook)
    for node in _list_statements(test_source):
        if isinstance(node, ast.ImportFrom):
            module = node.module or ""
            is_answer = any(alias.name in {*answer_names, "*"} for alias in node.names)
        elif isinstance(node, ast.Import):
            module, name = node.names[0].name, node.names[0].asname or node.names[0].name
            is_answer = any(f"{name}.{answer}" in test_source for answer in answer_names)
        else:
            continue
        if (
            is_answer
            and answer_names
            and module not in known_modules
            and not is_library(module.partition(".")[0])
        ):
            return module
    return ""
