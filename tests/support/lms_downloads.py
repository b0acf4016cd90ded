"""Builders of each LMS's downloads and grade files, and helpers that run commands in-process."""

import csv
import io
import json
import zipfile
from contextlib import chdir

from typer.testing import CliRunner

from autograder.cli import app
from support.courses import LAB, append_config, make_solved_notebook, open_gradebook

CORRECT_NOTEBOOK = json.dumps(
    make_solved_notebook()
).encode()  # 10 of 12: the written question is blank.
PARTIAL_NOTEBOOK = json.dumps(make_solved_notebook(descend_until_flat=None)).encode()  # 8 of 12.
PDF = b"%PDF-1.7 my notebook"
NOTEBOOK_NAME = f"{LAB}.ipynb"
MARKUP = "<img src=x onerror=alert(1)>"
STUDENT_IDS = ["ann", "bob", "cy", "dee", "eve"]  # 10, 8, to mark, needs attention, missing.
WORKSHEET_HEADER = [
    *("Identifier", "Full name", "Email address", "Status", "Grade", "Maximum Grade"),
    *("Grade can be changed", "Last modified (submission)", "Last modified (grade)"),
    "Feedback comments",
]


def run_gdlabs(root, *arguments):
    with chdir(root):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def set_paris_timezone(root):
    append_config(root, 'c.Grading.timezone = "Europe/Paris"')


def make_zip(files, day=1):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            info = zipfile.ZipInfo(name, (2025, 10, day, 0, 0, 0))
            archive.writestr(info, data, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def collect_download(root, files, *options, day=1, lab=LAB):
    path = root.parent / "download.zip"
    path.write_bytes(make_zip(files, day))
    return run_gdlabs(root, "collect", lab, path, *options)


def read_tree(directory):
    files = (path for path in directory.rglob("*") if path.is_file())
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in files}


def read_submitted_files(root, student, lab=LAB):
    """Return the submission's files that the grader reads, by relative path."""
    files = read_tree(root / "submitted" / student / lab)
    return {name: content for name, content in files.items() if not name.startswith(".")}


def list_submitters(root, lab=LAB):
    return sorted(path.parent.name for path in root.glob(f"submitted/*/{lab}"))


def load_student_details(root):
    """Return each student's first name, last name and email, by student id."""
    with open_gradebook(root) as gradebook:
        return {
            student.id: (student.first_name, student.last_name, student.email)
            for student in gradebook.students
        }


def format_csv(rows, separator=",", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **{"lineterminator": "\n"} | options).writerows(rows)
    return text.getvalue()


def write_grade_file(root, rows):
    path = root.parent / "from the lms.csv"
    path.write_bytes(rows if isinstance(rows, bytes) else format_csv(rows).encode())
    return path


def make_worksheet_row(number, name, email, time="-", grade="", maximum="12.00"):
    return [f"Participant {number}", name, email, "Submitted", grade, maximum, "Yes", time, "-", ""]


def make_moodle_path(name, number):
    return f"{name}_{number}_assignsubmission_file/{NOTEBOOK_NAME}"


def read_csv_rows(root, name="grades.csv"):
    with (root / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def export_rows(root):
    run_gdlabs(root, "export", "--lab", LAB)
    return {row["student_id"]: row for row in read_csv_rows(root)}


def make_canvas_rows(*users):
    """Return a Canvas export. Each of `users` is (id, name like `Doe, Jane`, login, section)."""
    rows = [[name, number, "", login, section, ""] for number, name, login, section in users]
    headings = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", f"{LAB} (77)"]
    return [headings, ["    Points Possible", "", "", "", "", "12.00"], *rows]


def make_blackboard_rows(*users, column=f"{LAB} [Total Pts: 12 Score] |409581"):
    """Return a Blackboard file. Each of `users` is (username, first name, last name, grade)."""
    headings = ["Last Name", "First Name", "Username", "Student ID", "Child Course ID"]
    rows = [
        [last_name, first_name, user, "", "A", grade, "0"]
        for user, first_name, last_name, grade in users
    ]
    return [[*headings, column, "Linear Regression [Total Pts: up to 12 Score] |7"], *rows]


def make_brightspace_rows(*users, column=f"{LAB} Points Grade <Numeric MaxPoints:12 Weight:5>"):
    """Return a Brightspace file. Each of `users` is (username, first name, last name, grade)."""
    headings = ["OrgDefinedId", "Username", "Last Name", "First Name", "Sections", column]
    rows = [
        [f"#S{user}", f"#{user}", last_name, first_name, "A", grade, "#"]
        for user, first_name, last_name, grade in users
    ]
    return [[*headings, "End-of-Line Indicator"], *rows]


def make_brightspace_path(name, number):
    return f"{number}-700 - {name} - Oct 1, 2025 900 AM/{NOTEBOOK_NAME}"
