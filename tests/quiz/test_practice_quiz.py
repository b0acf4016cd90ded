"""Test `gdutils.start_quiz`."""

import sys

import pytest
from bs4 import BeautifulSoup
from support.courses import LAB, find_cell_index, load_references, make_code_cell
from support.exercises import run_cell
from support.handouts import make_handout, run_isolated

from gdutils.interactive import session

START = "from gdutils import start_quiz\nquiz = start_quiz({!r})"


def start_practice(source, name="compute_cost"):
    return run_cell(START.format(name), run_cell(source))["quiz"]


def test_each_try_is_explained_without_a_notebook(capsys):
    quiz = start_practice(load_references()["compute_cost"])
    assert " 1 | def compute_cost(x, y, w, b):" in capsys.readouterr().out
    question = quiz.questions[0]
    for letter, option in zip("abcd", question.options, strict=True):
        quiz.answer(1, letter)
        is_right = letter.upper() == question.answer_letter
        expected = f"Right. {question.explanation}" if is_right else f"one. {option.explanation}"
        assert expected in capsys.readouterr().out
    quiz.answer(9, "A")
    assert "Give a question from 1 to" in capsys.readouterr().out


def test_notebook_gets_clickable_options_without_widgets(monkeypatch):
    bundles = []

    class Shell:
        kernel = None
        display_pub = type("Publisher", (), {"publish": staticmethod(bundles.append)})

    import gdutils.interactive.practice_quiz  # noqa: F401  Before the shell is replaced.

    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    monkeypatch.setattr(session, "get_shell", Shell)
    quiz = start_practice(load_references()["compute_cost"])
    details = BeautifulSoup(bundles[0]["text/html"], "html.parser").select("details:not([open])")
    assert ["✓ Right" in item.text for item in details] == [
        index == question.answer_index for question in quiz.questions for index in range(4)
    ]
    assert details


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("def compute_cost(x, y, w, b):\n    return 1", "compute_cost", "does not pass yet"),
        ("pass", "compute_cost", "is not defined"),
        ("pass", "compute_cots", "Did you mean 'compute_cost'?"),
    ],
)
def test_reason_is_given_when_there_is_no_quiz(capsys, source, name, message):
    assert not start_practice(source, name).questions
    assert message in capsys.readouterr().out


@pytest.mark.long
def test_quiz_runs_in_a_handout_without_widgets_threads_or_processes(tmp_path):
    notebook = make_handout(LAB, **load_references())
    index = find_cell_index(notebook, "compute_cost")
    notebook["cells"][index + 1 :] = [make_code_cell(START.format("compute_cost"))]
    report = run_isolated(tmp_path, sys.executable, notebook, ["ipywidgets"])
    assert report[-1]["error"] == ""
    assert "Which change was made?" in report[-1]["text"]
