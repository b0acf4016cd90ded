"""Serve the marking page, and drive it in a browser."""

from contextlib import contextmanager

from playwright.sync_api import Expect

from benchmarks.bench import is_listening
from support.manual_grading_course import LAB
from support.servers import run_server, wait_until

expect = Expect()  # A separate instance, so that its timeout does not affect other tests.
expect.set_options(timeout=60_000)
TOKEN = "a-token"


@contextmanager
def serve_page(driver, port):
    environment = {f"JUPYTER_{name}_DIR": str(driver.root.parent) for name in ("RUNTIME", "CONFIG")}
    arguments = ("gdlabs", "mark", LAB, "--no-browser", f"--port={port}")
    with run_server(driver.root, *arguments, JUPYTER_TOKEN=TOKEN, **environment):
        wait_until(lambda: is_listening(port))
        yield f"http://127.0.0.1:{port}"


def open_page(browser, base_url):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(60_000)
    page.errors = []
    page.on("pageerror", lambda error: page.errors.append(error))
    page.on(
        "request",
        lambda request: request.url.startswith(base_url) or page.errors.append(request.url),
    )
    page.goto(f"{base_url}/?token={TOKEN}")
    page.wait_for_selector("#answer .prose")
    return page


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def wait_until_saved(page):
    expect(page.locator("#saving")).to_have_text("Saved")


def go_to_answer(page, text):
    """Navigate with the arrow keys to the answer that contains `text`."""
    press_keys(page, *["ArrowLeft"] * 8)
    for _ in range(8):
        page.wait_for_selector("#answer:not([data-student=''])")
        if text in page.inner_text("#answer").lower():
            return
        press_keys(page, "ArrowRight")
    raise AssertionError(f"No answer holds {text!r}")
