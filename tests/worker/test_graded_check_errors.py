"""Tests that an error in a check makes its exercise need attention instead of scoring 0."""

import json
from dataclasses import replace

import pytest
from support.jobs import (
    WRONG_DOUBLE,
    fill_answers,
    get_scores,
    grade_cells,
    make_code_cell,
    make_job,
    make_multiplication_suites,
    serialize_cells,
)
from support.notebook_editors import write_lab_files

from autograder.grading.gradescope.run import _build_report
from gdutils.checking.loader import use_lab_directory
from gdutils.execution import pytest_plugin

MISSING_RULE = "gdutils.rules.renamed_since"
INDEPENDENT_TRIPLE = "def triple(x):\n    return 3 * x"


def break_rule(suites):
    return suites | {"double": replace(suites["double"], rule=MISSING_RULE)}


def break_case_file(directory):
    path = directory / "gdutils/cases/tiny/double.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"rule": MISSING_RULE}))


@pytest.mark.parametrize("cases", ["public", "fresh"])
def test_a_check_error_has_no_score_in_the_grader_or_gradescope(cases):
    job = make_job(**{cases: break_rule(make_multiplication_suites(1, 2))})
    result = grade_cells(fill_answers(), job)
    assert get_scores(result) == [None, 1, 0]
    assert "The check itself failed" in result.attention_reasons[0]
    assert ("renamed_since" in result.attention_reasons[0]) == (cases == "public")
    report = _build_report(job, [result])
    assert [test.get("score") for test in report["tests"]] == [None, 1]
    assert report["score"] == 1 and "NEEDS ATTENTION" in report["tests"][0]["output"]


def test_blank_and_unrelated_wrong_answers_still_score_zero():
    job = make_job(public=break_rule(make_multiplication_suites(1, 2)))
    assert get_scores(grade_cells(fill_answers(double=None, triple=INDEPENDENT_TRIPLE), job)) == [
        0,
        1,
        0,
    ]
    wrong_triple = WRONG_DOUBLE.replace("double", "triple")
    assert get_scores(grade_cells(fill_answers(triple=wrong_triple), job)) == [None, 0, 0]


def test_check_and_progress_report_a_check_error(editor, tmp_path, capsys):
    break_case_file(tmp_path)
    (output,) = editor.run_cells(fill_answers())[3].outputs
    assert "the check itself failed" in output["data"]["text/html"]
    editor.run_cells([make_code_cell("from gdutils import progress\nprogress()")])
    text = capsys.readouterr().out
    assert text.startswith("1 of 1 point") and "1 more could not be checked" in text
    assert "Left to do" not in text


def test_pytest_reports_a_check_error(tmp_path):
    write_lab_files(tmp_path / "lab")
    break_case_file(tmp_path / "lab")
    (tmp_path / "tiny.ipynb").write_bytes(serialize_cells(fill_answers()))
    with use_lab_directory(tmp_path / "lab"):
        summary = pytest_plugin._check_notebook(tmp_path / "tiny.ipynb").summary
    assert (summary.unfinished_parts, [part.name for part in summary.check_error_parts]) == (
        [],
        ["double"],
    )
