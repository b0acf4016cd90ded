"""Add the marking page to a Jupyter server whose root is a course, and do nothing elsewhere."""

from pathlib import Path

from jupyter_server.serverapp import ServerApp

from autograder.course.manifest import STATE_DIRECTORY
from autograder.manual_grading.handlers import build_routes

_LAB_EXTENSIONS_DIRECTORY = Path(__file__).parent / "jupyter" / "labextensions"


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _link_jupyter_server_extension(server: ServerApp) -> None:
    """Register the launcher. Extensions link alphabetically, so this runs before JupyterLab's."""
    if _find_course_root(server):
        settings = server.config.LabApp
        existing_paths = settings.get("extra_labextensions_path", [])
        settings.extra_labextensions_path = [*existing_paths, str(_LAB_EXTENSIONS_DIRECTORY)]


def _load_jupyter_server_extension(server: ServerApp) -> None:
    if root := _find_course_root(server):
        server.web_app.add_handlers(".*$", build_routes(server.base_url, root))


def _find_course_root(server: ServerApp) -> Path | None:
    """Detect a course by its secret file, since a student may also have an nbgrader config."""
    root = Path(server.root_dir)
    return root if (root / STATE_DIRECTORY / "secret").exists() else None
