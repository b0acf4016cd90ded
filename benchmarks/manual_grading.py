"""Speed benchmark of manual grading for a large class, in Chromium.

Thirty simulated students are graded. The others are copies of their files and gradebook rows, each
with its own written answer.
"""

import json
import os
import random
import shutil
import sqlite3
import statistics
import time
from contextlib import closing
from pathlib import Path

from playwright.sync_api import sync_playwright

from autograder.authoring.lab import load_lab
from autograder.authoring.marking_guide import parse_guide
from autograder.grading.simulation import simulate_written_answer
from benchmarks.bench import LAB, BenchmarkContext, print_row, serve_jupyter, time_command

GRADED_STUDENT_COUNT = 30
MAX_ANSWERS = 100
SECONDS_PER_ANSWER = 0.3  # Much faster than a person reads.
# Records the time from each Enter key to the frame after the one that draws the next answer.
_LATENCY_SCRIPT = """() => {
  window.latencies = [];
  addEventListener("keydown", event => {
    if (event.key !== "Enter") return;
    const getStudent = () => document.getElementById("answer").dataset.student;
    const previousStudent = getStudent();
    const pollAnswer = () => getStudent() && getStudent() !== previousStudent
      ? setTimeout(() => latencies.push(performance.now() - event.timeStamp))
      : requestAnimationFrame(pollAnswer);
    requestAnimationFrame(pollAnswer);
  }, true);
}"""


def measure_manual_grading(context: BenchmarkContext) -> None:
    """Time the manual grading page's first load, its move to the next answer and its saves."""
    student_count = 10 * context.student_count
    root = create_large_class(context, student_count)
    load_seconds, latencies, save_durations = grade_in_chromium(
        root, min(MAX_ANSWERS, student_count // 5)
    )
    note = f"the median of {len(latencies)}; the slowest took {max(latencies) * 1000:.0f} ms"
    print_row(f"The marking page opens, {student_count:,} students", load_seconds)
    print_row("From Enter to the next answer", statistics.median(latencies), note=note)
    print_row("Saving a mark, meanwhile", statistics.median(save_durations), note="median")


def create_large_class(context: BenchmarkContext, student_count: int) -> Path:
    """Create a graded course of `student_count` students, most of whom are copies."""
    root = context.create_course(LAB, GRADED_STUDENT_COUNT)
    time_command(root, "gdlabs", "grade", LAB)
    ((question, cell),) = load_lab(LAB).questions.items()
    model_answer, rng = parse_guide(cell.source).model_answer, random.Random(context.seed)
    originals, copies = sorted(path.name for path in (root / "submitted").iterdir()), []
    for index in range(student_count - GRADED_STUDENT_COUNT):
        original, name = originals[index % GRADED_STUDENT_COUNT], f"copy-{index}"
        copies.append((original, name))
        for stage in ("submitted", "autograded"):
            shutil.copytree(root / stage / original, root / stage / name, copy_function=os.link)
        path = root / "autograded" / name / LAB / f"{LAB}.ipynb"
        notebook = json.loads(path.read_bytes())
        for saved_cell in notebook["cells"]:
            is_answer = saved_cell["metadata"].get("nbgrader", {}).get("grade_id") == question
            if is_answer and saved_cell["source"] != "YOUR ANSWER HERE":
                saved_cell["source"] = simulate_written_answer(model_answer, rng)
        path.unlink()
        path.write_text(json.dumps(notebook), encoding="utf-8")
    _copy_rows(root / "gradebook.db", copies)
    return root


def _copy_rows(path: Path, copies: list[tuple[str, str]]) -> None:
    """Copy each original student's rows, with the copy's name appended to every id of theirs."""
    id_columns_by_table = {
        "submitted_assignment": ("id",),
        "submitted_notebook": ("id", "assignment_id"),
        "grade": ("id", "notebook_id"),
        "comment": ("id", "notebook_id"),
        "gdlabs_record": ("submission_id",),
    }
    with closing(sqlite3.connect(path)) as db, db:
        db.row_factory = sqlite3.Row
        db.executemany("INSERT INTO student (id) VALUES (?)", [(name,) for _, name in copies])
        student_by_id: dict[str, str] = {}
        for table, id_columns in id_columns_by_table.items():
            for original_row in map(dict, db.execute(f"SELECT * FROM {table}").fetchall()):
                student_id = student_by_id[original_row[id_columns[0]]] = (
                    original_row.get("student_id") or student_by_id[original_row[id_columns[-1]]]
                )
                for name in (name for original, name in copies if original == student_id):
                    copied_row = original_row | {
                        column: original_row[column][:16] + name for column in id_columns
                    }
                    if "student_id" in copied_row:
                        copied_row["student_id"] = name
                    placeholders = ", ".join("?" * len(copied_row))
                    db.execute(
                        f"INSERT INTO {table} VALUES ({placeholders})", list(copied_row.values())
                    )


def grade_in_chromium(root: Path, answer_count: int) -> tuple[float, list[float], list[float]]:
    """Return the seconds until the first answer, until each next answer, and of each save."""
    with (
        serve_jupyter(root, "gdlabs", "mark", LAB) as url_template,
        sync_playwright() as playwright,
    ):
        path = shutil.which("chromium")
        browser_args = ["--disable-background-networking"]
        page = playwright.chromium.launch(executable_path=path, args=browser_args).new_page()
        start = time.perf_counter()
        page.goto(url_template.format(f"gdlabs/mark/{LAB}"))
        page.wait_for_selector("#answer .prose", timeout=300_000)
        load_seconds = time.perf_counter() - start
        page.evaluate(_LATENCY_SCRIPT)
        for graded_count in range(1, answer_count + 1):
            page.keyboard.press("1")
            page.keyboard.press("Enter")
            while page.evaluate("latencies.length") < graded_count:
                page.wait_for_timeout(10)
            page.wait_for_timeout(SECONDS_PER_ANSWER * 1000)
        page.wait_for_selector("#saving:text('Saved')", timeout=300_000)
        latencies = page.evaluate("latencies.map(latency => latency / 1000)")
        save_durations = page.evaluate(
            """performance.getEntriesByType("resource")
            .filter(entry => entry.name.endsWith("/save_mark"))
            .map(entry => entry.duration / 1000)"""
        )
    return load_seconds, latencies, save_durations
