"""A handout runs standalone, contains no solutions, and is graded like the released notebook."""

import io
import json
import random
import re
import sys
import zlib
from base64 import b64decode, b64encode
from dataclasses import replace
from zipfile import ZipFile

import nbformat
import pytest
from nbclient import NotebookClient
from support.courses import (
    find_cell_index,
    load_references,
    load_summaries,
    make_code_cell,
    make_markdown_cell,
    run_command,
    submit_notebook,
)
from support.handouts import make_handout, run_isolated
from support.instructor_labs import (
    CORRECT_ANSWER,
    CUSTOM_LAB,
    EXERCISE,
    SIGNED_ERROR_ANSWER,
    edit_notebook,
    grade_submissions,
)

from autograder.course.directory import open_course
from autograder.distribution.handout import build_handouts, select_support_files, write_handouts
from autograder.distribution.minification import minify_file
from autograder.distribution.released_lab import ReleasedLab, load_released_labs
from autograder.distribution.student_package import write_kit
from autograder.utils.errors import UserError
from autograder.utils.paths import list_shipped_labs
from gdutils.data.declarations import LOADERS_BY_FILE
from gdutils.notebook.handout_bootstrap import BOOTSTRAP_HEADER, BOOTSTRAP_TAG, strip_bootstrap

OPTIONAL_LIBRARIES = (
    "ipywidgets",
    "autograd",
    "sympy",
    "numdifftools",
    "scipy",
    "psutil",
    "pytest",
    "jax",
)


def extract_payload(source):
    return re.search(r'"([^"]{2000,})"\)$', source)[1]


def read_bundled_files(notebook):
    payload = b64decode(extract_payload(notebook["cells"][0]["source"]))
    archive = ZipFile(io.BytesIO(zlib.decompress(payload)))
    return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("lab", list_shipped_labs())
def test_handout_is_released_notebook_plus_bootstrap_cell(lab):
    (released_lab,) = load_released_labs(None, [lab])
    (content,) = build_handouts(released_lab).values()
    assert len(content) < 500_000
    notebook = json.loads(content)
    nbformat.validate(notebook)
    bootstrap_cell, *lab_cells = notebook["cells"]
    assert lab_cells == json.loads(released_lab.notebooks[f"{lab}.ipynb"])["cells"]
    assert (
        bootstrap_cell["metadata"]["tags"] == [BOOTSTRAP_TAG]
        and bootstrap_cell["metadata"]["jupyter"]["source_hidden"]
    )
    assert bootstrap_cell["source"][0].startswith(BOOTSTRAP_HEADER)
    bootstrap_cell["source"] = "".join(bootstrap_cell["source"])
    assert strip_bootstrap(bootstrap_cell["source"]) == ""
    for name, bundled_content in read_bundled_files(notebook).items():
        assert bundled_content == minify_file(name, released_lab.support_files[name])


def test_browser_bootstrap_code_is_stripped():
    (content,) = build_handouts(
        load_released_labs(None, ["03_divergence"])[0], for_browser=True
    ).values()
    source = "".join(json.loads(content)["cells"][0]["source"])
    assert re.search(r"await _gdlabs_fetch\(\['matplotlib\S*', 'numpy\S*', 'ipywidgets==", source)
    assert strip_bootstrap(f"{source}\nmine = 1") == "mine = 1"


def test_only_data_files_that_a_lab_loads_are_bundled(monkeypatch):
    monkeypatch.setitem(LOADERS_BY_FILE, "gdutils/data/other.npz", {"load_other"})
    (released_lab,) = load_released_labs(None, ["04_scaling_and_batches"])
    loader = b'\n\ndef _other():\n    return Path(__file__).with_name("other.npz")\n'
    loader += b"\n\ndef load_other():\n    return _other()\n"
    data = {"gdutils/data/other.npz": b"x"}
    data["gdutils/data/__init__.py"] = (
        released_lab.support_files["gdutils/data/__init__.py"] + loader
    )
    released_lab = replace(released_lab, support_files=released_lab.support_files | data)
    names = set(select_support_files(released_lab))
    assert {"gdutils/data/penguins.csv", "gdutils/data/README.md"} <= names
    assert not {"gdutils/data/other.npz", "gdutils/plots/backprop.py"} & names
    importing_lab = replace(released_lab, files={"mine.py": b"from gdutils.data import load_other"})
    assert "gdutils/data/other.npz" in select_support_files(importing_lab)
    for usage in (b"data.load_other()", b"%time data.load_other()", b"open('data/other.npz')"):
        assert "gdutils/data/other.npz" in select_support_files(
            replace(released_lab, files={"mine.py": usage})
        )


def test_custom_lab_handout_runs_standalone_with_its_module_and_data(custom_course, tmp_path):
    (custom_course / "source" / CUSTOM_LAB / "data").mkdir()
    (custom_course / "source" / CUSTOM_LAB / "data" / "größe.txt").write_text("42")
    (custom_course / "source" / CUSTOM_LAB / "reading.py").write_text(
        "def size(path):\n    return open(path).read()"
    )
    reading_cell = make_code_cell(
        "import reading\nprint('size', reading.size('data/größe.txt'))"
    ) | {"id": "reads"}
    edit_notebook(custom_course, lambda cells, _: cells.insert(2, reading_cell))
    notebook_data = make_handout(
        CUSTOM_LAB, open_course(custom_course), **{EXERCISE: SIGNED_ERROR_ANSWER}
    )
    bootstrap_cell = notebook_data["cells"][0]["source"]
    notebook_data["cells"].insert(
        0, make_code_cell("import gdutils  # Another copy, with other labs.")
    )
    extra_sources = [
        f"hint({EXERCISE})",
        CORRECT_ANSWER,
        "open('data/größe.txt', 'w').write('7')",
        bootstrap_cell,
    ]
    extra_sources += [
        f'check("{EXERCISE}", {EXERCISE})',
        "progress()",
        bootstrap_cell.replace(extract_payload(bootstrap_cell), "cut"),
    ]
    notebook_data["cells"] += map(make_code_cell, extra_sources)
    notebook = nbformat.from_dict(notebook_data)
    NotebookClient(
        notebook, allow_errors=True, resources={"metadata": {"path": tmp_path}}
    ).execute()
    output = json.dumps([cell.get("outputs") for cell in notebook.cells], ensure_ascii=False)
    for expected_text in (
        *("Ready.", "size 42", "Your misses can cancel", "Hint 1 of 2", "0 of 2 points"),
        *("größe.txt differs from the lab's", "2 of 2 points", "This cell has been changed"),
    ):
        assert expected_text in output
    assert (tmp_path / "data" / "größe.txt").read_text() == "7"
    assert not (tmp_path / "gdutils").exists()


@pytest.mark.long
@pytest.mark.parametrize("lab", list_shipped_labs())
def test_handout_runs_on_numpy_and_matplotlib_or_lists_missing_libraries(lab, tmp_path):
    notebook = make_handout(lab, **load_references(lab))
    source = "\n".join(
        cell["source"] for cell in notebook["cells"][1:] if cell["cell_type"] == "code"
    )
    bootstrap_cell, *cells = run_isolated(tmp_path, sys.executable, notebook, OPTIONAL_LIBRARIES)
    if extra_libraries := set(re.findall(r"(?m)^(?:import|from) (\w+)", source)) & set(
        OPTIONAL_LIBRARIES
    ):
        assert extra_libraries <= set(
            re.findall(r' "(\w+)', bootstrap_cell["text"].partition("%pip install")[2])
        )
        return
    assert bootstrap_cell["text"].startswith("Ready.")
    assert [cell for cell in cells if cell["error"] or "This cell" in cell["text"]] == []
    static_cells = [cell for cell in cells if "still picture" in cell["text"]]
    assert all(cell["figure_count"] for cell in static_cells)
    assert bool(static_cells) == ("gdutils.explorers" in source)


def test_score_is_independent_of_edits_to_the_bootstrap_cell(custom_course, tmp_path):
    def make_submission(answer):
        return make_handout(CUSTOM_LAB, open_course(custom_course), **{EXERCISE: answer})

    bootstrap_cell = make_submission(CORRECT_ANSWER)["cells"][0]
    source, payload = bootstrap_cell["source"], extract_payload(bootstrap_cell["source"])
    forged_archive = io.BytesIO()
    with ZipFile(forged_archive, "w") as archive:
        archive.writestr("gdutils/__init__.py", "check = hint = needs = print" + " " * 3000)
    forged_payload = b64encode(zlib.compress(forged_archive.getvalue(), 0)).decode()

    cells_by_variant = {
        "whole": [bootstrap_cell],
        "deleted": [],
        "untagged": [make_code_cell(source)],
        "twice": [bootstrap_cell, make_code_cell(source)],
        "markdown": [make_markdown_cell(source)],
        "cut": [make_code_cell(source[:-5000])],
        "split": [make_code_cell(source[:-9000]), make_code_cell(source[-9000:])],
        "wrapped": [make_code_cell(source.replace(payload, re.sub("(.{76})", "\\1\n", payload)))],
        "forged": [make_code_cell(source.replace(payload, forged_payload))],
    }
    expected = {}
    for name, cells in cells_by_variant.items():
        notebook = make_submission(SIGNED_ERROR_ANSWER if name == "forged" else CORRECT_ANSWER)
        notebook["cells"][:1] = cells
        submit_notebook(custom_course, name, notebook, "Copy of my lab (1).ipynb", lab=CUSTOM_LAB)
        expected[name] = 0 if name == "forged" else 2
    merged_notebook = make_submission("")
    merged_notebook["cells"][0]["source"] += f"\n{CORRECT_ANSWER}"
    del merged_notebook["cells"][find_cell_index(merged_notebook, EXERCISE)]
    submit_notebook(custom_course, "merged", merged_notebook, lab=CUSTOM_LAB)
    grade_submissions(custom_course)
    assert {
        name: summary.raw_score
        for name, summary in load_summaries(custom_course, CUSTOM_LAB).items()
    } == expected | {"merged": 2}

    write_kit(tmp_path, open_course(custom_course))
    (tmp_path / "labs" / f"{CUSTOM_LAB}.ipynb").write_text(
        json.dumps(make_submission(CORRECT_ANSWER))
    )
    assert " 1 passed in" in run_command(tmp_path, "pytest").stdout


def test_edited_handout_raises_and_is_not_overwritten(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path,) = write_handouts(None, "01_one_weight")
    assert write_handouts(None, "01_one_weight") == [tmp_path / "handouts" / "01_one_weight.ipynb"]
    path.write_text("my work")
    with pytest.raises(UserError, match="has been edited"):
        write_handouts(None, "01_one_weight")
    assert path.read_text() == "my work"


def test_oversized_payload_is_rejected():
    (released_lab,) = load_released_labs(None, ["01_one_weight"])
    with pytest.raises(UserError, match="Make huge.bin smaller"):
        build_handouts(
            replace(released_lab, files={"huge.bin": random.Random(0).randbytes(10 * 2**20)})
        )


def test_assignment_without_gdutils_has_one_handout_per_notebook(tmp_path):
    content = nbformat.writes(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("1")]))
    notebooks = dict.fromkeys(["a.ipynb", "b.ipynb"], content.encode())
    files = build_handouts(ReleasedLab("ps1", notebooks, {"data.txt": b"42"}, {}, {}))
    assert list(files) == ["ps1/a.ipynb", "ps1/b.ipynb"]
    source = "".join(json.loads(files["ps1/b.ipynb"])["cells"][0]["source"])
    assert strip_bootstrap(source) == ""
    assert run_command(tmp_path, sys.executable, "-c", source).stdout.startswith("Ready.")
    assert (tmp_path / "data.txt").read_text() == "42"
