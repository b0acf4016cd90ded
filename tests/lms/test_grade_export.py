"""Tests of `gdlabs export`, on a small class that is graded once."""

import csv
import shutil

import pytest
from support.courses import LAB, QUESTION, open_gradebook, set_manual_score
from support.lms_downloads import (
    CORRECT_NOTEBOOK,
    MARKUP,
    PARTIAL_NOTEBOOK,
    STUDENT_IDS,
    WORKSHEET_HEADER,
    collect_download,
    export_rows,
    format_csv,
    make_blackboard_rows,
    make_brightspace_rows,
    make_moodle_path,
    make_worksheet_row,
    read_csv_rows,
    run_gdlabs,
    write_grade_file,
)

from autograder.utils.errors import UserError

CANVAS_COLUMN = f"{LAB} (77)"
FRENCH_HEADER = ["Identifiant", "Nom complet", "Adresse de courriel", "Statut", "Note"]
FRENCH_HEADER += ["Note maximale", "La note peut être modifiée", "Dernière modification (travail)"]
FRENCH_HEADER += ["Dernière modification (note)", "Commentaires"]


def make_canvas_table(grades=5 * ("",), column=CANVAS_COLUMN, points="12.00"):
    return [
        ["Student", "ID", "SIS Login ID", "Section", "Quiz (5)", column, "Current Score"],
        ["", "", "", "", "", "Manual Posting", ""],
        ["    Points Possible", "", "", "", "5.00", points, "(read only)"],
        *(
            [f"Núñez’, {name}", number, f"00{name}", "=A1", "4.50", grade, "90.00"]
            for number, (name, grade) in enumerate(zip(STUDENT_IDS, grades, strict=True), 1)
        ),
    ]


def make_moodle_table(grades=5 * ("",), points="12.00", headings=WORKSHEET_HEADER[:-1]):
    rows = enumerate(zip(STUDENT_IDS, grades, strict=True), 1)
    participants = [
        make_worksheet_row(i, f"{name} Núñez", f"{name.upper()}@x.edu", "-", grade, points)
        for i, (name, grade) in rows
    ]
    return [row[: len(headings)] for row in (headings, *participants)]


def make_blackboard_table(grades=5 * ("",), **column):
    return make_blackboard_rows(
        *((name, name, "Núñez", grade) for name, grade in zip(STUDENT_IDS, grades, strict=True)),
        **column,
    )


def make_brightspace_table(grades=5 * ("",), **column):
    return make_brightspace_rows(
        *((name, name, "Núñez", grade) for name, grade in zip(STUDENT_IDS, grades, strict=True)),
        **column,
    )


def test_export_has_scores_only_for_graded_submissions(root):
    rows = export_rows(root)
    assert [(row["status"], row["raw_score"], row["score"]) for row in rows.values()] == [
        ("graded", "10", "10"),
        ("graded", "8", "8"),
        ("to mark", "", ""),
        ("needs attention", "", ""),
        ("missing", "", ""),
    ]
    assert [row["compute_cost"] for row in rows.values()] == ["2", "2", "0", "", ""]
    assert (rows["bob"]["last_name"], rows["cy"]["last_name"]) == ("'=1+1", f"Doe, {MARKUP}")


ENCODERS = {
    "clean": lambda rows: format_csv(rows).encode(),
    "bom and crlf": lambda rows: format_csv(rows, lineterminator="\r\n").encode("utf-8-sig"),
    "german excel": lambda rows: format_csv(
        [
            [cell.replace(".", ",") if cell[-1:].isdigit() else cell for cell in map(str, row)]
            for row in rows
        ],
        ";",
    ).encode("cp1252"),
    "unicode text": lambda rows: format_csv(rows, "\t").encode("utf-16"),
    "all quoted": lambda rows: format_csv(rows, quoting=csv.QUOTE_ALL).encode(),
    "title and blank rows": lambda rows: format_csv(
        [["Grades, autumn"], [], rows[0], [""] * 7, *rows[1:], []]
    ).encode(),
    "upper case": lambda rows: format_csv([[cell.upper() for cell in rows[0]], *rows[1:]]).encode(),
}


@pytest.mark.parametrize(
    "make_table",
    [make_canvas_table, make_moodle_table, make_blackboard_table, make_brightspace_table],
)
def test_export_preserves_file_format_and_changes_only_grades(root, make_table):
    option = f"--{make_table.__name__.split('_')[1]}"
    set_manual_score(root, "cy", 1.5)
    for name, encode in ENCODERS.items():
        run_gdlabs(root, "export", option, write_grade_file(root, encode(make_table())))
        assert (root / "grades.csv").read_bytes() == encode(
            make_table(["10", "8", "9.5", "", ""])
        ), name


def test_localized_moodle_worksheet_is_updated(root):
    run_gdlabs(
        root,
        "export",
        "--moodle",
        write_grade_file(root, make_moodle_table(points="20,00", headings=FRENCH_HEADER)),
    )
    assert [row["Note"] for row in read_csv_rows(root)] == ["16,67", "13,33", "", "", ""]


def test_excused_cells_are_kept_and_overwritten_grades_are_reported(root):
    output = run_gdlabs(
        root,
        "export",
        "--canvas",
        write_grade_file(root, make_canvas_table(["EX", "3", "7", "", ""])),
    )
    assert [row[CANVAS_COLUMN] for row in read_csv_rows(root)][2:] == ["EX", "8", "7", "", ""]
    assert "ann: the file says EX" in output and "bob: 3 is now 8" in output and "7 stays" in output


def test_unchanged_grade_file_prints_no_upload_instructions(root):
    output = run_gdlabs(
        root,
        "export",
        "--canvas",
        write_grade_file(root, make_canvas_table(["10.00", "8", "", "", ""])),
    )
    assert "nothing to upload" in output and "Grades > Import" not in output


@pytest.mark.long
def test_moodle_group_grade_is_written_for_each_member(course):
    participants = [("Alex Kim", "Owls"), ("Jo Roe", "Red"), ("Al Poe", "Red"), ("Di Lee", "Idle")]
    rows = [
        [*make_worksheet_row(number, name, f"{number}@x.edu"), group]
        for number, (name, group) in enumerate(participants, 1)
    ]
    worksheet = write_grade_file(course, [[*WORKSHEET_HEADER, "Group"], *rows])
    files = {
        make_moodle_path("Red", 1): CORRECT_NOTEBOOK,
        make_moodle_path("Owls", 4): PARTIAL_NOTEBOOK,
    }
    collect_download(course, files, "--moodle", worksheet)
    run_gdlabs(course, "grade", LAB, "--jobs", 1)
    assert "3 of 3 filled in" in run_gdlabs(course, "export", "--moodle", worksheet)
    assert [row["Grade"] for row in read_csv_rows(course)] == ["8", "10", "10", ""]


@pytest.mark.long
def test_moodle_namesakes_in_different_labs_get_separate_grades(course):
    shutil.copytree(course / "source" / LAB, course / "source" / "another_lab")
    collect_download(
        course, {make_moodle_path("Alex Kim", 1): b"the first Alex"}, lab="another_lab"
    )
    collect_download(course, {make_moodle_path("Alex Kim", 12): PARTIAL_NOTEBOOK})
    run_gdlabs(course, "grade", LAB, "--jobs", 1)
    rows = [make_worksheet_row(number, "Alex Kim", f"{number}@x.edu") for number in (11, 12)]
    run_gdlabs(
        course,
        "export",
        "--moodle",
        write_grade_file(course, [WORKSHEET_HEADER, *rows]),
        "--lab",
        LAB,
    )
    assert [row["Grade"] for row in read_csv_rows(course)] == ["", "8"]


def test_ambiguous_row_matches_are_skipped_and_reported(root):
    output = run_gdlabs(
        root,
        "export",
        "--canvas",
        write_grade_file(root, [*make_canvas_table(), make_canvas_table()[3]]),
    )
    assert "ann: matches rows 4, 9." in output
    assert [row[CANVAS_COLUMN] for row in read_csv_rows(root)][2:] == ["", "8", "", "", "", ""]
    with open_gradebook(root) as gradebook:
        gradebook.update_or_create_student("bob", lms_user_id="1")
    assert "as another student does" in run_gdlabs(
        root, "export", "--canvas", write_grade_file(root, make_canvas_table())
    )
    assert not any(row[CANVAS_COLUMN] for row in read_csv_rows(root)[2:])


def test_canvas_column_is_added_or_requires_confirmation(root):
    run_gdlabs(
        root, "export", "--canvas", write_grade_file(root, make_canvas_table(column="Essay (77)"))
    )
    assert [row[LAB] for row in read_csv_rows(root)] == ["", "12", "10", "8", "", "", ""]
    for title in ("Linear regression quiz", "Lab 2"):
        path = write_grade_file(root, make_canvas_table(column=f"{title} (77)"))
        with pytest.raises(UserError, match="--column TITLE"):
            run_gdlabs(root, "export", "--canvas", path)
    run_gdlabs(root, "export", "--canvas", path, "--lab", LAB, "--column", "lab 2")
    assert read_csv_rows(root)[2]["Lab 2 (77)"] == "10"
    for column in ("Lab 2 (77)", CANVAS_COLUMN):  # The stored title applies while the file has it.
        run_gdlabs(
            root, "export", "--canvas", write_grade_file(root, make_canvas_table(column=column))
        )
        assert read_csv_rows(root)[2][column] == "10"


@pytest.mark.parametrize("column", ["Lab 2: Fitting a line (77)", "Linear Regression （77）"])
def test_canvas_title_and_maximum_variants_are_parsed(root, column):
    rows = make_canvas_table(column=column, points="2.4E+01")
    rows[2][0] = "Mögliche Punkte"
    run_gdlabs(root, "export", "--canvas", write_grade_file(root, rows))
    assert [row[column] for row in read_csv_rows(root)][2:4] == ["20", "16"]


def test_invalid_export_options_and_files_are_rejected(root):
    (root / "grades.csv").write_text(format_csv(make_canvas_table()), encoding="utf-8")
    for options, message in [
        (["--canvas", "grades.csv"], "would overwrite"),
        (["--to", "gradebook.db"], "written as CSV"),
        (["--moodle", "grades.csv", "--to", "a.csv"], "lacks the headings"),
        (["--canvas", "none.csv"], "There is no file"),
    ]:
        with pytest.raises(UserError, match=message):
            run_gdlabs(root, "export", *options)
    for option, rows, message in [
        ("--canvas", make_canvas_table(points="1,000"), "unclear maximum"),
        (
            "--moodle",
            [WORKSHEET_HEADER, make_worksheet_row(9, "Zed", "z@x.edu")],
            "Nobody who submitted",
        ),
    ]:
        with pytest.raises(UserError, match=message):
            run_gdlabs(root, "export", option, write_grade_file(root, rows))


def test_course_without_submissions_exports_empty_table(course):
    assert export_rows(course) == {}


def test_lab_removed_from_source_is_still_exported(root):
    expected = export_rows(root)
    (root / "source" / LAB).rename(root / "archived_lab")
    run_gdlabs(root, "export")
    assert [row["score"] for row in read_csv_rows(root)] == ["10", "8", "", "", ""]
    assert export_rows(root) == expected
    run_gdlabs(root, "export", "--canvas", write_grade_file(root, make_canvas_table()))
    assert [row[CANVAS_COLUMN] for row in read_csv_rows(root)][2:4] == ["10", "8"]


@pytest.mark.parametrize(
    ("headings", "negative_value", "draft_status"),
    [
        (WORKSHEET_HEADER, "No", "Draft (not submitted) - Graded"),
        (FRENCH_HEADER, "Non", "Brouillon (non remis)"),
    ],
)
def test_locked_moodle_grades_and_drafts_are_skipped(root, headings, negative_value, draft_status):
    set_manual_score(root, "cy", 2)
    rows = make_moodle_table(headings=headings)
    rows[1][6], rows[2][3] = negative_value, draft_status
    output = run_gdlabs(root, "export", "--moodle", write_grade_file(root, rows))
    assert [row[headings[4]] for row in read_csv_rows(root)] == ["", "", "10", "", ""]
    assert "1 of 4 filled in" in output
    assert "ann: Moodle would skip it" in output and "bob: is a draft" in output


@pytest.mark.parametrize("headings", [WORKSHEET_HEADER, FRENCH_HEADER])
def test_existing_moodle_comments_are_preserved(root, headings):
    def read_comments():
        return [row[headings[-1]] for row in read_csv_rows(root)]

    instructor_comment = '<p>See me, "soon".</p>\n<p>[Really]</p>'
    rows = make_moodle_table(headings=headings)
    rows[2][-1] = rows[3][-1] = instructor_comment
    run_gdlabs(root, "export", "--moodle", write_grade_file(root, rows))
    ann_comment = f"[Autograder: 10 of 12 points. {QUESTION}: 0 of 2.]"
    bob_comment = f"[Autograder: 8 of 12 points. descend_until_flat: 0 of 2. {QUESTION}: 0 of 2.]"
    assert read_comments() == [
        ann_comment,
        f"{instructor_comment} {bob_comment}",
        instructor_comment,
        "",
        "",
    ]
    set_manual_score(root, "ann", 2)
    edited_content = (
        (root / "grades.csv")
        .read_bytes()
        .replace(ann_comment.encode(), f"Good. {ann_comment} Go on.".encode())
    )
    previous_comments = read_comments()
    run_gdlabs(root, "export", "--moodle", write_grade_file(root, edited_content))
    assert read_comments() == [
        "Good. [Autograder: 12 of 12 points.] Go on.",
        *previous_comments[1:],
    ]


def test_blackboard_placeholders_are_replaced_and_xls_format_is_preserved(root):
    column = "Lab 2: Fitting a line [Total Pts: 45 Score] |409581"
    rows = make_blackboard_table(
        ["Needs Grading", "Exempt", "Needs Grading", "", ""], column=column
    )
    path = root / "gc.xls"
    path.write_bytes(format_csv(rows, "\t", quoting=csv.QUOTE_ALL).encode("utf-16"))
    output = run_gdlabs(root, "export", "--blackboard", path, "--to", "up.xls")
    rows[1][5] = "37.5"
    assert (root / "up.xls").read_bytes() == format_csv(rows, "\t", quoting=csv.QUOTE_ALL).encode(
        "utf-16"
    )
    assert "bob: the file says Exempt" in output and "Work Offline" in output


def test_localized_blackboard_file_is_updated(root):
    rows = make_blackboard_table(column=f"{LAB} [Total de puntos: 24 Puntuación] |409581")
    rows = [row[:6] for row in rows]
    rows[0][:5] = "Apellidos", "Nombre", "Nombre de usuario", "ID de estudiante", "Último acceso"
    run_gdlabs(root, "export", "--blackboard", write_grade_file(root, rows))
    assert [row[rows[0][5]] for row in read_csv_rows(root)] == ["20", "16", "", "", ""]


def test_missing_blackboard_or_brightspace_column_is_an_error(root):
    for option, rows, message in [
        (
            "--blackboard",
            make_blackboard_table(column="Essay [Total Pts: 9 Score] |1"),
            "No column in",
        ),
        (
            "--blackboard",
            make_blackboard_table(column=f"{LAB} [Total Pts: 9 Letter] |1"),
            "display to Score",
        ),
        (
            "--brightspace",
            make_brightspace_table(column=f"{LAB} Text Grade <Text>"),
            "No column in",
        ),
        (
            "--brightspace",
            make_brightspace_table(column="Lab 2 Points Grade <Numeric>"),
            "--column TITLE",
        ),
        ("--brightspace", make_blackboard_table(), "lacks the headings"),
    ]:
        with pytest.raises(UserError, match=message):
            run_gdlabs(root, "export", option, write_grade_file(root, rows))


def test_brightspace_rows_match_by_name_only_if_unique(root):
    participants = [
        ("u1", "ann", "Núñez", ""),
        ("u2", "bob", "=1+1", ""),
        ("u3", "bob", "=1+1", ""),
    ]
    path = write_grade_file(root, make_brightspace_rows(*participants))
    assert "bob: shares a name" in run_gdlabs(root, "export", "--brightspace", path)
    assert [list(row.values())[5] for row in read_csv_rows(root)] == ["10", "", ""]
    with open_gradebook(root) as gradebook:
        gradebook.update_or_create_student("bob", lms_user_id="u3")
    run_gdlabs(root, "export", "--brightspace", path)
    assert [list(row.values())[5] for row in read_csv_rows(root)] == ["10", "", "8"]
