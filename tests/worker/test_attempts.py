"""Tests that an exercise with several attempts scores if any checked attempt passes."""

from dataclasses import replace

import pytest
from support.jobs import (
    CHECK_DOUBLE,
    CORRECT_DOUBLE,
    CORRECT_TRIPLE,
    LAB_CELLS,
    WRONG_DOUBLE,
    fill_answers,
    get_scores,
    grade_cells,
    make_code_cell,
    make_job,
    make_nbgrader_cell,
    make_test_cell,
    serialize_cells,
)
from support.notebook_editors import write_lab_files

from gdutils.checking.loader import use_lab_directory
from gdutils.execution import pytest_plugin
from gdutils.notebook.cells import read_cells

HARDCODED_DOUBLE = "def double(x):\n    return {1: 2, 2: 4}.get(x, 0)"
USES_HELPER = "def helper(x): return 2 * x\ndef double(x): return helper(x)"
DOUBLE_WITH_CONSTANT = "factor = 2\ndef double(x): return factor * x"
TRIPLE_BY_SUM = "def triple(x):\n    return double(x / 2) * 3"


def append_attempts(first_attempt, *attempts, **answers):
    added_cells = [
        make_code_cell(source) for attempt in attempts for source in (attempt, CHECK_DOUBLE)
    ]
    return [*fill_answers(double=first_attempt, **answers), *added_cells]


def get_check_scores(result):
    return [result.cell_scores[name].score for name in ("check_double", "check_triple")]


NOTEBOOKS = {
    "experiment": (append_attempts(CORRECT_DOUBLE, WRONG_DOUBLE), [1, 1]),
    "several experiments": (
        append_attempts(CORRECT_DOUBLE, WRONG_DOUBLE, "double = None", f"{WRONG_DOUBLE} + 1"),
        [1, 1],
    ),
    "rescue": (append_attempts(WRONG_DOUBLE, CORRECT_DOUBLE), [1, 1]),
    "rescue and experiment": (
        append_attempts(WRONG_DOUBLE, CORRECT_DOUBLE, f"{WRONG_DOUBLE} + 1"),
        [1, 1],
    ),
    "all wrong": (append_attempts(WRONG_DOUBLE, f"{WRONG_DOUBLE} + 1"), [0, 0]),
    "helper": (append_attempts(USES_HELPER, "def helper(x): return x"), [1, 1]),
    "constant": (append_attempts(DOUBLE_WITH_CONSTANT, "factor = 3"), [1, 1]),
    "unchecked experiment": ([*fill_answers(), make_code_cell(WRONG_DOUBLE)], [1, 1]),
    "unchecked rescue": (
        [*fill_answers(double=WRONG_DOUBLE), make_code_cell(CORRECT_DOUBLE)],
        [0, 0],
    ),
    "experiment above a dependent": (
        fill_answers(
            check_double=[None, make_code_cell(WRONG_DOUBLE), make_code_cell(CHECK_DOUBLE)]
        ),
        [1, 1],
    ),
    "passing experiment that breaks a dependent": (
        append_attempts(CORRECT_DOUBLE, "def double(x): return 2 * int(x)", triple=TRIPLE_BY_SUM),
        [1, 1],
    ),
}


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_the_grader_and_progress_count_the_passing_attempt(name, editor, capsys):
    cells, expected = NOTEBOOKS[name]
    assert get_check_scores(grade_cells(editor.run_cells(cells))) == expected
    capsys.readouterr()
    editor.run_cells([make_code_cell("from gdutils import progress\nprogress()")])
    assert capsys.readouterr().out.startswith(f"{sum(expected)} of 2 points")


@pytest.mark.parametrize(
    "name", ["experiment", pytest.param("rescue and experiment", marks=pytest.mark.long)]
)
def test_pytest_counts_the_passing_attempt(name, tmp_path):
    write_lab_files(tmp_path / "lab")
    (tmp_path / "tiny.ipynb").write_bytes(serialize_cells(NOTEBOOKS[name][0]))
    with use_lab_directory(tmp_path / "lab"):
        assert pytest_plugin._check_notebook(tmp_path / "tiny.ipynb").summary.earned_points == 2


def test_progress_discards_a_pass_when_its_cell_is_edited(editor, capsys):
    editor.run_cells([*fill_answers(), replace(LAB_CELLS[2], source=WRONG_DOUBLE)])
    editor.run_cells([make_code_cell("from gdutils import progress\nprogress()")])
    assert "0 of 2 points" in capsys.readouterr().out


def test_progress_uses_colab_cell_ids(editor, capsys):
    for cell in [*fill_answers(), replace(LAB_CELLS[2], source=WRONG_DOUBLE)]:
        editor.shell.parent_header["metadata"]["colab"] = {"cell_id": cell.id}
        editor.run_cells([replace(cell, id="")])
    editor.shell.parent_header["metadata"]["colab"] = {"cell_id": "last"}
    editor.run_cells([make_code_cell("from gdutils import progress\nprogress()")])
    assert "0 of 2 points" in capsys.readouterr().out


def test_progress_discards_a_pass_whose_code_is_not_saved(editor, capsys, monkeypatch, tmp_path):
    editor.run_cells([*fill_answers(), make_code_cell(WRONG_DOUBLE)])
    (tmp_path / "saved.ipynb").write_bytes(serialize_cells(fill_answers(double=WRONG_DOUBLE)))
    monkeypatch.setenv("JPY_SESSION_NAME", str(tmp_path / "saved.ipynb"))
    editor.run_cells([make_code_cell("from gdutils import progress\nprogress()")])
    assert "0 of 2 points" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("first_attempt", "later_attempt"),
    [(CORRECT_DOUBLE, HARDCODED_DOUBLE), (HARDCODED_DOUBLE, CORRECT_DOUBLE)],
)
def test_an_attempt_that_passes_only_the_public_cases_does_not_count(first_attempt, later_attempt):
    assert get_check_scores(grade_cells(append_attempts(first_attempt, later_attempt))) == [1, 1]


def test_an_earlier_pass_counts_if_its_check_cell_was_deleted():
    assert get_check_scores(
        grade_cells(append_attempts(CORRECT_DOUBLE, WRONG_DOUBLE, check_double=[]))
    ) == [1, 1]


def test_an_earlier_pass_of_a_plain_test_counts():
    lab = [
        make_nbgrader_cell("a", "two = ...", solution=True),
        make_test_cell("t", "assert two == 2"),
    ]
    cells = [
        *fill_answers(lab, a="two = 2"),
        make_code_cell("two = 3"),
        make_code_cell("assert two == 2"),
    ]
    assert get_scores(grade_cells(cells, make_job(lab))) == [1]


def test_a_later_attempt_replaces_an_answer_not_adjacent_to_its_test():
    lab = [LAB_CELLS[0], LAB_CELLS[2], LAB_CELLS[4], LAB_CELLS[3], LAB_CELLS[5]]
    result = grade_cells(
        [
            *fill_answers(lab, double=WRONG_DOUBLE),
            make_code_cell(CORRECT_DOUBLE),
            make_code_cell(CHECK_DOUBLE),
        ],
        make_job(lab),
    )
    assert get_check_scores(result) == [1, 1]


def test_needs_attention_takes_precedence_over_a_failing_attempt():
    cells = append_attempts(f"import missing_library\n{CORRECT_DOUBLE}", WRONG_DOUBLE)
    assert get_check_scores(grade_cells(cells))[0] is None


def test_attempts_at_two_exercises_are_chosen_together():
    wrong_triple, check_triple = "def triple(x): return x", 'check("triple", triple)'
    cells = append_attempts(
        WRONG_DOUBLE, CORRECT_DOUBLE, f"{WRONG_DOUBLE} + 1", triple=wrong_triple
    )
    cells += map(
        make_code_cell, [CORRECT_TRIPLE, check_triple, f"{wrong_triple} + 1", check_triple]
    )
    assert get_check_scores(grade_cells(cells)) == [1, 1]


def test_the_autograded_notebook_contains_both_attempts():
    result = grade_cells(append_attempts(CORRECT_DOUBLE, WRONG_DOUBLE))
    cells = read_cells(result.content)
    assert [cell.source for cell in cells if cell.grade_id == "double"] == [CORRECT_DOUBLE]
    assert WRONG_DOUBLE in [cell.source for cell in cells if not cell.grade_id]
    assert any("check_double" in note and "earlier attempt" in note for note in result.repair_notes)
    assert (
        result.input_hashes["check_double"]
        == grade_cells(fill_answers()).input_hashes["check_double"]
    )


def test_a_written_answers_hash_does_not_depend_on_which_attempt_counts():
    def grade_attempts(first_attempt):
        return grade_cells(
            append_attempts(first_attempt, f"{WRONG_DOUBLE} + 1", why="It is so.", end=[])
        )

    assert (
        grade_attempts(CORRECT_DOUBLE).input_hashes["why"]
        == grade_attempts(WRONG_DOUBLE).input_hashes["why"]
    )
