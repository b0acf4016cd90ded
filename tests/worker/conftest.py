import pytest
from support.notebook_editors import open_editor

from autograder.sandbox.sandbox import close_idle_sandboxes


@pytest.fixture(scope="module", autouse=True)
def _sandbox_cleanup():
    yield
    close_idle_sandboxes()


@pytest.fixture
def editor(monkeypatch, tmp_path):
    with open_editor(monkeypatch, tmp_path) as notebook_editor:
        yield notebook_editor
