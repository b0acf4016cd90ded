"""Fill in a handout, run it in a browser-like interpreter, and serve a site."""

import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from autograder.distribution.handout import build_handouts
from autograder.distribution.released_lab import load_released_labs
from support.courses import run_command

# Runs work.ipynb in IPython. The modules named as arguments cannot be imported, gdutils can come
# only from the handout, and as in a browser there are no processes, threads or alarms.
_RUNNER_SCRIPT = """
import json, os, signal, subprocess, sys, threading, _thread
from importlib.machinery import PathFinder
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config
import matplotlib.pyplot  # Its first import may look for fonts, with a process and a thread.

def raise_unsupported(*_, **__):
    raise OSError("not in a browser")

def lacks_gdutils(directory):
    return not PathFinder.find_spec("gdutils", [directory or "."])

class Shell(InteractiveShell):
    def enable_gui(self, gui=None):
        pass

shell = Shell.instance(config=Config({"HistoryManager": {"enabled": False}}))
shell.enable_matplotlib("inline")
sys.path[:] = filter(lacks_gdutils, sys.path)
sys.modules.update(dict.fromkeys(sys.argv[1:]))
os.fork = subprocess.Popen.__init__ = raise_unsupported
threading.Thread.start = _thread.start_new_thread = raise_unsupported
del signal.alarm, signal.setitimer
report = []
for cell in json.load(open("work.ipynb", encoding="utf-8"))["cells"]:
    if cell["cell_type"] == "code":
        with capture_output() as captured:
            result = shell.run_cell("".join(cell["source"]), store_history=True)
        bundles = [output.data for output in captured.outputs]
        report.append({
            "text": captured.stdout + "".join(data.get("text/plain", "") for data in bundles),
            "warnings": captured.stderr,
            "figure_count": sum("image/png" in data for data in bundles),
            "error": "" if result.success else repr(result),
        })
json.dump(report, open("report.json", "w"))
"""


def make_handout(lab, course=None, **answers):
    """Return the handout of `lab` as JSON data, with `answers` as sources by cell id."""
    (content,) = build_handouts(load_released_labs(course, [lab])[0]).values()
    notebook = json.loads(content)
    for cell in notebook["cells"]:
        cell["source"] = answers.get(cell["id"]) or "".join(cell["source"])
    return notebook


def run_isolated(directory, python, notebook, blocked_modules=()):
    """Run `notebook` with `python`, and return a report for each code cell."""
    directory.mkdir(exist_ok=True)
    (directory / "work.ipynb").write_text(json.dumps(notebook))
    run_command(
        directory,
        python,
        "-c",
        _RUNNER_SCRIPT,
        *blocked_modules,
        PYTHONPATH="",
        IPYTHONDIR=str(directory / ".ipy"),
    )
    return json.loads((directory / "report.json").read_bytes())


class _SilentHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serve_directory(directory):
    """Serve `directory` over HTTP on localhost, and yield its URL."""
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(_SilentHandler, directory=directory)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
