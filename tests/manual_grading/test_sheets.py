"""Test the export and import of marking sheets."""

import csv
import io
from zipfile import ZipFile

import pytest
from support.manual_grading_course import (
    ANSWERS,
    LAB,
    NO_RUBRIC_KEY,
    RUBRIC_KEY,
    format_csv,
    make_lab_cells,
    read_rows,
)
from typer.testing import CliRunner

from autograder.cli import app
from autograder.manual_grading.sheet_export import write_sheets
from autograder.manual_grading.sheet_import import import_sheets
from autograder.utils.errors import UserError

ANSWER_PREFIXES = {"ada": "it", "cyd": "the square", "dee": "'=cmd", "eve": "the derivative"}


@pytest.fixture
def rows(driver):
    """Return the first question's rows, keyed by a student who gave that answer."""
    (path,) = write_sheets(driver.course, LAB, 1).paths
    rows = read_rows(path)
    return {
        student: next(row for row in rows if row["answer"].lower().startswith(prefix))
        for student, prefix in ANSWER_PREFIXES.items()
    }


def test_export_splits_unmarked_answers_with_guide_and_no_names(driver):
    driver.save_mark("eve", item_numbers=[1])
    export = write_sheets(driver.course, LAB, 3)
    sheets = list(map(read_rows, export.paths))
    assert (list(map(len, sheets)), export.student_count) == ([1, 1, 2], 5)
    rows = [row for sheet in sheets for row in sheet]
    assert [row["question"] for row in rows] == ["why", "why", "why", "plain"]
    assert "convention" in rows[0]["guide"] and "A (1) You name the two." in rows[0]["rubric"]
    texts = [text for row in rows for column, text in row.items() if column != "id"]
    assert not any(name in text for name in ANSWERS for text in texts)
    assert not any(text.startswith(("=", "+", "-", "@")) for text in texts)
    assert len(write_sheets(driver.course, LAB, 50).paths) == 4


def test_export_backs_up_edited_sheets(driver, rows):
    assert write_sheets(driver.course, LAB, 1).backup_directory is None
    path = driver.root / "marking" / LAB / "sheet-1.csv"
    path.write_bytes(format_csv([rows["cyd"] | {"points": "1"}]).encode())
    backup_directory = write_sheets(driver.course, LAB, 2).backup_directory
    import_sheets(driver.course, LAB, [backup_directory / path.name])
    assert driver.load_scores() == {"cyd": 1}


@pytest.mark.parametrize(
    ("encoding", "points_text", "dialect", "preamble"),
    [
        ("utf-8-sig", "0.5", {}, ""),
        ("cp1252", "0,5", {"delimiter": ";"}, "Marks;;\r\n;;\r\n"),
        ("utf-16", " .50 ", {"delimiter": "\t"}, ""),
        ("utf-8", "0,5", {"quoting": csv.QUOTE_ALL, "lineterminator": "\n"}, ""),
    ],
)
def test_reordered_and_partly_filled_sheet_is_imported(
    driver, rows, encoding, points_text, dialect, preamble
):
    rows["ada"] |= {"items": "b", "comment": 'Très "bien";\nnow, go on.'}
    rows["cyd"] |= {"points": points_text}
    rows["eve"] |= {"items": "A, B", "points": "0"}
    sheet = (preamble + format_csv(list(rows.values())[::-1], **dialect)).encode(encoding)
    report = driver.import_sheets(sheet)
    assert (report.saved_count, report.unmarked_count, report.rejections) == (4, 1, [])
    assert driver.load_scores() == {"ada": 1, "bob": 1, "cyd": 0.5, "eve": 0}
    assert driver.load_results()["bob"].comment == rows["ada"]["comment"]
    assert [mark["item_numbers"] for mark in driver.get_marks("bob").values()] == [[2]]
    second_report = driver.import_sheets(sheet)
    assert (second_report.saved_count, second_report.unchanged_count, second_report.rejections) == (
        0,
        4,
        [],
    )


def test_import_writes_several_marks_per_student(driver):
    (path,) = write_sheets(driver.course, LAB, 1).paths
    sheet = [row | {"points": "2", "comment": row["question"]} for row in read_rows(path)]
    driver.import_sheets(sheet)
    results = [driver.load_results(key)["ada"] for key in (RUBRIC_KEY, NO_RUBRIC_KEY)]
    assert [(result.score, result.comment) for result in results] == [(2, "why"), (2, "plain")]


def test_all_worksheets_of_workbook_are_imported(driver, rows):
    def format_cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string" office:string-value="{value}"/>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    def format_table(*rows):
        row_contents = ("".join(map(format_cell, row)) for row in rows)
        body = "".join(f"<table:table-row>{content}</table:table-row>" for content in row_contents)
        return f'<table:table table:name="{rows[1][0]}">{body}</table:table>'

    tables = format_table(("id", "points", "comment"), (rows["cyd"]["id"], 1.5, "Très bien."))
    tables += format_table(("Points", "ID"), (2, rows["eve"]["id"]))
    with ZipFile(content := io.BytesIO(), "w") as workbook:
        workbook.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        workbook.writestr("META-INF/manifest.xml", "<manifest/>")
        workbook.writestr("content.xml", f"<office:spreadsheet>{tables}</office:spreadsheet>")
    with pytest.raises(UserError, match="cannot be read as a workbook"):
        driver.import_sheets(content.getvalue()[:100])
    assert driver.import_sheets(content.getvalue()).rejections == []
    assert driver.load_scores() == {"cyd": 1.5, "eve": 2}
    assert driver.load_results()["cyd"].comment == "Très bien."


def test_invalid_rows_are_rejected_and_valid_rows_imported(driver, rows):
    changes_by_reason = {
        "out of range": [{"points": "2.5"}, {"points": "-1"}, {"points": "45778"}],
        "not a number": [{"points": text} for text in ("1/2", "01. Mai", "nan", "0.1.5", "0 1")],
        "no item C; its letters are A, B": [{"items": "A C"}],
        "no points": [{"comment": "Hm."}],
        "for a formula": [{"points": "1", "comment": "#NAME?"}],
        "has the id": [{"points": "1", "id": "id-0"}],
        "columns sorted": [{"points": "1", "answer": rows["eve"]["answer"]}],
    }
    cases = [
        (reason, rows["cyd"] | change)
        for reason, changes in changes_by_reason.items()
        for change in changes
    ]
    report = driver.import_sheets([*(row for _, row in cases), rows["dee"] | {"points": "0"}])
    for number, ((reason, _), line) in enumerate(zip(cases, report.rejections, strict=True), 2):
        assert f"0.csv, row {number}: " in line and reason in line
    assert driver.load_scores() == {"dee": 0}


def test_conflicting_rows_are_rejected(driver, rows):
    driver.save_mark("bob", item_numbers=[1, 2])
    driver.save_mark("dee", item_numbers=[1], comment="Mine.")
    first_sheet = [row | {"points": "1"} for row in rows.values()]
    first_sheet[2]["comment"] = "Theirs."
    report = driver.import_sheets(
        first_sheet, [rows["cyd"] | {"points": "2"}, rows["eve"] | {"items": "A"}]
    )
    assert driver.load_scores() == {"ada": 1, "bob": 2, "dee": 1, "eve": 1}
    assert driver.load_results()["dee"].comment == "Mine.\nTheirs."
    assert len(report.rejections) == 3 and all("in conflict" in line for line in report.rejections)
    assert "with 2 in the gradebook (for 1 of its 2 students)" in " ".join(report.rejections)


@pytest.mark.long
def test_row_for_changed_submission_is_rejected(driver, rows):
    sheet = [row | {"points": "2"} for row in rows.values()]
    driver.submit_notebook("bob", make_lab_cells("Something else."))
    driver.submit_notebook("dee", make_lab_cells(ANSWERS["dee"], second_answer="Only this is new."))
    driver.grade_submissions()
    driver.submit_notebook("cyd", make_lab_cells("Not graded yet."))
    report = driver.import_sheets(sheet)
    assert driver.load_scores(RUBRIC_KEY) == {"ada": 2, "dee": 2, "eve": 2}
    assert "dee" not in driver.load_scores(NO_RUBRIC_KEY)
    assert len(report.rejections) == 2 and all("has changed" in line for line in report.rejections)
    driver.set_points(4)
    driver.grade_submissions()
    assert all("now out of 4, not 2" in line for line in driver.import_sheets(sheet).rejections)
    assert driver.load_scores() == {}


def test_mark_command_exports_and_imports_sheets(driver, monkeypatch):
    def run_mark_command(*arguments):
        return CliRunner().invoke(app, ["mark", LAB, *arguments], catch_exceptions=False).output

    monkeypatch.chdir(driver.root)
    assert "To mark: 6. Different answers among them: 5." in run_mark_command("--sheets", "2")
    paths = sorted(driver.root.glob(f"marking/{LAB}/*.csv"))
    for path in paths:
        path.write_bytes(format_csv([row | {"points": "3"} for row in read_rows(path)]).encode())
    output = run_mark_command("--import", *map(str, paths))
    assert "Marks entered: 1." in output and output.count("out of range") == 4
    assert driver.load_scores(NO_RUBRIC_KEY)["ada"] == 3
    with pytest.raises(UserError, match="--import FILE"):
        run_mark_command(str(paths[0]))


def test_unrecognized_file_aborts_whole_import(driver, rows):
    with pytest.raises(UserError, match="lacks the headings"):
        driver.import_sheets([rows["cyd"] | {"points": "1"}], b"name,grade\nada,1\n")
    assert driver.load_scores() == {}
