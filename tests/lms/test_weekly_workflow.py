"""End-to-end tests, from each LMS's download to the exported grades."""

from zipfile import ZipFile

import pytest
from support.courses import LAB, append_config, run_command, submit_notebook
from support.documentation import read_code_blocks, read_shell_commands
from support.lms_downloads import (
    CORRECT_NOTEBOOK,
    NOTEBOOK_NAME,
    PARTIAL_NOTEBOOK,
    PDF,
    WORKSHEET_HEADER,
    collect_download,
    export_rows,
    format_csv,
    make_blackboard_rows,
    make_brightspace_path,
    make_brightspace_rows,
    make_canvas_rows,
    make_moodle_path,
    make_worksheet_row,
    make_zip,
    read_csv_rows,
    read_tree,
    run_gdlabs,
    set_paris_timezone,
    write_grade_file,
)

pytestmark = pytest.mark.long


def grade_lab(root):
    run_gdlabs(root, "grade", LAB, "--jobs", 1)


def configure_deadline(root):
    set_paris_timezone(root)
    append_config(root, "c.LatePolicy.percent_per_day = 10")
    run_gdlabs(root, "due", LAB, "2025-10-10", "12:00")


def test_canvas_workflow_from_download_to_export(course):
    configure_deadline(course)
    collect_download(course, {f"kimalex_14_900_{NOTEBOOK_NAME}": PARTIAL_NOTEBOOK})
    files = {
        f"núñezjosé_11_501_{NOTEBOOK_NAME}": CORRECT_NOTEBOOK,
        "obriensmithpat_LATE_12_502_my_lab_2_final.ipynb": PARTIAL_NOTEBOOK,
        "van_der_bergjo_13_503_work.zip": make_zip({f"lab/{NOTEBOOK_NAME}": CORRECT_NOTEBOOK}),
        f"kimalex_14_950_{LAB}-1.ipynb": CORRECT_NOTEBOOK,
        f"kimalex_15_505_{NOTEBOOK_NAME}": PARTIAL_NOTEBOOK,
        "doejrjohn_16_506_lab.pdf": PDF,
        "李明_17_text.html": b"<p>It is on my laptop.</p>",
        f"dropout_18_508_{NOTEBOOK_NAME}": PARTIAL_NOTEBOOK,
        f"dropout_18_509_{LAB}-1.ipynb": CORRECT_NOTEBOOK,
        "my notes.docx": b"",
    }
    output = collect_download(course, files)
    assert "from Canvas: 7 new, 1 replaced." in output and "my notes.docx is not named" in output
    initial_tree = read_tree(course)
    assert "8 unchanged" in collect_download(course, files)
    assert read_tree(course) == initial_tree
    grade_lab(course)

    rows = export_rows(course)
    assert rows["obriensmithpat-12"]["late"] == "late, time unknown"
    assert rows["nunezjose-11"]["late"] == ""
    assert rows["dropout-18"]["score"] == "10"
    assert [rows[name]["status"] for name in ("doejrjohn-16", "student-17")] == 2 * [
        "needs attention"
    ]
    assert rows["student-17"]["last_name"] == "李明"
    column = "Lab 2: Linear regression (77)"
    users = ["Núñez, José", "O'Brien-Smith, Pat", "van_der_Berg, Jo", "Kim, Alex", "Kim, Alex"]
    users += ["Doe, Jr., John", "李, 明"]
    table = [["Student", "ID", "Section", column], ["    Points Possible", "", "", "12.00"]]
    table += [[name, i, "A", ""] for i, name in enumerate(users, 11)] + [["No, Show", 30, "A", ""]]
    output = run_gdlabs(course, "export", "--canvas", write_grade_file(course, table))
    assert [row[column] for row in read_csv_rows(course)] == [
        "12.00",
        "10",
        "8",
        "10",
        "10",
        "8",
        "",
        "",
        "",
    ]
    assert (
        "dropout-18: matches no row" in output and "obriensmithpat-12: late, time unknown" in output
    )

    # nbgrader's own command writes the same table, and honours its options.
    options = ("--to", "one.csv", "--student", "kimalex-15", "--assignment", LAB)
    run_command(course, "nbgrader", "export", *options)
    assert read_csv_rows(course, "one.csv") == [rows["kimalex-15"]]


def test_moodle_workflow_from_download_to_export(course):
    configure_deadline(course)
    on_time, late_time = "Friday, 10 October 2025, 11:59 AM", "Saturday, 11 October 2025, 12:01 PM"
    users = [
        make_worksheet_row(1, "José Núñez", "jn@x.edu", on_time, maximum="120.00"),
        make_worksheet_row(2, "Pat O'Brien-Smith, Jr.", "pat@x.edu", late_time, maximum="120.00"),
        make_worksheet_row(3, "Alex Kim", "ak1@x.edu", on_time, maximum="120.00"),
        make_worksheet_row(4, "Alex Kim", "ak2@x.edu", on_time, maximum="120.00"),
        make_worksheet_row(5, "Jo van_der_Berg", "jo@x.edu", on_time, maximum="120.00"),
        make_worksheet_row(6, "No Show", "no@x.edu", maximum="120.00"),
    ]
    worksheet = write_grade_file(course, [WORKSHEET_HEADER, *users])
    collect_download(course, {make_moodle_path("José Núñez", 1): PARTIAL_NOTEBOOK})
    files = {
        make_moodle_path("José Núñez", 1): CORRECT_NOTEBOOK,
        "Pat OBrien-Smith, Jr._2_assignsubmission_file_/my_lab (1).ipynb": CORRECT_NOTEBOOK,
        f"Alex Kim_3_assignsubmission_file_{NOTEBOOK_NAME}": CORRECT_NOTEBOOK,
        make_moodle_path("Alex Kim", 4): PARTIAL_NOTEBOOK,
        "Jo van der Berg_5_assignsubmission_onlinetext/onlinetext.html": b"<p>Sorry</p>",
        "scan_2025_10_01.pdf": PDF,
    }
    assert "scan_2025_10_01.pdf is not named" in collect_download(course, files, day=2)
    grade_lab(course)
    assert export_rows(course)["alex-kim-4"]["late"] == "may be late, time unknown"

    collect_download(course, files, "--moodle", worksheet, day=2)
    assert export_rows(course)["alex-kim-4"]["status"] == "not graded"
    grade_lab(course)
    output = run_gdlabs(course, "export", "--moodle", worksheet)
    assert [row["Grade"] for row in read_csv_rows(course)] == ["100", "80", "100", "80", "", ""]
    assert "scaled to the LMS's 120" in output and "jo-van-der-berg: needs attention" in output
    rows = export_rows(course)
    assert rows["pat-obrien-smith-jr"]["late"] == "1 d 1 min late"
    assert (rows["no-show"]["status"], rows["no-show"]["score"]) == ("missing", "")


def test_blackboard_workflow_from_download_to_export(course):
    configure_deadline(course)
    files = {"readme.md": b""}
    for user, name, time, content in [
        ("j_nunez", "José Núñez", "10-09-08-00-00", PARTIAL_NOTEBOOK),
        ("j_nunez", "José Núñez", "10-10-11-59-59", CORRECT_NOTEBOOK),
        ("pat.o-brien", "Pat O'Brien-Smith, Jr.", "10-10-12-00-01", CORRECT_NOTEBOOK),
        ("akim1", "Alex Kim", "10-10-08-00-00", CORRECT_NOTEBOOK),
        ("akim2", "Alex Kim", "10-10-08-00-00", PARTIAL_NOTEBOOK),
        ("texter", "Tex Ter", "10-10-08-00-00", None),
    ]:
        stem = f"Lab_2 - regression_{user}_attempt_2025-{time}"
        files[f"{stem}.txt"] = f"Name: {name} ({user})\r\nAssignment: Lab_2\r\n".encode()
        files |= {f"{stem}_{NOTEBOOK_NAME}": content} if content else {}
    assert "readme.md is not named" in collect_download(course, files)
    grade_lab(course)
    rows = export_rows(course)
    assert {name: row["score"] for name, row in rows.items()} == {
        "j_nunez": "10",
        "pat.o-brien": "9",
        "akim1": "10",
        "akim2": "8",
        "texter": "",
    }
    assert rows["j_nunez"]["timestamp"] == "2025-10-10 09:59:59"
    assert (rows["j_nunez"]["first_name"], rows["j_nunez"]["last_name"]) == ("José", "Núñez")
    assert PARTIAL_NOTEBOOK in read_tree(course / ".gdlabs" / "attempts").values()


def test_brightspace_workflow_from_download_to_export(course):
    configure_deadline(course)
    files = {
        f"11-700 - José Núñez - Oct 9, 2025 1022 AM/{NOTEBOOK_NAME}": PARTIAL_NOTEBOOK,
        f"11-700 - José Núñez - Oct 9, 2025 922 PM/{NOTEBOOK_NAME}": CORRECT_NOTEBOOK,
        "12-700 - O'Brien - Smith, Pat - Oct 10, 2025 1201 PM - lab_2 - final.ipynb": (
            CORRECT_NOTEBOOK
        ),
        f"13-700 - Alex Kim - Oct 10, 2025 1201 AM/{NOTEBOOK_NAME}": CORRECT_NOTEBOOK,
        f"14-700 - Alex Kim - 10 October, 2025 900 AM/{NOTEBOOK_NAME}": PARTIAL_NOTEBOOK,
        "15-700 - Jo van_der_Berg - Oct 1, 2025 900 AM/lab.pdf": PDF,
        "index.html": b"<html>",
        "stray.txt": b"",
    }
    output = collect_download(course, files)
    assert "stray.txt is not named" in output and "index.html" not in output
    grade_lab(course)
    rows = export_rows(course)
    assert {row["lms_user_id"]: row["score"] for row in rows.values()} == {
        "11": "10",
        "12": "9",
        "13": "10",
        "14": "8",
        "15": "",
    }
    assert rows["jose-nunez-11"]["timestamp"] == "2025-10-09 19:22:00"

    run_gdlabs(course, "feedback", LAB)
    with ZipFile(course / "returns" / f"{LAB}.zip") as archive:
        pages = {name[:2]: archive.read(name) for name in archive.namelist()}
    for row in (row for row in rows.values() if row["score"]):
        page = course / "feedback" / row["student_id"] / LAB / f"{LAB}.html"
        assert pages[row["lms_user_id"]] == page.read_bytes()
    users = [("jn", "José", "Núñez", ""), ("po", "Pat", "O'Brien-Smith", "")]
    users += [(user, "Alex", "Kim", "") for user in ("ak1", "ak2")]
    run_gdlabs(
        course, "export", "--brightspace", write_grade_file(course, make_brightspace_rows(*users))
    )
    assert [list(row.values())[5] for row in read_csv_rows(course)] == ["10", "9", "", ""]


def test_late_penalty_uses_exchange_timezone(course):
    append_config(course, "c.Grading.timezone = c.Exchange.timezone = 'America/Los_Angeles'")
    append_config(course, "c.LatePolicy.percent_per_day = 10")
    run_gdlabs(course, "due", LAB, "2025-01-10 12:00")
    for student, timezone in (("ann", "PST"), ("bob", "America/Los_Angeles")):
        submit_notebook(course, student, CORRECT_NOTEBOOK)
        submit_notebook(
            course, student, f"2025-01-10 12:01:00.000000 {timezone}".encode(), "timestamp.txt"
        )
    grade_lab(course)
    assert [row["score"] for row in export_rows(course).values()] == ["9", "9"]


@pytest.mark.parametrize(
    ("lms", "filename", "rows"),
    [
        ("canvas", f"doejane_1_9_{NOTEBOOK_NAME}", make_canvas_rows((1, "Doe, Jane", "jd", "A"))),
        (
            "moodle",
            make_moodle_path("Jane Doe", 1),
            [WORKSHEET_HEADER, make_worksheet_row(1, "Jane Doe", "j@x.edu")],
        ),
        (
            "blackboard",
            f"Lab_jd_attempt_2027-10-11-10-00-00_{NOTEBOOK_NAME}",
            make_blackboard_rows(("jd", "Jane", "Doe", "")),
        ),
        (
            "brightspace",
            make_brightspace_path("Jane Doe", 1),
            make_brightspace_rows(("jd", "Jane", "Doe", "")),
        ),
    ],
)
def test_documented_weekly_commands_succeed(course, lms, filename, rows):
    set_paris_timezone(course)
    (script,) = (block for block in read_code_blocks("lms.md", "sh") if f"--{lms}" in block)
    grade_file = course / script.split()[-1]
    grade_file.write_text(format_csv(rows))
    (course / "submissions.zip").write_bytes(make_zip({filename: CORRECT_NOTEBOOK}))
    run_gdlabs(course, "roster", grade_file)
    for arguments in [*read_shell_commands("scores.md"), *map(str.split, script.splitlines())]:
        if arguments[1] != "mark":  # It serves a page until it is stopped.
            run_gdlabs(course, *arguments[1:])
    assert "10" in read_csv_rows(course)[-1].values()
    assert (course / "returns" / f"{LAB}.zip").exists() == (lms != "blackboard")
