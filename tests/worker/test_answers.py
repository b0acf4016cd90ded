"""Tests that a correct answer scores, or needs attention, wherever the student put it."""

import json
from dataclasses import replace

import pytest
from support.jobs import (
    CHECK_DOUBLE,
    CORRECT_DOUBLE,
    CORRECT_TRIPLE,
    LAB_CELLS,
    POLICY,
    WRONG_DOUBLE,
    fill_answers,
    get_output_text,
    get_scores,
    grade_cells,
    make_code_cell,
    make_job,
    make_nbgrader_cell,
    make_test_cell,
    serialize_cells,
)

from autograder.worker.job import Submission, get_cell_title
from autograder.worker.task import grade_submission
from gdutils.analysis.names import compute_demonstration_key
from gdutils.execution import runner
from gdutils.notebook.cells import Cell, read_cells
from gdutils.notebook.limits import Limits
from gdutils.notebook.repair import repair_notebook

requires_confinement = pytest.mark.skipif(POLICY.confinement == "none", reason="needs confinement")
USES_HELPER = "def double(x):\n    return helper(x)"


@pytest.mark.parametrize(
    ("first_answer", "added_sources", "score"),
    [
        (WRONG_DOUBLE, [CORRECT_DOUBLE, CHECK_DOUBLE], 1),
        (WRONG_DOUBLE, [CORRECT_DOUBLE, "check( 'double', double )  # again"], 1),
        (WRONG_DOUBLE, [f"{CORRECT_DOUBLE}\n{CHECK_DOUBLE}"], 1),
        (
            WRONG_DOUBLE,
            [CORRECT_DOUBLE, "import gdutils\ngdutils.check(answer=double, name='double')"],
            1,
        ),
        (WRONG_DOUBLE, [WRONG_DOUBLE, CHECK_DOUBLE, CORRECT_DOUBLE, CHECK_DOUBLE, WRONG_DOUBLE], 1),
        (WRONG_DOUBLE, ["double = lambda x: x + x", CHECK_DOUBLE], 1),
        (None, [WRONG_DOUBLE, CHECK_DOUBLE, CORRECT_DOUBLE, CHECK_DOUBLE], 1),
        (
            f"def helper(x): return x\n{USES_HELPER}",
            ["def helper(x): return 2 * x", CHECK_DOUBLE],
            1,
        ),
        (CORRECT_DOUBLE, [LAB_CELLS[2].source, CHECK_DOUBLE], 1),
        (CORRECT_DOUBLE, [WRONG_DOUBLE], 1),
        (CORRECT_DOUBLE, [WRONG_DOUBLE, CHECK_DOUBLE], 1),
        (WRONG_DOUBLE, [CORRECT_DOUBLE], 0),
        (WRONG_DOUBLE, [CORRECT_DOUBLE.replace("double", "v2"), 'check("double", v2)'], None),
        (CORRECT_DOUBLE, [WRONG_DOUBLE.replace("double", "v2"), 'check("double", v2)'], 1),
    ],
)
def test_any_checked_attempt_that_passes_scores(first_answer, added_sources, score):
    result = grade_cells(
        fill_answers(double=first_answer, check_double=[None, *map(make_code_cell, added_sources)])
    )
    assert result.cell_scores["check_double"].score == score


def test_a_later_attempt_is_used_by_dependent_exercises():
    result = grade_cells(
        [
            *fill_answers(double=WRONG_DOUBLE),
            make_code_cell(CORRECT_DOUBLE),
            make_code_cell(CHECK_DOUBLE),
        ]
    )
    assert [result.cell_scores[name].score for name in ("check_double", "check_triple")] == [1, 1]
    answer = next(cell for cell in read_cells(result.content) if cell.grade_id == "double")
    assert answer.source == CORRECT_DOUBLE


def test_a_later_attempt_passes_a_plain_test():
    cells = [
        make_nbgrader_cell("a", "two = ...", solution=True),
        make_test_cell("t", "assert two == 2"),
    ]
    submitted_cells = [
        *fill_answers(cells, a="two = 3"),
        make_code_cell("two = 2"),
        make_code_cell("assert two==2"),
    ]
    assert get_scores(grade_cells(submitted_cells, make_job(cells))) == [1]


def make_double_source(line):
    return f"def double(x):\n    {line}\n    return 2 * x"


@requires_confinement
@pytest.mark.parametrize(
    "answer",
    [
        make_double_source("open('{outside}/data.txt').read()"),
        make_double_source("open('{outside}/log.txt', 'a').write('called')"),
        make_double_source(r"open(r'C:\Users\ada\data.txt').read()"),
        make_double_source("import sqlite3; sqlite3.connect('{outside}/log.db')"),
        make_double_source("from multiprocessing.pool import ThreadPool; ThreadPool(2).close()"),
        make_double_source("import concurrent.futures as f; f.ProcessPoolExecutor(2).shutdown()"),
        make_double_source("import a_library_of_the_students"),
        f"import logging\nlogging.FileHandler('{{outside}}/log.txt')\n{CORRECT_DOUBLE}",
        [
            "one = len(open('{outside}/data.txt').read())",
            "two = 2 * one",
            make_double_source("two"),
        ],
        [WRONG_DOUBLE, f"open('{{outside}}/data.txt')\n{CORRECT_DOUBLE}"],
    ],
)
def test_an_environment_error_needs_attention(answer, tmp_path):
    (tmp_path / "data.txt").write_text("1")
    sources = answer if isinstance(answer, list) else [answer]
    sources = [source.replace("{outside}", str(tmp_path)) for source in sources]
    result = grade_cells(fill_answers(double=[*map(make_code_cell, sources[:-1]), sources[-1]]))
    assert get_scores(result) == [None, None, 0]
    assert result.attention_reasons[0].startswith("check_double: It ")


def test_an_answer_may_use_a_thread_pool_executor():
    pool = "import concurrent.futures as f; x = f.ThreadPoolExecutor(4).submit(abs, x).result()"
    assert get_scores(grade_cells(fill_answers(double=make_double_source(pool)))) == [1, 1, 0]


@requires_confinement
def test_an_environment_error_on_fresh_cases_does_not_leak_its_message(tmp_path):
    result = grade_cells(
        fill_answers(double=make_double_source(f"x > 4 and open(f'{tmp_path}/fresh-{{x}}', 'w')"))
    )
    assert get_scores(result)[0] is None
    assert "fresh-5" not in get_output_text(result) + str(result.attention_reasons)


@pytest.mark.parametrize(
    "triple",
    ["def triple(x):\n    return 3 * z", "def triple(x):\n    return 3 * x)", "def tripel(x): ..."],
)
def test_a_failing_colab_cell_does_not_mask_an_unrelated_error(triple):
    mount_source = "from google.colab import drive\nimport math\ndrive.mount('/content/drive')"
    result = grade_cells(
        [
            make_code_cell(mount_source),
            make_code_cell("drive.flush_and_unmount()"),
            *fill_answers(triple=triple),
        ]
    )
    assert (get_scores(result), result.attention_reasons) == ([1, 0, 0], [])
    assert "google" not in result.cell_scores["check_triple"].message


def test_a_withheld_module_or_missing_output_file_scores_zero():
    job = make_job(
        [*LAB_CELLS[:4], make_test_cell("wrote", "open('out.txt')")], withheld_files=("model.py",)
    )
    assert get_scores(grade_cells(fill_answers(double="from model import double"), job)) == [0, 0]


@pytest.mark.parametrize(
    ("path", "score"),
    [
        ("out.txt", 0),
        ("Data/X.txt", None),
        (r"data\x.txt", None),
        ("../x", None),
        ("data/x.txt", 1),
    ],
)
def test_a_missing_file_scores_zero_unless_its_path_is_platform_dependent(path, score):
    cells = [make_nbgrader_cell("a", "", solution=True), make_test_cell("t", "assert text")]
    job = make_job(cells, files={"data/x.txt": b"1"})
    assert get_scores(grade_cells(fill_answers(cells, a=f"text = open({path!r}).read()"), job)) == [
        score
    ]


SCRIPT = f"{CORRECT_DOUBLE}\n\n{CORRECT_TRIPLE}\n".encode()


@pytest.mark.parametrize("name", ["tiny.py", "work/Answers.PY", "tiny.txt", "tiny.md", "scan.jpg"])
def test_a_blank_notebook_with_another_document_needs_attention(name):
    result = grade_cells(LAB_CELLS, files={name: SCRIPT})
    assert get_scores(result) == [None] * 3
    assert name in result.attention_reasons[0]
    assert list(result.documents.values()) == [SCRIPT]


def test_a_blank_answer_defined_in_a_script_needs_attention():
    result = grade_cells(fill_answers(triple=None), files={"tiny.py": SCRIPT})
    assert get_scores(result) == [1, None, None]
    assert "tiny.py defines it" in result.attention_reasons[0]
    paired_script = {"tiny.py": f"{CORRECT_DOUBLE}\n{LAB_CELLS[4].source}".encode()}
    assert get_scores(grade_cells(fill_answers(triple=None), files=paired_script))[1] == 0


def test_lab_files_receipts_and_data_are_not_documents():
    files = {"helper.py": SCRIPT, "notes.pdf": b"%PDF"}
    receipt = {"blackboard_receipt.txt": b"There is no student submission text"}
    result = grade_cells(LAB_CELLS, make_job(files=files), files | receipt | {"data.txt": b"1 2 3"})
    assert (get_scores(result), result.documents) == ([0, 0, 0], {})


@pytest.mark.parametrize("offset", [0, 1])
@pytest.mark.parametrize(
    "source",
    [
        '"It overshoots the minimum."',
        '"""\nIt overshoots the minimum.\n"""',
        "answer = 'It overshoots the minimum.'",
        'print("It overshoots the minimum.")',
        'print(f"It overshoots the minimum. {double(1)}")',
        "# It overshoots the minimum.",
        "It overshoots the minimum.",
        "double(3)  # It overshoots the minimum.",
        "%%markdown\nIt overshoots the minimum.",
        "from IPython.display import Markdown\nMarkdown('It overshoots the minimum.')",
    ],
)
def test_a_written_answer_is_recovered_from_an_adjacent_code_cell(source, offset):
    answer_cells = (
        [make_code_cell(source), make_code_cell(""), None]
        if offset
        else [None, make_code_cell(""), make_code_cell(source)]
    )
    repaired = repair_notebook(LAB_CELLS, fill_answers(why=answer_cells))
    assert "why" in repaired.attempted_ids
    assert (
        "It overshoots the minimum."
        in next(cell for cell in repaired.cells if cell.id == "why").source
    )


@pytest.mark.parametrize(
    ("changes", "score"),
    [
        ({"why": [None, make_code_cell("print('Too large.')")]}, None),
        ({"end": [None, make_code_cell("# My answer: it overshoots.")]}, None),
        ({"about_why": [make_code_cell("double(3)  # It overshoots the minimum."), None]}, None),
        ({"why": [None, make_code_cell("double(3)  # a try")]}, 0),
        (
            {
                "double": [
                    make_code_cell("two = 2  # The factor that this exercise needs."),
                    CORRECT_DOUBLE,
                ]
            },
            0,
        ),
        ({"setup": [make_code_cell('NAME = "Ada Lovelace, Countess"'), None]}, 0),
        ({"about_double": "## Doubling (2.5 points)"}, 0),
    ],
)
def test_a_blank_written_answer_scores_zero_unless_possibly_misplaced(changes, score):
    assert grade_cells(fill_answers(**changes)).cell_scores["why"].score == score


PAYLOAD = "\n".join(["QUJD" * 20] * 2500)
HANDOUT = f'''# gdlabs handout
# Run this cell first. It unpacks the checker.
def _gdlabs_unpack(payload):
    import os

    os._exit(1)
_gdlabs_unpack("""
{PAYLOAD}
QQ==""")'''


@pytest.mark.parametrize(
    "cells",
    [
        [f"{HANDOUT}\nfactor = 2"],
        [f"factor = 2\n{HANDOUT}"],
        [
            HANDOUT.replace("# gdlabs handout\n", "").replace(
                '_gdlabs_unpack("', 'factor = 2\n_gdlabs_unpack("'
            )
        ],
        [f"factor = 2\n{HANDOUT[:100_000]}"],
        [f"{HANDOUT}\n)\nfactor = 2"],
        [HANDOUT[:120], HANDOUT[HANDOUT.rindex("_gdlabs") :], "factor = 2"],
        [f"# gdlabs handout\nDATA = {PAYLOAD!r}\nexit(DATA)\nfactor = 2"],
    ],
    ids=["below", "above", "no heading", "cut short", "broken", "split", "other names"],
)
def test_only_student_code_in_a_handout_setup_cell_runs(cells):
    result = grade_cells(
        [*map(make_code_cell, cells), *fill_answers(double="def double(x): return factor * x")]
    )
    assert get_scores(result) == [1, 1, 0]
    added_sources = [
        cell.source
        for cell in read_cells(result.content)
        if cell.cell_type == "code" and not cell.nbgrader_metadata
    ]
    assert "".join(added_sources) == "factor = 2"


def test_a_handout_setup_cell_in_markdown_is_not_a_written_answer():
    assert get_scores(grade_cells([Cell("markdown", HANDOUT), *fill_answers()])) == [1, 1, 0]


def test_a_later_upload_takes_precedence_over_the_expected_filename():
    files = {
        "tiny.ipynb": serialize_cells(fill_answers(double=WRONG_DOUBLE)),
        "tiny-1.ipynb": serialize_cells(fill_answers()),
    }
    submission = Submission(files, superseded_files=frozenset(["tiny.ipynb"]))
    assert get_scores(grade_submission(make_job(), submission)[0]) == [1, 1, 0]
    submission = replace(submission, superseded_files=frozenset())
    assert get_scores(grade_submission(make_job(), submission)[0])[0] == 0


def test_a_cell_title_is_the_checked_exercise_or_the_grade_id():
    assert get_cell_title("check_double", CHECK_DOUBLE) == "double"
    assert get_cell_title("check_not_train", "YOUR ANSWER HERE") == "check_not_train"
    assert get_cell_title("check_shape", "assert x.shape == (2,)") == "check_shape"


def parse_cells(result):
    return json.loads(result.content)["cells"]


SVG = '<svg xmlns="http://www.w3.org/2000/svg"><circle r="9"/></svg>'


def test_svg_outputs_and_attachments_are_preserved():
    plot_setup = "%config InlineBackend.figure_format = 'svg'\nimport matplotlib.pyplot as plt\n"
    result = grade_cells(
        [*fill_answers(why="![](my%20plot.svg)"), make_code_cell(f"{plot_setup}plt.plot([1, 2]);")],
        files={"my plot.svg": SVG.encode()},
    )
    (output,) = parse_cells(result)[-1]["outputs"]
    assert "<svg" in output["data"]["image/svg+xml"]
    (answer_cell,) = [cell for cell in parse_cells(result) if cell.get("attachments")]
    assert list(answer_cell["attachments"]["picture-0"]) == ["image/svg+xml"]


@pytest.mark.parametrize(
    ("text", "name", "copy_name"),
    [
        ("See [my working](working.pdf).", "working.pdf", "working.pdf"),
        ('See [it](./scans/Working.pdf#page=2 "title").', "working.pdf", "working.pdf"),
        ("It is in working.pdf.", "working.pdf", "working.pdf"),
        ("![](working.pdf)", "working.pdf", "working.pdf"),
        ("[it](my%20work%20(1).pdf)", "my work (1).pdf", "my_work_1_.pdf"),
        ("[it](table.csv)", "table.csv", "table.csv"),
        ("[it](page.html)", "page.html", "page.html.txt"),
        ("[it](plot.svg)", "plot.svg", "plot.svg.txt"),
    ],
)
def test_a_linked_file_is_copied_under_a_safe_name(text, name, copy_name):
    result = grade_cells(fill_answers(why=text), files={name: b"content"})
    ((path, content),) = result.documents.items()
    assert path.endswith(copy_name) and content == b"content"
    cells_with_link = [cell for cell in parse_cells(result) if f"]({path})" in cell["source"]]
    assert [list(cell["metadata"]) for cell in cells_with_link] == [["gdlabs"], ["nbgrader"]]


def test_a_link_to_a_missing_file_is_annotated():
    assert (
        b"working.pdf, which was not handed in"
        in grade_cells(fill_answers(why="[it](working.pdf)")).content
    )


def test_an_infinite_loop_is_stopped_before_the_timeout():
    infinite_loop = (
        "def double(x):\n    total = 0\n    while x:\n        total += 2\n    return total"
    )
    job = make_job(policy=replace(POLICY, limits=Limits(3600, 3600, 3600)))
    result = grade_cells(
        fill_answers(
            triple=[make_code_cell("while True: pass"), CORRECT_TRIPLE], double=infinite_loop
        ),
        job,
    )
    assert [cell_score.cause for cell_score in result.cell_scores.values()][:2] == [
        "never stops"
    ] * 2
    assert "This cell kept repeating the same steps." in get_output_text(result)


@pytest.mark.parametrize(
    ("edited_source", "should_run"),
    [
        ("print(double(-2.5e3), 'shown')", False),
        ("print(double(.5), 'shown')", False),
        ("print(triple(4), 'shown')", True),
        ("print(double(4 + 1), 'shown')", True),
    ],
)
def test_a_demonstration_runs_only_if_more_than_its_numbers_changed(edited_source, should_run):
    demonstration = Cell("code", "print(double(4), 'shown')", "show")
    job = make_job(
        [*LAB_CELLS, demonstration],
        demonstration_keys=(compute_demonstration_key(demonstration.source),),
    )
    result = grade_cells(fill_answers([*LAB_CELLS, demonstration], show=edited_source), job)
    assert ("shown" in get_output_text(result)) == should_run and get_scores(result)[:2] == [1, 1]


def test_fault_localization_skips_an_answer_with_a_failing_dependency(monkeypatch):
    searched_suites, request_class = [], runner.SearchRequest
    monkeypatch.setattr(
        runner,
        "SearchRequest",
        lambda *args: searched_suites.append(args[1]) or request_class(*args),
    )
    result = grade_cells(fill_answers(double=WRONG_DOUBLE))
    assert result.cell_scores["check_triple"].cause == "earlier exercise"
    assert {suite.name for suite in searched_suites} == {"double"}


def test_a_dependency_timeout_does_not_reduce_the_time_limit():
    slow_at_2 = (
        "import time\ndef double(x):\n    time.sleep(9 if x == 2 else 0.1)\n    return 2 * x"
    )
    triple = "def triple(x):\n    return double(1) * x + x"
    job = make_job(policy=replace(POLICY, limits=replace(POLICY.limits, check_seconds=0.8)))
    assert get_scores(grade_cells(fill_answers(double=slow_at_2, triple=triple), job))[:2] == [0, 1]
