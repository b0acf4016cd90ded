"""The labs on Pyodide: in Chromium, in Node.js, and natively on its versions of the libraries."""

import json
import shutil
import sys

import pytest
from playwright.sync_api import expect
from support.courses import (
    LAB,
    POINTS,
    load_references,
    load_summaries,
    run_command,
    submit_notebook,
)
from support.damaged_submissions import WRONG_COST
from support.handouts import make_handout, run_isolated, serve_directory
from support.instructor_labs import replace_in_cell
from support.pyodide import build_distribution, download_core, resolve_dependencies

from autograder.authoring.lab import load_lab
from autograder.course.directory import open_course
from autograder.distribution.static_site.writer import write_site
from autograder.grading.batch import grade_lab
from autograder.utils.paths import list_shipped_labs

pytestmark = pytest.mark.long

INFINITE_LOOP_ANSWER = (
    "def compute_cost(x, y, w, b):\n    total = 0\n    while True:\n        total += 1"
)
TIMEOUT_MS = 240_000


@pytest.fixture(scope="module")
def pyodide(tmp_path_factory):
    return build_distribution(tmp_path_factory.mktemp("pyodide"))


def publish_site(course, site, pyodide):
    write_site(site, open_course(course), pyodide)
    path = site / "lite" / "jupyter-lite.json"
    config = json.loads(original_config := path.read_bytes())
    (kernel,) = config["jupyter-config-data"]["litePluginSettings"].values()
    kernel["disablePyPIFallback"] = True  # The test must contact no other host.
    path.write_text(json.dumps(config))
    return lambda: path.write_bytes(original_config)


class NotebookPage:
    def __init__(self, page):
        self.page, self.cells = page, make_handout(LAB)["cells"]

    def find_cell(self, text):
        """Return the locator of the code cell that contains `text` in the handout."""
        index = next(
            i
            for i, cell in enumerate(self.cells)
            if i and cell["cell_type"] == "code" and text in cell["source"]
        )
        cell = self.page.locator(f'.jp-Cell[data-windowed-list-index="{index}"]')
        cell.scroll_into_view_if_needed()
        return cell

    def run_cell(self, text, source=None):
        cell = self.find_cell(text)
        cell.locator(".cm-content").click()
        if source:
            self.page.keyboard.press("Control+A")
            self.page.keyboard.insert_text(source)
        self.page.keyboard.press("Control+Enter")
        return cell

    def run_setup(self):
        bootstrap_cell = self.page.locator(".jp-CodeCell").first
        expect(bootstrap_cell).to_contain_text("# gdlabs handout", timeout=TIMEOUT_MS)
        # Until there is a kernel, Jupyter drops a request to run a cell.
        expect(self.page.locator(".jp-KernelName")).to_contain_text("Python", timeout=TIMEOUT_MS)
        bootstrap_cell.locator(".jp-OutputArea-output").first.click()
        self.page.keyboard.press("Shift+Enter")
        setup = self.run_cell("x_train = np.array")
        expect(setup.locator(".jp-InputPrompt")).to_have_text("[2]:", timeout=TIMEOUT_MS)
        expect(bootstrap_cell).to_contain_text('%pip install "matplotlib')

    def check_answer(self, name, source, expected_text):
        self.run_cell(f"def {name}(", source)
        expect(self.run_cell(f'check("{name}"')).to_contain_text(expected_text, timeout=TIMEOUT_MS)


def test_lab_can_be_solved_downloaded_and_graded_in_the_browser(course, pyodide, browser, tmp_path):
    site = tmp_path / "host" / "a course"
    restore_config = publish_site(course, site, pyodide)
    page = browser.new_page(viewport={"width": 1024, "height": 800})
    page.set_default_timeout(TIMEOUT_MS / 2)
    page.on("dialog", lambda dialog: dialog.accept())
    requested_urls = []
    page.context.on("request", lambda request: requested_urls.append(request.url))
    notebook = NotebookPage(page)
    with serve_directory(site.parent) as base_url:
        page.goto(f"{base_url}/a course/")
        page.get_by_role("link", name="Fitting a line").click()
        page.get_by_role("link", name="Run in your browser").first.click()
        notebook.run_setup()
        notebook.check_answer("compute_cost", WRONG_COST, "Your cost is exactly twice")
        page.screenshot(path=tmp_path / "lite.png")
        notebook.check_answer("compute_cost", INFINITE_LOOP_ANSWER, "never ends")
        notebook.check_answer(
            "compute_cost", load_references()["compute_cost"], "compute_cost: passed."
        )
        notebook.run_cell("import plt_", "import ipywidgets\nipywidgets.Button(description='Step')")
        expect(page.get_by_role("button", name="Step", exact=True)).to_be_visible(
            timeout=TIMEOUT_MS
        )
        # Run All continues after a failing check.
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()
        summary = notebook.find_cell("progress()")
        expect(summary).to_contain_text("2 of 10 points for code", timeout=TIMEOUT_MS)
        expect(summary).to_contain_text("not answered yet")
        page.wait_for_timeout(25_000)  # Wait for the autosave.

        restore_config()
        replace_in_cell(course, "predict", "The line's prediction", "The guess", lab=LAB)
        publish_site(course, site, None)  # The site keeps its copy of Pyodide.
        page.reload()
        expect(notebook.find_cell("def compute_cost(")).to_contain_text(
            "total += error", timeout=TIMEOUT_MS
        )
        notebook.run_setup()
        notebook.check_answer("predict", load_references()["predict"], "predict: passed.")
        # Download immediately, so that the latest answer has not been saved yet.
        with page.expect_download() as download:
            page.locator(".jp-Toolbar").get_by_text("Download").click()
        assert download.value.suggested_filename == f"{LAB}.ipynb"
        submit_notebook(
            course, "ada", download.value.path().read_bytes(), download.value.suggested_filename
        )
    assert [url for url in requested_urls if url.startswith("http") and base_url not in url] == []
    grade_lab(open_course(course), LAB)
    assert load_summaries(course)["ada"].raw_score == POINTS["predict"] + POINTS["compute_cost"]


_NODE_SCRIPT = """
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
const { loadPyodide } = await import(pathToFileURL(`${process.argv[2]}/pyodide.mjs`));
const pyodide = await loadPyodide();
await pyodide.loadPackage(["numpy", "sympy", "autograd"]);
pyodide.globals.set("LABS", readFileSync("labs.json", "utf8"));
pyodide.runPython(`
import json, sys
from unittest.mock import MagicMock
from importlib.util import spec_from_loader

class MockImporter:
    def find_spec(self, name, *_):
        if name.split(".")[0] in ("matplotlib", "mpl_toolkits", "PIL", "contourpy", "IPython"):
            return spec_from_loader(name, self, is_package=True)
    def create_module(self, spec):
        return MagicMock()
    def exec_module(self, module):
        pass

sys.meta_path.append(MockImporter())
for cells in json.loads(LABS):
    variables = {"__name__": "__main__"}
    for cell in cells:
        try:
            exec(cell, variables)
        except Exception as error:
            print("FAILED", cell[:60], repr(error))
`);
"""


def test_every_check_passes_on_the_browsers_32_bit_numpy(pyodide, tmp_path):
    """Checks that inspect a figure are excluded, since matplotlib is a mock here."""
    labs, expected = [], []
    for name in list_shipped_labs():
        lab, (bootstrap_cell, *cells) = (
            load_lab(name),
            make_handout(name, **load_references(name))["cells"],
        )
        figure_checks = {
            f"check_{exercise}"
            for exercise in lab.exercises
            if "(ax" in lab.get_reference_source(exercise)
        }
        cells = [
            cell for cell in cells if cell["cell_type"] == "code" and "nbgrader" in cell["metadata"]
        ]
        labs.append(
            [cell["source"] for cell in [bootstrap_cell, *cells] if cell["id"] not in figure_checks]
        )
        expected += [
            f"{exercise}: passed."
            for exercise in lab.exercises
            if f"check_{exercise}" not in figure_checks
        ]
    (tmp_path / "labs.json").write_text(json.dumps(labs))
    (tmp_path / "run.mjs").write_text(_NODE_SCRIPT)
    output = run_command(tmp_path, "node", "run.mjs", pyodide).output
    assert "FAILED" not in output and all(expected_text in output for expected_text in expected), (
        output
    )


@pytest.fixture(scope="module")
def pyodide_like_python(tmp_path_factory):
    """Return a Python with Pyodide's library versions, and its Python version if on PATH."""
    directory = tmp_path_factory.mktemp("native")
    _, lock = download_core(directory)
    python = shutil.which(f"python{lock['info']['python'].rpartition('.')[0]}")
    packages = resolve_dependencies(["ipython", "matplotlib", "sympy"], lock["packages"])
    packages["scipy"] = lock["packages"]["scipy"]  # For numdifftools.
    capped_packages = () if python else ("ipython", "scipy")  # If Python is older than Pyodide's.
    backports = () if python else ("typing_extensions",)
    pins = [
        f"{name}{'<=' if name in capped_packages else '=='}{package['version']}"
        for name, package in packages.items()
    ]
    run_command(directory, python or sys.executable, "-m", "venv", "venv")
    python = directory / "venv" / "bin" / "python"
    pypi_packages = ("autograd", "comm", "ipywidgets", "numdifftools", *backports)
    run_command(
        directory,
        python,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-compile",
        *pins,
        *pypi_packages,
    )
    return python


@pytest.mark.parametrize("lab", list_shipped_labs())
def test_every_lab_runs_on_pyodides_versions_of_the_libraries(lab, pyodide_like_python, tmp_path):
    cells = run_isolated(
        tmp_path, pyodide_like_python, make_handout(lab, **load_references(lab)), ["psutil"]
    )
    assert [cell for cell in cells if cell["error"] or cell["warnings"]] == []
    assert not [cell for cell in cells if "This cell" in cell["text"]]
    assert sum(cell["figure_count"] for cell in cells) >= 3
    total = sum(load_lab(lab).points.values())
    assert cells[-1]["text"].startswith(f"{total:g} of {total:g} points")
