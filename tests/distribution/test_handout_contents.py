"""A handout embeds the images of its text, and names the course's requirements."""

import json
import sys

import nbformat
import pytest
from support.courses import run_command

from autograder.distribution.course_requirements import read_course_requirements
from autograder.distribution.handout import build_handouts
from autograder.distribution.released_lab import ReleasedLab
from gdutils.notebook.cells import read_cells

FILES = {"img/a.png": b"PNG", "my plot (1).SVG": b"<svg/>", "data.csv": b"1"}
PNG_URL, SVG_URL = "data:image/png;base64,UE5H", "data:image/svg+xml;base64,PHN2Zy8+"


def build_handout(text="Text", requirements=None):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(text)])
    notebooks = {"a.ipynb": nbformat.writes(notebook).encode()}
    lab = ReleasedLab("a", notebooks, FILES, {}, {}, course_requirements=requirements or {})
    return build_handouts(lab)["a.ipynb"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('![x[0]](./img/a.png "Title")\n', f'![x[0]]({PNG_URL} "Title")\n'),
        ("![](img/a.png) ![](img/a.png?raw=1)", f"![]({PNG_URL}) ![]({PNG_URL})"),
        ("<IMG width=9 SRC='my plot (1).SVG'>", f"<IMG width=9 SRC='{SVG_URL}'>"),
        ("<img src=img/a.png>", f"<img src={PNG_URL}>"),
        ("![](my%20plot%20(1).SVG) ![](<my plot (1).SVG>)", f"![]({SVG_URL}) ![](<{SVG_URL}>)"),
        ("![a][1]\n\n[1]: img/a.png", f"![a][1]\n\n[1]: {PNG_URL}"),
        ("`![](img/a.png)` [link](img/a.png) ![](b.png) ![](data.csv)", None),
    ],
)
def test_images_are_embedded_and_the_grader_reads_the_released_text(text, expected):
    content = build_handout(text)
    source = "".join(json.loads(content)["cells"][1]["source"])
    assert source.partition("\n\n<!--")[0] == (expected or text)
    assert read_cells(content)[1].source == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_requirements_omit_options_paths_and_urls(tmp_path, encoding):
    lines = ["Scikit_Learn >=1.4  # é", "", "--index-url https://ada:secret@example.org", "./mine"]
    lines += ["tool @ https://ada:secret@example.org/t.zip", "a==1 \\", "  --hash=sha256:00"]
    lines += ["b-1-py3-none-any.whl", 'c; os_name == "nt"']
    (tmp_path / "requirements.txt").write_bytes("\r\n".join(lines).encode(encoding))
    assert read_course_requirements(tmp_path) == {
        "scikit-learn": "Scikit_Learn>=1.4",
        "a": "a==1",
        "c": "c; os_name == 'nt'",
    }


def test_first_cell_names_the_course_requirements_that_are_missing(tmp_path):
    content = build_handout(requirements={"numpy": "numpy", "absent-library": "absent-library>=2"})
    source = "".join(json.loads(content)["cells"][0]["source"])
    output = run_command(tmp_path, sys.executable, "-c", source).stdout
    assert '\n%pip install "absent-library>=2"\n\nReady.' in output
