"""Solutions reach neither students nor their code, whatever the file name or format."""

import gzip
import io
import json
import lzma
import shutil
import tarfile
import zipfile
import zlib

import jupytext
import nbformat
import pytest
from matplotlib.figure import Figure
from nbconvert import HTMLExporter
from support.courses import append_config, load_auto_scores, load_summaries, run_command
from support.instructor_labs import (
    CORRECT_ANSWER,
    CUSTOM_LAB,
    add_test,
    build_release,
    get_notebook_path,
    grade_submissions,
    open_course_with_notices,
    replace_in_cell,
    snapshot_files,
    submit_answers,
)

from autograder.course.directory import open_course
from autograder.distribution.student_package import write_kit
from autograder.grading.gradescope.bundle import write_bundle
from autograder.release.writer import withdraw_solutions

SOLUTION = "return np.mean(np.abs(guesses - goals))"
SAFE_FILES = {
    "data.csv": b"guesses,goals\n1,2\n",
    "helper.py": b"import numpy as np\ndef spread(guesses):\n    return np.ptp(guesses)\n",
    "starter.py": b"def mean_miss(guesses, goals):\n    raise NotImplementedError()\n",
    ".style": b"dark",
}
FILE_LISTING_ANSWER = """
import pathlib
def mean_miss(guesses, goals):
    raise Exception(sorted(path.name for path in pathlib.Path().rglob("*") if path.is_file()))
"""


def make_zip(content):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner", content)
    return file.getvalue()


def make_solution_files(root):
    """Return files with solutions. Each name contains `plant`, or resembles the notebook's."""
    content = get_notebook_path(root).read_bytes()
    notebook = nbformat.reads(content.decode(), 4)
    stripped_notebook = nbformat.reads(content.decode(), 4)
    for cell in stripped_notebook.cells:
        lines = [line for line in cell.source.splitlines() if "SOLUTION" not in line]
        cell.metadata, cell.source = {}, "\n".join(lines).replace("Marking guide", "")
    tar, pdf, figure = io.BytesIO(), io.BytesIO(), Figure()
    with tarfile.open(fileobj=tar, mode="w:bz2") as archive:
        archive.add(get_notebook_path(root), "lab")
    figure.text(0, 0.5, f"def mean_miss(guesses, goals):\n    {SOLUTION}")
    figure.savefig(pdf, format="pdf")
    return {
        "ridge.ipynb.bak": content,
        "ridge.ipynb~": content.replace(b"np.mean", b"np.median"),
        "ridge-Copy1.ipynb": content,
        "plant solved.ipynb": nbformat.writes(stripped_notebook).encode(),
        "plant.IPYNB": content,
        "old/plant.ipynb": content,
        "old/.plant": content.decode().encode("utf-16"),
        ".ridge.ipynb.swp": b"b0VIM\0\0" + content,
        ".ipynb_checkpoints/plant.txt": content,
        ".git/objects/plant": zlib.compress(content),
        "plant.py": jupytext.writes(notebook, "py:percent").encode(),
        "plant.md": jupytext.writes(stripped_notebook, "md").encode(),
        "plant.html": HTMLExporter().from_notebook_node(stripped_notebook)[0].encode(),
        "plant.pdf": pdf.getvalue(),
        "plant.zip": make_zip(make_zip(content)),
        "plant.csv": gzip.compress(content),
        "plant.xz": lzma.compress(content),
        "plant.tbz": tar.getvalue(),
        "plant_other_way.py": CORRECT_ANSWER.encode(),
        "plant_line.txt": SOLUTION.encode(),
        "plant_essay.txt": b"Otherwise a guess that is too high would cancel one that is too low.",
        "plant_spec.py": (root / "specs" / CUSTOM_LAB / "mean_miss.py").read_bytes(),
        "gdutils/plant.py": CORRECT_ANSWER.encode(),
    }


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def filter_solution_file_names(names):
    return [
        name
        for name in map(str, names)
        if "plant" in name or "Copy1" in name or "ridge.ipynb." in name + "!"
    ]


@pytest.mark.parametrize(
    "command_line",
    [None, pytest.param("nbgrader generate_assignment ridge --force", marks=pytest.mark.long)],
)
def test_solution_files_are_absent_from_all_student_outputs(
    new_custom_course, tmp_path, command_line
):
    root = new_custom_course()
    source, solution_files = root / "source" / CUSTOM_LAB, make_solution_files(root)
    write_files(source, solution_files | SAFE_FILES)
    (source / "plant_link.txt").symlink_to(get_notebook_path(root))
    (source / "plant_specs").symlink_to(root / "specs")
    (source / "plant_course").symlink_to(root)
    output = (
        run_command(root, *command_line.split()).output if command_line else build_release(root)
    )
    assert "ridge.ipynb.bak is kept from students" in output
    submit_answers(root, "spy", mean_miss=FILE_LISTING_ANSWER)
    grade_submissions(root)
    run_command(root, "gdlabs", "feedback", CUSTOM_LAB)
    write_kit(tmp_path / "kit", open_course(root))
    with zipfile.ZipFile(write_bundle(open_course(root), CUSTOM_LAB)) as bundle:
        bundle.extractall(tmp_path / "bundle")

    graded_notebook = json.loads(
        (root / "autograded" / "spy" / CUSTOM_LAB / "ridge.ipynb").read_bytes()
    )
    (listing,) = [
        cell["metadata"]["gdlabs"]["details"]
        for cell in graded_notebook["cells"]
        if "gdlabs" in cell["metadata"]
    ]
    assert "['.style', 'data.csv', 'helper.py', 'ridge.ipynb', 'starter.py']" in listing
    for directory in (*(root / step for step in ("release", "autograded", "feedback")), tmp_path):
        files = snapshot_files(directory)
        assert files and not filter_solution_file_names(
            path.relative_to(directory) for path in files
        )
        for content in files.values():
            assert SOLUTION.encode() not in content and b"would cancel one" not in content
            assert not any(
                solution_content in content for solution_content in solution_files.values()
            )
    assert all((root / "release" / CUSTOM_LAB / name).exists() for name in SAFE_FILES)


@pytest.mark.long
def test_released_solution_file_is_moved_to_withdrawn_directory(custom_course):
    write_files(
        custom_course / "release" / CUSTOM_LAB,
        {"ridge.bak": get_notebook_path(custom_course).read_bytes(), "slides.txt": b"Hi"},
    )
    course, notices = open_course_with_notices(custom_course)
    withdraw_solutions(course, CUSTOM_LAB)
    assert "holds solutions, and was moved" in notices[0]
    assert (custom_course / ".gdlabs" / "withdrawn" / CUSTOM_LAB / "ridge.bak").exists()
    write_files(custom_course / "source" / CUSTOM_LAB, {"dropped.csv": b"1"})
    build_release(custom_course)
    (custom_course / "source" / CUSTOM_LAB / "dropped.csv").unlink()
    build_release(custom_course)
    names = {path.name for path in (custom_course / "release" / CUSTOM_LAB).iterdir()}
    assert names == {"ridge.ipynb", "slides.txt", "gdutils", "test_labs.py"}


@pytest.mark.long
def test_release_anyway_overrides_leak_detection(custom_course):
    write_files(custom_course / "source" / CUSTOM_LAB, {"example.py": CORRECT_ANSWER.encode()})
    assert 'add "ridge/example.py" to c.Grading.release_anyway' in build_release(custom_course)
    append_config(custom_course, "c.Grading.release_anyway = ['ridge/example.py']")
    submit_answers(custom_course, "ada", mean_miss="from example import mean_miss")
    grade_submissions(custom_course)
    assert (custom_course / "release" / CUSTOM_LAB / "example.py").exists()
    assert load_summaries(custom_course, CUSTOM_LAB)["ada"].final_score == 2


@pytest.mark.long
def test_ignored_module_is_available_only_to_reference_solution(custom_course):
    module = b"def model(a, b):\n    return abs(a - b).mean()"
    write_files(custom_course / "source" / CUSTOM_LAB, {"model.py": module})
    append_config(custom_course, "c.CourseDirectory.ignore = ['model.py']")
    replace_in_cell(
        custom_course,
        "mean_miss",
        SOLUTION,
        "from model import model\n    return model(guesses, goals)",
    )
    build_release(custom_course)
    submit_answers(custom_course, "ada", mean_miss="from model import model as mean_miss")
    submission_path = submit_answers(
        custom_course, "bo", mean_miss="from model import model as mean_miss"
    )
    submission_path.with_name("model.py").write_bytes(module)
    grade_submissions(custom_course)
    assert [
        summary.final_score for summary in load_summaries(custom_course, CUSTOM_LAB).values()
    ] == [0, 0]
    assert not [
        *custom_course.glob("release/*/model.py"),
        *custom_course.glob("autograded/*/*/model.py"),
    ]


@pytest.mark.long
def test_data_file_deleted_from_release_stays_excluded(custom_course, tmp_path):
    write_files(custom_course / "source" / CUSTOM_LAB, {"held out.csv": b"42"})
    add_test(custom_course, "reads", "assert open('held out.csv').read() == '42'")
    build_release(custom_course)
    released_path = custom_course / "release" / CUSTOM_LAB / "held out.csv"
    released_path.unlink()
    submit_answers(custom_course, "ada")
    replace_in_cell(custom_course, "reads", "'42'", "'4' + '2'")
    assert "stays out until you copy it there" in grade_submissions(custom_course)
    assert load_auto_scores(custom_course, CUSTOM_LAB)["ada"]["reads"] == 1
    shutil.rmtree(custom_course / "release")
    write_kit(tmp_path, open_course(custom_course))
    assert not released_path.exists() and not list(tmp_path.rglob("held out.csv"))
    released_path.write_bytes(b"old")
    build_release(custom_course)
    assert released_path.read_bytes() == b"42"
