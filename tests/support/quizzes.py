"""Read a course's quiz key, and answer its sheets."""

import csv
from collections import defaultdict

from support.courses import LAB
from support.lms_downloads import run_gdlabs


def read_key(root, lab=LAB):
    """Return each student's code followed by their correct letters, as key.csv has them."""
    rows = defaultdict(list)
    with (root / "quizzes" / lab / "key.csv").open(encoding="utf-8-sig", newline="") as file:
        for row in csv.DictReader(file):
            rows[row["student"]] = (rows[row["student"]] or [row["code"]]) + [row["answer"]]
    return dict(rows)


def get_wrong_letter(letter):
    return "B" if letter == "A" else "A"


def import_rows(root, *rows, lab=LAB):
    """Import a file of `rows`, and return the command's output."""
    lines = ["code,1,2,3,4,5", *map(",".join, rows)]
    (root / "typed.csv").write_text("\n".join(lines), encoding="utf-8")
    return run_gdlabs(root, "quiz", lab, "--import", "typed.csv")
