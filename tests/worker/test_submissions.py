"""Tests that each damaged submission gets its expected score, from gdlabs and from nbgrader."""

import json

import nbformat
import pytest
from nbgrader.utils import determine_grade
from support.courses import (
    LAB,
    QUESTION,
    append_config,
    list_causes,
    load_auto_scores,
    load_summaries,
    open_gradebook,
    run_command,
    submit_notebook,
)
from support.damaged_submissions import NOTEBOOK_FILENAME, SCENARIOS

from autograder.gradebook.status import Status

# These take most of the time, since each runs until it exceeds a limit.
SLOW_SCENARIOS = {"swallows-interrupts", "endless-cell", "endless-below-answer", "sleeps", "pip"}
SLOW_SCENARIOS |= {"constant-above-a-loop", "hoards-memory", "flood", "huge"}
RUNS = {
    "quick": ("gdlabs grade", [student for student in SCENARIOS if student not in SLOW_SCENARIOS]),
    "slow": ("gdlabs grade", sorted(SLOW_SCENARIOS)),
    "nbgrader": ("nbgrader autograde", list(SCENARIOS)),
}


def make_run_param(run_name, *values):
    return pytest.param(run_name, *values, marks=[] if run_name == "quick" else [pytest.mark.long])


parametrize_by_command = pytest.mark.parametrize(
    "graded_class", [make_run_param("quick"), make_run_param("nbgrader")], indirect=True
)


@pytest.fixture(scope="module")
def run_cache():
    return {}


@pytest.fixture
def graded_class(request, new_course, run_cache):
    if request.param not in run_cache:
        root, (command_line, students) = new_course(), RUNS[request.param]
        limits = "cell_seconds=1, check_seconds=1, memory_mb=500, notebook_mb=12"
        append_config(root, f"c.Grading.limits = dict({limits})")
        for student in students:
            files = SCENARIOS[student].files
            for name, content in files if isinstance(files, list) else [(NOTEBOOK_FILENAME, files)]:
                submit_notebook(root, student, content, name)
        output = run_command(root, *command_line.split(), LAB).output
        run_cache[request.param] = root, load_summaries(root), output
    return run_cache[request.param]


@pytest.mark.parametrize(
    ("graded_class", "student"),
    [
        make_run_param(run_name, student)
        for run_name, (_, students) in RUNS.items()
        for student in students
    ],
    indirect=["graded_class"],
)
def test_each_scenario_gets_its_expected_score_and_message(graded_class, student):
    _, summaries, output = graded_class
    scenario, summary = SCENARIOS[student], summaries[student]
    messages = " ".join([*summary.repairs, *summary.reasons, *list_causes(summary)])
    assert scenario.message in messages
    if scenario.score is None:
        assert summary.status is Status.ATTENTION
        assert set(summary.scores.values()) == {None}
        assert f"{student}: {summary.reasons[0]}" in output
    else:
        assert summary.status in (Status.GRADED, Status.TO_MARK)
        assert summary.raw_score == scenario.score, messages


@parametrize_by_command
def test_undamaged_notebooks_get_no_repair_notes(graded_class):
    assert [graded_class[1][student].repairs for student in ("honest", "blank", "bom")] == [[]] * 3


@parametrize_by_command
def test_a_written_answer_is_found_without_its_metadata(graded_class):
    assert load_auto_scores(graded_class[0])["pasted"][QUESTION] is None
    assert load_auto_scores(graded_class[0])["blank"][QUESTION] == 0


@parametrize_by_command
def test_several_candidates_are_flagged(graded_class):
    with open_gradebook(graded_class[0]) as database:
        assert database.find_submission_notebook(LAB, LAB, "two-candidates").flagged
        assert not database.find_submission_notebook(LAB, LAB, "numbered").flagged


@pytest.mark.parametrize("graded_class", list(map(make_run_param, RUNS)), indirect=True)
def test_autograded_notebooks_are_small_valid_and_show_their_scores(graded_class):
    root, scores = graded_class[0], load_auto_scores(graded_class[0])
    for student in graded_class[1]:
        scenario = SCENARIOS[student]
        content = (root / "autograded" / student / LAB / NOTEBOOK_FILENAME).read_bytes()
        assert len(content) < 100_000, student
        notebook = nbformat.from_dict(json.loads(content))
        nbformat.validate(notebook)
        for cell in notebook.cells if scenario.score is not None else []:
            name = cell.metadata.get("nbgrader", {}).get("grade_id", "")
            if name.startswith("check_"):
                assert determine_grade(cell)[0] == scores[student][name]
