"""Tests of check messages in an interactive shell, and of their agreement with the grader's."""

import os
import sys
from functools import partial

import pytest
from IPython.core.interactiveshell import InteractiveShell
from support.courses import LAB
from traitlets.config import Config

from autograder.authoring.lab import load_lab
from gdutils import CheckFailed
from gdutils.checking.loader import find_case_files, load_suite
from gdutils.checking.models import Cause
from gdutils.diagnostics.evaluation import report_failure
from gdutils.diagnostics.fault_localization import localizer
from gdutils.execution.planner import collect_check_results, plan_steps
from gdutils.execution.process import spawn_process
from gdutils.execution.runner import run_steps
from gdutils.interactive import checks, result_cache, session
from gdutils.interactive.checks import render_result_html
from gdutils.notebook.cells import Cell
from gdutils.notebook.limits import Limits
from gdutils.notebook.missing_definitions import ExecutedCell, diagnose_missing_definition
from gdutils.notebook.points import load_provided_code

SETUP_SOURCE = "import math\nimport numpy as np\nfrom gdutils import check, hint, needs"
CORRECT_PREDICT = "def predict(x, w, b):\n    return w * x + b"
STUB_PREDICT = "def predict(x, w, b):\n    raise NotImplementedError()"
CHECK_SOURCE = 'check("predict", predict)'
INFINITE_LOOP_PREDICT = (
    "def predict(x, w, b):\n    i = 0\n    while i < len(x):\n        y = w * x + b\n    return y"
)
EARLY_RETURN_PREDICT = """def predict(x, w, b):
    f = np.zeros(len(x))
    for i in range(len(x)):
        f[i] = w * x[i] + b
        return f"""


@pytest.fixture
def notebook(monkeypatch, capsys):
    """Return a function that runs cells and returns the last one's output or check message.

    An exception without `_render_traceback_` in the last cell fails the test.
    """
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell(config=Config({"HistoryManager": {"enabled": False}}))
    monkeypatch.setattr(shell, "showtraceback", lambda *_, **__: None)
    monkeypatch.setattr(session, "get_shell", lambda: shell)
    monkeypatch.setattr(session, "_cell_runs", [])
    monkeypatch.setattr(result_cache, "_cached_results", {})
    monkeypatch.setattr(localizer, "WORK_BUDGET", 250_000)
    checks.install_shell_hooks()
    shell.run_cell(SETUP_SOURCE)

    def run_cells(*sources, ids=()):
        for i, source in enumerate(sources):
            capsys.readouterr()
            result = shell.run_cell(source, cell_id=ids[i] if ids else None)
        run_cells.error = result.error_before_exec or result.error_in_exec
        if run_cells.error:
            return "\n".join(run_cells.error._render_traceback_())
        return capsys.readouterr().out

    return run_cells


@pytest.mark.parametrize(
    "earlier_sources", [[], [STUB_PREDICT], [CORRECT_PREDICT]], ids=["none", "blank", "passing"]
)
def test_misspelt_function_name_is_reported_despite_earlier_definitions(notebook, earlier_sources):
    output = notebook(*earlier_sources, CORRECT_PREDICT.replace("predict", "predit"), CHECK_SOURCE)
    assert "defines `predit`, but the check looks for `predict`" in output
    assert notebook.error.line == "def predit(x, w, b):"
    assert notebook(CORRECT_PREDICT, CHECK_SOURCE) == "predict: passed.\n"


def test_function_renamed_in_rerun_cell_is_reported(notebook):
    renamed_source = CORRECT_PREDICT.replace("predict", "my_line")
    assert "passed" in notebook(CORRECT_PREDICT, renamed_source, CHECK_SOURCE, ids="abc")
    assert "defines `my_line`" in notebook(renamed_source, CHECK_SOURCE, ids="ac")


@pytest.mark.parametrize("function_name", ["predict2", "my_predict", "predict_many"])
def test_name_with_prefix_or_suffix_is_not_a_misspelling(notebook, function_name):
    assert "passed" in notebook(
        CORRECT_PREDICT, CORRECT_PREDICT.replace("predict", function_name), CHECK_SOURCE
    )


def test_provided_functions_are_not_reported_as_misspellings():
    for name in find_case_files():
        cells = [ExecutedCell(source) for source in load_provided_code([name])]
        assert not diagnose_missing_definition(name, name, cells, find_case_files())


@pytest.mark.parametrize(
    ("failing_source", "error_type"),
    [(CORRECT_PREDICT + " +", "SyntaxError"), (f"1 / 0\n{CORRECT_PREDICT}", "ZeroDivision")],
)
def test_failed_redefinition_is_reported_despite_older_definition(
    notebook, failing_source, error_type
):
    assert f"The cell that defines it stops with {error_type}" in notebook(
        CORRECT_PREDICT, failing_source, CHECK_SOURCE
    )
    assert "passed" in notebook(f"{CORRECT_PREDICT}\n1 / 0", CHECK_SOURCE)


def test_check_before_definition_reports_undefined_name(notebook):
    assert "Run the cell that defines it first" in notebook(CHECK_SOURCE)
    assert "passed" in notebook(f"{CORRECT_PREDICT}\n{CHECK_SOURCE}")


def test_hint_accepts_unquoted_names_and_suggests_corrections(notebook):
    assert notebook("hint(predict, 1)") == notebook(CORRECT_PREDICT, "hint(predict, 1)")
    assert notebook("hint(predict, 1)").startswith("Hint 1 of")
    for cell in ('hint("predikt")', "hint(predikt)", 'check("predikt", predict)'):
        assert "Did you mean 'predict'?" in notebook(cell)
    assert "has hints 1 to" in notebook('hint("predict", 9)')


def test_returned_global_list_is_reported(notebook):
    wrong_source = (
        load_lab(LAB)
        .get_reference_source("gradient_descent")
        .replace("J_history, p_history\n    #", "J_history, p_hist\n    #")
    )
    output = notebook(
        "p_hist = [[1.0, 2.0]] * 10_000",
        wrong_source,
        'check("gradient_descent", gradient_descent)',
    )
    assert "`p_hist` belongs to the notebook" in output
    assert "Yours returns" not in output
    assert notebook.error.line == "return w, b, J_history, p_hist"


def test_return_inside_loop_is_located(notebook):
    assert "ends the loop in its first round" in notebook(EARLY_RETURN_PREDICT, CHECK_SOURCE)
    assert isinstance(notebook.error, CheckFailed)
    assert notebook.error.line == "return f"


def test_log_of_zero_is_diagnosed(notebook):
    source = """def logistic_cost(X, y, w, b):
    total = 0
    for i in range(len(y)):
        p = 1 / (1 + np.exp(-(X[i] @ w + b)))
        total -= y[i] * math.log(p) + (1 - y[i]) * math.log(1 - p)
    return total / len(y)"""
    output = notebook(source, 'check("logistic_cost", logistic_cost)')
    assert "takes the log of 0" in output
    assert notebook.error.line.startswith("total -= ")


def test_dependency_is_rechecked_after_redefinition(notebook):
    cost_source = "def compute_cost(x, y, w, b):\n    return np.mean((predict(x, w, b) - y) ** 2)"
    cost_check_source, wrong_source = (
        'check("compute_cost", compute_cost)',
        CORRECT_PREDICT.replace("+", "-"),
    )
    assert "exactly twice" in notebook(
        wrong_source, CHECK_SOURCE, CORRECT_PREDICT, cost_source, cost_check_source
    )
    assert "builds on `predict`" in notebook(CHECK_SOURCE, wrong_source, cost_check_source)


def test_needs_skips_block_if_answer_has_infinite_loop(notebook):
    plot_source = 'with needs("predict"):\n    print("started")\n    predict(np.ones(2), 1, 2)'
    output = notebook(INFINITE_LOOP_PREDICT, plot_source)
    assert "not run, because predict never stops" in output
    assert "started" not in output
    assert "Look for a loop that never ends" in notebook(CHECK_SOURCE)
    assert "predict does not pass its check" in notebook(
        CORRECT_PREDICT.replace("+", "-"), plot_source
    )
    assert notebook(CORRECT_PREDICT, plot_source) == "started\n"


def test_needs_reports_the_line_that_binds_an_undefined_name(notebook):
    output = notebook(CORRECT_PREDICT, 'with needs("predict"):\n    print(p_hist)')
    assert "First run the cell above" in output
    assert "p_hist = gradient_descent(" in output
    assert "def compute_cost(" in notebook('with needs("compute_cost"):\n    compute_cost()')


def test_result_html_escapes_student_text():
    html = render_result_html(
        report_failure("f", Cause("x", "Look at `<b>`."), "  <script>a</script>")
    )
    assert "<b>" not in html and "<script>" not in html
    assert "&lt;script&gt;a" in html


def test_failure_in_editor_publishes_html_and_text_without_an_error(notebook, monkeypatch):
    bundles = []
    monkeypatch.setattr(session, "is_in_editor", lambda: True)
    monkeypatch.setattr(session.get_shell().display_pub, "publish", bundles.append)
    assert notebook(CORRECT_PREDICT.replace("+", "-"), f"{CHECK_SOURCE}\nprint('Well done')") == ""
    assert notebook.error is None
    (bundle,) = bundles
    assert all(
        "predict: not yet." in bundle[mime_type] for mime_type in ("text/plain", "text/html")
    )


def test_subprocess_and_interactive_results_match(notebook, tmp_path):
    answers = [
        EARLY_RETURN_PREDICT,
        CORRECT_PREDICT.replace("+", "-"),
        CORRECT_PREDICT.replace("w * x", "w / x"),
        INFINITE_LOOP_PREDICT,
    ]
    answers.insert(2, STUB_PREDICT.replace("    raise", "    y = w * x + b\n    raise"))
    test = Cell("code", CHECK_SOURCE, "check", {"grade": True, "grade_id": "check", "points": 1})
    cells = [Cell("code", SETUP_SOURCE)]
    for source in answers:
        cells += [Cell("code", source), test]
    steps = plan_steps(cells, {"predict": load_suite("predict")}, ())
    results = run_steps(
        steps, partial(spawn_process, tmp_path, os.environ), Limits(check_seconds=0.5)
    )
    for source, check_result in zip(
        answers, collect_check_results(steps, results).values(), strict=True
    ):
        assert check_result.message == notebook(source, CHECK_SOURCE)
        assert check_result.line == notebook.error.line
