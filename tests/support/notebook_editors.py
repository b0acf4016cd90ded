"""Run the minimal lab in an in-process IPython that behaves like an editor's kernel."""

import json
import sys
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from autograder.sandbox.sandbox import DirectoryContents
from gdutils.checking.loader import use_lab_directory
from gdutils.interactive import checks, result_cache, session
from support.jobs import LAB_CELLS, make_job, serialize_cells


class Editor:
    def __init__(self, shell):
        self.shell = shell

    def run_cells(self, cells):
        """Return `cells` with the outputs that an editor would save."""
        return [self._run_cell(cell) if cell.cell_type == "code" else cell for cell in cells]

    def _run_cell(self, cell):
        outputs = []
        self.shell.display_pub = SimpleNamespace(
            publish=lambda data: outputs.append({"output_type": "display_data", "data": data})
        )
        self.shell.run_cell(cell.source, store_history=True, cell_id=cell.id or None)
        return replace(cell, outputs=outputs)


def write_lab_files(directory):
    """Write the tiny lab's public cases and outline for `use_lab_directory(directory)`."""
    outline = json.dumps(json.loads(serialize_cells(LAB_CELLS)) | {"demonstrations": []}).encode()
    DirectoryContents(make_job().case_files | {"gdutils/cases/tiny.json": outline}).write_to(
        directory
    )


@contextmanager
def open_editor(monkeypatch, directory):
    write_lab_files(directory)
    monkeypatch.chdir(directory)
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    shell = InteractiveShell(config=Config({"HistoryManager": {"enabled": False}}))
    shell.kernel, shell.parent_header = object(), {"metadata": {"cellId": "any"}}
    monkeypatch.setattr(shell, "showtraceback", lambda *_, **__: None)
    monkeypatch.setattr(session, "get_shell", lambda: shell)
    monkeypatch.setattr(session, "_cell_runs", [])
    monkeypatch.setattr(result_cache, "_cached_results", {})
    checks.install_shell_hooks()
    with use_lab_directory(directory):
        yield Editor(shell)
