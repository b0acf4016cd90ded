"""A kit in JupyterLab, in a real browser."""

import json
import re

import pytest
from playwright.sync_api import expect
from support.courses import LAB, load_references, make_solved_notebook
from support.servers import run_server, serve_jupyterlab, wait_until

from autograder.distribution.student_package import write_kit
from benchmarks.bench import find_free_port, is_listening


def run_all_cells(page):
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator('.lm-Menu [data-command="runmenu:run-all"]').click()


@pytest.mark.long
def test_checks_and_explorers_work_in_jupyterlab(tmp_path, browser):
    write_kit(tmp_path)
    # Keep only the cells that this test uses.
    path = tmp_path / "labs" / "03_divergence.ipynb"
    notebook = json.loads(path.read_bytes())
    notebook["cells"] = [
        cell
        for cell in notebook["cells"]
        if re.match("setup_|(check_)?descend$", cell["id"])
        or re.search("RateExplorer|from any start|import progress", str(cell["source"]))
    ]
    path.write_text(json.dumps(notebook))
    page = browser.new_page(viewport={"width": 1300, "height": 2200})
    page.set_default_timeout(90_000)
    with serve_jupyterlab(tmp_path) as url:
        page.goto(f"{url}/lab/tree/labs/{path.name}")
        page.get_by_text("| Idle").wait_for()
        explanation = page.get_by_text("is twice the distance to the bottom")
        expect(explanation).to_be_hidden()
        page.locator("summary", has_text="0.5, from any start").focus()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(explanation).to_be_visible()
        run_all_cells(page)  # It continues after the failing check.
        page.get_by_text("descend: not attempted yet").wait_for()
        page.get_by_text("Left to do: ").wait_for()
        page.locator(".jp-CodeCell .cm-content", has_text="def descend(").click()
        page.keyboard.press("Control+A")
        page.keyboard.insert_text(load_references("03_divergence")["descend"])
        run_all_cells(page)
        page.get_by_text("descend: passed.").wait_for()
        image = page.locator("img.widget-image")
        step_button = page.get_by_role("button", name="Step", exact=True)
        slider = page.locator(".widget-slider", has_text="rate").locator(".noUi-handle")
        for action in (step_button.click, lambda: slider.press("ArrowRight")):
            previous_image = image.screenshot(), image.get_attribute("src")
            action()
            expect(image).not_to_have_attribute("src", previous_image[1], timeout=30_000)
            assert image.screenshot() != previous_image[0]
        page.screenshot(path=tmp_path / "jupyterlab.png")
        assert page.locator(".noUi-base").first.bounding_box()["width"] >= 3 * 119  # 119 steps.

        page.keyboard.press("Control+S")
        wait_until(lambda: "wake this explorer" in path.read_text(encoding="utf-8"))
        page.get_by_role("menuitem", name="Kernel", exact=True).click()
        page.locator('.lm-Menu [data-command="kernelmenu:restart"]').click()
        page.get_by_role("button", name="Confirm Kernel Restart").click()
        page.get_by_text("| Idle").wait_for()
        page.reload()
        expect(page.get_by_text("wake this explorer")).to_be_visible(timeout=90_000)
        page.get_by_text("| Idle").wait_for()
        expect(step_button).to_have_count(0)
        page.screenshot(path=tmp_path / "asleep.png")
        run_all_cells(page)
        step_button.click()


@pytest.mark.long
def test_start_command_opens_start_page_and_pytest_works_in_its_terminal(tmp_path, browser):
    home, port = tmp_path / "home", find_free_port()
    (bin_directory := home / "bin").mkdir(parents=True)
    (bin_directory / "pytest").write_text("#!/bin/sh\necho ImportError")
    (bin_directory / "pytest").chmod(0o755)
    (home / ".bashrc").write_text(f"PATH={bin_directory}:$PATH\n")
    (labs_directory := tmp_path / "my labs" / "labs").mkdir(parents=True)
    (labs_directory / f"{LAB}.ipynb").write_text(json.dumps(make_solved_notebook()))
    (tmp_path / "test_02_of_the_repository.py").write_text("def test_it(): pass")
    arguments = ["gdlabs", "start", "my labs", "--no-browser"]
    arguments += [f"--port={port}", "--ip=127.0.0.1", "--IdentityProvider.token="]
    arguments += ["--LabApp.extension_manager=readonly"]  # The default would query PyPI.
    page = browser.new_page(viewport={"width": 1200, "height": 800})
    page.set_default_timeout(120_000)
    errors, frames = [], []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("response", lambda response: response.status >= 500 and errors.append(response.url))
    page.on(
        "websocket",
        lambda socket: socket.on("framereceived", lambda frame: frames.append(str(frame))),
    )
    with run_server(tmp_path, *arguments, HOME=str(home)):
        wait_until(lambda: is_listening(port))
        page.goto(f"http://127.0.0.1:{port}")
        expect(page.get_by_role("heading", name="Start here")).to_be_visible(timeout=120_000)
        page.screenshot(path=tmp_path / "start.png")
        menus = page.locator(".lm-MenuBar-itemLabel").all_inner_texts()
        assert menus == ["File", "Edit", "View", "Run", "Kernel", "Tabs", "Settings", "Help"]
        page.get_by_role("link", name="Fitting a line").click()
        expect(page.get_by_role("heading", name="Lab 2: Fitting")).to_be_visible(timeout=120_000)
        page.get_by_text("| Idle").wait_for()
        assert not re.search("(?i)nbgrader|validate|jupytext", page.locator("body").inner_text())
        assert page.locator(".jp-Dialog, .Toastify__toast").count() == 0

        page.get_by_role("menuitem", name="File", exact=True).click()
        page.locator(".lm-Menu-itemLabel").get_by_text("New", exact=True).click()
        page.locator('.lm-Menu [data-command="terminal:create-new"]').click()
        page.locator(".xterm-screen").click()

        def search_terminal(pattern):
            page.wait_for_timeout(200)
            return re.search(pattern, "".join(frames))

        wait_until(lambda: search_terminal('"stdout"'))
        page.keyboard.type("pytest -k 02\n")
        assert wait_until(lambda: search_terminal(r"\d+ passed|ImportError"))[0] == "5 passed"
        page.screenshot(path=tmp_path / "terminal.png")
    assert errors == []
