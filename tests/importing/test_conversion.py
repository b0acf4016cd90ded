"""Each format is converted to nbgrader cells, and no solution remains in the student notebook."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assignments
from support.assignments import make_cell, make_code, make_question, make_text, write_notebook
from support.conversions import convert, join_sources, list_points, release, release_cells

from autograder.importing.cells import indent_code
from autograder.importing.inferred_tests import assign_points
from autograder.importing.marked_solutions import convert_markers, list_region_bodies
from autograder.importing.model import AmbiguousSolutionError, Notes
from autograder.importing.otter import master, solutions, tests
from autograder.utils.errors import UserError
from gdutils.notebook.cells import read_cells
from gdutils.notebook.foreign_calls import remove_foreign_calls
from gdutils.notebook.repair import repair_notebook

SOLVED = "def double(x):\n    {}\n    y = 2 * x\n    {}\n    return y"
COURSERA_CELL = SOLVED.format("### START CODE HERE ###", "### END CODE HERE ###")


def test_otter_master_keeps_its_stubs_points_and_files(tmp_path):
    lab = convert(assignments.write_otter_master(tmp_path / "hw"))
    cells = release(lab.notebooks[0])
    assert [cell.source for cell in cells if cell.is_answer][:4] == [
        "def clip(values, limit):\n    ...",
        "total = ...",
        "spread = ...",
        "roll = ...",
    ]
    assert list(list_points(cells).values()) == [1, 2, 1, 1, 2, 3, 2, 2, 0.5, 0.5, 2]
    for private_text in ("staff", "-9", "332", "key.txt", "sensor", "checked", "random.seed"):
        assert private_text not in join_sources(cells)
    assert set(lab.files.contents) == {"data/readings.txt", "key.txt"}
    assert lab.files.held_back_names == {"key.txt"}


def test_otter_fenced_questions_are_converted(tmp_path):
    cells = release_cells(
        tmp_path,
        [
            make_code("from client.api.notebook import Notebook\nok = Notebook('hw.ok')"),
            make_text("Set `x`.\n\n```\nBEGIN QUESTION\nname: q1\npoints: 3\n```"),
            make_code("x = 41 # SOLUTION"),
            make_code("## Test ##\nx > 0", "True"),
            make_code("# HIDDEN TEST\nx", "41"),
            make_text("Why?\n```\nBEGIN QUESTION\nname: q2\nmanual: true\npoints: 2\n```"),
            make_text("**SOLUTION:** It is prime."),
        ],
    )
    assert list_points(cells) == {"q1_test_1": 1.5, "q1_test_2": 1.5, "q2": 2}
    assert not {"41", "prime.", "Notebook", "QUESTION"} & set(join_sources(cells).split())


def test_otter_config_file_and_fenced_blocks_are_read(tmp_path):
    (tmp_path / "hw").mkdir()
    (tmp_path / "hw" / "shared.yml").write_text("generate: {points_possible: 10}")
    cells = make_question(
        "name: q1", "Set x.", [make_code("x = 1 # SOLUTION")], [make_code("x", "1")]
    )
    cells = [make_cell("raw", "# ASSIGNMENT CONFIG\nconfig_file: shared.yml"), *cells]
    fenced_cells = [
        make_text(f"```otter\n{cell['source']}\n```") if cell["cell_type"] == "raw" else cell
        for cell in cells
    ]
    assert list_points(release_cells(tmp_path, fenced_cells)) == {"q1_test": 10}


def test_otter_blocks_that_became_markdown_are_read(tmp_path):
    test = make_code("# HIDDEN\nx", "41")
    cells = make_question("name: q1", "Set x.", [make_code("x = 41 # SOLUTION")], [test])
    cells = [make_text(cell["source"]) if cell["cell_type"] == "raw" else cell for cell in cells]
    cells = release_cells(tmp_path, cells)
    assert list_points(cells) == {"q1_test": 1} and "41" not in join_sources(cells)


def test_otter_solved_notebook_gets_its_test_files(tmp_path):
    cases = [{"code": ">>> x > 0\nTrue", "hidden": False}, {"code": ">>> y = x\n>>> y\n41"}]
    (tmp_path / "hw" / "tests").mkdir(parents=True)
    spec = {"name": "q1", "points": 4, "suites": [{"cases": cases}]}
    (tmp_path / "hw" / "tests" / "q1.py").write_text(f"test = {spec}")
    cells = [make_code("x = 41 # SOLUTION"), make_code('grader.check("q1")')]
    cells += [make_text("_Type your answer here, replacing this text._")]
    cells = release_cells(tmp_path, [*cells, make_text("**SOLUTION:** It is prime.")])
    assert list_points(cells) == {"q1_test_1": 2, "q1_test_2": 2, "written": 1}
    assert "return x > 0" in join_sources(cells)
    assert "41" not in join_sources(cells) and "prime" not in join_sources(cells)


@pytest.mark.parametrize(
    "total, case_points, expected",
    [
        (None, [None, None], [0.5, 0.5]),
        (None, [2, None], [2, 0]),
        (None, [0, None], [0, 1]),
        (6, [3, None, None], [3, 1.5, 1.5]),
        (6, [1, 2], [1, 2]),
        (0, [None], [0]),
        ({"each": 3}, [None, None], [3, 3]),
        ([1, 4], [None, 2], [1, 4]),
    ],
)
def test_otter_points_are_distributed(total, case_points, expected):
    cases = [master.TestCase("", "", points=points) for points in case_points]
    question = master.Question({"name": "q", "points": total})
    assert tests.distribute_points(question, cases) == expected


@pytest.mark.parametrize(
    "begin, end",
    [
        ("### START CODE HERE ### (≈ 2 lines)", "### END CODE HERE ##"),
        ("# YOUR CODE STARTS HERE", "# YOUR CODE ENDS HERE"),
        ("# *****START OF YOUR CODE (DO NOT DELETE)*****", "# *****END OF YOUR CODE*****"),
        ("### YOUR CODE HERE (~2 lines)", "### END YOUR CODE"),
        ("### YOUR OPTIONAL CODE HERE", "### END YOUR CODE"),
        ("# BEGIN_YOUR_CODE (our solution is 1 line)", "# END_YOUR_CODE"),
        ("#<SOL>", "#</SOL>"),
        ("# TODO: Double x.\n    ######", "######\n    # END OF YOUR CODE #\n    ######"),
    ],
)
def test_marker_spellings_are_converted(begin, end):
    assert list_region_bodies(convert_markers(SOLVED.format(begin, end))) == ["    y = 2 * x\n"]


def test_region_inside_brackets_gets_a_valid_stub(tmp_path):
    source = "sizes = [\n    # START CODE HERE\n    3, 4,\n    # END CODE HERE\n]"
    (answer,) = [cell for cell in release_cells(tmp_path, [make_code(source)]) if cell.is_answer]
    assert answer.source == "sizes = [\n    ...  # YOUR CODE HERE\n]"


@given(st.lists(st.sampled_from(["given = 1", "", "# START CODE HERE", "# END CODE HERE"])))
def test_no_line_after_a_start_marker_is_given(lines):
    is_open, marked_lines = False, []
    for line in lines:
        is_open = "START" in line or (is_open and "END" not in line)
        marked_lines.append(line.replace("given", "secret") if is_open else line)
    source = "\n".join(marked_lines)
    try:
        bodies = list_region_bodies(convert_markers(source))
    except AmbiguousSolutionError:
        return
    assert "".join(bodies).count("secret") == source.count("secret")
    assert "given" not in "".join(bodies)


OTTER_LINES = ["x = secret # SOLUTION", "f(secret) # SOLUTION NO PROMPT", "y = 1", "# END SOLUTION"]


@given(st.lists(st.sampled_from([*OTTER_LINES, "# BEGIN SOLUTION\nsecret"])))
def test_no_otter_solution_is_outside_a_region(lines):
    source = "\n".join(lines)
    try:
        bodies = list_region_bodies(solutions.convert_solution_markers(source))
    except AmbiguousSolutionError:
        return
    solved_lines = [line for line in "".join(bodies).split("\n") if "STUB" not in line]
    assert "".join(solved_lines).count("secret") == source.count("secret")


@pytest.mark.parametrize(
    "cells, cause",
    [
        ([make_code("def double(x):\n    return 2 * x")], "has no solution markers"),
        ([make_code(SOLVED.format("### START CODE HERE ###", ""))], "has no end marker"),
        ([make_code(SOLVED.format("", "### END CODE HERE ###"))], "has no start marker"),
        ([make_code(COURSERA_CELL), make_code(SOLVED.format("# YOUR CODE HERE", ""))], "no end"),
        ([make_code(COURSERA_CELL), make_code("# GRADED FUNCTION: f\nf = g(1)")], "no start"),
        ([make_code(COURSERA_CELL.replace("2 * x", "None"))], "the students' version"),
        (make_question("name: q1", "Set x.", [make_code("x = f(3)")]), "question q1 has no"),
    ],
)
def test_ambiguous_solution_stops_the_import(tmp_path, cells, cause):
    with pytest.raises(AmbiguousSolutionError, match=cause):
        release_cells(tmp_path, cells)


@pytest.mark.parametrize(
    "cells, cause",
    [
        ([make_cell("raw", "# BEGIN QUESTION\nname: q1")], "no `# END QUESTION`"),
        ([make_cell("raw", "# BEGIN TESTS")], "outside any question"),
        (make_question("name: [", "", []), "not valid YAML"),
        (make_question("name: q\npoints: [1, 2]", "", [], [make_code("1")]), "2 points for 1"),
        ([make_code("1", nbgrader={"grade": True, "points": "two"})], "has points 'two'"),
    ],
)
def test_invalid_original_is_refused_with_its_cause(tmp_path, cells, cause):
    with pytest.raises(UserError, match=cause):
        release_cells(tmp_path, cells)


def test_nbformat_3_notebook_with_duplicate_ids_is_upgraded(tmp_path):
    cells = assignments.make_old_nbgrader_cells()
    cells[3]["metadata"]["nbgrader"]["grade_id"] = "single"
    for cell in cells:
        if cell["cell_type"] == "code":
            cell |= {"input": cell.pop("source"), "language": "python"}
    path = tmp_path / "old.ipynb"
    worksheets = [{"cells": cells, "metadata": {}}]
    path.write_text(
        json.dumps({"nbformat": 3, "nbformat_minor": 0, "metadata": {}, "worksheets": worksheets})
    )
    cells = release(convert(path).notebooks[0])
    assert list_points(cells) == {"single": 1, "single_2": 3, "partial": 2, "why": 1}
    assert "sorted" not in join_sources(cells) and "2.5" not in join_sources(cells)


def test_solved_copy_of_a_release_keeps_only_signatures(tmp_path):
    source = 'import math\ndef area(r):\n    """Of a disc."""\n    return math.pi * r * r\nk = 7'
    answer = make_code(source, nbgrader={"solution": True, "checksum": "0"})
    test = make_code("assert area(0) == 0", nbgrader={"grade": True, "grade_id": "t", "points": 1})
    assert release_cells(tmp_path, [answer, test])[1].source.split("\n") == [
        "import math",
        "def area(r):",
        '    """Of a disc."""',
        "    # YOUR CODE HERE",
        "    raise NotImplementedError()",
    ]


def test_tests_points_and_written_answers_are_found_in_a_marked_notebook(tmp_path):
    cells = [
        make_text(f"## Doubling (6 points)\n```python\n{COURSERA_CELL}\n```"),
        make_code(f"{COURSERA_CELL}\n\nassert double(0) == 0"),
        make_code("rows = train_test_split(double(1))"),
        make_code("from public_tests import *\ndouble_test(double)"),
        make_text("## Discussion\nWhy?\n\n**Your answer:** Because it is linear."),
    ]
    path = write_notebook(tmp_path / "hw" / "hw.ipynb", cells)
    path.with_name("public_tests.py").write_text("def double_test(f):\n    assert f(1) == 2")
    path.with_name("unrelated.txt").write_text("")
    lab = convert(path)
    assign_points(lab.notebooks[0].cells, Notes())
    cells = release(lab.notebooks[0])
    assert list_points(cells) == {"double_test": 3, "double_test_2": 3, "written_answer": 1}
    assert "2 * x" not in join_sources(cells) and "linear" not in join_sources(cells)
    assert list(lab.files.contents) == ["public_tests.py"]


@pytest.mark.parametrize(
    "source, expected",
    [
        ("# Initialize\nimport otter\ngrader = otter.Notebook('a.ipynb')", ("", [])),
        ("import otter, os\nx = 1; grader.check('q1')", ("import os\nx = 1; pass", ["q1"])),
        ("try:\n    import otter\nexcept OSError:\n    x = 1", None),
        ("_ = ok.grade('q2');", ("", ["q2"])),
        ("grader = make_grader()", ("grader = make_grader()", [])),
    ],
)
def test_foreign_calls_are_removed(source, expected):
    assert remove_foreign_calls(source) == (
        expected or (source.replace("import otter", "pass"), [])
    )


def test_indentation_leaves_strings_intact():
    assert indent_code('x = """a\nb"""\ny = 1') == '    x = """a\nb"""\n    y = 1'


def test_original_otter_notebook_is_matched_despite_added_cells(tmp_path):
    template = release(convert(assignments.write_otter_master(tmp_path / "hw")).notebooks[0])
    original_cells = [make_code("import otter\ngrader = otter.Notebook()")]
    for cell in template:
        question = cell.gdlabs_metadata.get("imported", {}).get("question")
        if question and cell.grade_id.endswith(("_test", "_test_1")):
            original_cells.append(make_code(f"grader.check('{question}')"))
        elif cell.grade_id == "q2":
            original_cells += [make_code("print(readings)"), make_code("total = 20")]
        elif cell.grade_id == "q6":
            original_cells.append(make_text("_Type your answer here, replacing this text._"))
        elif not question and cell.grade_id != "gdlabs_setup":
            original_cells.append(make_cell(cell.cell_type, cell.source))
    export_text = "## Submission\n\nMake sure you have run all cells in your notebook."
    original_cells += [
        make_text(f"<!-- END QUESTION -->\n\n{export_text}"),
        make_code("grader.export()"),
    ]
    path = write_notebook(tmp_path / "submitted.ipynb", original_cells)
    repaired = repair_notebook(template, read_cells(path.read_bytes()))
    assert (repaired.attempted_ids, repaired.repair_messages) == ({"q2"}, [])
    assert not repaired.possibly_misplaced_ids
    expected_sources = [cell.source.replace("total = ...", "total = 20") for cell in template]
    actual_sources = [cell.source for cell in repaired.cells if "print(r" not in cell.source]
    assert sorted(actual_sources) == sorted(expected_sources)

    path = write_notebook(path, [make_text("# Another lab"), make_code("total = 20")])
    assert not repair_notebook(template, read_cells(path.read_bytes())).matched_ids


def test_module_that_is_solved_outside_its_markers_stops_the_import(tmp_path):
    (tmp_path / "sums.py").write_text(
        f"{COURSERA_CELL}\n\ndef add_all(values):\n    total = 0\n    for value in values:\n"
        "        total += value\n    # START CODE HERE\n    pass\n    # END CODE HERE\n"
    )
    with pytest.raises(AmbiguousSolutionError, match="`add_all` has no code between"):
        convert(tmp_path / "sums.py")


def test_unittest_cell_is_a_test_and_a_data_function_is_not(tmp_path):
    test_class = "class Doubling(unittest.TestCase):\n    def test_one(self):\n        double(1)\n"
    cells = [make_code(COURSERA_CELL), make_code(f"{test_class}unittest.main(exit=False)")]
    path = write_notebook(tmp_path / "hw" / "hw.ipynb", cells)
    path.with_name("testCases.py").write_text("def test_double_input():\n    return 3")
    (test,) = [cell for cell in release(convert(path).notebooks[0]) if cell.is_test]
    assert test.source.endswith(".result.wasSuccessful()")


def test_nbgrader_answer_that_is_solved_outside_its_markers_is_removed(tmp_path):
    source = "def double(x):\n    y = 2 * x\n    # YOUR CODE STARTS HERE\n    # YOUR CODE ENDS HERE"
    answer = make_code(source, nbgrader={"solution": True, "checksum": "0"})
    test = make_code("double(0)", nbgrader={"grade": True, "grade_id": "t", "points": 1})
    released_text = join_sources(release_cells(tmp_path, [answer, test]))
    assert "def double(x):" in released_text and "2 * x" not in released_text
